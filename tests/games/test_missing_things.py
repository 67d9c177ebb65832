"""A seeded sweep over legal games, from readings and arms' sides: whatever the referee misses, it blames nobody.

Each step of a game is one keyframe. From every point of each game, the next step is dropped or a gap begins.
"""

from dataclasses import dataclass, replace
from functools import cache
from random import Random

import pytest

from companion.engine.rules import Action, Roll, Setup
from companion.engine.rulings import Throw
from companion.games import game_named
from companion.games.ambulance import rules as ambulance
from companion.games.cat import rules as cat
from companion.session.match import Match
from companion.session.state import Circumstances
from tests.evenings import Evening
from tests.games.worlds import Ambulance, Cat

SEEDS, MORE_SEEDS, MOST_STEPS = range(3), range(3, 24), 90
STEP_SECONDS, LONGEST_GAP_SECONDS = 3, 25
PARENT_SHARE, PARENT_SIDE = 0.1, 45  # of the throws
UNSHOWN = cat.TakeBucket | ambulance.PassDie | ambulance.GiveRepair  # what follows them tells
# A fire is put on and put out unseen, and then a parent throws for the next child: just how a second throw looks.
KNOWN_BLAME = 15, 12, 1, "lost", False
WORLDS = pytest.mark.parametrize("world", [Cat, Ambulance])


@dataclass(frozen=True)
class Step:
    seat: int
    action: Action
    state: object  # after it
    side: float

    @property
    def face(self):
        return self.action.face if isinstance(self.action, Roll) else None


def begun(world, seed):
    return Match.begin(game_named(world.name), Setup(2 + seed % 3, world.taught))


def legal_game(world, seed):
    chance, state, steps = Random(seed), begun(world, seed).state, []
    while not world.rules.is_over(state) and len(steps) < MOST_STEPS:
        action, seating = world.any_action(state, chance), world.rules.seating(state)
        side = 90 + 360 * seating.turn / seating.seats + chance.gauss(0, 10)
        side = PARENT_SIDE if isinstance(action, Roll) and chance.random() < PARENT_SHARE else side
        steps.append(Step(seating.turn, action, state := world.rules.apply(state, action).state, side))
    return steps


class Watching(Evening):
    def __init__(self, world, session, seconds=0, answers=True):
        super().__init__(session.match)
        self.world, self.session, self.seconds, self.answers = world, session, seconds, answers
        self.questions, self.last_asked = [], session.questions

    def show(self, step, past, **more):
        """`past` are the steps that the family may be asked about."""
        if not isinstance(step.action, ambulance.PassDie) or more:
            self.look(self.world.shown(step.state), **{"face": step.face, "side": step.side, **more})
        while (asked := self.session.asked) and asked.why != "prompt" and asked.number > self.last_asked:
            if self.session.match.is_over:
                return
            self.last_asked, name = asked.number, asked.question.event.name
            self.questions += [name] * (name != "whose_light")  # no camera can tell that
            if self.answers:
                self.answer(asked.question, step.state, past)
                self.look(self.world.shown(step.state))

    def answer(self, question, truth, past):
        def last(happened):
            return next((step for step in past[::-1] if happened(step.action)), None)

        match question.event.name:
            case "whose_turn":
                self.choose("player", seat=truth.turn)
            case "what_was_rolled":
                self.choose("face", face=last(lambda action: isinstance(action, Roll)).face)
            case "who_delivered":
                step = last(lambda action: action == ambulance.Drive(0))
                self.choose("player", seat=step.seat) if step else self.choose("nobody")
            case "who_put_out" | "who_turned_it_up":
                self.choose("player", seat=last(lambda a: isinstance(a, cat.PutOut | ambulance.TurnUp)).seat)
            case "whose_light":
                seat = last(lambda action: isinstance(action, ambulance.GiveRepair)).action.seat
                self.choose("nobody") if seat is None else self.choose("player", seat=seat)
            case "lost_track":
                self.choose("yes")
            case name:
                pytest.fail(f"{name} was asked")

    def is_in_step(self, truth):
        return self.world.rules.is_over(truth) == self.session.match.is_over and (
            self.session.match.is_over or self.world.in_step(self.state) == self.world.in_step(truth)
        )


@cache
def seen_in_full(world, seed):
    """The game, and the session before each step."""
    steps, family, before = legal_game(world, seed), Watching(world, Evening(begun(world, seed)).session), []
    family.look(world.shown(family.state))
    for number, step in enumerate(steps):
        before.append((family.session, family.seconds))
        family.show(step, steps[: number + 1])
        assert isinstance(step.action, UNSHOWN) or family.is_in_step(step.state), (seed, number)
    assert (family.faults, family.questions) == ([], []), seed
    return steps, before


def trouble_after(world, seed, first, count, how, answers=True):
    """None where all is well after so many steps from the first were missed."""
    steps, before = seen_in_full(world, seed)
    family, missed, last = Watching(world, *before[first], answers), steps[first : first + count], first + count
    if how == "gap":
        face = next((step.face for step in missed[::-1] if step.face), None)
        family.show(missed[-1], missed, face=face, how="found", side=None, gap=True)
    unread = (Throw("", "unread", missed[0].side),) if missed[0].face else ()
    told = {"dropped": (Circumstances(),), "before": unread} if how == "dropped" else {}
    turns, seats = 0, world.rules.seating(family.state).seats
    for number, step in enumerate(steps[last:], last):
        family.show(step, steps[first : number + 1], **(told if number == last else {}))
        turns += step.state.turn != step.seat
        is_due = answers and turns > seats and not isinstance(step.action, UNSHOWN)
        if family.faults or (is_due and not family.is_in_step(step.state)):
            return family.faults or f"out of step at {number}"
        if turns > 2 * seats + 1:
            break
    return family.questions if answers and len(family.questions) > 1 else None


def sweep(world, cases, seeds=SEEDS):
    found = {}
    for seed in seeds:
        steps = seen_in_full(world, seed)[0]
        for first in range(1, len(steps) - 1):
            for count, *how in cases(steps, first):
                if first + count <= len(steps) and (trouble := trouble_after(world, seed, first, count, *how)):
                    found[seed, first, count, *how] = trouble
    return found


def one_dropped(steps, first):
    return [(1, "dropped", first % 3 > 0)]


def one_lost(steps, first):
    """With not even a sign of it, the arms have to be known."""
    shown = [step.seat for step in steps[:first] if isinstance(step.action, Roll | ambulance.TurnUp)]
    seats = len(steps[0].state.buckets if hasattr(steps[0].state, "buckets") else steps[0].state.players)
    return [(1, "lost", first % 3 > 0)] if all(shown.count(seat) > 1 for seat in range(seats)) else []


def a_gap(steps, first):
    """One question cannot count two patients, so there only the blame is checked."""
    count = 2 + first % (LONGEST_GAP_SECONDS // STEP_SECONDS - 1)
    patients = [step.action for step in steps[first : first + count]].count(ambulance.Drive(0))
    return [(count, "gap", first % 3 > 0 and patients < 2)]


@WORLDS
@pytest.mark.parametrize("cases", [one_dropped, one_lost, a_gap])
def test_it_blames_nobody_and_is_back_in_step_within_a_round_with_one_question_at_most(world, cases):
    assert sweep(world, cases) == {}


@pytest.mark.parametrize(
    "gap", [(8, 32, 6), (11, 2, 4)], ids=["the same card is turned back and up again", "the answer settles the turn"]
)
def test_rare_gaps_in_the_ambulance_game(gap):
    assert trouble_after(Ambulance, *gap, "gap") is None


@WORLDS
def test_with_nothing_missed_every_mistake_is_caught_and_its_mend_is_seen(world):
    caught = set()
    for seed in SEEDS:
        steps, before = seen_in_full(world, seed)
        for number, step in enumerate(steps[1:], 1):
            truth = steps[number - 1].state
            for fault, wrong, face in (
                world.mistakes(truth) if not isinstance(steps[number - 1].action, UNSHOWN) else ()
            ):
                family = Watching(world, *before[number])
                family.look(world.shown(wrong), face, side=step.side)
                assert family.faults == [fault], (seed, number)
                family.look(world.shown(truth), side=step.side)
                family.show(step, [step])
                assert family.faults == [fault], (seed, number)
                assert isinstance(step.action, UNSHOWN) or family.is_in_step(step.state), (seed, number, fault)
                caught.add(fault)
    assert caught == set(world.faults)


@WORLDS
@pytest.mark.parametrize("sides", [(0, 0, 0, 90), (0, 0, 100, 190, 250)])
def test_arms_that_say_nothing_of_the_seats_change_nothing(world, sides):
    for seed in SEEDS:
        chance, family = Random(seed), Watching(world, Evening(begun(world, seed)).session)
        for number, step in enumerate(steps := legal_game(world, seed)):
            family.show(replace(step, side=chance.choice(sides)), steps[: number + 1])
        assert (family.faults, family.is_in_step(step.state) or isinstance(step.action, UNSHOWN)) == ([], True), seed


@pytest.mark.long
@WORLDS
@pytest.mark.parametrize("cases", [one_dropped, one_lost, a_gap])
def test_in_many_more_games_it_blames_nobody_and_is_seldom_slow_to_get_back_in_step(world, cases):
    games = [seen_in_full(world, seed)[0] for seed in MORE_SEEDS]
    tried = sum(len(cases(steps, first)) for steps in games for first in range(1, len(steps) - 1))
    troubles = sweep(world, cases, MORE_SEEDS)
    print(world.name, cases.__name__, tried, troubles)
    assert {case for case, found in troubles.items() if set(found) & set(world.faults)} <= {KNOWN_BLAME}
    assert len(troubles) <= tried / 50


@pytest.mark.long
@pytest.mark.xfail(strict=True, reason="neither the table nor the arm tells it from a second throw")
def test_a_fire_that_came_and_went_unseen_makes_no_second_throw_of_a_parents_roll():
    assert trouble_after(Cat, *KNOWN_BLAME) is None
