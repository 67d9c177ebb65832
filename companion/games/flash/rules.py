"""The rules of In a Flash Firefighters."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

from companion.engine.rules import Action, Event, Join, Outcome, Refusal, Relearn, Seating, Setup, SitOut, event

PLAYERS = range(2, 5)
MEDALS_TO_WIN = 3

Tile = tuple[int, int]  # the positions of its left and right end; (0, 0) lies crosswise
Phase = Literal["seating", "preparing", "mending", "set", "race", "checking", "counting", "over"]


@dataclass(frozen=True)
class Player:
    places: int  # tiles from the starting tile to the fire, which is where the hydrant stands
    start: int | None = None  # the starting tile's position, where it is known
    spot: tuple[int, int] | None = None  # where the board lay in the picture when it was last moved
    medals: int = 0


@dataclass(frozen=True)
class State:
    shortest_hose: int
    longest_hose: int
    players: tuple[Player, ...] = ()  # clockwise, so the next one sits on the left
    phase: Phase = "seating"
    caller: int | None = None  # whose claim was last ruled on
    first_wrong: int | None = None  # while mending: the first of the caller's tiles to go back
    unprepared: bool = False  # this race began with hydrants or starting tiles out of place
    away: frozenset[int] = frozenset()
    early: tuple[int, int] | None = None  # who began before their green light, and how many tiles they may keep


@dataclass(frozen=True)
class Sit(Action):
    """The family has laid out its boards, with any handicaps."""

    places: tuple[int, ...]
    starts: tuple[int, ...] = ()
    spots: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True)
class Leave(Action):
    """The family wants hydrants and starting tiles to stay as they lie."""

    places: tuple[int, ...]
    starts: tuple[int | None, ...]

    follows_up = True


@dataclass(frozen=True)
class Ready(Action):
    """The table is prepared for the race."""

    follows_up = True


@dataclass(frozen=True)
class Start(Action):
    early: bool = False  # they began without waiting for the call


@dataclass(frozen=True)
class WaterOn(Action):
    """Somebody stops the race."""


@dataclass(frozen=True)
class NoClaim(Action):
    """No board has the nozzle."""


@dataclass(frozen=True)
class Claim(Action):
    seat: int
    first_wrong: int | None = None
    short: bool = False


@dataclass(frozen=True)
class Count(Action):
    tiles: tuple[int, ...]  # on each board at the call, right or wrong

    follows_up = True


@dataclass(frozen=True)
class Unprepared(Action):
    """The race that is about to begin counts all the same. That is said once it is over."""

    follows_up = True


@dataclass(frozen=True)
class MoveBoards(Action):
    """Each player's board lies there now."""

    spots: tuple[tuple[int, int] | None, ...]

    follows_up = True


@dataclass(frozen=True)
class FalseStart(Action):
    """That player has laid tiles before their green light. All but so many go back, and the race begins anew."""

    seat: int
    tiles: int = 0


ACTIONS = (Sit, Leave, Ready, Start, WaterOn, NoClaim, Claim, Count, Unprepared, MoveBoards, FalseStart)
BETWEEN_RACES = ("preparing", "mending", "set")


def start(setup: Setup) -> Outcome[State]:
    longest = setup.taught["longest_hose"]
    return Outcome(State(longest - setup.taught["hydrant_spaces"] + 1, longest))


def is_over(state: State) -> bool:
    return state.phase == "over"


def seating(state: State) -> Seating:
    return Seating(len(state.players), state.away)


def legal_actions(state: State) -> Iterator[Action]:
    """Of all the ways to lay out boards, those with the hydrants in the middle; and of counts, who has the fewest."""
    match state.phase:
        case "seating":
            yield from (Sit(((state.shortest_hose + state.longest_hose) // 2,) * count) for count in PLAYERS)
        case "preparing" | "mending" | "set":
            yield Start()
        case "race":
            yield WaterOn()
        case "checking":
            for seat in seating(state).playing:
                yield from claims_of(state, seat)
            yield NoClaim()
        case "counting":
            others = [seat for seat in seating(state).playing if seat != state.caller]
            for tie in (tie for size in range(len(others)) for tie in combinations(others, size + 1)):
                yield Count(tuple(int(seat not in tie) for seat in range(len(state.players))))


def claims_of(state: State, seat: int) -> list[Claim]:
    broken = (Claim(seat, tile) for tile in range(1, state.players[seat].places + 1))
    return [Claim(seat), *broken, Claim(seat, short=True)]


def apply(state: State, action: Action) -> Outcome[State]:
    match state.phase, action:
        case "over", _:
            raise Refusal("game_is_over")
        case "seating", Sit() as sit:
            return _sit(state, sit)
        case _, Relearn(taught):
            return Outcome(_relearn(state, start(Setup(len(state.players), taught)).state))
        case "preparing" | "mending" | "set" | "counting", SitOut() | Join():
            return _reseat(state, action)
        case "preparing" | "mending" | "set", Unprepared():
            return Outcome(replace(state, unprepared=True))
        case _, MoveBoards(spots) if len(spots) == len(state.players):
            moved = tuple(replace(player, spot=spot) for player, spot in zip(state.players, spots, strict=True))
            return Outcome(replace(state, players=moved))
        case "preparing" | "mending" | "set" | "race" | "checking" | "counting", Leave(places, starts):
            _check_hydrants(state, places, len(state.players), len(starts))
            left = zip(state.players, places, starts, strict=True)
            return Outcome(replace(state, players=tuple(replace(p, places=n, start=s) for p, n, s in left)))
        case "preparing" | "mending", Ready():
            return Outcome(replace(state, phase="set", early=None))
        case "preparing" | "mending" | "set", Start(early):
            racing = replace(state, phase="race", caller=None, first_wrong=None, early=state.early if early else None)
            return Outcome(racing, () if early else (event("race_started"),))
        case "race" | "checking", FalseStart(seat, tiles) if seat in seating(state).playing:
            stopped = replace(state, phase="mending", caller=seat, early=(seat, tiles))
            return Outcome(stopped, (event("early_start", seat=seat),))
        case "race", WaterOn():
            return Outcome(replace(state, phase="checking"), (event("water_on"),))
        case "checking", NoClaim():
            return Outcome(replace(state, phase="race"), (event("no_claim"),))
        case "checking", Claim() as claim:
            verdict = _claim(replace(state, unprepared=False), claim)
            remark = [event("unprepared")] if state.unprepared and not is_over(verdict.state) else []
            return Outcome(verdict.state, (*verdict.events, *remark))
        case "counting", Count(tiles):
            return _next_round(state, tiles)
    raise Refusal("not_now")


def _check_hydrants(state: State, places: Sequence[int], *counts: int) -> None:
    if len(places) not in PLAYERS or any(count != len(places) for count in counts):
        raise Refusal("two_to_four_players")
    if not all(state.shortest_hose <= length <= state.longest_hose for length in places):
        raise Refusal("hydrant_off_track")


def _sit(state: State, sit: Sit) -> Outcome[State]:
    _check_hydrants(state, sit.places, *(len(known) for known in (sit.starts, sit.spots) if known))
    players = tuple(
        Player(places, sit.starts[seat] if sit.starts else None, sit.spots[seat] if sit.spots else None)
        for seat, places in enumerate(sit.places)
    )
    return Outcome(replace(state, players=players, phase="preparing"), (event("seated", players=len(players)),))


def _relearn(state: State, taught: State) -> State:
    shortest, longest = taught.shortest_hose, taught.longest_hose
    players = tuple(replace(player, places=min(max(player.places, shortest), longest)) for player in state.players)
    return replace(state, shortest_hose=shortest, longest_hose=longest, players=players)


def _reseat(state: State, action: SitOut | Join) -> Outcome[State]:
    """A newcomer's hydrant starts in the middle. Any starting tiles will do for the next race."""
    seats, told = seating(state).after(action, PLAYERS)
    players = (*state.players, Player((state.shortest_hose + state.longest_hose) // 2))[: seats.seats]
    players = tuple(replace(player, start=None) for player in players)
    phase = "preparing" if state.phase == "set" else state.phase
    return Outcome(replace(state, players=players, away=seats.away, phase=phase), (told,))


def _clockwise(state: State) -> list[int]:
    """The seats that play, as their boards lie now."""
    seats = seating(state).playing
    spots = {seat: spot for seat in seats if (spot := state.players[seat].spot)}
    if len(spots) < len(seats):
        return seats
    x, y = (sum(spot[axis] for spot in spots.values()) / len(spots) for axis in (0, 1))
    return sorted(seats, key=lambda seat: math.atan2(spots[seat][1] - y, spots[seat][0] - x))


def _claim(state: State, claim: Claim) -> Outcome[State]:
    seat = claim.seat
    if seat not in seating(state).playing:
        raise Refusal("no_such_player")
    state = replace(state, caller=seat)
    if claim.first_wrong is not None:
        if not 1 <= claim.first_wrong <= state.longest_hose:
            raise Refusal("no_such_tile")
        broken = event("hose_broken", seat=seat, tile=claim.first_wrong)
        return Outcome(replace(state, phase="mending", first_wrong=claim.first_wrong), (broken,))
    if claim.short:
        return Outcome(replace(state, phase="mending"), (event("hose_short", seat=seat),))
    medals = state.players[seat].medals + 1
    players = tuple(replace(p, medals=medals) if at == seat else p for at, p in enumerate(state.players))
    state, medal = (
        replace(state, players=players, phase="counting", early=None),
        event("medal", seat=seat, medals=medals),
    )
    if medals == MEDALS_TO_WIN:
        return Outcome(replace(state, phase="over"), (medal, event("game_over", winners=[seat], reason="medals")))
    if len(seating(state).playing) > 2:
        return Outcome(state, (medal,))
    # The only other player always has the fewest, so there is nothing to count.
    prepared = _next_round(state, (0,) * len(players))
    return Outcome(prepared.state, (medal, *prepared.events))


def _next_round(state: State, tiles: Sequence[int]) -> Outcome[State]:
    if len(tiles) != len(state.players):
        raise Refusal("count_every_board")
    fewest = min(count for seat, count in enumerate(tiles) if seat != state.caller and seat not in state.away)
    around = _clockwise(state)
    players: list[Player] = []
    events: list[Event] = []
    for seat, player in enumerate(state.players):
        if seat in state.away:
            players.append(player)
            continue
        step = 1 if seat == state.caller else -1 if tiles[seat] == fewest else 0
        places = min(max(player.places + step, state.shortest_hose), state.longest_hose)
        if step:
            events.append(event("hydrant", seat=seat, step=places - player.places))
        players.append(replace(player, places=places, start=state.players[around[around.index(seat) - 1]].start))
    return Outcome(replace(state, players=tuple(players), phase="preparing", caller=None), tuple(events))
