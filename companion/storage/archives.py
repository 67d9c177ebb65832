"""Zip files as people make them: with a top folder, with backslashes, and with a Mac's litter."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from calibration.problems import Problem
from companion.storage.saving import saving

MOST_BYTES = 4_000_000_000
MOST_FILES = 100_000
LITTER = ("__macosx", "thumbs.db", "desktop.ini")
UTF8_FLAG = 0x800


def unpack(file: Path, folder: Path, marker: str | None = None) -> None:
    """Leaves out the folders that hold everything; or, given a marker, all but the outermost folder that holds it."""
    try:
        with saving(folder.parent), zipfile.ZipFile(file) as archive:
            entries = archive.infolist()
            if len(entries) > MOST_FILES or sum(entry.file_size for entry in entries) > MOST_BYTES:
                raise Problem(f"{file} holds more than any box does. Check that it is the right file.", "zip_too_large")
            files = {path: entry for entry in entries if (path := _path_of(entry))}
            top = _top_folder(list(files), marker)
            folder.mkdir(parents=True, exist_ok=True)
            for path, entry in files.items():
                if path.is_relative_to(top):
                    (target := folder / path.relative_to(top)).parent.mkdir(parents=True, exist_ok=True)
                    with archive.open(entry) as packed, target.open("wb") as unpacked:
                        shutil.copyfileobj(packed, unpacked)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError):
        raise Problem(f"{file} is damaged, is locked or is not a zip file. Copy it again.", "zip_damaged") from None


@contextmanager
def as_folder(path: Path) -> Iterator[Path]:
    """A folder as it is, or a zip file unpacked for a while."""
    if not path.is_file() or not (path.suffix.lower() == ".zip" or zipfile.is_zipfile(path)):
        yield path
        return
    with tempfile.TemporaryDirectory() as scratch:
        unpack(path, folder := Path(scratch) / path.name)
        yield folder


def _path_of(entry: zipfile.ZipInfo) -> PurePosixPath | None:
    """None for a folder, for litter, and for a path that leads out."""
    name = entry.filename.replace("\\", "/")
    if not entry.flag_bits & UTF8_FLAG:  # a Mac writes UTF-8 without saying so
        guess = name.encode("cp437", errors="replace").decode(errors="replace")
        name = name if "\N{REPLACEMENT CHARACTER}" in guess else guess
    parts = PurePosixPath(name.lstrip("/")).parts
    if name.endswith("/") or not parts or any(part.startswith(".") or part.lower() in LITTER for part in parts):
        return None
    return PurePosixPath(*parts)


def _top_folder(paths: list[PurePosixPath], marker: str | None) -> PurePosixPath:
    if marked := [path.parent for path in paths if path.name == marker]:
        return min(marked, key=lambda folder: len(folder.parts))
    shared = (top for top in paths[0].parents if all(top in path.parents for path in paths)) if paths else iter(())
    return next(shared, PurePosixPath())
