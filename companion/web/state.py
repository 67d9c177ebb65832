"""The table's scene, as the page shows it."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from companion.announce.narrator import OFFERS
from companion.engine.drawing import RED, SEAT_ANIMALS, WHITE, Drawing, Shapes, box
from companion.engine.rules import Event, event
from companion.table import corrections
from companion.table.match import Match
from companion.table.state import Asked
from companion.table.table import Scene
from companion.web.pictures import picture_of
from companion.words import language


def state_of(scene: Scene) -> dict[str, Any]:
    match = scene.session.match
    return {
        "language": language(),
        "mode": scene.mode,
        "ruling": _lines(scene, scene.session.ruling),
        "said": _lines(scene, _said(scene)),
        "question": scene.asked and _question(scene, scene.asked),
        "troubles": dict(scene.troubles),
        "learning": scene.learning and asdict(scene.learning),
        "waiting": scene.waiting,
        "camera": "camera" not in scene.troubles,
        "picture": scene.looks if scene.judged else None,
        "game": match and _game(scene, match),
    }


def _said(scene: Scene) -> list[Event]:
    said = [told for told in scene.said if told.name not in OFFERS]  # the page shows the choices themselves
    if said and said[-1].name == "goodbye":
        return said
    # What stands on the table stays on the page, whatever was said since.
    is_empty_box = scene.mode == "lobby" and not scene.asked and not scene.waiting
    asking = scene.asked.question.event if scene.asked else event("nothing_taught") if is_empty_box else None
    return said + [standing for standing in (scene.fault, asking) if standing and standing not in said]


def _lines(scene: Scene, events: Iterable[Event]) -> list[dict[str, str]]:
    sayings = ((told.name, scene.wording.saying(told)) for told in events)
    return [{"event": name, "text": saying.text, "cue": saying.cue.value} for name, saying in sayings]


def _question(scene: Scene, asked: Asked) -> dict[str, Any]:
    choices = [
        {
            "name": choice.label.name,
            "text": scene.wording.saying(choice.label).text,
            "picture": [asdict(shape) for shape in picture_of(choice.label, asked.question.event, scene)],
        }
        for choice in asked.question.choices
    ]
    return {"number": asked.number, "event": asked.question.event.name, "offered": asked.offered, "choices": choices}


def _sketched(match: Match, asked: Asked | None) -> Any:
    """The game's state, with the answers so far to a question of several steps."""
    if asked is None or (before := asked.before) is None:
        return match.state
    taken = before.question.choices[before.offered]
    return match.game.artist.sketch(_sketched(match, before), taken.label, before.question.event)


def _rings(scene: Scene, match: Match, drawing: Drawing) -> Shapes:
    """Round what has to be mended or put back, since "spot 5" tells a small child nothing."""
    after_a_take_back = scene.said if event("taken_back") in scene.said else ()
    mends = [scene.fault] if scene.fault else after_a_take_back
    names = {match.game.artist.points_at(match.state, told) for told in mends}
    return [
        box(place.middle, (1.25 * place.size[0], 1.25 * place.size[1]), "none", colour, pen * min(place.size))
        for place in drawing.places
        if place.name in names
        for colour, pen in ((WHITE, 0.2), (RED, 0.11))
    ]


def _game(scene: Scene, match: Match) -> dict[str, Any]:
    game, wording, memory = match.game, scene.wording, scene.session.memory
    board, away = game.scoreboard(match.state), game.seating(match.state).away
    choices = scene.asked.question.choices if scene.asked else ()
    answers = {corrections.place_of(match, choice): index for index, choice in enumerate(choices)}

    def tap(place: str) -> dict[str, Any] | None:
        if place in answers:
            return {"choice": answers[place]}
        return {"place": place} if scene.mode != "paused" and corrections.question_at(match, place) else None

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
    drawing = game.artist.draw(_sketched(match, scene.asked), scene.model, None if is_blind else scene.session.reading)
    shapes = *drawing.shapes, *_rings(scene, match, drawing)
    touched = scene.asked.corrects if scene.asked else None
    places = [
        {**asdict(place), "tap": taken, "asked": place.name == touched}
        for place in drawing.places
        if (taken := tap(place.name))
    ]
    now = game.prompt(match.state).event if scene.mode == "playing" else None
    return {
        "name": game.name,
        "number": scene.era[0],
        "title": game.title(),
        "icon": game.icon,
        "now": wording.saying(now).text if now else "",
        "moves": scene.moves,
        "seats": seats,
        "shared": [asdict(tally) for tally in board.shared],
        "drawing": {"size": drawing.size, "shapes": [asdict(shape) for shape in shapes], "places": places},
        "lessons": f"{scene.era[0]}-{id(scene.model)}",  # another one outdates the cuttings that a phone holds
        "picture_words": scene.judged[1].words() if scene.judged else "",
    }
