"""What the family is told to do next, and every way to go on without the camera."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from companion.engine.answers import which_player, which_roll
from companion.engine.rules import Action, Event, event
from companion.engine.rulings import Choice, Question
from companion.games.ambulance import rules
from companion.games.ambulance.rules import (
    FACES,
    Call,
    Clear,
    CountPatient,
    Drive,
    GiveRepair,
    Lay,
    Miss,
    PassDie,
    State,
    TurnBack,
    TurnUp,
    UseLight,
)


def prompt(state: State) -> Question:
    match state.phase:
        case "calling":
            return Question(event("turn_up_emergency", seat=state.turn))
        case "turning":
            return Question(event("turn_up_card", seat=state.turn))
        case "laying":
            return Question(event("join_card", colour=state.open_end))
        case "returning":
            return Question(event("turn_card_back"))
        case "giving":
            others = (Choice(event("player", seat=s), (GiveRepair(s),)) for s in rules.may_be_given_repair(state))
            nobody = Choice(event("nobody"), (GiveRepair(None),))
            return Question(event("whose_light", seat=state.turn), (*others, nobody))
        case "rolling":
            return Question(event("roll_the_die", seat=state.turn))
        case "driving":
            return Question(drive_to("drive_to", state, state.destination))
        case "blocked":
            choices = Choice(event("use_light"), (UseLight(),)), Choice(event("pass_die"), (PassDie(),))
            return Question(event("light_or_pass", seat=state.turn), choices)
        case "clearing":
            return Question(event("clear_road"))
    return Question(event("game_is_over"))


def by_hand(state: State) -> Question:
    done: Action
    match state.phase:
        case "calling":
            houses = _which("which_emergency", state.pile, lambda house: (Call(house),))
            who = which_player(event("who_delivered"), rules.seating(state).playing, lambda s: (CountPatient(s),))
            return replace(houses, choices=(*houses.choices, Choice(event("patient_missing"), then=who)))
        case "turning":
            # Every card is on offer, fitting or not: the choices must give no hint at what lies face down.
            cards = _which("which_card", state.row, lambda card: (TurnUp(card),))
            miss = () if all(map(state.fits, state.row)) else (Choice(event("it_did_not_fit"), (Miss(),)),)
            return replace(cards, choices=(*miss, *cards.choices))
        case "rolling":
            return which_roll(FACES)
        case "laying":
            done = Lay()
        case "returning":
            done = TurnBack()
        case "driving":
            done = Drive(state.destination)
        case "clearing":
            done = Clear()
        case _:
            return prompt(state)
    return replace(prompt(state), choices=(Choice(event("done"), (done,)),))


def drive_to(name: str, state: State, stop: int) -> Event:
    return event(name, to=stop, card=state.stops[stop])


def _which(question: str, cards: Iterable[str], actions: Callable[[str], tuple[Action, ...]]) -> Question:
    """The colour first, so that no card is more than a few presses away."""
    kinds: dict[str, list[Choice]] = {}
    for card in cards:
        kinds.setdefault(card.split("-")[0], []).append(Choice(event("card", card=card), actions(card)))
    choices = (
        some[0] if len(some) == 1 else Choice(event("kind", kind=kind), then=Question(event(question), tuple(some)))
        for kind, some in kinds.items()
    )
    return Question(event(question), tuple(choices))


def put_back(later: State, earlier: State) -> Sequence[Event]:
    events = []
    if later.emergency != earlier.emergency and earlier.phase == "calling":
        events.append(event("emergency_back"))
    events += [event("card_face_down", card=card) for card in earlier.row if card not in later.row]
    events += [event("card_onto_road", card=card) for card in earlier.road if card not in later.road]
    if earlier.turned and earlier.turned != later.turned:
        events.append(event("card_face_up", card=earlier.turned))
    if later.ambulance != earlier.ambulance:
        events.append(drive_to("drive_to", earlier, earlier.ambulance))
    for seat, (now, then) in enumerate(zip(later.players, earlier.players, strict=False)):  # one may have joined
        if now.lights != then.lights:
            events.append(event("lights_back", seat=seat, count=then.lights))
        if now.delivered != then.delivered:
            events.append(event("patient_back", seat=seat))
    return events
