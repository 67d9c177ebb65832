from dataclasses import replace

from companion.engine.rules import Roll, event
from companion.engine.rulings import Fault, Moves, Unsure, View
from companion.games.cat.reading import HouseReading
from companion.games.cat.referee import CatReferee
from companion.games.cat.rules import Move, PlaceFire, PutOut, SetUp, TakeBucket
from tests.games.cat.houses import empty, house, play


def view(small=(), large=(), space=0, roll=None, unclear=()):
    fires = dict.fromkeys(small, "small") | dict.fromkeys(large, "large")
    return View(HouseReading(found=True, fires=fires, firefighter=space, unclear=frozenset(unclear)), roll)


def judge(state, seen):
    return CatReferee().judge(state, seen)


def test_the_set_up_is_checked():
    assert judge(empty(), view(small=[1])) is None
    assert judge(empty(), view(small=[1, 2], large=[3])) == Moves((SetUp(3, (1, 2)),))
    assert judge(empty(), view(small=[1], large=[2, 3])) == Fault(event("wrong_first_fires"))


def test_water_a_roll_and_its_move_between_two_looks():
    state = house(small=[1], space=3, buckets=(1, 0))
    assert judge(state, view(space=5, roll="move-2")) == Moves((PutOut(1), Roll("move-2"), Move(5)))


def test_the_next_roll_shows_that_it_was_the_bucket():
    choosing = play(house(), Roll("move-or-bucket")).state
    assert judge(choosing, view(roll="move-2")) == Moves((TakeBucket(), Roll("move-2")))


def test_it_asks_when_two_players_could_have_put_out_the_fire():
    state = house(small=[1], space=1, buckets=(1, 1))
    assert judge(state, view(space=3, roll="move-2")).event.name == "who_put_out"


def test_a_roll_that_was_not_seen_is_asked_for():
    asked = judge(house(), view(large=[5]))
    assert asked.choices[0].actions == (Roll("large-fire"), PlaceFire(5, "large"))


def test_faults_name_their_mend():
    moving = play(house(small=[1], space=2), Roll("move-3")).state
    assert judge(moving, view(small=[1], space=5)).event == event("floor_still_burning", space=3)
    placing = play(house(), Roll("small-fire")).state
    assert judge(placing, view(large=[5])).event == event("wrong_fire", spot=5, size="small")
    assert judge(house(small=[5], space=1, buckets=(1, 0)), view(space=1)).event == event("fire_on_other_floor", spot=5)


def test_a_hidden_fire_is_still_there_and_a_doubt_counts_only_where_a_move_is_due():
    state = house(small=[1])
    assert judge(state, view(unclear=[1], space=None)) is None
    assert isinstance(judge(replace(state, phase="moving", steps=2), view(small=[1], space=None)), Unsure)


def test_an_overruled_reading_no_longer_blocks_play():
    referee, misread = CatReferee(), view(small=[4], roll="move-2", space=2)
    referee.believe(house(), view(small=[4]).reading)
    assert referee.judge(house(), misread) == Moves((Roll("move-2"), Move(2)))
