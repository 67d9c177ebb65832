"""A tap on the game's drawing: the choice that it stands for, or the question that puts that place right."""

from companion.engine.game import Correction
from companion.engine.rules import Action, Event, GiveTurn, event
from companion.engine.rulings import Choice, Question
from companion.session.match import Match

# It comes first, so that a stray tap and then Go change nothing.
LEAVE_IT = Choice(event("leave_it"))


def seat_place(seat: int) -> str:
    return f"seat-{seat}"


def place_of(match: Match, choice: Choice) -> str | None:
    return seat_place(choice.label["seat"]) if choice.label.name == "player" else match.game.questions.place_of(choice)


def question_at(match: Match, place: str) -> tuple[Question, int] | None:
    """With the number of the move that its choices amend, or 0 where they are a new move."""
    correction = _whose_turn(match, place) or match.game.questions.correction(match.state, place)
    if correction is None:
        return None
    amended: Match | None = match
    while correction.amends and amended and not any(isinstance(one, correction.amends) for one in amended.actions):
        amended = amended.earlier
    if amended is None:
        return None
    question = Question(correction.question.event, (LEAVE_IT, *correction.question.choices))
    return question, amended.moves if correction.amends else 0


def corrected(match: Match, move: int, actions: tuple[Action, ...]) -> tuple[Match, tuple[Event, ...]]:
    """With the events to tell; or a Refusal. Later moves are played again, but not what only followed from that one."""
    if not move:
        return (match := match.after(actions)), match.events
    later = []
    while match.moves >= move:
        later.append(match.actions)
        match = match.taken_back()
    amended, *rest = reversed(later)
    at = max(index for index, action in enumerate(amended) if type(action) is type(actions[0]))
    match = match.after((*amended[:at], *actions))
    events = match.events
    for played in (amended[at + 1 :], *rest):
        if (kept := [action for action in played if not action.follows_up]) and not match.is_over:
            match = match.after(kept)
    return match, events


def _whose_turn(match: Match, place: str) -> Correction | None:
    seating = match.game.rules.seating(match.state)
    seat = next((seat for seat in seating.playing if seat_place(seat) == place), None)
    if seat is None or seating.turn in (None, seat) or match.is_over:
        return None
    return Correction(Question(event("whose_turn"), (Choice(event("player", seat=seat), (GiveTurn(seat),)),)))
