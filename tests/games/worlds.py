"""The turn-based games as a test's family plays them: what the table shows of a state, and how it can go wrong."""

from dataclasses import replace
from itertools import product

from companion.games.ambulance import rules as ambulance
from companion.games.ambulance.deck import COLOURS, STREETS
from companion.games.ambulance.reading import Card, Streets
from companion.games.cat import rules as cat
from companion.games.cat.reading import HouseReading
from tests.games.ambulance.test_referee import square
from tests.games.cat.houses import FLOORS

DECK = {"hospital": ("red",), **dict(zip(STREETS, [*product(COLOURS, COLOURS)][1:], strict=False))}
ENDS = {card: dict(zip(("right", "left"), ends[::-1], strict=False)) for card, ends in DECK.items()}


class Cat:
    name, taught, rules = "cat", FLOORS, cat

    @staticmethod
    def shown(state):
        return HouseReading({spot: size for spot, size in enumerate(state.fires, 1) if size}, state.space)

    @staticmethod
    def slip(state, chance):
        """A table that may well be illegal."""
        spot = chance.randrange(len(state.fires))
        fires = (*state.fires[:spot], chance.choice([None, "small"]), *state.fires[spot + 1 :])
        return chance.choice([replace(state, fires=fires), replace(state, space=chance.randrange(1, 12))])

    @staticmethod
    def on_the_table(state):
        return state.fires, state.space

    @staticmethod
    def in_step(state):
        return state.fires, state.space, state.has_cat, state.turn, state.phase

    @staticmethod
    def any_action(state, chance):
        """They use water where they can, and do not move a fire about for ever."""
        legal = [one for one in cat.legal_actions(state) if not isinstance(one, cat.MoveFire | cat.ChooseStep)]
        return chance.choice([one for one in legal if isinstance(one, cat.PutOut)] or legal)

    faults = (
        *("wrong_steps", "floor_still_burning", "wrong_fire", "second_throw"),
        *("water_after_roll", "one_fire_a_turn", "fire_on_other_floor", "too_few_buckets"),
    )

    @staticmethod
    def mistakes(state):
        """Each with the fault, the table, and the face that is thrown."""

        def burning(spot, size):
            return replace(state, fires=(*state.fires[: spot - 1], size, *state.fires[spot:]))

        if state.phase in ("moving", "placing"):
            yield "second_throw", state, "two-buckets"
        too_far = cat.destination(state, state.steps) + (-1 if state.has_cat else 1)
        if state.phase == "moving" and cat.TRUCK < too_far < cat.CAT_SPACE:
            yield cat.why_not_move(state, too_far).name, replace(state, space=too_far), None
        if state.phase == "placing":
            yield (
                "wrong_fire",
                burning(state.fires.index(None) + 1, {"small": "large"}.get(state.due[0], "small")),
                None,
            )
        for spot in cat.SPOTS if state.phase != "choosing" else ():
            if state.fire_on(spot) and (why := cat.why_not_put_out(state, spot)):
                yield why.name, burning(spot, None), None


class Ambulance:
    name, taught, rules = "ambulance", {"colours": DECK}, ambulance

    @staticmethod
    def shown(state):
        cards, colour = [Card("hospital", square(0, 0))], "red"
        for number, card in enumerate(state.road, 1):
            turned_round = DECK[card][0] != colour and DECK[card][1] == colour
            cards.append(Card(card, square(100 * number, 0, 2 * turned_round)))
            colour = DECK[card][not turned_round]
        up = state.turned if isinstance(state.turned, tuple) else filter(None, [state.turned])  # two, by mistake
        cards += [Card(card, square(300 * number, 400)) for number, card in enumerate(up)]
        backs = tuple(square(150 * STREETS.index(card), 800) for card in state.row)
        house = state.emergency or next(reversed(state.road), None)  # it lies there until the road is cleared
        called = (Card(house, square(-300, 0)),) if house else ()
        lights = tuple(
            Card("working" if number < player.lights else "damaged", square(300 * seat + 120 * number, -300))
            for seat, player in enumerate(state.players)
            for number in range(2)
        )
        return Streets(ENDS, tuple(cards), backs, called, state.stops[state.ambulance], lights=lights)

    @staticmethod
    def slip(state, chance):
        if state.phase == "driving":
            return replace(state, ambulance=chance.randrange(len(state.stops)))
        if state.turned and state.phase == "laying":
            return replace(state, turned=None, row=(*state.row, state.turned))
        return replace(state, turned=None, road=(*state.road, state.turned)) if state.turned else state

    @staticmethod
    def on_the_table(state):
        return state.road, state.turned, state.ambulance, state.emergency

    @staticmethod
    def in_step(state):
        return *Ambulance.on_the_table(state), state.turn, [player.delivered for player in state.players]

    @staticmethod
    def any_action(state, chance):
        """They mostly remember where the house is, or a game would take thousands of turns."""
        legal = [one for one in ambulance.legal_actions(state) if not isinstance(one, ambulance.Miss)]
        sought = [one for one in legal if one == ambulance.TurnUp(state.emergency) and state.fits(one.card)]
        return chance.choice(sought or legal)

    faults = "wrong_steps", "second_throw", "must_be_laid", "wrong_colour", "one_card_at_a_time"

    @staticmethod
    def mistakes(state):
        if state.phase == "driving":
            yield "second_throw", state, "car"
            for stop in {state.destination - 1, state.destination + 1} & set(range(state.ambulance)):
                yield "wrong_steps", replace(state, ambulance=stop), None
        if state.phase == "laying":
            yield "must_be_laid", replace(state, turned=None, row=(*state.row, state.turned)), None
        if state.phase == "returning":
            yield "wrong_colour", replace(state, turned=None, road=(*state.road, state.turned)), None
        if state.phase == "returning" and state.row:
            yield "one_card_at_a_time", replace(state, row=state.row[1:], turned=(state.turned, state.row[0])), None
