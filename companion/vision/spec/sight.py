"""What it takes to be taught and read: the one interface of every game's eyes, and of dice and pieces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar, runtime_checkable

from calibration.images import Image, Point
from companion.storage.lessons import Lesson
from companion.vision.core.templates import Detection, Template
from companion.vision.spec.marks import Mark
from companion.vision.spec.steps import Step

Locate = Callable[[Point], list[int]]  # from a point of the image that was read to the pixel of its file


class Reading(Protocol):
    """What lies on the table in one photo."""

    @property
    def detections(self) -> Sequence[Detection]:
        """What was recognised, in the photo's pixels."""

    def as_json(self, locate: Locate) -> dict[str, Any]: ...

    def words(self) -> str:
        """The ruling, for a parent, in the table's language."""

    def marks(self) -> Sequence[Mark]: ...


R_co = TypeVar("R_co", bound=Reading, covariant=True)


class Reader(Protocol[R_co]):
    def read(self, photo: Image) -> R_co:
        """Judges a photo on its own. What cannot be seen is unsure; it never raises."""

    def follow(self, frame: Image) -> R_co:
        """The same for the next frame of a game. It may start from what the last one showed, to be quick."""

    def unsure(self, reason: str) -> R_co:
        """A reading that shows nothing, for that reason."""


@runtime_checkable
class Learner(Protocol):
    """A reader that the family's answers can teach."""

    def examples_from(self, frame: Image, answer: Any, /) -> list[Template]:
        """What was in doubt in the frame last followed, under the answer's label; nothing unless the picture allows."""

    def add_example(self, example: Template, /) -> None: ...


class Progress(Protocol):
    def step(self, doing: str) -> None: ...

    def warn(self, warning: str) -> None:
        """Something the family should know about a lesson that works all the same."""


class FolderWarning(str):
    """A warning for whoever made a lesson's folder. The wizard has no files to name, and says `on_page` if anything."""

    on_page: str

    def __new__(cls, words: str, on_page: str = "") -> "FolderWarning":
        warning = super().__new__(cls, words)
        warning.on_page = on_page
        return warning


class Silent:
    """Progress that nobody watches."""

    def __init__(self) -> None:
        self.warnings: list[str] = []

    def step(self, doing: str) -> None:
        pass

    def warn(self, warning: str) -> None:
        self.warnings.append(warning)


M = TypeVar("M")
R = TypeVar("R", bound=Reading)


@dataclass(frozen=True)
class Sight(Generic[M, R]):
    """A model is dataclasses, arrays, lists, tuples, dicts and plain values, so that it can be cached."""

    learn: Callable[[Lesson, Progress], M]
    reader: Callable[[M], Reader[R]]
    steps: Callable[[], Sequence[Step]] = tuple
    finds_any: bool = False  # its things are found by their shape, whatever is printed on them
