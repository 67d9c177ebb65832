from dataclasses import replace
from random import Random

import pytest

from companion.engine.rules import Refusal, Relearn, Roll, Setup, event
from companion.games.ambulance import questions, rules
from companion.games.ambulance.deck import COLOURS as HOUSE_COLOURS
from companion.games.ambulance.deck import HOUSES, STREETS
from companion.games.ambulance.game import GAME
from companion.games.ambulance.rules import (
    Call,
    Clear,
    Drive,
    GiveRepair,
    Lay,
    LayAnyway,
    Miss,
    PassDie,
    Player,
    TurnBack,
    TurnBackAnyway,
    TurnUp,
    UseLight,
)
from tests.games.ambulance.decks import COLOURS, laid, play, riding
from tests.helpers import random_move

CALL = Call("blue-1")


def refusal(*actions, **more):
    with pytest.raises(Refusal) as refused:
        play(*actions, **more)
    return refused.value.reason.name


def names(outcome):
    return [told.name for told in outcome.events]


def lights(state):
    return [player.lights for player in state.players]


def test_two_to_four_play_and_each_has_one_intact_light():
    assert lights(play(players=4).state) == [1] * 4
    assert refusal(players=1) == refusal(players=5) == "wrong_players"


def test_a_card_fits_by_either_end_and_the_turn_goes_on():
    state = play(CALL, *laid("red-1", "red-2")).state
    assert (state.road, state.open_end, state.turn, state.phase) == (("red-1", "red-2"), "blue", 0, "turning")


def test_a_card_that_fits_must_be_laid():
    assert refusal(CALL, TurnUp("red-1"), TurnBack()) == "must_be_laid"


def test_a_card_that_does_not_fit_goes_back_and_ends_the_turn():
    assert refusal(CALL, TurnUp("red-2"), Lay()) == "wrong_colour"
    state = play(CALL, TurnUp("red-2"), TurnBack()).state
    assert (state.turn, state.row) == (1, STREETS)
    assert play(CALL, Miss()).state == state


def test_the_house_sought_goes_back_like_any_other():
    assert play(CALL, TurnUp("blue-1")).events == (event("card_misses", card="blue-1", sought=True),)
    assert play(CALL, TurnUp("blue-1"), TurnBack()).state.phase == "turning"


def test_one_card_at_a_time_and_only_from_the_row():
    assert refusal(CALL, TurnUp("red-2"), TurnUp("red-1")) == "one_card_at_a_time"
    assert refusal(CALL, *laid("red-1"), TurnUp("red-1")) == "not_in_the_row"


def test_the_family_has_the_last_word_on_a_card():
    assert play(CALL, TurnUp("red-2"), LayAnyway("yellow")).state.open_end == "yellow"
    assert play(CALL, TurnUp("red-1"), TurnBackAnyway()).state.turn == 1


def test_a_dead_end_keeps_the_emergency_and_the_lights_for_the_next_player():
    stuck = play(CALL, *laid("billboard-1", "red-3"))
    assert names(stuck) == ["card_laid", "dead_end"]
    state = play(Clear(), state=stuck.state).state
    assert (state.road, state.row, state.emergency, state.turn) == ((), STREETS, "blue-1", 1)
    assert (state.open_end, lights(state)) == ("red", [2, 1, 1])


def test_a_house_that_no_road_reaches_is_skipped():
    apart = COLOURS | {"red-2": ("red", "yellow")}
    assert rules.reachable(apart) == ("red-1", "red-2", "red-3")
    skipped = play(CALL, colours=apart)
    assert (names(skipped), skipped.state.phase) == (["emergency_skipped"], "calling")


def test_a_billboard_repairs_ones_own_light_and_then_anothers_or_nobodys():
    assert lights(play(CALL, *laid("billboard-1")).state) == [2, 1, 1]
    giving = play(CALL, *laid("billboard-1", "billboard-2")).state
    assert lights(play(GiveRepair(2), state=giving).state) == [2, 1, 2]
    assert lights(play(GiveRepair(None), state=giving).state) == [2, 1, 1]
    assert refusal(GiveRepair(0), state=giving) == "nothing_to_repair"


def test_with_no_damaged_light_nobody_is_asked():
    state = replace(play(CALL).state, players=(Player(2),) * 3)
    assert play(*laid("billboard-1"), state=state).state.phase == "turning"


def test_a_billboard_does_nothing_on_the_way_back():
    state = play(Call("red-1"), *laid("billboard-1", "red-1"), Roll("car"), UseLight(), Roll("one"), Drive(1)).state
    assert lights(state) == [1, 1, 1]


def test_the_finder_rolls_and_rolls_again_after_each_drive():
    state = play(Roll("two"), Drive(1), state=riding()).state
    assert (state.ambulance, state.turn, state.phase) == (1, 0, "rolling")
    assert refusal(Roll("two"), Drive(2), state=riding()) == "wrong_steps"


def test_extra_steps_are_lost_and_the_player_after_the_scorer_starts():
    home = play(Roll("car"), PassDie(), Roll("two"), Drive(1), Roll("two"), Drive(0), state=riding()).state
    assert [player.delivered for player in home.players] == [0, 1, 0]
    again = play(Clear(), state=home).state
    assert (again.turn, again.phase, again.emergency) == (2, "calling", None)
    assert refusal(CALL, state=again) == "emergency_done"


def test_at_a_car_a_light_is_spent_or_kept_and_without_one_the_die_passes():
    spent, kept = (play(Roll("car"), choice, state=riding()).state for choice in (UseLight(), PassDie()))
    assert (spent.turn, lights(spent), kept.turn, lights(kept)) == (0, [0, 1, 1], 1, [1, 1, 1])
    assert names(play(Roll("car"), state=spent)) == ["rolled", "no_light", "turn"]


def test_the_third_patient_wins():
    state = replace(riding(), ambulance=1, players=(Player(1, 2), Player(), Player()))
    end = play(Roll("one"), Drive(0), state=state)
    assert end.events[-1] == event("game_over", winners=[0], reason="patients")
    assert refusal(Clear(), state=end.state) == "game_is_over"


def test_a_box_with_lost_cards_is_played_without_them():
    taught = {
        "colours": {card: ends for card, ends in COLOURS.items() if card != "red-2"},
        "lost_emergencies": ["red-3"],
    }
    state = rules.start(Setup(2, taught)).state
    assert names(play(Call("red-2"), state=state)) == ["emergency_skipped"]
    assert refusal(Call("red-3"), state=state) == "emergency_done"
    assert refusal(Call("red-1"), TurnUp("red-2"), state=state) == "not_in_the_row"
    assert "red-3" not in play(CALL, state=replace(state, pile=("blue-1",))).state.pile
    later = play(CALL, *laid("red-1", "red-2"), Relearn(taught)).state
    assert (later.road, later.open_end, len(later.row)) == (("red-1",), "yellow", 12)
    assert play(Call("red-2"), Relearn(taught)).state.emergency is None


def test_nothing_that_is_asked_hints_at_a_face_down_card():
    fitting, other = play(CALL).state, play(CALL, colours=COLOURS | {"hospital": ("yellow",)}).state
    assert questions.prompt(fitting) == questions.prompt(other)
    assert GAME.by_hand(fitting) == GAME.by_hand(other)


@pytest.mark.parametrize("seed", range(12))
def test_random_play_with_a_random_deck_ends_and_loses_no_card_or_light(seed):
    chance = Random(seed)
    colours = {card: tuple(chance.choices(HOUSE_COLOURS, k=2)) for card in STREETS}
    state = play(players=2 + seed % 3, colours=colours | {"hospital": colours["red-1"][:1]}).state
    for _ in range(20_000):
        state = play(*random_move(GAME, state, chance), state=state).state
        assert sorted([*state.row, *state.road, *filter(None, [state.turned])]) == sorted(STREETS)
        assert set(lights(state)) <= {0, 1, 2}
        assert set(state.pile) <= set(HOUSES)
        if rules.is_over(state):
            break
    assert max(player.delivered for player in state.players) == 3
