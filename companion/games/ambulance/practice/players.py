"""Pretend children with good memories, who are not always careful."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

from calibration.images import Image, Point
from companion.engine.rules import Action, Roll
from companion.games.ambulance import rules
from companion.games.ambulance.deck import SIDES
from companion.games.ambulance.practice.layout import PILE, SEATS, Layout
from companion.games.ambulance.practice.roads import plan
from companion.games.ambulance.rules import (
    FACES,
    Call,
    Clear,
    Drive,
    GiveRepair,
    Lay,
    Miss,
    PassDie,
    State,
    TurnBack,
    TurnUp,
    UseLight,
)
from companion.practice.script import Beat, Expect, Press, Reach, Settle, Slips, played_from

LUCK = (2, 3, 2)  # how often each face comes up
HASTE = 0.4  # the chance that they go on without waiting to be told
BUTTONS = 0.2  # the chance that they tell their choice at a car with a button
FORGETFULNESS = 0.2  # the chance that they turn up a card that does not fit
SLIPS = {
    "wrong colour": 0.25,
    "side with no road": 0.1,
    "fitting card turned back": 0.12,
    "two cards up": 0.2,
    "dead end": 0.1,
    "card back before it was seen": 0.15,
    "wrong step count": 0.2,
    "cocked die": 0.04,
    "second throw": 0.1,
}


class AmbulancePractice:
    mistakes: tuple[str, ...] = tuple(SLIPS)
    beside_the_play: Point = (1870, 220)

    def __init__(self, seed: int, players: int) -> None:
        self._seed, self._chance = seed, Random(f"ambulance play {seed} {players}")
        self.table = Layout(seed, self._chance)
        self._slips = Slips(SLIPS, self._chance)
        self._plan: tuple[str, ...] = ()

    def write_lessons(self, folder: Path) -> None:
        table = Layout(self._seed, Random(f"ambulance lesson {self._seed}"))
        table.write_lesson(folder / "ambulance")
        table.die.write_lesson(table.stage, folder / "ambulance-die")

    def draw(self) -> Image:
        return self.table.draw()

    def arrange(self, state: State) -> None:
        table = self.table
        table.road, table.misjoined, table.emergency = state.road, None, state.emergency
        table.face_up = {state.turned} if state.turned else set()
        table.lights, self._plan = [player.lights for player in state.players], ()
        table.drive(state.ambulance)

    def play(self, state: State) -> Iterator[Beat]:
        return played_from(SEATS[state.turn], self._play(state))

    def _play(self, state: State) -> Iterator[Beat]:
        self.table.lights = [player.lights for player in state.players]
        match state.phase:
            case "calling":
                yield Reach(PILE)
                self.table.emergency = house = self._chance.choice(state.pile)
                yield Expect("emergency", {"house": house}, (Call(house),))
            case "turning":
                yield from self._turn_up(state)
            case "laying":
                yield from self._lay(state, ())
            case "returning":
                yield from self._turn_back(state)
            case "giving":
                seat = self._chance.choice(rules.may_be_given_repair(state))
                yield Expect("light_repaired", {"seat": seat}, (GiveRepair(seat),))
            case "rolling":
                yield from self._roll(state)
            case "driving":
                if self._slips("second throw"):
                    yield from self._throw()
                    yield Expect("second_throw", mistake="second throw")
                yield from self._drive(state, ())
            case "blocked":
                yield from self._pass_the_car(state)
            case "clearing":
                yield Reach(self.table.stop(len(state.road)))
                self.table.road, self.table.emergency, self._plan = (), state.emergency, ()
                self.table.drive(0)
                self.table.shuffle()
                yield Expect("turn", truth=(Clear(),))

    def _flip(self, card: str) -> Iterator[Beat]:
        yield Reach(self.table.row[card][0])
        self.table.face_up ^= {card}

    def _misjoin(self, card: str, side: str) -> Iterator[Beat]:
        yield Reach(self.table.stop(-1))
        self.table.misjoined = card, side

    def _turn_up(self, state: State) -> Iterator[Beat]:
        misses = [card for card in state.row if not state.fits(card)]
        if misses and self._chance.random() < FORGETFULNESS:
            yield from self._flip(card := self._chance.choice(misses))
            if self._slips("card back before it was seen"):
                self.table.face_up.clear()
                self.table.nudge(card)
                yield Expect("turn", truth=(Miss(),), mistake="card back before it was seen")
            else:
                yield Expect("card_misses", {"card": card}, (TurnUp(card),))
            return
        if self._plan[: len(state.road)] != state.road or len(self._plan) <= len(state.road):
            self._plan = plan(self.table.art.ends, state, self._chance, self._slips("dead end"))
        yield from self._flip(card := self._plan[len(state.road)])
        if self._chance.random() < HASTE:
            yield from self._lay(rules.apply(state, TurnUp(card)).state, (TurnUp(card),))
        else:
            yield Expect("card_fits", {"card": card}, (TurnUp(card),))

    def _lay(self, state: State, untold: tuple[Action, ...]) -> Iterator[Beat]:
        card = state.turned or ""
        ends = self.table.art.ends[card]
        if not untold and self._slips("fitting card turned back"):
            yield from self._flip(card)
            yield Expect("must_be_laid", mistake="fitting card turned back")
        elif self._slips("side with no road"):
            yield from self._misjoin(card, self._chance.choice([side for side in SIDES if side not in ends]))
            yield Expect("no_road", {"fits": True}, untold, "side with no road")
        elif (others := [side for side in ends if ends[side] != state.open_end]) and self._slips("wrong colour"):
            yield from self._misjoin(card, others[0])
            yield Expect("wrong_colour", {"fits": True}, untold, "wrong colour")
        yield Reach(self.table.stop(-1))
        self.table.road, self.table.misjoined, self.table.face_up = (*state.road, card), None, set()
        outcome = rules.apply(state, Lay())
        last = outcome.events[-1]
        yield Expect(last.name, last.facts, (*untold, Lay()), "dead end" if last.name == "dead_end" else None)
        if outcome.state.ambulance:
            yield Reach(self.table.stop(len(state.road) + 1))
            self.table.drive(outcome.state.ambulance)
            yield Settle()

    def _turn_back(self, state: State) -> Iterator[Beat]:
        card = state.turned or ""
        if self._slips("two cards up"):
            yield from self._flip(second := self._chance.choice(state.row))
            yield Expect("one_card_at_a_time", mistake="two cards up")
            yield from self._flip(second)
        elif self._slips("wrong colour"):
            yield from self._misjoin(card, next(iter(self.table.art.ends[card])))
            yield Expect("wrong_colour", {"fits": False}, mistake="wrong colour")
        yield from self._flip(card)
        self.table.misjoined = None
        yield Expect("turn", truth=(TurnBack(),))

    def _throw(self, cocked: bool = False) -> Iterator[Beat]:
        yield from self.table.die.throw(self._chance.choices(FACES, LUCK)[0], cocked)

    def _roll(self, state: State) -> Iterator[Beat]:
        if cocked := self._slips("cocked die"):
            yield from self._throw(cocked=True)
            yield Expect("die_unreadable", mistake="cocked die")
        yield from self._throw()
        roll = Roll(self.table.die.face or "")
        after = rules.apply(state, roll).state
        if after.phase == "driving" and not cocked and self._chance.random() < HASTE:
            yield from self._drive(after, (roll,))
        elif after.phase == "rolling":
            yield Expect("turn", {"seat": after.turn}, (roll,))
        else:
            yield Expect("rolled", {"seat": state.turn, "face": roll.face}, (roll,))

    def _drive(self, state: State, untold: tuple[Action, ...]) -> Iterator[Beat]:
        to = state.destination
        miscounts = [stop for stop in (to - 1, to + 1) if 0 <= stop < state.ambulance]
        if miscounts and self._slips("wrong step count"):
            yield Reach(self.table.stop(state.ambulance))
            self.table.drive(self._chance.choice(miscounts))
            yield Expect("wrong_steps", {"to": to}, untold, "wrong step count")
        yield Reach(self.table.stop(to))
        self.table.drive(to)
        last = rules.apply(state, Drive(to)).events[-1]
        yield Expect(last.name, last.facts, (*untold, Drive(to)))

    def _pass_the_car(self, state: State) -> Iterator[Beat]:
        light = self._chance.random() < 0.7
        if self._chance.random() < BUTTONS:
            yield Press("go" if light else "other")
            yield Expect("light_used" if light else "turn")
        elif light:
            yield Reach(SEATS[state.turn])
            self.table.lights[state.turn] -= 1
            yield Expect("light_used", {"seat": state.turn}, (UseLight(),))
        else:  # the light is left as it is, and the next child rolls
            yield from self.table.die.push()
            yield from played_from(SEATS[rules.seating(state).next], self._throw())
            roll = Roll(self.table.die.face or "")
            outcome = rules.apply(rules.apply(state, PassDie()).state, roll)
            yield from (Expect(told.name, told.facts, (PassDie(), roll)) for told in outcome.events)


PRACTICE = AmbulancePractice
