"""Pretend children who hurry to save the cat, and sometimes forget a rule."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

from calibration.images import Image, Point
from companion.engine.rules import Action, Roll
from companion.games.cat import rules
from companion.games.cat.practice.layout import SEATS, Layout
from companion.games.cat.rules import (
    BUCKETS_NEEDED,
    CAT_SPACE,
    FACES,
    SPOTS,
    TRUCK,
    ChooseStep,
    Move,
    PlaceFire,
    PutOut,
    SetUp,
    Size,
    State,
    TakeBucket,
)
from companion.practice.script import Beat, Expect, Press, Reach, Slips, played_from

# How often each face comes up. A fair die loses most games, and takes long over the rest.
LUCK = (3, 4, 6, 2, 2, 4)
HASTE = 0.35  # the chance that they go on without waiting to be told
PUSHING = 0.15  # the chance that the die is pushed to the next child
SECOND_THOUGHTS = 0.1  # the chance that a fire just placed is moved to another spot
WATER_MISTAKES = {
    "fire_on_other_floor": "water on another floor",
    "water_after_roll": "water after the roll",
    "one_fire_a_turn": "water twice in a turn",
    "too_few_buckets": "too few buckets",
}
SLIPS = {
    "wrong first fires": 0.3,
    "climbing from a burning floor": 0.5,
    "wrong step count": 0.12,
    "wrong size of fire": 0.2,
    "water on another floor": 0.04,
    "water after the roll": 0.3,
    "water twice in a turn": 0.6,
    "too few buckets": 0.15,
    "to the truck past a fire": 1.0,
    "cocked die": 0.03,
    "second throw": 0.1,
}


class CatPractice:
    mistakes: tuple[str, ...] = tuple(SLIPS)
    beside_the_play: Point = (1850, 1020)

    def __init__(self, seed: int, players: int) -> None:
        self._seed, self._chance = seed, Random(f"cat play {seed} {players}")
        self.table = Layout(seed, self._chance)
        self._slips = Slips(SLIPS, self._chance)

    def write_lessons(self, folder: Path) -> None:
        table = Layout(self._seed, Random(f"cat lesson {self._seed}"))
        table.write_lesson(folder / "cat")
        table.die.write_lesson(table.stage, folder / "cat-die")

    def draw(self) -> Image:
        return self.table.draw()

    def arrange(self, state: State) -> None:
        self.table.fires.clear()
        for spot in SPOTS:
            if size := state.fire_on(spot):
                self.table.light(spot, size)
        self.table.walk(state.space)
        self.table.cat, self.table.buckets = "carried" if state.has_cat else "roof", list(state.buckets)

    def play(self, state: State) -> Iterator[Beat]:
        return played_from(SEATS[state.turn], self._play(state))

    def _play(self, state: State) -> Iterator[Beat]:
        self.table.buckets = list(state.buckets)
        match state.phase:
            case "setting-up":
                yield from self._set_up()
            case "rolling":
                yield from self._begin_turn(state)
            case "choosing":
                yield from self._choose(state)
            case "moving" | "placing":
                yield from self._waste_water(state)
                if self._slips("second throw"):
                    yield from self._roll()
                    yield Expect("second_throw", mistake="second throw")
                yield from self._finish_turn(state, ())

    def _light(self, spot: int, size: Size | None) -> Iterator[Beat]:
        yield Reach(self.table.on_table(self.table.art.spots[spot - 1]))
        if size:
            self.table.light(spot, size)
        else:
            del self.table.fires[spot]

    def _walk(self, space: int) -> Iterator[Beat]:
        yield Reach(self.table.on_table(self.table.art.spaces[space]))
        self.table.walk(space)

    def _roll(self) -> Iterator[Beat]:
        yield from self.table.die.throw(self._chance.choices(FACES, LUCK)[0])

    def _set_up(self) -> Iterator[Beat]:
        large, *small = self._chance.sample(SPOTS, 3)
        yield from self._light(large, "large")
        yield from self._light(small[0], "small")
        if self._slips("wrong first fires"):
            yield from self._light(small[1], "large")
            yield Expect("wrong_first_fires", mistake="wrong first fires")
        yield from self._light(small[1], "small")
        yield Expect("house_ready", truth=(SetUp(large, tuple(sorted(small))),))

    def _begin_turn(self, state: State) -> Iterator[Beat]:
        yield from self._waste_water(state)
        if spots := rules.within_reach(state):
            yield from self._light(spot := self._chance.choice(spots), None)
            yield Expect("fire_out", {"seat": state.turn, "spot": spot}, (PutOut(spot),))
            return
        if self._chance.random() < PUSHING:
            yield from self.table.die.push()
        if self._slips("cocked die"):
            yield from self.table.die.throw(self._chance.choice(FACES), cocked=True)
            yield Expect("die_unreadable", mistake="cocked die")
            yield from self._roll()
            yield Expect("rolled", {"seat": state.turn, "face": self.table.die.face})
            return
        yield from self._roll()
        roll = Roll(self.table.die.face or "")
        after = rules.apply(state, roll).state
        if after.phase in ("moving", "placing") and self._chance.random() < HASTE:
            yield from self._finish_turn(after, (roll,))
            return
        yield Expect("rolled", {"seat": state.turn, "face": roll.face}, (roll,))
        if after.phase == "rolling" and roll.face in rules.STEPS:
            yield from self._run_past_fire(state, rules.STEPS[roll.face])
            if self.table.space != state.space:
                yield from self._walk(state.space)
                yield Expect("mended")

    def _choose(self, state: State) -> Iterator[Beat]:
        if state.buckets[state.turn] >= 2 or self._chance.random() < 0.5:
            if self._chance.random() < 0.3:
                yield Press("go")
                yield Expect("go_to", truth=(ChooseStep(),))
            else:
                yield from self._finish_turn(state, ())
            return
        truth: tuple[Action, ...] = (TakeBucket(),)
        if self._chance.random() < HASTE:  # the next roll tells that it was the bucket
            yield from played_from(SEATS[rules.seating(state).next], self._roll())
            truth = (TakeBucket(), Roll(self.table.die.face or ""))
            yield Expect("rolled", {"seat": (state.turn + 1) % len(state.buckets), "face": self.table.die.face}, truth)
        else:
            yield Press("other")
            yield Expect("buckets_taken", {"seat": state.turn}, truth)

    def _finish_turn(self, state: State, untold: tuple[Action, ...]) -> Iterator[Beat]:
        yield from self._place(state, untold) if state.due else self._move(state, untold)

    def _place(self, state: State, untold: tuple[Action, ...]) -> Iterator[Beat]:
        size, here = state.due[0], state.space_floors[state.space]
        free = [spot for spot in SPOTS if not state.fire_on(spot)]
        # They mostly see that a fire does no harm on a floor that he has left.
        harmless = [spot for spot in free if 1 < state.spot_floors[spot - 1] < (5 if state.has_cat else here)]
        spot = self._chance.choice(harmless if harmless and self._chance.random() < 0.7 else free)
        other: Size = "large" if size == "small" else "small"
        if state.fires_in_pile(other) and self._slips("wrong size of fire"):
            yield from self._light(spot, other)
            yield Expect("wrong_fire", {"spot": spot, "size": size}, untold, "wrong size of fire")
        yield from self._light(spot, size)
        yield Expect("fire_placed", {"spot": spot, "size": size}, (*untold, PlaceFire(spot, size)))
        if len(free) > 1 and self._chance.random() < SECOND_THOUGHTS:
            yield from self._light(spot, None)
            yield from self._light(to := self._chance.choice([other for other in free if other != spot]), size)
            yield Expect("fire_moved", {"spot": to})

    def _move(self, state: State, untold: tuple[Action, ...]) -> Iterator[Beat]:
        to, way = rules.destination(state, state.steps), -1 if state.has_cat else 1
        yield from self._run_past_fire(state, state.steps)
        miscounts = [to - way] if to - way != state.space else []
        if to not in (TRUCK, CAT_SPACE) and not rules.is_blocked(state, to):
            miscounts.append(to + way)
        if miscounts and self._slips("wrong step count"):
            yield from self._walk(self._chance.choice(miscounts))
            yield Expect("wrong_steps", {"space": to}, untold, "wrong step count")
        yield from self._walk(to)
        if to == CAT_SPACE:
            self.table.cat = "carried"
        yield Expect({TRUCK: "game_over", CAT_SPACE: "cat_picked_up"}.get(to, "moved"), truth=(*untold, Move(to)))

    def _run_past_fire(self, state: State, steps: int) -> Iterator[Beat]:
        right, heedless = (rules.destination(at, steps) for at in (state, replace(state, fires=(None,) * len(SPOTS))))
        mistake = "to the truck past a fire" if heedless == TRUCK else "climbing from a burning floor"
        if heedless != right and self._slips(mistake):
            yield from self._walk(heedless)
            yield Expect("floor_still_burning", {"space": right}, mistake=mistake)

    def _waste_water(self, state: State) -> Iterator[Beat]:
        """Takes off a fire that has to stay, and puts it back when told."""
        for spot in self._chance.sample(SPOTS, len(SPOTS)):
            size, why = state.fire_on(spot), rules.why_not_put_out(state, spot)
            if not size or not why:
                continue
            tempting = state.spot_floors[spot - 1] == state.space_floors[state.space]
            if why.name == "fire_on_other_floor":
                tempting = state.buckets[state.turn] >= BUCKETS_NEEDED[size]
            if tempting and self._slips(WATER_MISTAKES[why.name]):
                yield from self._light(spot, None)
                yield Expect(why.name, {"spot": spot}, mistake=WATER_MISTAKES[why.name])
                yield from self._light(spot, size)
                yield Expect("mended")
                return


PRACTICE = CatPractice
