"""The lesson before the current one, which the box keeps in case the family liked it better."""

from pathlib import Path

from calibration.errors import BadInput
from companion.storage.box import Box
from companion.storage.saving import saving, sync_folder
from companion.teaching.model_store import model_of


def earlier_lesson(box: Box, subject: str) -> Path | None:
    current = box.lesson_folder(subject)
    others = [path for path in current.parent.iterdir() if path.name.isdecimal() and path != current] if current else []
    return max(others, key=lambda path: int(path.name), default=None)


def bring_back(box: Box, subject: str) -> None:
    """The two change places, by one rename. So doing it again undoes it."""
    with box.reserved("teaching"):
        current, earlier = box.lesson_folder(subject), earlier_lesson(box, subject)
        if not (current and earlier):
            return
        with saving(current.parent):
            newest = earlier.rename(current.with_name(str(int(current.name) + 1)))
            sync_folder(current.parent)
        try:
            model_of(box, subject)
        except BadInput:
            with saving(current.parent):
                newest.rename(earlier)
            raise
