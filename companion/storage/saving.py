"""Writes that survive a pulled plug."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from calibration.problems import Kind, Problem


class CannotSave(Problem):
    """The disk refused. What was stored before is as it was."""


@contextmanager
def saving(what: object) -> Iterator[None]:
    """Turns the disk's refusal into words."""
    try:
        yield
    except OSError as error:
        kind: Kind
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            kind, why = "disk_full", "the disk is full. Free some space and try again"
        elif error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
            kind, why = "read_only", "the folder is read-only. Make it writable, or choose another"
        else:
            kind, why = "disk_fault", f"{error.strerror}. Check the disk and the folder's name"
        raise CannotSave(f"Cannot save {what}: {why}. Nothing stored earlier was changed.", kind) from None


def sync_folder(folder: Path) -> None:
    if sys.platform == "win32":  # it cannot open a folder, and its file system journals renames
        return
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


def set_aside(path: Path) -> None:
    """Renames a damaged file, so that somebody can still get at what it held."""
    names = (path.with_name(f"{path.name}.damaged-{number}") for number in count(1))
    with saving(path):
        path.rename(next(name for name in names if not name.exists()))


def save_bytes(path: Path, content: bytes, keep_old: bool = False, private: bool = False) -> None:
    """Afterwards the file is either all old or all new. With `keep_old`, the old one is set aside."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    with saving(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.touch(0o600 if private else 0o666)
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if keep_old:
                set_aside(path)
            draft.replace(path)
        except OSError:
            draft.unlink(missing_ok=True)
            raise
        sync_folder(path.parent)
