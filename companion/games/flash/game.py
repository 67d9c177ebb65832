"""In a Flash Firefighters, as the table knows it."""

from typing import Any

from companion.engine.game import Game, Scoreboard, Tally
from companion.games.flash import questions, rules
from companion.games.flash.drawing import ARTIST
from companion.games.flash.help import HELP
from companion.games.flash.phrases import PHRASES
from companion.games.flash.reading import Reading
from companion.games.flash.referee import FlashReferee
from companion.words import _, ngettext


def scoreboard(state: rules.State) -> Scoreboard:
    def medals(count: int) -> Tally:
        words = ngettext("{count} medal", "{count} medals", count).format(count=count)
        return Tally("🏅", count, rules.MEDALS_TO_WIN, words)

    return Scoreboard([[medals(player.medals)] for player in state.players], turn=state.caller)


GAME: Game[rules.State, Any, Reading] = Game(
    name="flash",
    title=lambda: _("In a Flash Firefighters"),
    icon="🚒",
    rules=rules,
    taught=lambda model: {"longest_hose": model.longest_hose, "hydrant_spaces": model.hydrant_spaces},
    referee=FlashReferee,
    questions=questions,
    phrases=PHRASES,
    scoreboard=scoreboard,
    artist=ARTIST,
    help=HELP,
    untaught={"longest_hose": 8, "hydrant_spaces": 5},  # a guess: the rulebook gives neither
)
