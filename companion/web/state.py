"""The table's scene, as the page shows it."""

from dataclasses import asdict
from typing import Any

from companion import games
from companion.engine.rulings import Choice
from companion.table.table import Scene
from companion.words import language

SAID_BY_THE_BUTTONS = ("either", "offer")  # the page shows the choices themselves


def state_of(scene: Scene) -> dict[str, Any]:
    wording, game = scene.wording, scene.wording.game

    def choice(option: Choice) -> dict[str, str]:
        icon = games.game_named(option.label["game"]).icon if option.label.name == "game" else ""
        return {"name": option.label.name, "text": wording.saying(option.label).text, "icon": icon}

    said = [(event.name, wording.saying(event)) for event in scene.said if event.name not in SAID_BY_THE_BUTTONS]
    # What stands on the table stays on the page, whatever was said since.
    for standing in (scene.fault, scene.asked.question.event if scene.asked else None):
        if standing and standing not in scene.said:
            said.append((standing.name, wording.saying(standing)))
    state: dict[str, Any] = {
        "language": language(),
        "mode": scene.mode,
        "said": [{"event": name, "text": saying.text, "cue": saying.cue.value} for name, saying in said],
        "question": scene.asked
        and {"number": scene.asked.number, "choices": [choice(option) for option in scene.asked.question.choices]},
        "troubles": dict(scene.troubles),
        "picture": scene.looks if scene.judged else None,
        "game": None,
    }
    if game:
        board, away = game.scoreboard(scene.state), game.seating(scene.state).away
        seats = [
            {
                "name": wording.name(seat),
                "turn": seat == board.turn,
                "away": seat in away,
                "tallies": [asdict(tally) for tally in tallies],
            }
            for seat, tallies in enumerate(board.seats)
        ]
        state["game"] = {
            "name": game.name,
            "title": game.title(),
            "icon": game.icon,
            "now": wording.saying(game.prompt(scene.state).event).text if scene.mode == "playing" else "",
            "moves": scene.moves,
            "seats": seats,
            "shared": [asdict(tally) for tally in board.shared],
            "picture_words": scene.judged[1].words() if scene.judged else "",
        }
    return state
