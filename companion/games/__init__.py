"""The games. Each is a folder, whose parts are imported only when they are used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from companion.engine.game import Game
    from companion.engine.guide import Page
    from companion.practice.script import PracticeTable
    from companion.vision.spec.sight import Sight

NAMES = ("flash", "ambulance", "cat")


def game_named(name: str) -> "Game[Any, Any, Any]":
    game: Game[Any, Any, Any] = import_module(f"{__name__}.{name}.game").GAME
    return game


def sight_of_game(name: str) -> "Sight[Any, Any]":
    sight: Sight[Any, Any] = import_module(f"{__name__}.{name}.sight").SIGHT
    return sight


def guide_to(name: str) -> "list[Page]":
    pages: list[Page] = import_module(f"{__name__}.{name}.guide").pages()
    return pages


def practice_of(name: str, seed: int, players: int) -> "PracticeTable[Any]":
    table: PracticeTable[Any] = import_module(f"{__name__}.{name}.practice.players").PRACTICE(seed, players)
    return table
