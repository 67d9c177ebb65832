"""A lesson in the making: the wizard's photos and answers, written as the folder that `companion teach` reads."""

import shutil
from collections.abc import Iterable, Sequence
from typing import Any

import tomlkit

from calibration.box import Box
from calibration.errors import BadInput
from calibration.images import Image, Point, fit_within, jpeg_bytes
from calibration.lessons import ANSWERS, MOST_PHOTOS, Lesson
from calibration.photos import WORKING_PIXELS, Photo
from calibration.saving import save_bytes, saving
from calibration.toml_files import HINTS, plain, read_hints
from companion.teaching import shelf
from companion.teaching.subjects import sight_of
from companion.vision.sight import Key, Silent, Step
from companion.words import _

MOST_HINTS = 40  # on one photo: more than it has things


class Draft:
    def __init__(self, box: Box, subject: str) -> None:
        self._box, self._subject = box, subject
        self.folder = box.folder / "drafts" / subject
        self.steps: Sequence[Step] = sight_of(subject).steps()

    def photo_name(self, step: int, number: int) -> str:
        """Made from the step alone, so that nothing a phone sends becomes a file's name."""
        if step not in range(len(self.steps)) or not 1 <= number <= MOST_PHOTOS:
            raise BadInput("This lesson has no such photo. Load the page again.")
        return self.steps[step].photo.format(number)

    def keep_photo(self, name: str, photo: Photo) -> Image:
        # A shrunk phone photo must not get the camera's very size, or its lens would be applied.
        image = photo.image if photo.scale == 1 else fit_within(photo.image, WORKING_PIXELS - 16)
        if self.folder.is_dir() and len(self.lesson().names()) >= MOST_PHOTOS and not self.lesson().has(name):
            raise BadInput(f"A lesson has at most {MOST_PHOTOS} photos.")
        save_bytes(self.folder / f"{name}.jpg", jpeg_bytes(image, 95))
        self._drop_hints(name)
        return image

    def drop_photo(self, name: str) -> None:
        (self.folder / f"{name}.jpg").unlink(missing_ok=True)
        self._drop_hints(name)

    def add_hint(self, name: str, tap: Point) -> None:
        """A tap on something in that photo that was not found unaided."""
        self.lesson().taps(name, [tap])  # refuses one that is not on the photo
        hints = self._hints()
        if len(hints.setdefault(name, [])) >= MOST_HINTS:
            raise self.lesson().retake(name, _("tapping does not help me here."))
        hints[name].append(tap)
        self._write({}, hints)

    def lesson(self) -> Lesson:
        return Lesson(self.folder)

    def teach(self, answers: Iterable[tuple[Key, Any]]) -> list[str]:
        """Returns the warnings. After a failure the draft stays, so that one photo can be taken again."""
        self._write(nested(answers), self._hints())
        shelf.teach(self._box, self._subject, self.folder, progress := Silent())
        self.discard()
        return progress.warnings

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _hints(self) -> dict[str, list[Point]]:
        return read_hints(self.folder / ANSWERS) if (self.folder / ANSWERS).exists() else {}

    def _drop_hints(self, name: str) -> None:
        self._write({}, {photo: taps for photo, taps in self._hints().items() if photo != name})

    def _write(self, answers: dict[str, Any], hints: dict[str, list[Point]]) -> None:
        """Only `teach` has the answers. Those of an earlier try may be about a photo that has been replaced since."""
        table = {key: value for key, value in answers.items() if plain(key) != HINTS}
        if hints:
            table[HINTS] = hints
        if table:
            save_bytes(self.folder / ANSWERS, tomlkit.dumps(table).encode(errors="replace"))
        else:
            with saving(self.folder):
                (self.folder / ANSWERS).unlink(missing_ok=True)


def discard_drafts(box: Box) -> None:
    shutil.rmtree(box.folder / "drafts", ignore_errors=True)


def nested(answers: Iterable[tuple[Key, Any]]) -> dict[str, Any]:
    """From answers and their places to TOML's tables and lists."""
    tree: dict[Any, Any] = {}
    try:
        for (*path, last), value in answers:
            branch = tree
            for part in path:
                branch = branch.setdefault(part, {})
            if value is not None:
                branch[last] = value
        return {str(key): _with_lists(branch) for key, branch in tree.items()}
    except (AttributeError, TypeError, ValueError, KeyError):
        raise BadInput("The answers do not belong together. Teach this again from the start.") from None


def _with_lists(branch: Any) -> Any:
    if not isinstance(branch, dict):
        return branch
    if branch and all(isinstance(key, int) for key in branch):
        return [_with_lists(branch[index]) for index in range(len(branch))]
    return {str(key): _with_lists(value) for key, value in branch.items()}
