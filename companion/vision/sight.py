"""What it takes to be taught and read: the one interface of every game's eyes, and of dice and pieces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar, runtime_checkable

from calibration.images import Image, Point
from calibration.lessons import Lesson
from companion.vision.marks import Mark
from companion.vision.templates import Detection, Template

Locate = Callable[[Point], list[int]]  # from a point of the image that was read to the pixel of its file
Key = tuple[str | int, ...]  # a place in lesson.toml: ("hose_corners", 0), ("ends", "red-1", "left")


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


class Silent:
    """Progress that nobody watches."""

    def __init__(self) -> None:
        self.warnings: list[str] = []

    def step(self, doing: str) -> None:
        pass

    def warn(self, warning: str) -> None:
        self.warnings.append(warning)


@dataclass(frozen=True)
class Tap:
    """An answer given by tapping the photo."""

    key: Key
    prompt: str


@dataclass(frozen=True)
class Pick:
    """An answer chosen from a few, with the one that the photo suggests. None leaves the key out."""

    key: Key
    prompt: str
    options: tuple[tuple[str | int | None, str], ...]  # each value, and its words
    proposed: str | int | None
    at: Point | None = None  # what it is about, in the photo


@dataclass(frozen=True)
class Found:
    """What one photo of a lesson shows, for the parent to confirm."""

    words: str
    marks: Sequence[Mark] = ()
    picks: Sequence[Pick] = ()


@dataclass(frozen=True)
class Step:
    """One photo of a lesson, or a series of them, as the page's wizard asks for it."""

    photo: str  # its name; a series has {} for the number: "tiles-{}", "car/{}"
    instruction: str
    taps: Sequence[Tap] = ()
    # Given the lesson so far, the photo's name and its taps in order. Raises Retake where the photo will not do.
    look: Callable[[Lesson, str, Sequence[Point]], Found] | None = None
    least: int = 1  # photos of a series; 0 for a photo that may be skipped


M = TypeVar("M")
R = TypeVar("R", bound=Reading)


@dataclass(frozen=True)
class Sight(Generic[M, R]):
    """A model is dataclasses, arrays, lists, tuples, dicts and plain values, so that it can be cached."""

    learn: Callable[[Lesson, Progress], M]
    reader: Callable[[M], Reader[R]]
    steps: Callable[[], Sequence[Step]] = tuple
    finds_any: bool = False  # its things are found by their shape, whatever is printed on them
