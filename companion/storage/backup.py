"""A whole box in one zip file, and back."""

import io
import os
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from calibration.errors import BadInput
from calibration.problems import Problem, is_too_new
from companion.storage.archives import unpack
from companion.storage.box import MARKER, Box
from companion.storage.saving import saving, sync_folder

# What is rebuilt; voices and whole recorded games, which are large; and keys, which a copy must not hand on.
VOICES = "voices"
LEFT_OUT = ("cache", VOICES, "recordings", "phones.json", "access.json")
STORED = ("lessons", "journals", "settings.toml")  # what shows a folder to be a box whose marker is damaged


class _Spout(io.RawIOBase):
    """Holds what is written until it is taken."""

    def __init__(self) -> None:
        self._content = bytearray()

    def write(self, content: Any) -> int:
        self._content += content
        return len(content)

    def take(self) -> bytes:
        content, self._content = bytes(self._content), bytearray()
        return content


def files_to_back_up(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.rglob("*")) if path.is_file() and _kept(path.relative_to(folder))]


def zipped(folder: Path, paths: list[Path], under: str = "") -> Iterator[bytes]:
    """A file at a time, so that even a full disk can be backed up to a phone."""
    spout = _Spout()
    # Some unpackers refuse a stream of entries that are not deflated.
    with zipfile.ZipFile(spout, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        for path in paths:
            with suppress(FileNotFoundError):  # an example that has just made room for another
                archive.write(path, under / path.relative_to(folder))
            yield spout.take()
    yield spout.take()


def back_up(box: Box, file: Path) -> int:
    """Returns how many files it holds."""
    if not (box.folder / MARKER).exists():
        raise BadInput(f"There is no box in {box.folder} yet. Check --box.")
    if file.exists():
        raise BadInput(f"{file} is there already. Choose another name, or delete it first.")
    draft, paths = file.with_name(f".{file.name}.draft"), files_to_back_up(box.folder)
    try:
        with saving(file), draft.open("wb") as stream:
            stream.writelines(zipped(box.folder, paths))
            stream.flush()
            os.fsync(stream.fileno())
        with saving(file):  # Windows renames no open file
            draft.rename(file)
    finally:
        if draft.exists():
            draft.unlink()
    return len(paths)


def restore(file: Path, folder: Path) -> Path | None:
    """A box that was there is set aside whole, and its new place is returned."""
    folder = folder.resolve()
    if folder.exists() and not (folder / MARKER).exists() and (folder.is_file() or any(folder.iterdir())):
        raise BadInput(f"{folder} is not a box, and is not empty. Give another --box.")
    return put_in_place(unpack_beside(file, folder), folder)


def unpack_beside(file: Path, folder: Path) -> Path:
    """Returns the backup's box, checked and on the disk, for `put_in_place`."""
    if not file.is_file():
        raise BadInput(f"There is no backup {file}. Check its name.")
    draft = folder.with_name(f".{folder.name}.restoring")
    shutil.rmtree(draft, ignore_errors=True)
    try:
        _unpack_box(file, draft)
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        raise
    return draft


def put_in_place(draft: Path, folder: Path) -> Path | None:
    try:
        with saving(folder):
            aside = _set_aside(folder)
            draft.rename(folder)
            if aside and (aside / VOICES).exists():
                (aside / VOICES).rename(folder / VOICES)
            sync_folder(folder.parent)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return aside


def _kept(path: Path) -> bool:
    return not path.parts[0].startswith(LEFT_OUT) and not any(part.startswith(".") for part in path.parts)


def _unpack_box(file: Path, draft: Path) -> None:
    if not zipfile.is_zipfile(file):
        raise Problem(f"{file} is damaged or is not a backup. Copy it again.", "zip_damaged")
    unpack(file, draft, MARKER)
    if not (draft / MARKER).exists() or any(name.endswith("recording.jsonl") for name in _outer_names(file)):
        raise Problem(f"{file} is not a backup of a box. Give a file that companion backup wrote.", "no_backup")
    try:
        Box(draft)
    except BadInput as error:
        if is_too_new(error) or not any((draft / name).exists() for name in STORED):
            raise
    for path in draft.iterdir():
        if not _kept(path.relative_to(draft)):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    with saving(draft):
        for path in draft.rglob("*"):
            sync_folder(path) if path.is_dir() else _sync_file(path)
    sync_folder(draft)


def _sync_file(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _outer_names(file: Path) -> list[str]:
    """Of what lies further out than any box in it. A report holds a box too, but only a part of the family's."""
    with zipfile.ZipFile(file) as archive:
        names = [name.replace("\\", "/") for name in archive.namelist()]
    depth = min(name.count("/") for name in names if name.rpartition("/")[2] == MARKER)
    return [name for name in names if name.count("/") < depth]


def _set_aside(folder: Path) -> Path | None:
    if not folder.exists() or not any(folder.iterdir()):
        return None
    names = (folder.with_name(f"{folder.name}-before-restore-{number}") for number in range(1, 10_000))
    return folder.rename(next(name for name in names if not name.exists()))
