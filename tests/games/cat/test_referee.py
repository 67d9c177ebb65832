from dataclasses import replace

import pytest

from companion.engine.rules import Roll, event
from companion.engine.rulings import Fault, Moves, Throw, Unsure, View
from companion.games.cat.game import GAME
from companion.games.cat.reading import HouseReading
from companion.games.cat.referee import CatReferee
from companion.games.cat.rules import Move, PlaceFire, PutOut, SetUp, TakeBucket
from companion.session import commands
from companion.session.state import Circumstances, Observation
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
    game.obey(commands.Overrule())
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


def test_a_roll_that_was_entered_before_it_was_seen_counts_once():
    game = Evening.at(GAME, house())
    game.obey(commands.Tell())
    game.choose("face", face="two-buckets")
    game.obey(Observation(shown(), Circumstances(early=True)))
    assert game.look(shown(), "two-buckets") == []
    assert (game.look(shown(), "two-buckets")[0], game.state.buckets) == ("rolled", (2, 2))


def test_a_fire_that_cannot_be_read_holds_nobody_up():
    game = Evening.at(GAME, house())
    game.look(shown(), "small-fire")
    assert game.look(unclear := replace(shown(unclear=[8]), detections=["house"]))[0] == "cannot_see_spot"
    assert "rolled" in game.look(unclear, "large-fire")
    assert game.look(replace(shown(unclear=[5, 8]), burning=frozenset([5])))[0] == "fire_placed"
    assert (game.state.fire_on(8), game.state.fire_on(5), game.faults) == ("small", "large", [])


def test_water_on_a_spot_that_could_not_be_read_is_no_fault_once_it_can():
    game = Evening.at(GAME, house(small=[1], space=1, buckets=(1, 0)))
    game.look(shown(space=1, unclear=[1]), "two-buckets")
    game.look(shown(space=1))
    assert (game.state.fire_on(1), game.state.buckets, game.faults) == (None, (2, 0), [])


def test_a_fire_just_placed_may_be_moved_until_the_next_roll():
    game = Evening.at(GAME, house())
    game.look(shown(small=[1]), "small-fire")
    assert game.look(shown(small=[8]))[0] == "fire_moved"
    game.look(shown(small=[8]), "two-buckets")
    game.look(shown(small=[7]))
    assert game.faults == ["fire_on_other_floor"]


def test_carrying_on_takes_the_table_as_it_is_after_the_pause_and_asks_what_it_cannot_show():
    game, table = Evening.at(GAME, house(small=[1])), shown(large=[3, 4], space=9)
    game.look(shown(small=[1]))
    game.press("back", held=True)
    game.choose("from_the_table")
    assert game.look(table, gap=True) == ["overruled", "whose_turn", "either"]
    assert game.choose("player", seat=1) == ["noted", "has_he_the_cat", "either"]
    game.choose("yes")
    assert (game.state.burning, game.state.space, game.state.turn, game.state.has_cat) == (2, 9, 1, True)
    assert game.look(table) == []


@pytest.mark.parametrize("before", [8, 11])
def test_a_cat_that_was_fetched_in_a_pause_is_noticed_with_no_answer(before):
    game = Evening.at(GAME, house(space=before))
    game.obey(commands.FromTheTable())
    game.look(shown(space=10))
    assert game.state.has_cat == (before == 11)
    game.look(shown(space=10), "move-2")
    game.look(shown(space=8))
    assert (game.state.has_cat, game.state.space, game.faults) == (True, 8, [])


def test_whose_turn_it_is_is_meant_for_the_moment_of_the_answer():
    game = Evening.at(GAME, house(buckets=(0, 0, 0)))
    game.obey(commands.FromTheTable())
    game.look(shown(space=2))
    game.look(shown(space=2), "two-buckets")
    game.choose("player", seat=0)
    assert (game.state.turn, game.state.buckets) == (0, (0, 0, 2))


def test_a_fault_that_stands_while_they_play_on_becomes_a_question_and_then_the_table_counts():
    game = Evening.at(GAME, house())
    game.look(shown(), "move-2")
    assert game.look(shown(space=5)) == ["wrong_steps"]
    assert game.look(shown(space=5), "two-buckets") == ["lost_track", "either"]
    assert "rolled" in game.look(shown(space=5), "move-2")
    assert "moved" in game.look(shown(space=7))
    assert game.faults == ["wrong_steps"]


def test_a_family_that_says_no_keeps_the_fault_until_it_is_mended():
    game = Evening.at(GAME, house())
    for space, face in ((0, "move-2"), (5, None), (5, "two-buckets")):
        game.look(shown(space=space), face)
    assert game.choose("no") == ["wrong_steps"]
    game.look(shown(space=5), "two-buckets")
    assert game.state.space == 0
    assert "moved" in game.look(shown(space=2))


def test_one_roll_is_enough_only_once_and_then_it_asks_what_was_rolled():
    game = Evening.at(GAME, house())
    game.look(shown(), "move-2")
    assert game.look(shown(), "two-buckets")[0] == "second_throw"
    assert game.look(shown(), "two-buckets")[0] == "what_was_rolled"
    game.choose("face", face="two-buckets")
    assert (game.state.buckets, game.state.phase, game.faults) == ((2, 0), "rolling", ["second_throw"])


def test_the_arm_of_the_next_throw_shows_a_missed_roll_and_the_journal_follows():
    game = Evening.at(GAME, house(buckets=(0, 0, 0)))
    for side in (90, 210, 330) * 2:
        game.look(shown(), "two-buckets", side=side)
    assert "changed_mind" not in game.look(shown(), "two-buckets", side=210)
    assert game.look(shown(), "move-2", side=330)[:2] == ["changed_mind", "rolled"]
    assert (game.state.turn, {"undo": 1} in game.session.match.lines) == (2, True)


def test_the_family_says_who_starts_and_who_joins_or_sits_out():
    game = Evening.at(GAME, house(buckets=(0, 2)))
    for question, seat in (("whose_turn", 1), ("who_joins", 2), ("who_sits_out", 1)):
        game.obey(commands.Players())
        game.choose(question)
        game.choose("player", seat=seat)
    assert (game.state.turn, game.state.buckets) == (2, (0, 0, 0))
    turns = [game.look(shown(), "two-buckets") and game.state.turn for _ in range(2)]
    assert turns == [0, 2]


def test_a_die_that_is_laid_out_with_the_first_fires_raises_no_question():
    game = Evening.at(GAME, empty())
    assert game.look(shown(small=[1, 2], large=[3]), "move-2", "set_down") == ["house_ready", "turn"]
