"""Writes that survive a pulled plug."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from calibration.errors import BadInput


class CannotSave(BadInput):
    """The disk refused. What was stored before is as it was."""


@contextmanager
def saving(what: object) -> Iterator[None]:
    """Turns the disk's refusal into words."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            why = "the disk is full. Free some space and try again"
        elif error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
            why = "the folder is read-only. Make it writable, or choose another"
        else:
            why = f"{error.strerror}. Check the disk and the folder's name"
        raise CannotSave(f"Cannot save {what}: {why}. Nothing stored earlier was changed.") from None


def sync_folder(folder: Path) -> None:
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


def save_bytes(path: Path, content: bytes) -> None:
    """Afterwards the file is either all old or all new."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    with saving(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        except OSError:
            draft.unlink(missing_ok=True)
            raise
        sync_folder(path.parent)
