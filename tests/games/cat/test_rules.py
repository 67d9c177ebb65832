from random import Random

import pytest

from companion.engine.rules import Refusal, Roll, event
from companion.games.cat import rules
from companion.games.cat.game import GAME
from companion.games.cat.rules import CAREFUL_DESCENT, Move, PlaceFire, PutOut, SetUp, TakeBucket, destination
from tests.games.cat.houses import empty, house, play
from tests.helpers import random_move


def refusal(state, *actions):
    with pytest.raises(Refusal) as refused:
        play(state, *actions)
    return refused.value.reason.name


def test_it_starts_with_one_large_and_two_small_fires_on_any_spots():
    assert play(empty(), SetUp(9, (1, 5))).state == house(small=(1, 5), large=(9,), movable=(9, 1, 5))
    assert refusal(empty(), SetUp(1, (1, 2))) == refusal(empty(), SetUp(1, (2,))) == "wrong_first_fires"


def test_he_walks_as_far_as_was_rolled():
    state = play(house(), Roll("move-3"), Move(3)).state
    assert (state.space, state.turn) == (3, 1)
    assert refusal(house(), Roll("move-3"), Move(2)) == "wrong_steps"


def test_a_burning_floor_blocks_only_the_step_up_from_it():
    assert destination(house(small=[3], space=3), 3) == 6
    assert destination(house(small=[3], space=5), 3) == 6
    assert refusal(house(small=[3], space=5), Roll("move-2"), Move(7)) == "floor_still_burning"


def test_held_up_he_loses_the_move_and_takes_the_bucket_if_there_is_one():
    held = house(small=[3], space=6)
    assert play(held, Roll("move-2")).state.turn == 1
    assert play(held, Roll("move-or-bucket")).state.buckets == (1, 0)


def test_a_step_or_a_bucket():
    assert play(house(), Roll("move-or-bucket"), Move(1)).state.buckets == (0, 0)
    assert play(house(), Roll("move-or-bucket"), TakeBucket()).state.buckets == (1, 0)


def test_the_cat_needs_no_exact_roll_and_ends_the_turn():
    state = play(house(space=11), Roll("move-3"), Move(12)).state
    assert (state.has_cat, state.turn) == (True, 1)


def test_on_the_way_down_only_the_ground_floor_blocks_and_only_the_last_step():
    assert destination(house(small=[3], space=5, has_cat=True), 3) == 2
    assert destination(house(small=[1], space=2, has_cat=True), 3) == 1
    assert refusal(house(small=[1], space=2, has_cat=True), Roll("move-2"), Move(0)) == "floor_still_burning"


def test_the_house_rule_lets_every_burning_floor_block():
    assert empty(house_rules=(CAREFUL_DESCENT,)).careful_descent
    assert destination(house(small=[3], space=5, has_cat=True, careful_descent=True), 3) == 4


def test_at_the_truck_with_the_cat_all_win():
    end = play(house(small=[3], space=1, has_cat=True), Roll("move-3"), Move(0))
    assert end.events[-1] == event("game_over", winners=[0, 1], reason="cat")


def test_a_small_fire_takes_one_bucket_and_a_large_one_two():
    state = house(small=[1], large=[2], space=1, buckets=(3, 0))
    assert play(state, PutOut(1)).state.buckets == (2, 0)
    assert play(state, PutOut(2)).state.buckets_in_pile == 11


def test_water_is_once_a_turn_before_the_roll_on_his_floor_with_ones_own_buckets():
    state = house(small=[1, 3], large=[2], space=1, buckets=(3, 5))
    assert refusal(state, PutOut(1), PutOut(2)) == "one_fire_a_turn"
    assert refusal(state, Roll("move-2"), PutOut(1)) == "water_after_roll"
    assert refusal(state, PutOut(3)) == "fire_on_other_floor"
    assert refusal(state, PutOut(9)) == "no_fire_there"
    assert refusal(house(small=[1], buckets=(1, 0)), PutOut(1)) == "fire_on_other_floor"
    assert refusal(house(large=[1], space=1, buckets=(1, 5)), PutOut(1)) == "too_few_buckets"


def test_one_takes_what_buckets_are_left():
    assert play(house(buckets=(0, 11)), Roll("two-buckets")).state.buckets == (1, 11)


def test_a_fire_is_of_the_size_rolled_and_goes_on_a_free_spot():
    assert play(house(), Roll("large-fire"), PlaceFire(4, "large")).state == house(large=[4], turn=1, movable=(4,))
    assert refusal(house(), Roll("large-fire"), PlaceFire(4, "small")) == "wrong_fire"
    assert refusal(house(small=[4]), Roll("small-fire"), PlaceFire(4, "small")) == "spot_not_free"


def test_the_substitute_is_compulsory():
    assert play(house(small=range(1, 6)), Roll("small-fire")).state.due == ("large",)
    assert play(house(large=range(1, 5)), Roll("large-fire")).state.due == ("small", "small")


def test_seven_and_eight_fires_are_warned_of_and_the_ninth_loses_at_once():
    seventh = play(house(large=range(1, 5), small=[5, 6]), Roll("large-fire"), PlaceFire(7, "small"))
    eighth = play(seventh.state, PlaceFire(8, "small"))
    assert [placed.events[-1] for placed in (seventh, eighth)] == [event("many_fires", count=n) for n in (7, 8)]
    lost = play(eighth.state, Roll("large-fire"), PlaceFire(9, "small"))
    assert lost.events[-1] == event("game_over", winners=[], reason="fires")


@pytest.mark.parametrize("seed", range(20))
def test_random_play_ends_and_loses_no_fire_or_bucket(seed):
    state, chance = empty(2 + seed % 5), Random(seed)
    for _ in range(5000):
        state = play(state, *random_move(GAME, state, chance)).state
        assert min(state.buckets_in_pile, *state.buckets, *map(state.fires_in_pile, rules.FIRES)) >= 0
        if rules.is_over(state):
            break
    assert rules.is_over(state)
