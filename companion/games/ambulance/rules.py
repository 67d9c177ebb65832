"""The rules of the ambulance game."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Literal

from companion.engine.rules import (
    Action,
    Event,
    GiveTurn,
    Join,
    Outcome,
    Refusal,
    Relearn,
    Roll,
    Seating,
    Setup,
    SitOut,
    event,
)
from companion.games.ambulance.deck import BILLBOARDS, HOSPITAL, HOUSES, STREETS

PLAYERS = range(2, 5)
PATIENTS = 3
LIGHTS = 2
STEPS = {"one": 1, "two": 2}
FACES = (*STEPS, "car")
ANY = "any"  # the colour of every end while nothing is taught. Only the family can then tell what fits.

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
    colours: Colours = field(hash=False)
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
    away: frozenset[int] = frozenset()
    emergencies: tuple[str, ...] = HOUSES  # those that the box still has

    @property
    def streets(self) -> tuple[str, ...]:
        """Those that the box still has."""
        return tuple(card for card in STREETS if card in self.colours)

    @property
    def stops(self) -> tuple[str, ...]:
        return HOSPITAL, *self.road

    @property
    def destination(self) -> int:
        """Steps beyond the hospital are lost."""
        return max(0, self.ambulance - self.steps)

    @property
    def lights(self) -> int:
        """All the intact ones."""
        return sum(player.lights for player in self.players)

    @property
    def knows_colours(self) -> bool:
        return self.open_end != ANY

    def fits(self, card: str) -> bool:
        return self.open_end in self.colours[card]


@dataclass(frozen=True)
class Call(Action):
    """An emergency card is turned up."""

    house: str

    is_secret = True


@dataclass(frozen=True)
class TurnUp(Action):
    card: str

    is_secret = True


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


@dataclass(frozen=True)
class AsItLies(Action):
    """The family says that the table is right as it is, legal or not."""

    road: tuple[str, ...]
    open_end: str
    turned: str | None = None
    ambulance: int | None = None  # None where it is not seen, or has not left the hospital yet


@dataclass(frozen=True)
class FinishRound(Action):
    """The rest of the round was not seen: that player brought the patient in, and the road is cleared."""

    seat: int


@dataclass(frozen=True)
class CountPatient(Action):
    """A whole round was not seen, and left no trace on the table."""

    seat: int


@dataclass(frozen=True)
class DeadEnd(Action):
    """No card fits any more, which the referee cannot know without a lesson."""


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
    AsItLies,
    FinishRound,
    CountPatient,
    DeadEnd,
)
RIDING = ("rolling", "driving", "blocked")


def far_end(ends: tuple[str, ...], joined: str) -> str:
    return ends[1] if ends[0] == joined else ends[0]


def reachable(colours: Colours) -> tuple[str, ...]:
    """The houses to which some road leads. The shortest way to a colour never needs a card twice."""
    reached = set(colours[HOSPITAL])
    for _ in STREETS:
        reached.update(end for ends in colours.values() if reached.intersection(ends) for end in ends)
    return tuple(house for house in HOUSES if reached.intersection(colours.get(house, ())))


def may_be_given_repair(state: State) -> list[int]:
    return [seat for seat, player in enumerate(state.players) if player.lights < LIGHTS and seat not in state.away]


def start(setup: Setup) -> Outcome[State]:
    if setup.players not in PLAYERS:
        raise Refusal("wrong_players", least=PLAYERS[0], most=PLAYERS[-1])
    colours = {card: tuple(ends) for card, ends in setup.taught["colours"].items()}
    pile = tuple(house for house in HOUSES if house not in setup.taught.get("lost_emergencies", ()))
    state = State(colours, (Player(),) * setup.players, colours[HOSPITAL][0], pile=pile, emergencies=pile)
    return Outcome(replace(state, row=state.streets))


def is_over(state: State) -> bool:
    return state.phase == "over"


def seating(state: State) -> Seating:
    return Seating(len(state.players), state.away, state.turn)


def legal_actions(state: State) -> Iterator[Action]:
    match state.phase:
        case "calling":
            yield from map(Call, state.pile)
        case "turning":
            yield from (Miss(),) if _may_miss(state) else ()
            yield from map(TurnUp, state.row)
            yield from (DeadEnd(),) if state.road and not state.knows_colours else ()
        case "laying":
            yield Lay()
        case "returning":
            yield TurnBack()
        case "giving":
            yield from map(GiveRepair, (*may_be_given_repair(state), None))
        case "rolling":
            yield from map(Roll, FACES)
        case "driving":
            yield Drive(state.destination)
        case "blocked":
            yield from (UseLight(), PassDie())
        case "clearing":
            yield Clear()


def apply(state: State, action: Action) -> Outcome[State]:
    match state.phase, action:
        case "over", _:
            raise Refusal("game_is_over")
        case _, GiveTurn() | SitOut() | Join():
            return _reseat(state, action)
        case _, Relearn(taught):
            return _relearn(state, start(Setup(len(state.players), taught)).state)
        case _, AsItLies():
            return _as_it_lies(state, action)
        case _, FinishRound(seat) if state.emergency and seat in seating(state).playing:
            return _finish_round(replace(state, turn=seat))
        case "calling", CountPatient(seat) if seat in seating(state).playing:
            return _deliver(state, seat)
        case "calling", Call(house):
            return _call(state, house)
        case "turning", TurnUp(card):
            return _turn_up(state, card)
        case "turning", Miss():
            if not _may_miss(state):
                raise Refusal("must_be_laid")
            return _next_player(state, "turning")
        case "turning", DeadEnd() if not state.knows_colours:
            return Outcome(replace(state, phase="clearing"), (event("dead_end"),))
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


def _may_miss(state: State) -> bool:
    return not (state.knows_colours and all(map(state.fits, state.row)))


def _call(state: State, house: str) -> Outcome[State]:
    if house not in state.pile:
        raise Refusal("emergency_done")
    possible = reachable(state.colours)
    pile = tuple(other for other in state.pile if other != house)
    # A box with unreachable houses may run out of emergencies; then the pile is shuffled anew.
    state = replace(state, pile=pile if set(pile) & set(possible) else state.emergencies)
    if house not in possible:
        return Outcome(state, (event("emergency_skipped", house=house),))
    return Outcome(replace(state, emergency=house, phase="turning"), (event("emergency", house=house),))


def _turn_up(state: State, card: str) -> Outcome[State]:
    if card not in state.row:
        raise Refusal("not_in_the_row")
    state = replace(state, turned=card, row=tuple(other for other in state.row if other != card))
    if not state.knows_colours:  # the family names only a card that it has laid
        return _lay(state, ANY)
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
    return _arrive(state, to)


def _arrive(state: State, to: int) -> Outcome[State]:
    state = replace(state, ambulance=to, steps=0)
    if to:
        return Outcome(replace(state, phase="rolling"), (event("driven", left=to),))
    return _deliver(replace(state, emergency=None, phase="clearing"), state.turn)


def _deliver(state: State, seat: int) -> Outcome[State]:
    state = _change(state, seat, delivered=1)
    delivered = event("delivered", seat=seat, patients=state.players[seat].delivered)
    if delivered["patients"] < PATIENTS:
        return Outcome(state, (delivered,))
    return Outcome(replace(state, phase="over"), (delivered, event("game_over", winners=[seat], reason="patients")))


def _finish_round(state: State) -> Outcome[State]:
    home = _arrive(_face_down(state, filter(None, [state.turned])), 0)
    if is_over(home.state):
        return home
    cleared = apply(home.state, Clear())
    return Outcome(cleared.state, (*home.events, *cleared.events))


def _reseat(state: State, action: GiveTurn | SitOut | Join) -> Outcome[State]:
    """What is under way goes with the turn, but not the choice at a car: that is about the player's own lights."""
    seats, told = seating(state).after(action, PLAYERS)
    phase = "rolling" if state.phase == "blocked" and seats.turn != state.turn else state.phase
    players = (*state.players, Player())[: seats.seats]
    return Outcome(replace(state, players=players, away=seats.away, turn=seats.turn or 0, phase=phase), (told,))


def _relearn(state: State, fresh: State) -> Outcome[State]:
    pile = tuple(house for house in fresh.pile if house in state.pile or house not in state.emergencies)
    state, colours = replace(state, pile=pile or fresh.pile, emergencies=fresh.pile), fresh.colours
    if colours == state.colours:
        return Outcome(state)
    if state.emergency not in (None, *colours) and state.phase not in RIDING:  # no road can lead there any more
        state = replace(state, emergency=None, phase="clearing")
    road, open_end = tuple(takewhile(colours.__contains__, state.road)), fresh.open_end
    for card in road:
        open_end = far_end(colours[card], open_end)
    turned = state.turned if state.turned in colours else None
    return _as_it_lies(replace(state, colours=colours), AsItLies(road, open_end, turned))


def _as_it_lies(state: State, table: AsItLies) -> Outcome[State]:
    up = [*table.road, *filter(None, [table.turned])]
    if (
        len(set(up)) < len(up)
        or not set(up) <= set(state.streets)
        or (table.ambulance or 0) not in range(len(table.road) + 1)
    ):
        raise Refusal("not_now")
    was_riding, was_at = state.phase in RIDING, state.ambulance
    row = tuple(card for card in state.streets if card not in up)
    before, state = state, replace(state, road=table.road, open_end=table.open_end, turned=table.turned, row=row)
    if state.emergency is None:  # between two rounds, cards that are face up only have to go back
        return Outcome(_face_down(state, filter(None, [table.turned])))
    if was_riding and table.road:
        state, at = _face_down(state, filter(None, [table.turned])), table.ambulance
        at = min(was_at, len(table.road)) if at is None else at
        return Outcome(state) if at == was_at else _arrive(state, at)
    if was_riding:
        return _finish_round(state)
    if state.emergency in table.road:
        state = replace(_face_down(state, filter(None, [table.turned])), phase="rolling")
        found = event("house_found", seat=state.turn, steps=len(table.road))
        return Outcome(replace(state, ambulance=table.ambulance or len(table.road)), (found,))
    if table.turned:
        return Outcome(replace(state, phase="laying" if state.fits(table.turned) else "returning"))
    if before.phase == "giving" and before.road == table.road:
        return Outcome(state)
    return _go_on(state)


def _next_player(state: State, phase: Phase, *before: Event) -> Outcome[State]:
    turn = seating(state).next
    return Outcome(replace(state, turn=turn, phase=phase), (*before, event("turn", seat=turn)))


def _face_down(state: State, cards: Iterable[str]) -> State:
    down = {*state.row, *cards}
    return replace(state, row=tuple(card for card in STREETS if card in down), turned=None)


def _change(state: State, seat: int, lights: int = 0, delivered: int = 0) -> State:
    players = list(state.players)
    players[seat] = Player(players[seat].lights + lights, players[seat].delivered + delivered)
    return replace(state, players=tuple(players))
