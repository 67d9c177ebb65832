"""The rules of the ambulance game."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from companion.engine.rules import Action, Event, Outcome, Refusal, Roll, Setup, event
from companion.games.ambulance.deck import BILLBOARDS, HOSPITAL, HOUSES, STREETS

PLAYERS = range(2, 5)
PATIENTS = 3
LIGHTS = 2
STEPS = {"one": 1, "two": 2}
FACES = (*STEPS, "car")

Colours = Mapping[str, tuple[str, ...]]  # of each card's ends
Phase = Literal[
    "calling", "turning", "laying", "returning", "giving", "rolling", "driving", "blocked", "clearing", "over"
]


@dataclass(frozen=True)
class Player:
    lights: int = 1  # intact ones; the others are damaged
    delivered: int = 0


@dataclass(frozen=True)
class State:
    colours: Colours
    players: tuple[Player, ...]
    open_end: str  # the colour that the next card needs
    turn: int = 0
    phase: Phase = "calling"
    pile: tuple[str, ...] = HOUSES  # the emergencies still face down, in no order
    emergency: str | None = None
    row: tuple[str, ...] = STREETS  # the street cards face down, in no order
    turned: str | None = None
    road: tuple[str, ...] = ()
    ambulance: int = 0  # on the hospital, or on that card of the road
    steps: int = 0  # rolled, and still to be driven

    @property
    def stops(self) -> tuple[str, ...]:
        return HOSPITAL, *self.road

    @property
    def destination(self) -> int:
        """Steps beyond the hospital are lost."""
        return max(0, self.ambulance - self.steps)

    def fits(self, card: str) -> bool:
        return self.open_end in self.colours[card]


@dataclass(frozen=True)
class Call(Action):
    """An emergency card is turned up."""

    house: str


@dataclass(frozen=True)
class TurnUp(Action):
    card: str


@dataclass(frozen=True)
class Lay(Action):
    """The card that was turned up joins the road."""


@dataclass(frozen=True)
class TurnBack(Action):
    pass


@dataclass(frozen=True)
class LayAnyway(Action):
    """The family overrules the referee: the card stays as it lies, and the road now ends in that colour."""

    open_end: str


@dataclass(frozen=True)
class TurnBackAnyway(Action):
    """The family overrules the referee: the card did not fit."""


@dataclass(frozen=True)
class Miss(Action):
    """A card that nobody named was turned up, did not fit, and is face down again."""


@dataclass(frozen=True)
class GiveRepair(Action):
    seat: int | None


@dataclass(frozen=True)
class Drive(Action):
    to: int


@dataclass(frozen=True)
class UseLight(Action):
    pass


@dataclass(frozen=True)
class PassDie(Action):
    pass


@dataclass(frozen=True)
class Clear(Action):
    """The road's cards are back in the row, face down."""


ACTIONS = (
    Call,
    TurnUp,
    Lay,
    TurnBack,
    LayAnyway,
    TurnBackAnyway,
    Miss,
    GiveRepair,
    Roll,
    Drive,
    UseLight,
    PassDie,
    Clear,
)


def far_end(ends: tuple[str, ...], joined: str) -> str:
    return ends[1] if ends[0] == joined else ends[0]


def reachable(colours: Colours) -> tuple[str, ...]:
    """The houses to which some road leads. The shortest way to a colour never needs a card twice."""
    reached = set(colours[HOSPITAL])
    for _ in STREETS:
        reached.update(end for card in STREETS if reached.intersection(colours[card]) for end in colours[card])
    return tuple(house for house in HOUSES if reached.intersection(colours[house]))


def may_be_given_repair(state: State) -> list[int]:
    return [seat for seat, player in enumerate(state.players) if player.lights < LIGHTS]


def start(setup: Setup) -> Outcome[State]:
    if setup.players not in PLAYERS:
        raise Refusal("wrong_players", least=PLAYERS[0], most=PLAYERS[-1])
    colours = {card: tuple(ends) for card, ends in setup.taught["colours"].items()}
    return Outcome(State(colours, (Player(),) * setup.players, colours[HOSPITAL][0]))


def is_over(state: State) -> bool:
    return state.phase == "over"


def apply(state: State, action: Action) -> Outcome[State]:
    match state.phase, action:
        case "over", _:
            raise Refusal("game_is_over")
        case "calling", Call(house):
            return _call(state, house)
        case "turning", TurnUp(card):
            return _turn_up(state, card)
        case "turning", Miss():
            if all(map(state.fits, state.row)):
                raise Refusal("must_be_laid")
            return _next_player(state, "turning")
        case "laying" | "returning", TurnUp():
            raise Refusal("one_card_at_a_time")
        case "laying", Lay():
            return _lay(state, far_end(state.colours[state.turned or ""], state.open_end))
        case "laying" | "returning", LayAnyway(open_end) if open_end in state.colours[state.turned or ""]:
            return _lay(state, open_end)
        case "laying", TurnBack():
            raise Refusal("must_be_laid")
        case "returning", Lay():
            raise Refusal("wrong_colour", colour=state.open_end, fits=False)
        case ("returning", TurnBack()) | ("laying", TurnBackAnyway()):
            return _next_player(_face_down(state, filter(None, [state.turned])), "turning")
        case "giving", GiveRepair(seat):
            return _give_repair(state, seat)
        case "rolling", Roll(face) if face in FACES:
            return _roll(state, face)
        case "driving", Drive(to):
            return _drive(state, to)
        case "blocked", UseLight():
            spent = _change(state, state.turn, lights=-1)
            used = event("light_used", seat=state.turn, lights=spent.players[state.turn].lights)
            return Outcome(replace(spent, phase="rolling"), (used,))
        case "blocked", PassDie():
            return _next_player(state, "rolling")
        case "clearing", Clear():
            cleared = replace(_face_down(state, state.road), road=(), open_end=state.colours[HOSPITAL][0])
            return _next_player(cleared, "turning" if state.emergency else "calling")
    raise Refusal("not_now")


def _call(state: State, house: str) -> Outcome[State]:
    if house not in state.pile:
        raise Refusal("emergency_done")
    possible = reachable(state.colours)
    pile = tuple(other for other in state.pile if other != house)
    # A box with unreachable houses may run out of emergencies; then the pile is shuffled anew.
    state = replace(state, pile=pile if set(pile) & set(possible) else HOUSES)
    if house not in possible:
        return Outcome(state, (event("emergency_skipped", house=house),))
    return Outcome(replace(state, emergency=house, phase="turning"), (event("emergency", house=house),))


def _turn_up(state: State, card: str) -> Outcome[State]:
    if card not in state.row:
        raise Refusal("not_in_the_row")
    state = replace(state, turned=card, row=tuple(other for other in state.row if other != card))
    if state.fits(card):
        return Outcome(replace(state, phase="laying"), (event("card_fits", card=card),))
    return Outcome(
        replace(state, phase="returning"), (event("card_misses", card=card, sought=card == state.emergency),)
    )


def _lay(state: State, open_end: str) -> Outcome[State]:
    card = state.turned
    assert card
    state = replace(state, road=(*state.road, card), turned=None, open_end=open_end)
    if card == state.emergency:
        found = event("house_found", seat=state.turn, steps=len(state.road))
        return Outcome(replace(state, phase="rolling", ambulance=len(state.road)), (found,))
    laid = event("card_laid", seat=state.turn, card=card)
    if card in BILLBOARDS and state.turn in may_be_given_repair(state):
        return _repair(state, state.turn, laid)
    if card in BILLBOARDS and may_be_given_repair(state):
        return Outcome(replace(state, phase="giving"), (laid,))
    return _go_on(state, laid)


def _give_repair(state: State, seat: int | None) -> Outcome[State]:
    if seat is None:
        return _go_on(state)
    if seat not in may_be_given_repair(state):
        raise Refusal("nothing_to_repair")
    return _repair(state, seat)


def _repair(state: State, seat: int, *before: Event) -> Outcome[State]:
    return _go_on(_change(state, seat, lights=1), *before, event("light_repaired", seat=seat))


def _go_on(state: State, *events: Event) -> Outcome[State]:
    if any(map(state.fits, state.row)):
        return Outcome(replace(state, phase="turning"), events)
    return Outcome(replace(state, phase="clearing"), (*events, event("dead_end")))


def _roll(state: State, face: str) -> Outcome[State]:
    rolled = event("rolled", seat=state.turn, face=face)
    if face in STEPS:
        return Outcome(replace(state, phase="driving", steps=STEPS[face]), (rolled,))
    if state.players[state.turn].lights:
        return Outcome(replace(state, phase="blocked"), (rolled,))
    return _next_player(state, "rolling", rolled, event("no_light", seat=state.turn))


def _drive(state: State, to: int) -> Outcome[State]:
    if to != state.destination:
        raise Refusal("wrong_steps", to=state.destination, card=state.stops[state.destination])
    state = replace(state, ambulance=to, steps=0)
    if to:
        return Outcome(replace(state, phase="rolling"), (event("driven", left=to),))
    state = replace(_change(state, state.turn, delivered=1), emergency=None, phase="clearing")
    delivered = event("delivered", seat=state.turn, patients=state.players[state.turn].delivered)
    if delivered["patients"] < PATIENTS:
        return Outcome(state, (delivered,))
    return Outcome(
        replace(state, phase="over"), (delivered, event("game_over", winners=[state.turn], reason="patients"))
    )


def _next_player(state: State, phase: Phase, *before: Event) -> Outcome[State]:
    turn = (state.turn + 1) % len(state.players)
    return Outcome(replace(state, turn=turn, phase=phase), (*before, event("turn", seat=turn)))


def _face_down(state: State, cards: Iterable[str]) -> State:
    down = {*state.row, *cards}
    return replace(state, row=tuple(card for card in STREETS if card in down), turned=None)


def _change(state: State, seat: int, lights: int = 0, delivered: int = 0) -> State:
    players = list(state.players)
    players[seat] = Player(players[seat].lights + lights, players[seat].delivered + delivered)
    return replace(state, players=tuple(players))
