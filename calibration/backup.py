"""A whole box in one zip file, and back."""

import os
import shutil
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from calibration.box import Box
from calibration.errors import BadInput
from calibration.saving import saving, sync_folder

# Rebuilt or short-lived; and the keys of paired phones, which a copy must not hand on.
LEFT_OUT = {"cache", "drafts", "phones.json"}
MOST_BYTES = 4_000_000_000
MOST_FILES = 100_000


def back_up(box: Box, file: Path) -> int:
    """Returns how many files it holds."""
    if not (box.folder / "box.json").exists():
        raise BadInput(f"There is no box in {box.folder} yet. Check --box.")
    if file.exists():
        raise BadInput(f"{file} is there already. Choose another name, or delete it first.")
    draft = file.with_name(f".{file.name}.draft")
    paths = [path for path in sorted(box.folder.rglob("*")) if path.is_file() and _kept(path.relative_to(box.folder))]
    try:
        with saving(file), draft.open("wb") as stream:
            with zipfile.ZipFile(stream, "w", strict_timestamps=False) as archive:
                for path in paths:
                    archive.write(path, path.relative_to(box.folder))
            stream.flush()
            os.fsync(stream.fileno())
            draft.rename(file)
    finally:
        if draft.exists():
            draft.unlink()
    return len(paths)


def restore(file: Path, folder: Path) -> Path | None:
    """A box that was there is set aside whole, and its new place is returned."""
    folder = folder.resolve()
    if folder.exists() and not (folder / "box.json").exists() and (folder.is_file() or any(folder.iterdir())):
        raise BadInput(f"{folder} is not a box, and is not empty. Give another --box.")
    draft = folder.with_name(f".{folder.name}.restoring")
    shutil.rmtree(draft, ignore_errors=True)
    try:
        _unpack(file, draft)
        Box(draft)  # refuses a newer format
        with saving(folder):
            aside = _set_aside(folder)
            draft.rename(folder)
            sync_folder(folder.parent)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return aside


def _kept(path: PurePosixPath | Path) -> bool:
    return not any(part.startswith(".") or part in LEFT_OUT for part in (path.parts[0], path.name))


def _unpack(file: Path, draft: Path) -> None:
    if not file.is_file():
        raise BadInput(f"There is no backup {file}. Check its name.")
    try:
        with saving(draft.parent), zipfile.ZipFile(file) as archive:
            entries = archive.infolist()
            if "box.json" not in archive.namelist():
                raise BadInput(f"{file} is not a backup of a box. Give a file that companion backup wrote.")
            if len(entries) > MOST_FILES or sum(entry.file_size for entry in entries) > MOST_BYTES:
                raise BadInput(f"{file} holds more than any box does. Give a file that companion backup wrote.")
            paths = ((entry, PurePosixPath(entry.filename)) for entry in entries)
            archive.extractall(draft, [entry for entry, path in paths if path.parts and _kept(path)])
            os.sync()
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError):
        raise BadInput(f"{file} is damaged or is not a backup. Copy it again.") from None


def _set_aside(folder: Path) -> Path | None:
    if not (folder / "box.json").exists():
        return None
    names = (folder.with_name(f"{folder.name}-before-restore-{number}") for number in range(1, 10_000))
    return folder.rename(next(name for name in names if not name.exists()))
