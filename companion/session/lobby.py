"""Between games: what there is to choose from."""

from collections.abc import Sequence

from companion.engine.rules import event
from companion.engine.rulings import Choice, Question
from companion.games import NAMES, game_named
from companion.session.commands import Begin, Resume
from companion.session.journal import Saved
from companion.session.state import Input, Offered


def offer(
    taught: Sequence[str], last: Saved | None, game: str | None, players: int | None, resume: bool, pretend: bool
) -> Sequence[Input]:
    """The unfinished game, if there is one; otherwise that game, or all that are taught."""
    everything = what_to_play(taught, last, pretend)
    choice = choice_of(game, players) if game else Choice(everything.event, then=everything)
    is_unfinished = resume and last and last.match.moves and not last.match.is_over
    if last and is_unfinished and last.match.game.name in ([game] if game else taught or by_hand()):
        return [Offered(resume_or(last, choice))]
    return [Offered(choice.then)] if choice.then else choice.actions


def by_hand() -> list[str]:
    """The games that can be played before anything is taught."""
    return [name for name in NAMES if game_named(name).untaught is not None]


def choice_of(game: str, players: int | None = None, pretend: bool = False) -> Choice:
    chosen, label = game_named(game), event("game", game=game)
    if players or (chosen.referee.counts_players and not pretend):
        return Choice(label, (Begin(game, players or chosen.rules.PLAYERS[0]),))
    counts = tuple(Choice(event("players", count=count), (Begin(game, count),)) for count in chosen.rules.PLAYERS)
    return Choice(label, then=Question(event("how_many_players"), counts))


def what_to_play(taught: Sequence[str], last: Saved | None, pretend: bool = False) -> Question:
    """The last game is offered first. `pretend` players have to be told how many they are, in any game."""
    if not taught:
        return Question(event("nothing_taught"), tuple(choice_of(game) for game in by_hand()))
    in_order = sorted(taught, key=lambda game: last is None or game != last.match.game.name)
    return Question(event("which_game"), tuple(choice_of(game, pretend=pretend) for game in in_order))


def resume_or(saved: Saved, instead: Choice) -> Question:
    choices = Choice(event("carry_on"), (Resume(),)), Choice(event("new_game"), instead.actions, instead.then)
    return Question(event("unfinished_game", game=saved.match.game.name), choices)
