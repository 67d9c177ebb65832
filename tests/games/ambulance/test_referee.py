from dataclasses import replace

from companion.engine.rules import Roll, event
from companion.engine.rulings import Fault, Moves, Remark, Throw, Unsure, View
from companion.games.ambulance.game import GAME
from companion.games.ambulance.reading import Card, Streets
from companion.games.ambulance.referee import AmbulanceReferee
from companion.games.ambulance.rules import Call, Clear, Drive, Lay, Miss, TurnBack, TurnUp
from companion.session import commands
from companion.session.state import Circumstances, Observation, Retaught
from tests.evenings import Evening
from tests.games.ambulance.decks import ENDS, laid, play, riding

CALL = Call("blue-1")
TURNING = play(CALL).state
RIDE = ("red-1", ("red-2", 2), "blue-1")


def square(x, y, quarters=0):
    corners = [(x, y), (x + 100, y), (x + 100, y + 100), (x, y + 100)]
    return tuple(corners[quarters:] + corners[:quarters])


def view(road=(), loose=(), called=("blue-1",), on="hospital", roll=None, backs=None, gap=0, **more):
    """A road card is its name, or that and its quarter turns. None is a hidden one."""
    cards = [Card("hospital", square(0, 0))]
    for number, card in enumerate(road, 1):
        name, quarters = card if isinstance(card, tuple) else (card, 0)
        cards += [Card(name, square((100 + gap) * number, 0, quarters))] if name else []
    cards += [Card(name, square(150 * number, 400)) for number, name in enumerate(loose)]
    row = [square(150 * number, 800) for number in range(14 - len(road) - len(loose) if backs is None else backs)]
    emergencies = tuple(Card(name, square(-300, 0)) for name in called)
    return View(
        replace(Streets(ENDS, tuple(cards), tuple(row), emergencies, on), **more), (Throw(roll),) if roll else ()
    )


def judge(state, seen):
    return AmbulanceReferee().noting(state, seen).judge(state, seen)


def test_the_new_emergency_is_called_and_an_old_one_may_lie_about():
    assert judge(play().state, view(called=())) is None
    later = replace(play().state, pile=("blue-1", "blue-2"))
    assert judge(later, view(called=("red-1", "blue-1"))) == Moves((CALL,))
    assert judge(later, view(called=("blue-2", "blue-1"))).event.name == "which_emergency"
    assert isinstance(judge(later, view(loose=["red-1"], called=())), Unsure)


def test_cards_that_were_joined_without_waiting_are_played():
    assert judge(TURNING, view(RIDE)) == Moves(tuple(laid("red-1", "red-2", "blue-1")))
    assert judge(play(CALL, *laid("red-1")).state, view(RIDE)) == Moves(tuple(laid("red-2", "blue-1")))


def test_a_wrong_colour_and_a_side_with_no_road_name_the_mend():
    laying, returning = (play(CALL, TurnUp(card)).state for card in ("red-1", "red-2"))
    assert judge(laying, view([("red-1", 2)])).event == event("wrong_colour", colour="red", fits=True)
    assert judge(laying, view([("red-1", 1)])).event == event("no_road", colour="red", fits=True)
    assert judge(returning, view(["red-2"])) == Fault(event("wrong_colour", colour="red", fits=False))
    assert judge(laying, view(["red-1"], gap=42)) == Remark(event("push_together"))


def test_only_a_card_that_does_not_fit_may_be_turned_back():
    assert judge(play(CALL, TurnUp("red-1")).state, view()).event.name == "must_be_laid"
    assert judge(play(CALL, TurnUp("red-2")).state, view(loose=["red-1"])) == Moves((TurnBack(), TurnUp("red-1")))


def test_a_card_that_is_out_of_sight_has_not_been_turned_back():
    assert isinstance(judge(play(CALL, TurnUp("red-1")).state, view(backs=13)), Unsure)


def test_two_cards_up():
    both = view(loose=["red-2", "blue-2"])
    for state in (TURNING, play(CALL, TurnUp("red-2")).state):
        assert judge(state, both) == Fault(event("one_card_at_a_time"))


def test_an_overruled_card_is_passed_over():
    referee, state, both = AmbulanceReferee(), play(CALL, TurnUp("red-2")).state, view(loose=["red-2", "blue-2"])
    assert referee.believing(state, both.reading).judge(state, both) is None


def test_a_hidden_card_is_still_there_but_one_that_went_back_is_missed():
    state = play(CALL, *laid("red-1", "red-2")).state
    assert judge(state, view([None, ("red-2", 2), "blue-1"])) == Moves((TurnUp("blue-1"), Lay()))
    assert judge(state, view(["red-1"])) == Fault(event("road_card_gone", card="red-2"))


def test_a_card_that_cannot_be_named_is_a_doubt():
    seen = view(loose=["red-1"]).reading
    doubtful = replace(seen, cards=(seen.cards[0], replace(seen.cards[1], maybe=("red-2",))))
    assert isinstance(judge(TURNING, View(doubtful)), Unsure)


def test_nothing_is_joined_to_a_card_that_was_taken_for_its_twin():
    seen = view(["red-3", ("red-2", 2)]).reading
    twin = replace(seen, cards=(seen.cards[0], replace(seen.cards[1], maybe=("red-1",)), seen.cards[2]))
    laying = play(CALL, *laid("red-1"), TurnUp("red-2")).state
    assert judge(laying, View(twin)) == Unsure(event("cannot_see_road_end"))


def test_one_shifted_back_is_asked_about_and_a_shifted_row_is_not():
    referee, backs = AmbulanceReferee().noting(TURNING, view()), view().reading.backs
    assert referee.judge(TURNING, view()) is None
    one = View(replace(view().reading, backs=(square(0, 750), *backs[1:])))
    assert referee.noting(TURNING, one).judge(TURNING, one).choices[0].actions == (Miss(),)
    both = View(replace(view(loose=["red-1"]).reading, backs=(square(0, 750), *backs[1:-1])))
    assert referee.judge(TURNING, both).doubt.choices[1].actions == (Miss(), TurnUp("red-1"))
    row = View(replace(one.reading, backs=tuple(square(n * 150, 700) for n in range(14))))
    assert referee.noting(TURNING, row).judge(TURNING, row) is None


def test_the_ride_is_counted():
    driving = play(Roll("two"), state=riding()).state
    assert judge(riding(), view(RIDE, on="red-1", roll="two")) == Moves((Roll("two"), Drive(1)), throws=1)
    assert judge(driving, view(RIDE, on="blue-1")) is None
    assert judge(driving, view(RIDE, on="red-1")) == Moves((Drive(1),))
    assert judge(driving, view(RIDE, on="red-2")).event == event("wrong_steps", to=1, card="red-1")
    assert isinstance(judge(driving, view(RIDE, on=None)), Unsure)


def test_an_ambulance_still_at_the_hospital_has_not_driven_home():
    referee = AmbulanceReferee()
    assert referee.judge(riding(), view(RIDE)) is None
    referee = referee.noting(riding(), view(RIDE, on="blue-1"))
    assert referee.judge(riding(), view(RIDE)).event.name == "no_step_due"


def test_a_roll_that_was_not_seen_is_asked_for():
    assert judge(riding(), view(RIDE, on="red-2")).choices[0].actions == (Roll("one"), Drive(2))


def test_a_roll_at_a_car_is_asked_about_since_two_could_have_made_it():
    blocked = play(Roll("car"), state=riding()).state
    assert judge(blocked, view(RIDE, on="blue-1", roll="one")).doubt.event.name == "light_or_pass"


def test_the_next_round_waits_until_the_road_is_cleared():
    home = play(Roll("two"), Drive(1), Roll("one"), Drive(0), state=riding()).state
    assert judge(home, view(RIDE[:1])) is None
    assert judge(home, view()) == Moves((Clear(),))
    assert judge(home, view(loose=["red-2"], called=["red-3"])) == Moves((Clear(),))
    assert isinstance(judge(home, view(RIDE[:1], called=["red-3"])), Unsure)


def shown(*arguments, **more):
    return view(*arguments, **more).reading


def lights(working):
    return tuple(Card("working" if n < working else "damaged", square(120 * n, -300)) for n in range(6))


def at_the_house(**more):
    game = Evening.at(GAME, riding())
    game.look(shown(RIDE, on="blue-1", **more))
    return game


def test_overruling_with_the_ambulance_at_home_gives_the_patient():
    game = at_the_house()
    game.look(shown(RIDE, on="blue-1"), "two")
    assert game.look(shown(RIDE)) == ["wrong_steps"]
    assert game.obey(commands.Overrule())[:2] == ["overruled", "delivered"]
    assert game.state.players[0].delivered == 1


def test_a_card_whose_wrong_colour_was_overruled_may_be_laid_the_other_way_round():
    game = Evening.at(GAME, TURNING)
    assert game.look(shown([("red-1", 2)]))[-1] == "wrong_colour"
    game.obey(commands.Overrule())
    assert (game.state.road, game.state.open_end) == (("red-1",), "red")
    game.look(shown(["red-1"]))
    assert "house_found" in game.look(shown(RIDE))
    assert game.faults == ["wrong_colour"]


def test_a_turned_light_card_spends_it_and_a_roll_without_that_is_the_next_players():
    game, table = at_the_house(lights=lights(3)), {"road": RIDE, "on": "blue-1"}
    game.look(shown(**table, lights=lights(3)), "car")
    assert game.look(shown(**table, lights=lights(3)), "car") == ["turn", "rolled", "light_or_pass", "either"]
    assert game.look(shown(**table, lights=lights(2))) == ["light_used", "roll_the_die"]
    assert [player.lights for player in game.state.players] == [1, 0, 1]


def test_without_light_cards_rolling_on_does_not_stall_and_the_guess_can_be_put_right_later():
    game = at_the_house()
    game.look(shown(RIDE, on="blue-1"), "car")
    assert game.look(shown(RIDE, on="blue-1"), "one") == ["light_used", "rolled", "light_or_pass", "either"]
    assert game.look(shown(RIDE, on="red-2"))[0] == "driven"
    game.choose("pass_die")
    assert (game.state.turn, game.state.ambulance, game.state.lights) == (1, 2, 3)


def test_a_card_that_was_seen_to_be_turned_back_raises_no_question():
    game, backs = Evening.at(GAME, TURNING), shown().backs
    game.look(shown())
    game.look(shown(loose=["red-2"]))
    askew = replace(shown(), backs=(*backs[:-1], square(150 * 13, 750)))
    assert game.look(askew) + game.look(askew) == ["turn", "turn_up_card"]


def test_a_card_that_shows_only_in_the_hand_passes_the_turn():
    game = Evening.at(GAME, TURNING)
    game.look(shown())
    assert game.obey(Observation(shown(loose=["red-1"]), Circumstances(still=False, mid_reach=True))) == []
    assert game.obey(Observation(shown(loose=["red-2"]), Circumstances(still=False, mid_reach=True)))[:2] == [
        "card_misses",
        "turn",
    ]


def test_the_next_card_shows_that_the_last_went_back_though_one_is_out_of_sight():
    returning = play(CALL, TurnUp("red-2")).state
    assert judge(returning, view(loose=["red-1"], backs=12)) == Moves((TurnBack(), TurnUp("red-1")))


def test_a_patient_from_a_round_that_left_no_trace_can_be_counted_by_hand():
    game = Evening.at(GAME, play().state)
    for _ in range(3):
        game.obey(commands.Tell())
        game.choose("patient_missing")
        said = game.choose("player", seat=1)
    assert (said, game.state.players[1].delivered) == (["delivered", "game_over"], 3)


def test_a_newcomer_rolls_in_turn_and_one_who_sits_out_is_passed_over():
    game = at_the_house()
    seats = len(game.state.players)
    for question, seat in (("who_joins", seats), ("who_sits_out", 1), ("whose_turn", seats)):
        game.obey(commands.Players())
        game.choose(question)
        game.choose("player", seat=seat)
    game.look(shown(RIDE, on="blue-1"), "two")
    game.look(shown(RIDE, on="red-1"))
    game.look(shown(RIDE, on="red-1"), "one")
    game.look(shown(RIDE))
    assert [player.delivered for player in game.state.players] == [0] * seats + [1]
    game.look(shown(called=()))
    assert game.state.turn == 0


def test_cards_that_are_taught_again_count_at_once():
    game = Evening.at(GAME, play(CALL, TurnUp("red-2")).state)
    assert game.state.phase == "returning"
    game.obey(Retaught(True, {"colours": {**game.state.colours, "red-2": ("red", "red")}}))
    assert game.state.phase == "laying"


def test_a_road_card_that_was_removed_by_a_tap_is_not_laid_again():
    game, table = Evening.at(GAME, TURNING), shown(RIDE[:2])
    game.look(table)
    game.obey(commands.Touch("stop-2"))
    game.choose("road_ends_before", card="red-2")
    assert (game.look(table), game.state.road) == ([], ("red-1",))


def test_a_light_card_that_is_turned_before_its_car_is_read_is_not_missed():
    game, table = at_the_house(lights=lights(3)), {"road": RIDE, "on": "blue-1"}
    game.look(shown(**table, lights=lights(3)[1:]))
    assert "light_used" in game.look(shown(**table, lights=lights(2)))
    assert [player.lights for player in game.state.players] == [0, 1, 1]


def test_a_turned_light_card_counts_though_another_is_out_of_sight():
    game, table = at_the_house(lights=lights(3)), {"road": RIDE, "on": "blue-1"}
    game.look(shown(**table, lights=lights(3)), "car")
    assert game.look(shown(**table, lights=lights(2)[1:]))[0] == "light_used"


def test_a_die_that_has_moved_in_a_gap_between_rounds_may_mean_a_patient():
    game = Evening.at(GAME, play().state)
    assert "who_delivered" in game.look(shown(), "two", "found", gap=True)
    game.choose("player", seat=1)
    assert ([player.delivered for player in game.state.players], game.state.turn) == ([0, 1, 0], 2)
    assert game.state.emergency == "blue-1"
