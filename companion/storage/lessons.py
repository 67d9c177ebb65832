"""A lesson: the folder of photos and answers with which a family teaches one thing."""

import zlib
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from calibration.errors import BadInput, NeedsTap, Retake
from calibration.images import Array, Image, Point
from calibration.lens import Lens
from calibration.photos import Photo, load_photo, photos_in
from companion.storage.findings import FINDINGS, Findings, Points, Source

if TYPE_CHECKING:
    from companion.storage.toml_files import Form

F = TypeVar("F", bound="Form")

ANSWERS = "lesson.toml"
MOST_PHOTOS = 120


class Lesson:
    """Photos go by their name without a suffix, in any letter case: `boards`, `tiles-2`, `ace/1`.

    An `accepted` lesson is a stored one that is learnt again. It is learnt as well as it allows, and never refused.
    One that was added to names its accepted photos.
    """

    def __init__(self, folder: Path, lens: Lens | None = None, accepted: bool | Collection[str] = False) -> None:
        if not folder.is_dir():
            raise BadInput(f"There is no lesson folder {folder}. Check its name.")
        self.folder = folder
        self._mappings: dict[str, Photo] = {}  # without their pixels
        self._lens = lens
        self._paths: dict[str, Path] = {}
        inner = sorted(path for path in folder.iterdir() if path.is_dir() and not path.name.startswith((".", "__")))
        for path in (path for place in [folder, *inner] for path in photos_in(place)):
            name = path.relative_to(folder).with_suffix("").as_posix()
            if name.lower() in self._paths:
                raise BadInput(f"{folder} has two photos called {name}. Keep one.")
            self._paths[name.lower()] = path
        if len(self._paths) > MOST_PHOTOS:
            raise BadInput(f"{folder} has more than {MOST_PHOTOS} photos. Keep only those that the lesson needs.")
        self._accepted = set(self._paths if accepted is True else map(str.lower, accepted or ()))
        self.accepted = bool(accepted) and self._accepted >= set(self._paths)

    def names(self, prefix: str = "") -> list[str]:
        """The photos whose names begin so, as the family spelt them, with 2 before 10."""
        return [
            path.relative_to(self.folder).with_suffix("").as_posix()
            for name, path in self._paths.items()
            if name.startswith(prefix.lower())
        ]

    def has(self, name: str) -> bool:
        return name.lower() in self._paths

    def path_of(self, name: str) -> Path:
        return self._paths[name.lower()]

    def photo(self, name: str) -> Image:
        """Decoded anew on each call, so that a long lesson needs no more memory than a short one."""
        return self._load(name).image

    def fingerprint(self, name: str) -> Hashable:
        """It changes with that photo, the taps that help with it, and the lens."""
        if not self.has(name):
            return None
        return repr((self.source(name), self._lens))

    def source(self, name: str) -> Source:
        content = self.path_of(name).read_bytes()
        return Source(len(content), zlib.crc32(content), [[float(x), float(y)] for x, y in self._hinted(name)])

    @cached_property
    def findings(self) -> Findings:
        return Findings(self.folder / FINDINGS)

    def found(self, name: str, find: Callable[[], Mapping[str, Array]], what: str = "things") -> Points:
        """Named (n, 2) points of `photo(name)`, in order: those stored with the lesson, or else those of `find`.

        `what` tells apart several searches of one photo.
        """
        mapping, source = self._mappings.get(name.lower()) or self._load(name), self.source(name)
        if not self.has_found(name, what):
            self.findings.add(name.lower(), source, what, {key: mapping.to_file(at) for key, at in find().items()})
        return {key: mapping.from_file(at) for key, at in self.findings.of(name.lower(), source)[what].items()}

    def has_found(self, name: str, what: str = "things") -> bool:
        return what in self.findings.of(name.lower(), self.source(name))

    def object_to(self, name: str, why: str) -> None:
        """Refuses a photo for its quality, which is judged only at the moment of teaching."""
        if not (self.accepted or name.lower() in self._accepted):
            raise self.retake(name, why)

    def taps(self, name: str, points: object) -> Array:
        """Taps on that photo's file, as rows of x and y in the pixels of `photo(name)`."""
        photo = self._load(name)
        inside = photo.from_file(np.asarray(points))
        if (inside < -1).any() or (inside > photo.image.shape[1::-1]).any():
            raise BadInput(f"A tap in {ANSWERS} lies outside {self._paths[name.lower()].name}. Tap it again.")
        return inside

    def retake(self, name: str, why: str) -> Retake:
        """The error to raise when that photo will not do."""
        path = self._paths.get(name.lower())
        return Retake(path.relative_to(self.folder).as_posix() if path else f"{name}.jpg", why)

    def hints(self, name: str) -> Array:
        """The family's taps on things in that photo that were not found unaided: (n, 2), as `taps` gives them."""
        points = self._hinted(name)
        return self.taps(name, points) if points else np.zeros((0, 2))

    def needs_tap(self, name: str, why: str) -> Retake:
        return NeedsTap(self.retake(name, why).photo, why)

    def has_answers(self) -> bool:
        """Taps on what was not found unaided are no answers."""
        path = self.answers_path()
        if path is None:
            return False
        from companion.storage.toml_files import holds_only_hints

        return not holds_only_hints(path)

    def answers(self, form: type[F]) -> F:
        from companion.storage.toml_files import read_lesson_form  # pydantic is slow to import; reading never needs it

        path = self.answers_path()
        if path is None:
            raise BadInput(f"{self.folder} has no {ANSWERS}. Add it, with: {', '.join(form.model_fields)}.")
        return read_lesson_form(path, form)

    def files(self) -> list[Path]:
        """All that is worth keeping of the folder."""
        others = self.answers_path(), self.folder / FINDINGS
        return [*self._paths.values(), *(path for path in others if path and path.is_file())]

    def _hinted(self, name: str) -> list[Point]:
        path = self.answers_path()
        if path is None:
            return []
        from companion.storage.toml_files import read_hints

        return read_hints(path).get(name.lower(), [])

    def answers_path(self) -> Path | None:
        # Notepad adds .txt unasked.
        found = (path for path in sorted(self.folder.iterdir()) if path.name.lower().removesuffix(".txt") == ANSWERS)
        return next(found, None)

    def _load(self, name: str) -> Photo:
        if not self.has(name):
            raise BadInput(f"{self.folder} has no photo {name}.jpg. Take it and put it there.")
        photo = load_photo(self._paths[name.lower()], self._lens)
        self._mappings[name.lower()] = replace(photo, image=np.empty((0, 0, 3), np.uint8))
        return photo
