"""Questions, menus and taps on the drawing, in games with no camera."""

import json
import shutil
from random import Random

import pytest

from companion.announce.announcer import Announcer
from companion.engine.answers import ways
from companion.engine.rules import GiveTurn, Join, Roll, Setup, SitOut
from companion.games import game_named
from companion.games.ambulance import rules as ambulance
from companion.games.cat import rules as cat
from companion.games.flash import rules as flash
from companion.runtime.replay import kinds_in, replay
from companion.runtime.table import Table
from companion.session import commands, lobby
from companion.session.match import Match
from companion.session.state import Offered, OfferGames, Session
from companion.session.step import step
from companion.storage.serialising import from_tagged, line, tagged
from tests.evenings import Evening
from tests.helpers import Ear, random_move

COLOURS = {card: ["red", "blue"] for card in ambulance.STREETS} | {"hospital": ["red"], "red-3": ["yellow", "purple"]}
TAUGHT = {
    "flash": {"longest_hose": 5, "hydrant_spaces": 3},
    "cat": {"space_floors": [1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5], "spot_floors": [1, 1, 2, 2, 2, 3, 3, 4, 4]},
    "ambulance": {"colours": COLOURS},
}


def blind(name, *moves, players=2):
    match = Match.begin(game_named(name), Setup(players, TAUGHT[name]))
    for action in moves:
        match = match.after([action])
    evening = Evening(match)
    evening.obey(commands.Health("camera", "unplugged"))
    return evening


def asking(evening):
    return evening.session.asked.question.event.name


@pytest.fixture
def house():
    return blind("cat", cat.SetUp(1, (5, 6)))


@pytest.fixture
def won():
    race = [flash.Start(), flash.WaterOn(), flash.Claim(1)]
    evening = blind("flash", flash.Sit((4, 4)), *race * 2, flash.Start(), flash.WaterOn())
    evening.choose("player", seat=1)
    assert evening.choose("yes")[-1] == "game_over"
    return evening


def test_back_goes_up_one_level_at_a_time_and_only_then_back_a_move():
    evening = blind("flash", flash.Sit((4, 4)), flash.Start(), flash.WaterOn())
    evening.press("other")
    evening.press("go")
    evening.choose("no")
    assert evening.press("back")[0] == "is_hose_right"
    assert evening.press("back")[0] == "who_has_nozzle"
    assert (evening.session.asked.offered, evening.session.match.moves) == (1, 3)
    assert evening.press("back")[0] == "taken_back"


@pytest.mark.parametrize("opened", [commands.Players(), commands.Touch("spot-1"), commands.Pause()])
def test_back_closes_a_question_that_the_family_opened(house, opened):
    house.obey(opened)
    house.press("back")
    assert (asking(house), house.session.match.moves) == ("which_roll", 1)


def test_the_documented_orders_act_at_once_inside_a_question(house):
    house.obey(commands.Players())
    house.obey(commands.StartOver())
    assert house.left == [commands.Begin("cat", 2)]
    house.obey(commands.TakeBack())
    assert house.session.match.moves == 0


@pytest.mark.parametrize(
    ("name", "order"), [("start_over", commands.Begin("cat", 2)), ("switch_off", commands.SwitchOff())]
)
def test_what_loses_something_asks_first_and_go_twice_is_harmless(house, name, order):
    for button, left in [("go", []), ("other", [order])]:
        house.press("back", held=True)
        assert house.choose(name) == [f"really_{name}", "either"]
        assert house.left == []
        house.press(button)
        assert house.left == left


def test_between_games_switching_off_asks_too():
    choosing, _ = step(Session(), Offered(lobby.what_to_play(["cat"], None)))
    asked, effects = step(choosing, commands.Press("back", held=True))
    assert commands.SwitchOff() not in effects
    assert commands.SwitchOff() in step(asked, commands.Press("other"))[1]
    assert OfferGames() in step(asked, commands.Press("go"))[1]
    assert OfferGames() in step(asked, commands.Press("back"))[1]


def test_with_no_camera_the_menu_does_not_offer_to_look(house):
    house.obey(commands.Pause())
    assert "from_the_table" not in [choice.label.name for choice in house.session.asked.question.choices]


def test_only_pretend_players_are_asked_how_many_play_flash():
    (real,), (pretend,) = (lobby.what_to_play(["flash"], None, pretend).choices for pretend in (False, True))
    assert real.actions == (commands.Begin("flash", 2),)
    assert [actions[0].players for _, actions in ways(pretend.then)] == [2, 3, 4]


def test_one_press_at_the_end_plays_again(won):
    won.press("go")
    assert won.left == [commands.Begin("flash", 2)]


def test_a_rematch_has_those_who_joined():
    evening = blind("cat", cat.SetUp(1, (5, 6)), Join(2), cat.AsItLies((None,) * 9, 1, True), Roll("move-2"))
    evening.press("go")
    evening.press("go")
    assert evening.left == [commands.Begin("cat", 3)]


@pytest.mark.parametrize("again", [commands.StartOver(), commands.Rematch()])
def test_the_next_game_keeps_who_has_joined_and_who_sits_out(again):
    evening = blind("cat", cat.SetUp(1, (5, 6)), Join(2), Join(3), SitOut(0), SitOut(3))
    evening.obey(again)
    assert evening.left == [commands.Begin("cat", 3, (0,))]
    match = Match.begin(game_named("cat"), Setup(3, TAUGHT["cat"], away=(0,)))
    assert (cat.seating(match.state).playing, match.moves) == ([1, 2], 0)
    assert Match.from_head(json.loads(line(match.lines[0]))).state == match.state


@pytest.mark.parametrize("players", [2, 3])
@pytest.mark.parametrize("medals", [0, 2])
def test_the_last_verdict_can_be_corrected_after_somebody_has_joined(players, medals):
    won = [flash.Start(), flash.WaterOn(), flash.Claim(1), *[flash.Count((0, 4, 3))] * (players > 2)]
    broken = flash.Start(), flash.WaterOn(), flash.Claim(1, 2)
    evening = blind("flash", flash.Sit((4,) * players), *won * medals, *broken, Join(players))
    evening.obey(commands.Touch("fire-1"))
    assert evening.choose("hose_is_right")[:2] == ["noted", "medal"]
    assert (evening.state.players[1].medals, len(evening.state.players)) == (medals + 1, players + (not medals))


def test_a_pause_after_the_end_says_what_can_be_done(won):
    assert won.press("back", held=True) == ["what_next", "offer"]
    assert won.press("back") == ["play_again", "either"]
    won.press("other")
    assert won.left == [OfferGames(resume=False)]


def test_a_ruling_outlasts_questions_and_what_only_follows_from_it():
    evening = blind("flash", flash.Sit((4, 4, 4)), flash.Start(), flash.WaterOn())
    evening.choose("player", seat=1)
    evening.choose("yes")
    assert "hydrant" in evening.choose("these_players", seats=[0])
    assert [told.name for told in evening.session.ruling] == ["medal"]
    evening.press("go")
    assert [told.name for told in evening.session.ruling] == ["race_started"]
    evening.press("back")
    assert evening.session.ruling == ()


def test_a_stray_tap_and_go_change_nothing(house):
    house.obey(commands.Touch("spot-1"))
    house.press("go")
    assert (asking(house), house.session.match.moves) == ("which_roll", 1)
    assert house.obey(commands.Touch("nowhere")) == []


def test_taps_move_a_fire_the_firefighter_and_the_turn(house):
    house.obey(commands.Touch("spot-5"))
    house.choose("fire_elsewhere")
    house.choose("spot", spot=9)
    house.obey(commands.Touch("space-3"))
    house.choose("he_is_there", has_cat=False)
    house.obey(commands.Touch("seat-1"))
    house.choose("player", seat=1)
    assert (house.state.fire_on(5), house.state.fire_on(9), house.state.space) == (None, "small", 3)
    assert (house.session.match.actions, asking(house)) == ((GiveTurn(1),), "which_roll")


def test_a_tap_amends_an_earlier_emergency_and_keeps_the_road():
    evening = blind("ambulance", ambulance.Call("blue-1"), ambulance.TurnUp("red-1"), ambulance.Lay())
    evening.obey(commands.Touch("emergency"))
    evening.choose("card", card="blue-2")
    assert (evening.state.emergency, evening.state.road) == ("blue-2", ("red-1",))
    assert "blue-1" in evening.state.pile


def test_taps_lengthen_and_shorten_the_road():
    evening = blind("ambulance", ambulance.Call("blue-1"), ambulance.TurnUp("red-1"), ambulance.Lay())
    evening.obey(commands.Touch("road-end"))
    evening.choose("card", card="red-3")
    evening.choose("kind", kind="purple")
    assert (evening.state.road, evening.state.open_end) == (("red-1", "red-3"), "purple")
    evening.obey(commands.Touch("stop-2"))
    evening.choose("road_ends_before", card="red-3")
    assert (evening.state.road, evening.state.open_end) == (("red-1",), "blue")


def test_a_tap_on_a_hose_amends_its_verdict_even_the_last(won):
    won.obey(commands.Touch("tile-1-2"))
    assert won.choose("tile_is_wrong", tile=2)[:2] == ["noted", "hose_broken"]
    assert ([player.medals for player in won.state.players], asking(won)) == ([0, 2], "mend")
    won.obey(commands.Touch("fire-0"))
    won.choose("hose_is_right")
    assert [player.medals for player in won.state.players] == [1, 2]


def test_an_amended_medal_undoes_the_hydrants_that_followed_from_it():
    claim = flash.Start(), flash.WaterOn(), flash.Claim(1), flash.Count((0, 4, 3)), flash.Ready()
    evening = blind("flash", flash.Sit((4, 4, 4)), *claim)
    evening.obey(commands.Touch("fire-1"))
    evening.choose("too_short")
    assert [(player.medals, player.places) for player in evening.state.players] == [(0, 4)] * 3


PLACES = [
    *(f"{kind}-{number}" for kind in ("spot", "space", "stop", "seat", "fire", "hydrant") for number in range(4)),
    *("road-end", "emergency", "turned", "tile-0-1", "tile-1-3"),
]


@pytest.mark.parametrize("name", TAUGHT)
def test_after_any_corrections_there_is_a_way_on_and_the_journal_replays(name):
    for seed in range(8):
        chance, evening = Random(seed), blind(name, players=3)
        while (match := evening.session.match).moves < 40 and not match.is_over:
            evening.obey(commands.Touch(chance.choice(PLACES)))
            asked = evening.session.asked
            evening.obey(commands.Answer(asked.number, chance.choice([*ways(asked.question)])[0]))
            assert evening.session.match.is_over or random_move(match.game, evening.state, chance)
        head, *lines = match.lines
        again = Match.begin(match.game, head["setup"])
        for stored in lines:
            again = again.replayed(stored)
        assert again.state == match.state


def test_a_recording_replays_taps_and_what_was_said_again(taught, tmp_path):
    shutil.rmtree((box := taught("cat")).folder / "lessons" / "cat-die")  # a replay would have to learn it
    table = Table(box, Announcer(), Random(0), record=tmp_path / "recorded")
    table.obey(commands.Health("camera", "unplugged"))
    table.obey(commands.Begin("cat", 2))
    table.obey(commands.Answer(table.snapshot.asked.number, (0, 0, 0)))
    table.obey(commands.Touch("spot-9"))
    for button in ("other", "go"):
        table.obey(commands.Press(button))
    for order in (commands.Repeat(), commands.AskToSwitchOff(), commands.Press("go")):
        table.obey(order)
    assert table.snapshot.state.fire_on(9) == "small"
    assert list(replay(tmp_path / "recorded", Announcer(ear := Ear()))) == []
    assert {"what_is_on_spot", "noted", "really_switch_off"} <= set(ear.names)


def test_a_report_can_hold_a_question_within_a_correction(house):
    house.obey(commands.Touch("spot-5"))
    house.choose("fire_elsewhere")
    stored = json.dumps(tagged(house.session.asked, lambda kind: kind.__name__))
    assert from_tagged(json.loads(stored), kinds_in(game_named("cat")).get) == house.session.asked
