"""Save the cat, as the table knows it."""

from typing import TYPE_CHECKING

from companion.engine.game import Game, Scoreboard, Tally
from companion.games.cat import questions, rules
from companion.games.cat.drawing import ARTIST
from companion.games.cat.help import HELP
from companion.games.cat.phrases import PHRASES, faces
from companion.games.cat.reading import HouseReading
from companion.games.cat.referee import CatReferee
from companion.words import _, ngettext

if TYPE_CHECKING:
    from companion.games.cat.house import House


def scoreboard(state: rules.State) -> Scoreboard:
    def buckets(count: int) -> Tally:
        return Tally("💧", count, count, ngettext("{count} bucket", "{count} buckets", count).format(count=count))

    fires = ngettext("{count} fire", "{count} fires", state.burning).format(count=state.burning)
    cat = _("The firefighter has the cat") if state.has_cat else _("The cat is on the roof")
    shared = [Tally("🔥", state.burning, len(rules.SPOTS), fires), Tally("🐱", int(state.has_cat), 1, cat)]
    turn = None if state.phase in ("setting-up", "over") else state.turn
    return Scoreboard([[buckets(count)] for count in state.buckets], shared, turn)


GAME: Game[rules.State, "House", HouseReading] = Game(
    name="cat",
    title=lambda: _("Save the cat"),
    icon="🐱",
    rules=rules,
    taught=lambda house: {"space_floors": list(house.space_floors), "spot_floors": list(house.spot_floors)},
    referee=CatReferee,
    questions=questions,
    phrases=PHRASES,
    scoreboard=scoreboard,
    artist=ARTIST,
    faces=faces,
    help=HELP,
    house_rules=lambda: {rules.CAREFUL_DESCENT: _("On the way down, every burning floor blocks")},
)
