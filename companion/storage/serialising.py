"""The one way between dataclasses and JSON: for journals, recordings and the cache of what was learnt."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, fields, is_dataclass
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")

# All that a damaged line can raise on its way from bytes into the rules.
DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
_CONTAINERS: dict[str, Callable[..., Any]] = {"dict": dict, "tuple": tuple, "frozenset": frozenset}


def line(content: object) -> bytes:
    return json.dumps(content, separators=(",", ":"), default=asdict).encode() + b"\n"


def validated(stored: object, kind: type[T]) -> T:
    """For a dataclass whose annotations say all that it holds."""
    made: T = _adapter(kind).validate_python(stored)  # type: ignore[arg-type]
    return made


def named(value: Any) -> list[Any]:
    """The same, where it is one of several kinds."""
    return [type(value).__name__, asdict(value)]


def from_named(stored: Any, kinds: Iterable[type[T]]) -> T:
    name, content = stored
    return validated(content, {kind.__name__: kind for kind in kinds}[name])


def tagged(value: Any, name_of: Callable[[type], str], leaf: Callable[[Any], Any] = lambda value: value) -> Any:
    """For any tree of dataclasses and containers: each is stored with its kind's name."""

    def tree(node: Any) -> Any:
        if is_dataclass(node):
            content = {field.name: tree(getattr(node, field.name)) for field in fields(node) if field.init}
            return {"is": name_of(type(node)), "of": content}
        if isinstance(node, Mapping):
            return {"is": "dict", "of": tree([*map(list, node.items())])}
        if isinstance(node, tuple | frozenset):
            return {"is": "tuple" if isinstance(node, tuple) else "frozenset", "of": tree([*node])}
        return [tree(item) for item in node] if isinstance(node, list) else leaf(node)

    return tree(value)


def from_tagged(stored: Any, kind_named: Callable[[str], Callable[..., Any]]) -> Any:
    """Only containers, and what `kind_named` allows, can come of it. Damage raises one of DAMAGE."""
    if isinstance(stored, list):
        return [from_tagged(item, kind_named) for item in stored]
    if not isinstance(stored, dict):
        return stored
    kind, content = _CONTAINERS.get(stored["is"]) or kind_named(stored["is"]), stored["of"]
    if isinstance(content, list):
        return kind(from_tagged(content, kind_named))
    return kind(**{name: from_tagged(item, kind_named) for name, item in content.items()})


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
