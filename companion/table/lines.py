"""Actions as JSON, for journals and recordings."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

from companion.engine.rules import Action

T = TypeVar("T")
A = TypeVar("A", bound=Action)

# All that a damaged line can raise on its way from bytes into the rules.
DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


def line(content: object) -> bytes:
    return json.dumps(content, separators=(",", ":"), default=asdict).encode() + b"\n"


def action_to_json(action: Action) -> list[Any]:
    return [type(action).__name__, asdict(action)]


def action_from_json(stored: Any, kinds: Iterable[type[A]]) -> A:
    name, fields = stored
    return from_json(fields, {kind.__name__: kind for kind in kinds}[name])


def from_json(fields: object, kind: type[T]) -> T:
    made: T = _adapter(kind).validate_python(fields)  # type: ignore[arg-type]
    return made


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
