"""A picture for every choice."""

from companion import games
from companion.engine.drawing import MIDDLE, SEAT_ANIMALS, Shapes, box, several, sign
from companion.engine.rules import Event
from companion.runtime.snapshot import TableSnapshot

UNKNOWN = "❔"
SIGNS = {
    "yes": "👍",
    "no": "👎",
    "done": "✅",
    "leave_it": "👌",
    "nobody": "🤷",
    "nobody_rolled": "🤷",
    "roll_for_us": "🦉 🎲",
    "carry_on": "▶️",
    "stay_on": "☀️",
    "new_game": "✨",
    "rematch": "🔁",
    "another_game": "🧸",
    "start_over": "🔄",
    "leave_game": "🚪",
    "pair_a_phone": "📱",
    "switch_off": "🌙",
    "from_the_table": "👀",
    "change_players": "🦊 🐸",
    "how_to_play_label": "📖",
    "whose_turn": "👉",
    "who_joins": "🙋",
    "who_sits_out": "💤",
}


def picture_of(label: Event, asking: Event, snapshot: TableSnapshot) -> Shapes:
    game = snapshot.wording.game
    if game and (own := game.artist.picture(label, asking, snapshot.state, snapshot.model)):
        # A die's own faces are only a few pixels wide in the lesson, which does not tell which way up they belong.
        return (box(MIDDLE, (96, 96)), *own) if label.name == "face" else own
    match label.name:
        case "game":
            return [sign(games.game_named(label["game"]).icon)]
        case "player":
            return [sign(SEAT_ANIMALS[label["seat"]])]
        case "players":
            return several(SEAT_ANIMALS[: label["count"]])
    return several(SIGNS.get(label.name, UNKNOWN).split())
