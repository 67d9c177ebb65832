"""All that can be taught: each game, each game's own die, any die, loose pieces, and any board."""

from collections.abc import Iterable
from typing import Any

from calibration.errors import BadInput
from companion import games
from companion.vision.spec.sight import Sight

DIE = "-die"
GAME_FREE = "die", "pieces", "board"


def die_of(game: str) -> str:
    return game + DIE


def subjects() -> list[str]:
    dice = [die_of(name) for name in games.NAMES if games.game_named(name).faces()]
    return [*games.NAMES, *dice, *GAME_FREE]


def known(name: str, valid: Iterable[str]) -> str:
    """The name as we spell it, or an error that offers the nearest."""
    if name in valid:
        return name
    from companion.storage.toml_files import one_of

    try:
        return one_of(name, valid)
    except ValueError as error:
        raise BadInput(f"The game {error}") from None


def subject_named(name: str) -> str:
    return name if name in (*games.NAMES, *GAME_FREE) else known(name, subjects())


def sight_of(subject: str) -> Sight[Any, Any]:
    if subject in games.NAMES:
        return games.sight_of_game(subject)
    if subject == "pieces":
        from companion.vision.pieces.sight import SIGHT

        return SIGHT
    if subject == "board":
        from companion.vision.board.sight import BOARD

        return BOARD
    from companion.vision.dice.sight import die_sight

    return die_sight(None if subject == "die" else games.game_named(subject.removesuffix(DIE)).faces)
