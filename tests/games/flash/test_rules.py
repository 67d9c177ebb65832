from dataclasses import replace
from random import Random

import pytest

from companion.engine.rules import Refusal, Setup
from companion.games.flash.game import GAME
from companion.games.flash.practice.players import FlashPractice
from companion.games.flash.reading import first_bad_joint
from companion.games.flash.rules import (
    Claim,
    Count,
    NoClaim,
    Sit,
    Start,
    WaterOn,
    apply,
    start,
)
from companion.practice.script import Expect
from tests.helpers import random_move

EMPTY = start(Setup(2, {"longest_hose": 7, "hydrant_spaces": 5})).state


def play(state, *actions):
    events = []
    for action in actions:
        outcome = apply(state, action)
        state, events = outcome.state, [*events, *outcome.events]
    return state, events


def called(*places):
    return play(EMPTY, Sit(places, tuple(range(1, len(places) + 1))), Start(), WaterOn())[0]


def of(state, field):
    return [getattr(player, field) for player in state.players]


@pytest.mark.parametrize(
    ("tiles", "bad"),
    [
        ([(2, 5), (5, 1), (1, 1)], None),
        ([(2, 5), None, None], None),
        ([(3, 5), (5, 1)], 1),
        ([(2, 5), (4, 1), (3, 3)], 2),
        ([(2, 5), None, (5, 1)], 3),
        ([None, (2, 2)], 2),
        ([(2, 5), (0, 0), (0, 0)], 2),
    ],
)
def test_the_first_bad_joint(tiles, bad):
    assert first_bad_joint(2, tiles) == bad


@pytest.mark.parametrize(
    ("places", "reason"),
    [
        ((5,), "two_to_four_players"),
        ((5,) * 5, "two_to_four_players"),
        ((5, 8), "hydrant_off_track"),
        ((2, 5), "hydrant_off_track"),
    ],
)
def test_who_may_sit_down(places, reason):
    with pytest.raises(Refusal) as refusal:
        apply(EMPTY, Sit(places))
    assert refusal.value.reason.name == reason


def test_a_handicap_is_kept_and_moves_on_from_there():
    assert of(play(called(4, 6), Claim(0))[0], "places") == [5, 5]


def test_a_call_without_the_nozzle_is_no_claim():
    state, events = play(called(5, 5), NoClaim())
    assert (state.phase, events[0].name) == ("race", "no_claim")


@pytest.mark.parametrize(("claim", "said"), [(Claim(1, 3), "hose_broken"), (Claim(1, short=True), "hose_short")])
def test_a_failed_claim_costs_nothing_else_and_the_race_restarts_with_the_call(claim, said):
    state, events = play(before := called(5, 5, 5), claim, Start())
    assert [event.name for event in events] == [said, "race_started"]
    assert (state.players, state.phase) == (before.players, "race")


def test_the_winner_moves_away_and_all_who_tie_for_fewest_move_closer():
    state, events = play(called(5, 5, 5, 5), Claim(1), Count((2, 0, 2, 3)))
    assert of(state, "places") == [4, 6, 4, 5]
    assert of(state, "medals") == [0, 1, 0, 0]
    assert [(e["seat"], e["step"]) for e in events if e.name == "hydrant"] == [(0, -1), (1, 1), (2, -1)]


def test_with_two_players_the_other_always_moves_closer():
    state, _ = play(called(5, 5), Claim(0))
    assert (of(state, "places"), state.phase) == ([6, 4], "preparing")


def test_a_hydrant_at_the_end_of_its_track_stays():
    assert of(play(called(7, 3), Claim(0))[0], "places") == [7, 3]


def test_starting_tiles_pass_to_the_left():
    assert of(play(called(5, 5, 5), Claim(0), Count((5, 1, 2)))[0], "start") == [3, 1, 2]


def test_the_third_medal_wins():
    state = called(5, 5)
    state, events = play(replace(state, players=(replace(state.players[0], medals=2), state.players[1])), Claim(0))
    assert events[-1].facts == {"winners": [0], "reason": "medals"}
    with pytest.raises(Refusal, match="game_is_over"):
        apply(state, Start())


@pytest.mark.parametrize("action", [Claim(2), Claim(0, 8), Claim(0, 0), Count((1, 2)), Start()])
def test_what_cannot_be_is_refused(action):
    with pytest.raises(Refusal):
        apply(called(5, 5), action)


@pytest.mark.parametrize("seed", range(30))
def test_random_play_loses_no_medal_or_starting_tile(seed):
    state, chance, medals = called(*[5] * (2 + seed % 3)), Random(seed), 0
    starts = sorted(of(state, "start"))
    while state.phase != "over":
        state, events = play(state, *random_move(GAME, state, chance))
        medals += sum(event.name == "medal" for event in events)
        assert sum(of(state, "medals")) == medals <= 9
        assert sorted(of(state, "start")) == starts
        assert all(3 <= places <= 7 for places in of(state, "places"))


@pytest.mark.parametrize("seed", range(20))
def test_the_pretend_players_lose_no_tile(seed):
    practice = FlashPractice(seed, 2 + seed % 3)
    art = practice.art
    state = start(Setup(2, {"longest_hose": art.longest_hose, "hydrant_spaces": art.hydrant_spaces})).state
    while state.phase != "over":
        for beat in practice.play(state):
            if isinstance(beat, Expect) and (beat.event != "hydrant" or state.phase == "counting"):
                state = play(state, *beat.truth)[0]
            tiles = [*practice.pile, *(tile for board in practice.boards for tile in board.tiles if tile)]
            assert len({(tile.printed, tile.copy) for tile in tiles}) == len(tiles) == 60
