"""The session, with a scripted referee and readings that need no camera."""

from dataclasses import dataclass, replace

import pytest

from companion.engine.referee import Referee
from companion.engine.rules import Setup, event
from companion.engine.rulings import Fault, Moves, Unsure
from companion.games.flash.game import GAME
from companion.games.flash.rules import Claim, Sit, Start, WaterOn
from companion.session import commands
from companion.session.match import Match
from companion.session.state import Circumstances, Observation
from companion.session.step import step
from tests.evenings import Evening

FAULT = Fault(event("hose_short", seat=0))
MEDAL = Moves((Claim(1),))


@dataclass(frozen=True)
class Shown:
    ruling: object
    detections: tuple = ()


@dataclass(frozen=True)
class Scripted(Referee):
    """What the camera shows is the ruling itself, and it holds while a claim is being checked."""

    believed: int = 0

    def noting(self, state, view):
        return self

    def judge(self, state, view):
        return view.reading.ruling if state.phase == "checking" and view.reading.ruling != "clear" else None

    def agrees(self, state, reading):
        return reading.ruling == "clear"

    def as_it_lies(self, state, reading, after_gap=False):
        return (Claim(0),)

    def believing(self, state, reading):
        return Scripted(self.believed + 1)


class Game(Evening):
    def __init__(self):
        rules = replace(GAME, referee=Scripted)
        match = Match.begin(rules, Setup(2, {"longest_hose": 5, "hydrant_spaces": 3}))
        super().__init__(match.after([Sit((4, 4)), Start(), WaterOn()]))

    def show(self, *rulings):
        looks = (Observation(Shown(ruling), Circumstances(fresh=number == 0)) for number, ruling in enumerate(rulings))
        return [name for seen in looks for name in self.obey(seen)]

    @property
    def believed(self):
        return self.session.memory.referee.believed

    @property
    def medals(self):
        return [player.medals for player in self.state.players]


@pytest.fixture
def game():
    return Game()


def test_a_fault_needs_two_frames_is_said_once_and_its_mend_is_seen(game):
    assert game.show(FAULT, "clear", FAULT) == []
    assert game.session.wants_look
    assert game.show(FAULT, FAULT, FAULT) == ["hose_short"]
    assert game.show("clear") == ["mended", "checking"]


def test_a_move_against_a_player_needs_two_frames(game):
    harsh = Moves((Claim(0, 2),), harsh=True)
    assert game.show(harsh, Moves((Claim(0, 3),), harsh=True), harsh) == []
    assert game.show(harsh)[0] == "hose_broken"


def test_a_doubt_is_looked_at_again_and_then_asked(game):
    doubt = Unsure(event("cannot_see_nozzle"))
    assert game.show(doubt, doubt) == []
    assert game.show(doubt) == ["cannot_see_nozzle", "who_has_nozzle", "offer"]
    assert game.press("other") == ["offer"]
    assert game.press("go") == ["is_hose_right", "either"]
    assert game.press("go")[0] == "medal"
    assert game.medals == [0, 1]


def test_the_table_may_answer_its_own_question(game):
    game.show(*[Unsure(event("cannot_see_nozzle"))] * 3)
    assert game.show(MEDAL)[0] == "medal"
    assert game.session.asked is None


def test_a_fault_can_be_overruled(game):
    game.show(FAULT, FAULT)
    assert game.press("go", held=True)[:2] == ["overruled", "medal"]
    assert (game.medals, game.believed) == ([1, 0], 1)


def test_a_move_can_be_corrected_and_the_camera_does_not_make_it_again(game):
    game.show(MEDAL)
    assert game.obey(commands.Overrule()) == ["taken_back", "who_has_nozzle", "offer"]
    assert game.show(MEDAL, MEDAL) == []
    game.obey(commands.Answer(game.session.asked.number, (0, 0)))
    assert game.medals == [1, 0]


def test_a_take_back_says_how_and_waits_until_the_table_is_put_back(game):
    game.show(MEDAL)
    hushes = game.ear.hushes
    assert game.press("back") == ["taken_back", "medal_back", "hydrants_back", "nozzle_back", "go_when_put_back"]
    assert game.ear.hushes > hushes
    assert game.show(MEDAL, MEDAL) == []
    assert game.show("clear") == ["checking"]
    assert game.show(MEDAL)[0] == "medal"


def test_go_ends_the_wait_for_a_table_that_never_agrees(game):
    game.show(MEDAL)
    game.press("back")
    game.press("go")
    assert (game.session.memory.mode, game.believed) == ("playing", 1)


def test_other_says_it_again(game):
    said = game.show(MEDAL)
    assert game.press("other") == game.press("other") == said


def test_saying_it_again_begins_with_the_ruling_whatever_was_said_since(game):
    game.show(MEDAL)
    assert "medal" not in game.obey(commands.Say("in_the_way"))
    assert game.obey(commands.Repeat()) == game.obey(commands.Repeat()) == ["medal", "hydrant", "hydrant", "in_the_way"]


def test_a_standing_fault_is_the_ruling_until_it_is_mended(game):
    game.show(FAULT, FAULT)
    assert game.session.ruling == (FAULT.event,)
    game.show("clear")
    assert game.session.ruling == ()


def test_a_pause_stops_judging_and_offers_the_ways_out(game):
    assert game.press("back", held=True) == ["menu", "offer"]
    assert not game.session.is_watching
    game.press("go")
    assert game.session.is_watching
    for button, held in [("back", True), ("other", False), ("other", False), ("go", False)]:
        game.press(button, held)
    assert (game.left, game.session.asked.question.event.name) == ([], "really_start_over")
    game.press("other")
    assert game.left == [commands.Begin("flash", 2)]


def test_a_late_or_impossible_answer_does_nothing(game):
    game.obey(commands.Tell())
    number = game.session.asked.number
    for answer in [(number - 1, (2,)), (number, (9,)), (number, (-1,)), (number, (2, 0)), (number, ())]:
        assert game.obey(commands.Answer(*answer)) == []


def test_a_refusal_is_said_and_changes_nothing(game):
    assert game.show(Moves((Claim(0, 2), Claim(0)))) == ["not_now"]
    assert game.session.match.state.phase == "checking"


def test_a_step_leaves_the_session_as_it_was_and_gives_the_same_again(game):
    before, seen = game.session, Observation(Shown(MEDAL))
    (one, effects), (other, again) = step(before, seen), step(before, seen)
    assert (before.match.state.phase, before.memory.seen) == ("checking", None)
    assert (one.memory, one.match.lines, len(effects)) == (other.memory, other.match.lines, len(again))
    assert one.match.state.players[1].medals == 1


def test_a_doubt_waits_while_a_hand_hides_what_is_needed_but_a_fault_elsewhere_does_not(game):
    hidden = Circumstances(hidden=True, covered=(((0, 0), (9, 0), (9, 9)),))
    assert not any(game.obey(Observation(Shown(Unsure(event("cannot_see_nozzle"))), hidden)) for _ in range(20))
    assert [game.obey(Observation(Shown(FAULT), hidden)) for _ in range(3)] == [[], [], ["hose_short"]]
