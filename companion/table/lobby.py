"""Between games: what there is to choose from."""

from collections.abc import Sequence

from companion.engine.rules import event
from companion.engine.rulings import Choice, Question
from companion.games import game_named
from companion.table.journal import Saved
from companion.table.orders import Begin, Resume


def choice_of(game: str, players: int | None = None, pretend: bool = False) -> Choice:
    rules, label = game_named(game), event("game", game=game)
    if players or (rules.counts_players and not pretend):
        return Choice(label, (Begin(game, players or rules.players[0]),))
    counts = tuple(Choice(event("players", count=count), (Begin(game, count),)) for count in rules.players)
    return Choice(label, then=Question(event("how_many_players"), counts))


def what_to_play(taught: Sequence[str], last: Saved | None, pretend: bool = False) -> Question:
    """The last game is offered first. `pretend` players have to be told how many they are, in any game."""
    if not taught:
        return Question(event("nothing_taught"))
    in_order = sorted(taught, key=lambda game: last is None or game != last.match.game.name)
    return Question(event("which_game"), tuple(choice_of(game, pretend=pretend) for game in in_order))


def resume_or(saved: Saved, instead: Choice) -> Question:
    choices = Choice(event("carry_on"), (Resume(),)), Choice(event("new_game"), instead.actions, instead.then)
    return Question(event("unfinished_game", game=saved.match.game.name), choices)
