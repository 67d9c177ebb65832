"""The table's snapshot, as the page shows it."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from companion.announce.narrator import OFFERS
from companion.engine.drawing import GREEN, RED, SEAT_ANIMALS, WHITE, Drawing, Shapes, box
from companion.engine.rules import Event, event
from companion.runtime.snapshot import TableSnapshot
from companion.session import corrections
from companion.session.match import Match
from companion.session.state import Asked
from companion.web.pictures import picture_of
from companion.words import language


def state_of(snapshot: TableSnapshot) -> dict[str, Any]:
    match = snapshot.session.match
    return {
        "language": language(),
        "mode": snapshot.mode,
        "ruling": _lines(snapshot, snapshot.session.ruling),
        "said": _lines(snapshot, _said(snapshot)),
        "asides": _lines(snapshot, snapshot.asides) if match and snapshot.mode != "paused" else [],
        "head_start_for": next((told["seat"] for told in snapshot.asides if told.facts.get("has_it") is False), None),
        "report": snapshot.reported and f"/api/reports/{snapshot.reported}",
        "question": snapshot.asked and _question(snapshot, snapshot.asked),
        "troubles": dict(snapshot.troubles),
        "learning": snapshot.learning and asdict(snapshot.learning),
        "waiting": snapshot.waiting,
        "camera": "camera" not in snapshot.troubles,
        "picture": snapshot.looks if snapshot.judged else None,
        "game": match and _game(snapshot, match),
    }


def _said(snapshot: TableSnapshot) -> list[Event]:
    said = [told for told in snapshot.said if told.name not in OFFERS]  # the page shows the choices themselves
    if said and said[-1].name == "goodbye":
        return said
    # What stands on the table stays on the page, whatever was said since.
    is_empty_box = snapshot.mode == "lobby" and not snapshot.asked and not snapshot.waiting
    asking = snapshot.asked.question.event if snapshot.asked else event("nothing_taught") if is_empty_box else None
    return said + [standing for standing in (snapshot.fault, asking) if standing and standing not in said]


def _lines(snapshot: TableSnapshot, events: Iterable[Event]) -> list[dict[str, str]]:
    sayings = ((told.name, snapshot.wording.saying(told)) for told in events)
    return [{"event": name, "text": saying.text, "cue": saying.cue.value} for name, saying in sayings]


def _question(snapshot: TableSnapshot, asked: Asked) -> dict[str, Any]:
    choices = [
        {
            "name": choice.label.name,
            "text": snapshot.wording.saying(choice.label).text,
            "picture": [asdict(shape) for shape in picture_of(choice.label, asked.question.event, snapshot)],
        }
        for choice in asked.question.choices
    ]
    game, told = snapshot.wording.game, asked.question.event
    own = game.artist.picture(told, told, snapshot.state, snapshot.model) if game else None
    picture = [asdict(shape) for shape in own or ()]
    return {
        "number": asked.number,
        "event": told.name,
        "offered": asked.offered,
        "choices": choices,
        "picture": picture,
    }


def _sketched(match: Match, asked: Asked | None) -> Any:
    """The game's state, with the answers so far to a question of several steps."""
    if asked is None or (before := asked.before) is None:
        return match.state
    taken = before.question.choices[before.offered]
    return match.game.artist.sketch(_sketched(match, before), taken.label, before.question.event)


def _rings(snapshot: TableSnapshot, match: Match, drawing: Drawing) -> Shapes:
    """Round what has to be mended or put back, and what a hint is about, since "spot 5" tells a small child nothing."""
    after_a_take_back = snapshot.said if event("taken_back") in snapshot.said else ()
    mends = [snapshot.fault] if snapshot.fault else after_a_take_back
    rings = {told["place"]: GREEN for told in snapshot.asides if told.name == "hint"}
    rings |= {match.game.artist.points_at(match.state, told): RED for told in mends}
    return [
        box(place.middle, (1.25 * place.size[0], 1.25 * place.size[1]), "none", colour, pen * min(place.size))
        for place in drawing.places
        if place.name in rings
        for colour, pen in ((WHITE, 0.2), (rings[place.name], 0.11))
    ]


def _game(snapshot: TableSnapshot, match: Match) -> dict[str, Any]:
    game, wording, memory = match.game, snapshot.wording, snapshot.session.memory
    board, away = game.scoreboard(match.state), game.rules.seating(match.state).away
    choices = snapshot.asked.question.choices if snapshot.asked else ()
    answers = {corrections.place_of(match, choice): index for index, choice in enumerate(choices)}

    def tap(place: str) -> dict[str, Any] | None:
        if place in answers:
            return {"choice": answers[place]}
        return {"place": place} if snapshot.mode != "paused" and corrections.question_at(match, place) else None

    seats = [
        {
            "name": wording.name(seat),
            "animal": SEAT_ANIMALS[seat],
            "turn": seat == board.turn,
            "away": seat in away,
            "tallies": [asdict(tally) for tally in tallies],
            "tap": tap(corrections.seat_place(seat)),
        }
        for seat, tallies in enumerate(board.seats)
    ]
    is_blind = memory is None or memory.blind or bool(memory.flaws)
    drawing = game.artist.draw(
        _sketched(match, snapshot.asked), snapshot.model, None if is_blind else snapshot.session.reading
    )
    shapes = *drawing.shapes, *_rings(snapshot, match, drawing)
    touched = snapshot.asked.corrects if snapshot.asked else None
    places = [
        {**asdict(place), "tap": taken, "asked": place.name == touched}
        for place in drawing.places
        if (taken := tap(place.name))
    ]
    prompt = game.questions.prompt(match.state)
    now = ((is_blind and prompt.unseen) or prompt.event) if snapshot.mode == "playing" else None
    return {
        "name": game.name,
        "number": snapshot.era[0],
        "title": game.title(),
        "icon": game.icon,
        "now": wording.saying(now).text if now else "",
        "moves": snapshot.moves,
        "seats": seats,
        "shared": [asdict(tally) for tally in board.shared],
        "drawing": {"size": drawing.size, "shapes": [asdict(shape) for shape in shapes], "places": places},
        "lessons": f"{snapshot.era[0]}-{id(snapshot.model)}",  # another one outdates the cuttings that a phone holds
        "picture_words": snapshot.judged[1].words() if snapshot.judged else "",
    }
