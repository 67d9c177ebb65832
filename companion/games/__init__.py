"""The games. Each is a folder with `sight.SIGHT` and `game.GAME`, imported only when it is used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from companion.engine.game import Game
    from companion.vision.sight import Sight

NAMES = ("flash", "ambulance", "cat")


def game_named(name: str) -> "Game[Any, Any, Any]":
    game: Game[Any, Any, Any] = import_module(f"{__name__}.{name}.game").GAME
    return game


def sight_of_game(name: str) -> "Sight[Any, Any]":
    sight: Sight[Any, Any] = import_module(f"{__name__}.{name}.sight").SIGHT
    return sight
