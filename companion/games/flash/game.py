"""In a Flash Firefighters, as the table knows it."""

from typing import TYPE_CHECKING, Any

from companion.engine.game import Game, Scoreboard, Tally
from companion.games.flash import corrections, questions, rules
from companion.games.flash.drawing import ARTIST
from companion.games.flash.hoses import Hose
from companion.games.flash.phrases import PHRASES
from companion.games.flash.reading import Reading
from companion.games.flash.referee import FlashReferee, settled
from companion.games.flash.seats import Sighting
from companion.words import _, ngettext

if TYPE_CHECKING:
    from companion.practice.script import PracticeTable


def scoreboard(state: rules.State) -> Scoreboard:
    def medals(count: int) -> Tally:
        words = ngettext("{count} medal", "{count} medals", count).format(count=count)
        return Tally("🏅", count, rules.MEDALS_TO_WIN, words)

    return Scoreboard([[medals(player.medals)] for player in state.players], turn=state.caller)


def practice(seed: int, players: int) -> "PracticeTable[rules.State]":
    from companion.games.flash.practice.players import FlashPractice

    return FlashPractice(seed, players)


GAME: Game[rules.State, Any, Reading] = Game(
    name="flash",
    title=lambda: _("In a Flash Firefighters"),
    icon="🚒",
    players=rules.PLAYERS,
    actions=rules.ACTIONS,
    taught=lambda model: {"longest_hose": model.longest_hose, "hydrant_spaces": model.hydrant_spaces},
    start=rules.start,
    apply=rules.apply,
    is_over=rules.is_over,
    seating=rules.seating,
    referee=FlashReferee,
    memories=(Hose, Sighting),
    prompt=questions.prompt,
    by_hand=questions.by_hand,
    put_back=questions.put_back,
    phrases={**PHRASES, **corrections.PHRASES},
    scoreboard=scoreboard,
    artist=ARTIST,
    place_of=corrections.place_of,
    correction=corrections.correction,
    practice=practice,
    follow_ups=(rules.Count, rules.Ready, rules.MoveBoards, rules.Leave, rules.Unprepared),
    settled=settled,
    races=lambda state: state.phase == "race",
    counts_players=True,
)
