from dataclasses import replace

from companion.engine.rules import event
from companion.engine.rulings import Moves, Question, Remark, Unsure, View
from companion.games.flash.reading import BoardReading, Reading
from companion.games.flash.referee import FlashReferee
from companion.games.flash.rules import Claim, Count, Leave, NoClaim, Player, Ready, Sit, Start, State, WaterOn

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


def judge(phase, seen, **more):
    return FlashReferee().judge(state(phase, **more), seen)


def test_go_seats_the_players_clockwise_and_starts():
    assert judge("seating", view(called=True)) == Moves((Sit((3, 3, 3), (1, 2, 3), tuple(SPOTS)), Start()))


def test_the_nozzle_chooses_the_first_player():
    (sit,) = judge("seating", view({}, {"nozzle": True}, called=True)).actions
    assert sit.starts == (2, 3, 1)


def test_hoses_left_from_the_last_game_start_nothing_but_new_ones_do():
    referee, built = FlashReferee(), view({"tiles": HOSE})
    assert isinstance(referee.judge(state("seating"), built), Remark)
    referee.judge(state("seating"), view())
    assert referee.judge(state("seating"), built).actions[-1] == Start(early=True)


def test_it_keeps_quiet_about_mistakes_in_the_race():
    assert judge("race", view({"tiles": ((4, 4), None, None), "verdict": "broken", "first_wrong": 1})) is None


def test_the_nozzle_stops_the_race_while_hands_are_busy():
    assert judge("race", view({"nozzle": True}, still=False)).actions == (WaterOn(),)


def test_a_nozzle_that_was_ruled_on_must_land_again():
    referee, lying = FlashReferee(), view({"nozzle": True})
    referee.judge(state("checking"), lying)
    assert referee.judge(state("race"), lying) is None
    referee.judge(state("race"), view())
    assert referee.judge(state("race"), lying).actions == (WaterOn(),)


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
    assert isinstance(judge("counting", view({}, {"verdict": "unsure"}), caller=0), Unsure)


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
