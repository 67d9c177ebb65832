"""The ambulance game, as the table knows it."""

from typing import TYPE_CHECKING, Any

from companion.engine.game import Game, Scoreboard, Tally
from companion.games.ambulance import questions, rules
from companion.games.ambulance.deck import HOSPITAL, HOUSES, STREETS
from companion.games.ambulance.deck_words import card_words
from companion.games.ambulance.drawing import ARTIST
from companion.games.ambulance.help import HELP
from companion.games.ambulance.phrases import PHRASES, faces
from companion.games.ambulance.reading import Streets
from companion.games.ambulance.referee import AmbulanceReferee
from companion.words import _, ngettext

if TYPE_CHECKING:
    from companion.games.ambulance.model import Model

HOUSE_ICONS = {"red": "🟥", "yellow": "🟨", "blue": "🟦", "purple": "🟪"}


def scoreboard(state: rules.State) -> Scoreboard:
    def tallies(player: rules.Player) -> list[Tally]:
        patients = ngettext("{count} patient", "{count} patients", player.delivered).format(count=player.delivered)
        lights = ngettext("{count} light", "{count} lights", player.lights).format(count=player.lights)
        return [
            Tally("🤕", player.delivered, rules.PATIENTS, patients),
            Tally("🚨", player.lights, rules.LIGHTS, lights),
        ]

    shared = []
    if state.emergency:
        words = _("Emergency: {house}!").format(house=card_words(state.emergency))
        shared.append(Tally(HOUSE_ICONS[state.emergency.split("-")[0]], 1, 1, words))
    return Scoreboard(
        [tallies(player) for player in state.players], shared, None if rules.is_over(state) else state.turn
    )


def taught(model: "Model") -> dict[str, Any]:
    colours = {card: list(ends.values()) for card, ends in model.ends.items()}
    lost = [house for house in HOUSES if house not in model.emergencies.templates]
    return {"colours": colours} | ({"lost_emergencies": lost} if lost else {})


GAME: Game[rules.State, "Model", Streets] = Game(
    name="ambulance",
    title=lambda: _("The ambulance game"),
    icon="🚑",
    rules=rules,
    taught=taught,
    referee=AmbulanceReferee,
    questions=questions,
    phrases=PHRASES,
    scoreboard=scoreboard,
    artist=ARTIST,
    faces=faces,
    traceless=questions.uncounted_patients,
    help=HELP,
    untaught={"colours": {card: [rules.ANY] * 2 for card in (HOSPITAL, *STREETS)}},
)
