from dataclasses import replace

import pytest

from companion.engine.rules import event
from companion.engine.rulings import Moves, Question, Remark, Unsure, View
from companion.games.flash.game import GAME
from companion.games.flash.reading import BoardReading, Reading
from companion.games.flash.referee import FlashReferee
from companion.games.flash.rules import (
    Claim,
    Count,
    FalseStart,
    Leave,
    NoClaim,
    Player,
    Ready,
    Sit,
    Start,
    State,
    WaterOn,
)
from companion.session import commands
from tests.evenings import Evening

SPOTS = [(900, 900), (200, 500), (1600, 500)]
PLAYERS = tuple(Player(3, seat + 1, spot) for seat, spot in enumerate(SPOTS))
HOSE = ((1, 2), (2, 2), (2, 5))


def state(phase, **more):
    return State(2, 5, PLAYERS if phase != "seating" else (), phase, **more)


def view(*changes, **more):
    boards = [BoardReading(spot, 0, seat + 1, 3, (None,) * 3, False, "short") for seat, spot in enumerate(SPOTS)]
    for seat, change in enumerate(changes):
        boards[seat] = replace(boards[seat], **change)
    return View(Reading(tuple(reversed(boards))), **more)


def after(state, *views, referee=None):
    """The ruling on the last."""
    referee = referee or FlashReferee()
    for seen in views:
        referee = referee.noting(state, seen)
    return referee.judge(state, views[-1])


def judge(phase, seen, **more):
    return after(state(phase, **more), seen)


def test_go_seats_the_players_clockwise_and_starts():
    assert judge("seating", view(called=True)) == Moves((Sit((3, 3, 3), (1, 2, 3), tuple(SPOTS)), Start()))


def test_the_nozzle_chooses_the_first_player():
    (sit,) = judge("seating", view({}, {"nozzle": True}, called=True)).actions
    assert sit.starts == (2, 3, 1)


def test_hoses_left_from_the_last_game_start_nothing_but_new_ones_do():
    built = view({"tiles": HOSE})
    assert isinstance(after(state("seating"), built), Remark)
    assert after(state("seating"), built, view(), built).actions[-1] == Start(early=True)


def test_it_keeps_quiet_about_mistakes_in_the_race():
    assert judge("race", view({"tiles": ((4, 4), None, None), "verdict": "broken", "first_wrong": 1})) is None


def test_the_nozzle_stops_the_race_while_hands_are_busy():
    assert judge("race", view({"nozzle": True}, still=False)).actions == (WaterOn(),)


def test_a_nozzle_that_was_ruled_on_must_land_again():
    lying = view({"nozzle": True})
    referee = FlashReferee().noting(state("checking"), lying)
    assert after(state("race"), lying, referee=referee) is None
    assert after(state("race"), lying, view(), lying, referee=referee).actions == (WaterOn(),)


def test_the_board_with_the_nozzle_claims():
    assert judge("checking", view({}, {"tiles": HOSE, "nozzle": True, "verdict": "complete"})) == Moves((Claim(1),))
    broken = view({"nozzle": True, "verdict": "broken", "first_wrong": 2})
    assert judge("checking", broken) == Moves((Claim(0, 2),), harsh=True)
    assert judge("checking", view()).actions == (NoClaim(),)


def test_a_doubt_is_a_question():
    assert isinstance(judge("checking", view({"nozzle": None})), Unsure)
    asked = judge("checking", view({"nozzle": True, "verdict": "unsure", "unseen": 3}))
    assert asked.event == event("cannot_see_tile", tile=3)
    assert asked.choices[0].actions == (Claim(0),)


def test_a_hose_from_a_hydrant_that_is_too_close_is_asked_about():
    asked = judge("checking", view({"tiles": HOSE[:2], "places": 2, "nozzle": True, "verdict": "complete"}))
    assert asked.event.name == "hydrant_too_close"


def test_wrong_tiles_count_and_a_hidden_board_is_not_guessed():
    seen = view({"tiles": HOSE}, {"tiles": ((4, 4), None, (1, 1)), "verdict": "broken"})
    assert judge("counting", seen, caller=0) == Moves((Count((3, 2, 0)),))
    assert isinstance(judge("counting", view({}, {"verdict": "unsure", "hidden": (1,)}), caller=0), Unsure)


def test_it_says_what_is_still_to_do():
    assert judge("preparing", view({"tiles": HOSE})) == Remark(event("clear_boards", seats=[0]))
    assert judge("preparing", view({}, {"places": 4})) == Remark(event("hydrant_misplaced", seat=1, spaces=-1))
    assert judge("preparing", view({"start": 2}, {"start": 1})) == Remark(event("pass_starts", seats=[0, 1]))
    assert judge("preparing", view()) == Moves((Ready(),))


def test_after_a_failed_claim_only_the_wrong_tiles_must_go():
    others = {"tiles": HOSE, "verdict": "broken", "first_wrong": 1}
    assert judge("mending", view({"first_wrong": 2}, others), caller=0, first_wrong=2).event.name == "tiles_back"
    assert judge("mending", view({}, others), caller=0, first_wrong=2) == Moves((Ready(),))


def test_the_family_may_start_anyway():
    asked = judge("preparing", view({"places": 4}, called=True))
    assert isinstance(asked, Question)
    assert asked.choices[1].actions == (Leave((4, 3, 3), (1, 2, 3)), Start())


FINISHED = {"tiles": HOSE, "nozzle": True, "verdict": "complete"}


def shown(*changes):
    return view(*changes).reading


def begun(tiles):
    return {"tiles": (*HOSE[:tiles], *[None] * (3 - tiles))}


def test_tiles_added_after_the_call_do_not_win_the_medal():
    game = Evening.at(GAME, state("race"))
    game.look(shown())
    game.press("go")
    game.look(shown({**begun(1), "nozzle": None, "verdict": "unsure"}), still=False)
    assert "hose_short" in game.look(shown(FINISHED))
    assert game.look(shown(FINISHED)) == []
    assert game.state.players[0].medals == 0


def test_a_tile_under_a_hand_at_the_call_gets_the_benefit_of_the_doubt():
    game, centres = Evening.at(GAME, state("race")), {"tile_centres": ((800, 900), (870, 900), (940, 900))}
    hand = (((915, 800), (990, 800), (990, 1080), (915, 1080)),)
    game.look(shown())
    assert game.look(shown({**begun(2), **centres, "nozzle": True}), still=False, covered=hand) == [
        "water_on",
        "checking",
    ]
    assert game.look(shown({**FINISHED, **centres}))[0] == "medal"


def test_sweeping_ones_tiles_off_does_not_win_fewest():
    game = Evening.at(GAME, state("race"))
    game.look(shown())
    game.press("go")
    game.look(shown({**FINISHED, "nozzle": None, "verdict": "unsure"}, begun(2), begun(1)), still=False)
    game.look(shown(FINISHED, {}, begun(1)))
    assert [player.places for player in game.state.players] == [4, 3, 2]


@pytest.mark.parametrize("phase", ["seating", "preparing", "mending", "set"])
def test_a_finished_hose_with_its_nozzle_always_gets_its_verdict_and_only_once(phase):
    game = Evening.at(GAME, state(phase))
    game.look(shown(begun(1)))
    assert "medal" in game.look(shown(FINISHED))
    for nozzle in (True, False, True):
        game.look(shown({**FINISHED, "nozzle": nozzle}))
    assert [player.medals for player in game.state.players] == [1, 0, 0]


def test_an_unprepared_race_counts_and_that_is_said_afterwards():
    game, others = Evening.at(GAME, state("preparing")), ({"start": 3}, {"start": 2})
    game.look(shown({}, *others))
    said = game.look(shown(FINISHED, *others))
    assert (said.count("unprepared"), said.index("medal") < said.index("unprepared")) == (1, True)


def test_a_hose_that_is_mended_after_a_failed_claim_gets_a_verdict_with_no_new_start():
    game = Evening.at(GAME, state("race"))
    broken = shown({**FINISHED, "tiles": (*HOSE[:2], (3, 5)), "verdict": "broken", "first_wrong": 3})
    assert "hose_broken" in game.look(broken)
    assert "medal" in game.look(shown(FINISHED))


def test_medals_follow_boards_that_change_places():
    game = Evening.at(GAME, state("set"))
    game.look(shown())
    here, there = {"centre": (220, 520)}, {"centre": (880, 910)}
    game.look(shown(here, there))
    game.look(shown({**FINISHED, **here}, there))
    assert [player.medals for player in game.state.players] == [1, 0, 0]


def test_a_player_who_sits_out_is_not_waited_for_and_keeps_their_hydrant():
    game = Evening.at(GAME, state("preparing"))
    game.obey(commands.Players())
    game.choose("who_sits_out")
    game.choose("player", seat=2)
    assert game.look(Reading(shown().boards[1:])) == ["all_set"]
    game.look(Reading(shown(FINISHED).boards[1:]))
    assert [(player.places, player.start) for player in game.state.players] == [(4, None), (2, None), (3, None)]


def test_a_full_hose_whose_nozzle_cannot_be_read_is_asked_about():
    asking = judge("race", view({"tiles": HOSE, "nozzle": None, "verdict": "unsure"}))
    assert asking.event == event("is_nozzle_on", seat=0)
    assert asking.choices[0].actions == (WaterOn(), Claim(0))


def test_a_full_hose_with_an_unread_tile_too_gets_its_verdict_from_the_family():
    unread = {"tiles": (*HOSE[:2], None), "hidden": (3,), "unseen": 3, "nozzle": None, "verdict": "unsure"}
    assert judge("race", view(unread)).choices[0].then.event == event("is_hose_right", seat=0)


def test_a_board_that_cannot_be_read_in_the_race_is_named():
    assert judge("race", view({}, {"start": None})) == Remark(event("cannot_see_board", seat=1))


def test_tiles_before_the_green_light_stop_the_race_and_go_back():
    game = Evening.at(GAME, state("set"))
    game.look(view().reading)
    game.press("go")
    game.look(view().reading)
    game.obey(commands.Hold((0, 1, 2)))
    game.obey(commands.Hold((0, 2)))  # the second player has a head start
    one_tile = {"tiles": (HOSE[0], None, None)}
    assert game.look(view({}, one_tile).reading) == []
    assert game.look(view(one_tile, one_tile).reading)[0] == "early_start"
    assert (game.state.phase, game.session.memory.standing.event.name) == ("mending", "early_tiles_back")
    assert "all_set" in game.look(view({}, one_tile).reading)
    assert game.state.early is None


def test_nobody_starts_early_once_the_light_is_green_or_where_there_is_none():
    one_tile = view({"tiles": (HOSE[0], None, None)})
    referee = FlashReferee().noting(state("set"), view())
    assert after(state("race"), one_tile, referee=referee) is None
    assert after(state("race"), replace(one_tile, held=frozenset({0})), referee=referee).actions == (FalseStart(0, 0),)


def test_an_early_starter_who_never_put_the_tiles_back_gets_no_medal_unasked():
    whole = view({"tiles": HOSE, "nozzle": True, "verdict": "complete"})
    assert judge("checking", whole, early=(0, 0)).event == event("began_early", seat=0)
    assert judge("checking", whole, early=(1, 0)) == Moves((Claim(0),))
