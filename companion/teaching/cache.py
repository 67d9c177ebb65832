"""Keeps what was learnt from a lesson, until the lesson or the code and weights that learnt it change."""

import dataclasses
import enum
import importlib
import io
import json
import sys
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from calibration.images import Array
from companion.storage.saving import save_bytes

LEARNING_CODE = ("companion.games.", "companion.vision.", "companion.storage.", "calibration.")
ROOT = Path(__file__).parents[2]


def store(path: Path, key: str, model: object) -> None:
    arrays: dict[str, Any] = {}
    sources = [
        Path(module.__file__).relative_to(ROOT).as_posix()
        for name, module in list(sys.modules.items())
        if name.startswith(LEARNING_CODE) and module.__file__
    ]
    sources += sorted(path.relative_to(ROOT).as_posix() for path in (ROOT / "companion").rglob("*.onnx"))
    index = {"key": key, "sources": sources, "code": _fingerprint(sources), "model": _flatten(model, arrays)}
    content = io.BytesIO()
    np.savez(content, index=np.frombuffer(json.dumps(index).encode(), np.uint8), **arrays)
    save_bytes(path, content.getvalue())


def fetch(path: Path, key: str) -> Any | None:
    """The stored model, or None where it is missing, stale or damaged."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            index = json.loads(arrays["index"].tobytes())
            if index["key"] != key or index["code"] != _fingerprint(index["sources"]):
                return None
            return _rebuild(index["model"], arrays)
    except Exception:  # however it is damaged, the lesson can rebuild it
        return None


def _fingerprint(sources: list[str]) -> int:
    return zlib.crc32(b"".join((ROOT / source).read_bytes() for source in sources))


def _flatten(value: Any, arrays: dict[str, Array]) -> Any:
    kind = f"{type(value).__module__}:{type(value).__name__}"
    if isinstance(value, np.ndarray):
        arrays[name := f"a{len(arrays)}"] = value
        return ["array", name]
    if isinstance(value, enum.Enum):
        return ["enum", kind, value.value]
    if dataclasses.is_dataclass(value):
        fields = [field.name for field in dataclasses.fields(value) if field.init]
        return ["dataclass", kind, {name: _flatten(getattr(value, name), arrays) for name in fields}]
    if isinstance(value, dict):
        return ["dict", [_flatten(item, arrays) for item in value.items()]]
    if isinstance(value, list | tuple):
        return ["list" if isinstance(value, list) else "tuple", [_flatten(item, arrays) for item in value]]
    return value.item() if isinstance(value, np.generic) else value


def _rebuild(flat: Any, arrays: Any) -> Any:
    match flat:
        case ["array", name]:
            return arrays[name]
        case ["enum", kind, value]:
            return _own_class(kind)(value)
        case ["dataclass", kind, fields]:
            return _own_class(kind)(**{name: _rebuild(field, arrays) for name, field in fields.items()})
        case [container, items]:
            return {"dict": dict, "list": list, "tuple": tuple}[container](_rebuild(item, arrays) for item in items)
    return flat


def _own_class(kind: str) -> Any:
    module, name = kind.split(":")
    found = getattr(importlib.import_module(module), name) if module.startswith(LEARNING_CODE) else None
    if not isinstance(found, type) or not (dataclasses.is_dataclass(found) or issubclass(found, enum.Enum)):
        raise ValueError(f"{kind} is no part of a model")
    return found
