"""What the box keeps of a lesson in the making: `drafts/SUBJECT/draft.json`, and the photos that it names."""

import json
import os
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, FiniteFloat

from calibration.errors import BadInput
from calibration.images import Image, fit_within, jpeg_bytes
from calibration.photos import WORKING_PIXELS, Photo
from calibration.problems import is_too_new
from companion.storage.box import check_format
from companion.storage.saving import save_bytes, saving, set_aside
from companion.vision.spec.marks import Mark
from companion.vision.spec.steps import Key

FORMAT = 1
NAME = "draft.json"

Token = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]
PhotoName = Annotated[str, Field(pattern=r"^[a-z]+(-[0-9]{1,9})?$")]
Pixel = Annotated[FiniteFloat, Field(ge=0, le=10_000)]
Verdict = Literal["refused", "needs_tap", "odd"]
Value = int | str | tuple[Pixel, Pixel]


def step_of(photo: str) -> str:
    return photo.partition("-")[0]


def new_token() -> str:
    return secrets.token_hex(8)


class Shot(BaseModel):
    """A photo, and what was found in it."""

    file: Token
    size: tuple[int, int]
    hints: list[tuple[Pixel, Pixel]] = []  # taps on what was not found unaided
    words: str = ""
    language: str = ""  # of those words
    marks: list[Mark] = []
    count: int = 0
    kept_by: str = ""
    accepted: bool = False  # it comes from the taught lesson
    found: dict[str, dict[str, list[tuple[FiniteFloat, FiniteFloat]]]] = {}  # that lesson's findings in it


class Trial(BaseModel):
    """A photo that has not passed. Until it does, an earlier one of that name stays in the lesson."""

    name: PhotoName
    shot: Shot
    verdict: Verdict


class Answer(BaseModel):
    key: Key
    value: Value
    proposed_in: str | None = None  # the step, if it was only confirmed. It goes when what that rests on changes.


class Kept(BaseModel):
    format: int = FORMAT
    revision: str = ""  # changes with every save
    at: str | None = None  # the step that is open; with none, the list of them all
    done: list[str] = []
    photos: dict[PhotoName, Shot] = {}
    trial: Trial | None = None
    answers: list[Answer] = []
    adds_to: str | None = None  # the name of the lesson's folder that it was made from


class DraftFile:
    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, folder / NAME

    def exists(self) -> bool:
        return self._path.exists()

    def load(self) -> Kept | None:
        """A damaged one is set aside, and one in a newer format is refused."""
        try:
            stored = json.loads(self._path.read_bytes())
            check_format(stored["format"], FORMAT, self._path)
            return Kept.model_validate(stored)
        except FileNotFoundError:
            return None
        except (OSError, ValueError, LookupError, TypeError, RecursionError, BadInput) as error:
            if isinstance(error, BadInput) and is_too_new(error):
                raise
            set_aside(self.folder)
            return None

    def save(self, kept: Kept) -> None:
        """Photos are written before and removed after, so a kill at any moment leaves a whole draft."""
        kept.revision = new_token()
        save_bytes(self._path, kept.model_dump_json().encode())
        shots: Iterable[Shot] = [*kept.photos.values(), *([kept.trial.shot] if kept.trial else [])]
        for path in set(self.folder.glob("*.jpg")) - {self.path_of(shot) for shot in shots}:
            path.unlink(missing_ok=True)

    def remove(self) -> None:
        with saving(self.folder):
            self._path.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def path_of(self, shot: Shot) -> Path:
        return self.folder / f"{shot.file}.jpg"

    def is_whole(self, shot: Shot) -> bool:
        """Whether its file is there, and ends as a JPEG does."""
        try:
            with self.path_of(shot).open("rb") as file:
                file.seek(-2, os.SEEK_END)
                return file.read() == b"\xff\xd9"
        except OSError:
            return False

    def keep_photo(self, photo: Photo) -> Shot:
        # A shrunk phone photo must not get the camera's very size, or its lens would be applied.
        image: Image = photo.image if photo.scale == 1 else fit_within(photo.image, WORKING_PIXELS - 16)
        shot = Shot(file=new_token(), size=(image.shape[1], image.shape[0]))
        save_bytes(self.path_of(shot), jpeg_bytes(image, 95))
        return shot
