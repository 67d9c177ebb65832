"""A lesson as the page's wizard asks for it: photos, taps on them, and choices. Each step checks what it is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from calibration.errors import BadInput
from calibration.images import Array, Image, Point
from companion.storage.lessons import Lesson
from companion.vision.spec.marks import Mark

Key = tuple[str | int, ...]  # a place in lesson.toml: ("hose_corners", 0), ("ends", "red-1", "left")
Given = Mapping[Key, Any]  # the answers so far
NOTHING = ""  # the choice that leaves its key out of the lesson


class WrongAnswer(BadInput):
    """A tap or a choice that cannot be right, in a parent's words."""


class OddAnswer(WrongAnswer):
    """One that only seems wrong. The family may insist on it."""


@dataclass(frozen=True)
class Found:
    """What one photo shows."""

    words: str
    marks: Sequence[Mark] = ()
    odd: bool = False  # it seems wrong, and counts only if the family insists
    count: int = 0  # of the things that a series collects
    kept_by: Literal["", "yes", "no"] = ""  # where the words of an odd one ask something: the answer that insists


@dataclass(frozen=True)
class Tally:
    """How far a series has come."""

    words: str
    count: int
    wanted: int
    enough: bool  # to go on without the rest
    advice: str = ""
    groups: Sequence[Mapping[str, Image]] = ()  # photos that show the same: the name and a small picture of each


@dataclass(frozen=True)
class Step:
    name: str
    title: str  # a word or two
    instruction: str


@dataclass(frozen=True)
class PhotoStep(Step):
    """One photo, of the step's name. With a `tally` it is a series: NAME-1, NAME-2 and so on."""

    look: Callable[[Lesson, str, Given], Found]  # raises Retake where the photo will not do
    rests_on: Sequence[str] = ()  # the earlier steps that it is held against
    optional: bool = False
    tally: Callable[[Lesson, Mapping[str, int]], Tally] | None = None  # given each photo's `Found.count`
    hands_free: bool = False  # the mounted camera takes one whenever the table has changed and come to rest


@dataclass(frozen=True)
class Tap:
    key: Key
    prompt: str
    label: str  # on its marker
    across: tuple[float, float] = (0, 1)  # the part of a wide region to zoom in on, in shares from the left


@dataclass(frozen=True)
class TapStep(Step):
    photo: str
    taps: Sequence[Tap]
    region: Callable[[Lesson], Array | None]  # the outline of what is tapped, to zoom in on
    check_one: Callable[[Lesson, Given, Key], None]  # raises WrongAnswer
    check: Callable[[Lesson, Given], None]  # of them all
    propose: Callable[[Lesson, Given], Sequence[Point]] = lambda lesson, given: ()  # all of them, or none
    rests_on: Sequence[str] = ()


@dataclass(frozen=True)
class Option:
    value: str | int
    words: str
    sign: str = ""  # a digit for a marker
    colour: str = ""  # as in CSS


@dataclass(frozen=True)
class Pick:
    """An answer chosen from a few. With nothing proposed, a hurried parent cannot confirm a guess."""

    key: Key
    prompt: str
    options: Sequence[Option]
    proposed: str | int | None = None
    group: str = ""  # picks of one card or one face are shown together
    at: Sequence[Point] = ()  # in the step's photo: a place, or the corners of a card
    picture: Image | None = None


@dataclass(frozen=True)
class PickStep(Step):
    """The layouts: rows of buttons; markers on the photo; four sides of each card, clockwise from the top; and groups
    of photos. There each key is a photo's name, and each value the folder that it goes into."""

    layout: Literal["buttons", "places", "sides", "folders"]
    picks: Callable[[Lesson, Given], Sequence[Pick]]
    check: Callable[[Lesson, Given], None]  # raises WrongAnswer
    photo: str | None = None
    rests_on: Sequence[str] = ()
