"""A session's memory as JSON, for the head of a recording: frozen dataclasses, tuples and sets, tagged by name."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from companion.engine import rulings
from companion.engine.game import Game
from companion.engine.rules import COMMON_ACTIONS, Event
from companion.table import orders
from companion.table.state import Asked, Memory


def to_json(value: Any) -> Any:
    if is_dataclass(value):
        return {"is": type(value).__name__, "of": {f.name: to_json(getattr(value, f.name)) for f in fields(value)}}
    if isinstance(value, Mapping):
        return {"is": "dict", "of": {key: to_json(item) for key, item in value.items()}}
    if isinstance(value, tuple | frozenset):
        return {"is": type(value).__name__, "of": [to_json(item) for item in value]}
    return [to_json(item) for item in value] if isinstance(value, list) else value


def from_json(stored: Any, game: Game[Any, Any, Any]) -> Any:
    """Only the types that a session of that game holds can come of it. Damage raises one of `lines.DAMAGE`."""
    kinds: dict[str, Any] = {kind.__name__: kind for kind in (dict, tuple, frozenset, *_kinds(game))}

    def made(value: Any) -> Any:
        if isinstance(value, list):
            return [made(item) for item in value]
        if not isinstance(value, dict):
            return value
        kind, content = kinds[value["is"]], value["of"]
        return kind(made(content)) if isinstance(content, list) else kind(**{k: made(v) for k, v in content.items()})

    return made(stored)


def _kinds(game: Game[Any, Any, Any]) -> Iterator[type]:
    yield from (Memory, Asked, Event, *COMMON_ACTIONS, *game.actions, *game.memories, type(game.referee()))
    modules: Iterable[object] = (rulings, orders)
    yield from (
        kind for module in modules for kind in vars(module).values() if isinstance(kind, type) and is_dataclass(kind)
    )
