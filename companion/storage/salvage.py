"""Reads what can still be read of a damaged TOML file, so that one slip does not cost the rest."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from calibration.errors import BadInput
from companion.storage.toml_files import NOT_TOML, Form, parse, read_text

MOST_LINES = 120  # several times what anybody writes; each is parsed with all before it
LONGEST_VALUE_LINES = 10


@dataclass
class Salvage:
    table: dict[str, Any] = field(default_factory=dict)  # the form accepts it
    left_out: list[str] = field(default_factory=list)  # keys, or the beginnings of lines


def salvage(path: Path, form: type[Form]) -> Salvage:
    saved = Salvage()
    try:
        text = read_text(path)
    except BadInput:
        return saved
    for key, value in _parsed(text, saved.left_out).items():
        if _fits({**saved.table, key: value}, form):
            saved.table[key] = value
        elif isinstance(value, dict) and _fits({**saved.table, key: {}}, form):
            saved.table[key] = _sound_part(key, value, form)
            saved.left_out += [name for name in value if name not in saved.table[key]]
        else:
            saved.left_out.append(key)
    return saved


def _parsed(text: str, left_out: list[str]) -> dict[str, Any]:
    if (whole := _table(text)) is not None:
        return whole
    kept, lines = "", [f"{line}\n" for line in text.split("\n") if line.strip()[:1] not in ("", "#")][:MOST_LINES]
    while lines:
        lengths = range(1, LONGEST_VALUE_LINES + 1 if "[" in lines[0].partition("=")[2] else 2)
        length = next((n for n in lengths if _table(kept + "".join(lines[:n])) is not None), 0)
        kept += "".join(lines[:length])
        if not length:
            left_out.append(lines[0].partition("=")[0].strip())
        del lines[: length or 1]
    return _table(kept) or {}


def _table(text: str) -> dict[str, Any] | None:
    try:
        return parse(text).unwrap()
    except NOT_TOML:
        return None


def _sound_part(key: str, table: dict[str, Any], form: type[Form]) -> dict[str, Any]:
    """Two values may only be right together, such as two pins that are swapped. So first one alone is left out."""
    for wrong in reversed(table):
        if _fits({key: (rest := {name: value for name, value in table.items() if name != wrong})}, form):
            return rest
    kept: dict[str, Any] = {}
    for name, value in table.items():
        if _fits({key: {**kept, name: value}}, form):
            kept[name] = value
    return kept


def _fits(table: dict[str, Any], form: type[Form]) -> bool:
    try:
        form.model_validate(table)
    except ValidationError:
        return False
    return True
