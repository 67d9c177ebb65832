from dataclasses import replace

from companion.engine.rules import Roll, event
from companion.engine.rulings import Fault, Moves, Throw, Unsure, View
from companion.games.cat.game import GAME
from companion.games.cat.reading import HouseReading
from companion.games.cat.referee import CatReferee
from companion.games.cat.rules import Move, PlaceFire, PutOut, SetUp, TakeBucket
from companion.table import orders
from tests.evenings import Evening
from tests.games.cat.houses import empty, house, play


def throws(face):
    return (Throw(face),) if face else ()


def view(small=(), large=(), space=0, roll=None, unclear=()):
    fires = dict.fromkeys(small, "small") | dict.fromkeys(large, "large")
    return View(HouseReading(found=True, fires=fires, firefighter=space, unclear=frozenset(unclear)), throws(roll))


def judge(state, seen):
    return CatReferee().judge(state, seen)


def test_the_set_up_is_checked():
    assert judge(empty(), view(small=[1])) is None
    assert judge(empty(), view(small=[1, 2], large=[3])) == Moves((SetUp(3, (1, 2)),))
    assert judge(empty(), view(small=[1], large=[2, 3])) == Fault(event("wrong_first_fires"))


def test_water_a_roll_and_its_move_between_two_looks():
    state = house(small=[1], space=3, buckets=(1, 0))
    assert judge(state, view(space=5, roll="move-2")) == Moves((PutOut(1), Roll("move-2"), Move(5)), throws=1)


def test_the_next_roll_shows_that_it_was_the_bucket():
    choosing = play(house(), Roll("move-or-bucket")).state
    assert judge(choosing, view(roll="move-2")) == Moves((TakeBucket(), Roll("move-2")), throws=1)


def test_it_asks_when_two_players_could_have_put_out_the_fire():
    state = house(small=[1], space=1, buckets=(1, 1))
    assert judge(state, view(space=3, roll="move-2")).doubt.event.name == "who_put_out"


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
    referee = referee.believing(house(), view(small=[4]).reading)
    assert referee.judge(house(), misread) == Moves((Roll("move-2"), Move(2)), throws=1)


def shown(*arguments, **more):
    return view(*arguments, **more).reading


def test_three_steps_for_a_two_are_kept_once_overruled():
    game = Evening.at(GAME, house())
    game.look(shown(), "move-2")
    assert game.look(shown(space=3)) == ["wrong_steps"]
    assert game.press("go", held=True) == ["overruled", "turn"]
    assert (game.state.space, game.state.turn) == (3, 1)
    assert "moved" in game.look(shown(space=5), "move-2")
    assert game.faults == ["wrong_steps"]


def test_a_fire_taken_off_without_water_no_longer_blocks_the_stairs_once_overruled():
    game = Evening.at(GAME, house(small=[1], space=3))
    assert game.look(shown(space=3)) == ["too_few_buckets"]
    game.obey(orders.Overrule())
    assert game.look(shown(space=5), "move-2")[:2] == ["rolled", "moved"]


def test_a_second_throw_is_named_and_not_kept_for_the_next_child():
    game = Evening.at(GAME, house())
    game.look(shown(), "move-2")
    assert game.look(shown(), "two-buckets") == ["second_throw", "go_to"]
    assert game.look(shown(space=2)) == ["moved", "turn"]
    assert (game.state.turn, game.state.buckets) == (1, (0, 0))


def test_a_throw_waits_while_a_hand_hides_the_move_before_it():
    game = Evening.at(GAME, house())
    game.look(shown(), "move-2")
    assert game.look(shown(), "two-buckets", hidden=True) == []
    game.look(shown(space=2))
    assert (game.state.buckets, game.faults) == ((0, 2), [])


def test_a_pushed_die_is_no_roll_and_one_set_down_counts_by_what_happens_next():
    game = Evening.at(GAME, house())
    assert game.look(shown(), "two-buckets", "pushed") == []
    assert game.look(shown(), "large-fire", "set_down") == ["was_it_a_roll", "either"]
    assert game.look(shown(), "move-2")[0] == "rolled"
    game.look(shown(space=2))
    game.look(shown(space=2), "move-3", "set_down")
    assert game.look(shown(space=5))[:2] == ["rolled", "moved"]
    assert (game.state.turn, game.state.buckets, game.faults) == (0, (0, 0), [])


def test_a_fire_just_placed_may_be_moved_until_the_next_roll():
    game = Evening.at(GAME, house())
    game.look(shown(small=[1]), "small-fire")
    assert game.look(shown(small=[8]))[0] == "fire_moved"
    game.look(shown(small=[8]), "two-buckets")
    game.look(shown(small=[7]))
    assert game.faults == ["fire_on_other_floor"]


def test_carrying_on_from_the_table_takes_it_as_it_is_and_asks_whose_turn_it_is():
    game = Evening.at(GAME, house(small=[1]))
    game.look(shown(large=[3, 4], space=9))
    game.press("back", held=True)
    assert game.choose("from_the_table") == ["overruled", "whose_turn", "either"]
    game.choose("player", seat=1)
    assert (game.state.burning, game.state.space, game.state.turn) == (2, 9, 1)
    assert game.look(shown(large=[3, 4], space=9)) == []


def test_the_family_says_who_starts_and_who_joins_or_sits_out():
    game = Evening.at(GAME, house(buckets=(0, 2)))
    for question, seat in (("whose_turn", 1), ("who_joins", 2), ("who_sits_out", 1)):
        game.obey(orders.Players())
        game.choose(question)
        game.choose("player", seat=seat)
    assert (game.state.turn, game.state.buckets) == (2, (0, 0, 0))
    turns = [game.look(shown(), "two-buckets") and game.state.turn for _ in range(2)]
    assert turns == [0, 2]


def test_a_die_that_is_laid_out_with_the_first_fires_raises_no_question():
    game = Evening.at(GAME, empty())
    assert game.look(shown(small=[1, 2], large=[3]), "move-2", "set_down") == ["house_ready", "turn"]
