"""Keeps what was learnt from a lesson, until the lesson or the code and weights that learnt it change."""

import dataclasses
import importlib
import io
import json
import logging
import sys
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from companion.storage.saving import save_bytes
from companion.storage.serialising import from_tagged, tagged

LEARNING_CODE = ("companion.games.", "companion.vision.", "companion.storage.", "calibration.")
ROOT = Path(__file__).parents[2]

log = logging.getLogger(__name__)


def store(path: Path, key: str, model: object) -> None:
    arrays: dict[str, Any] = {}

    def leaf(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return value.item() if isinstance(value, np.generic) else value
        arrays[name := f"a{len(arrays)}"] = value
        return {"is": "array", "of": {"name": name}}

    tree = tagged(model, lambda kind: f"{kind.__module__}:{kind.__name__}", leaf)
    sources = [
        Path(module.__file__).relative_to(ROOT).as_posix()
        for name, module in list(sys.modules.items())
        if name.startswith(LEARNING_CODE) and module.__file__
    ]
    sources += sorted(path.relative_to(ROOT).as_posix() for path in (ROOT / "companion").rglob("*.onnx"))
    index = {"key": key, "sources": sources, "code": _fingerprint(sources), "model": tree}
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
            return from_tagged(
                index["model"], lambda kind: (lambda name: arrays[name]) if kind == "array" else _own_class(kind)
            )
    except Exception as error:  # however it is damaged, the lesson can rebuild it
        log.info("The cache has no %s: %r", path.name, error)
        return None


def _fingerprint(sources: list[str]) -> int:
    return zlib.crc32(b"".join((ROOT / source).read_bytes() for source in sources))


def _own_class(kind: str) -> Any:
    module, name = kind.split(":")
    found = getattr(importlib.import_module(module), name) if module.startswith(LEARNING_CODE) else None
    if not isinstance(found, type) or not dataclasses.is_dataclass(found):
        raise ValueError(f"{kind} is no part of a model")
    return found
