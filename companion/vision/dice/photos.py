"""Finds the die in one photo of a lesson, or says what is wrong with that photo."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from calibration.images import Array
from companion.storage.lessons import Lesson
from companion.vision.core import quality
from companion.vision.core.geometry import (
    UNIT_CORNERS,
    Pose,
    Pyramid,
    Size,
    between,
    centred,
    corners_of,
    inverse,
    linearised,
    overlap,
    pose_at,
)
from companion.vision.core.templates import MEDIUM, Detection, Template
from companion.vision.dice import finding
from companion.vision.dice.faces import TEMPLATE_PIXELS, cut, printed
from companion.words import _

DIE = "die"  # among a lesson's findings
MOST_CANDIDATES = 6
LEAST_SHOWN = 0.9  # of the face with a margin, as the outline of a cut face ends at the cut
KEPT_FACES = 3  # of each photo, only a square this wide around the die is kept
JUDGED_FACES = 2
FINEST_PRINT_PIXELS = 2  # on a face of MEDIUM pixels: the stroke of a numeral
# A picture on a face can pass for a small die. It is between these shares of the face's width.
PRINT_SHARES = 0.2, 0.7


@dataclass(frozen=True, eq=False)
class Candidate:
    """What may be the die in one photo."""

    photo: str
    size: Size  # of that photo
    top: Detection  # in that photo
    near: Pyramid  # the part of it around the die
    pose: Pose  # of the printed part of the top face, in `near`
    side: Detection | None  # another face that might be on top
    table_level: float  # see `usual_level`

    @cached_property
    def starts(self) -> list[Pose]:
        """That pose, and other guesses at it."""
        return [self.pose, *(printed(top.pose) for top in finding.other_looks(self.near, self.pose))]

    @property
    def upright(self) -> int:
        """Of two faces that might be on top, 1 for the upper and -1 for the lower; else 0."""
        return int(np.sign(self.side.centre[1] - self.top.centre[1])) if self.side else 0

    def outlines(self) -> dict[str, Array]:
        return {"top": self.top.corners} | ({"side": self.side.corners} if self.side else {})

    def template(self, label: str = "") -> Template:
        return cut(self.near, self.pose, label)


def candidates_in(lesson: Lesson, name: str) -> list[Candidate]:
    """Likeliest first, and at least one."""
    photo, taps = Pyramid(quality.lesson_photo(lesson, name)), lesson.hints(name)
    if lesson.has_found(name, DIE):
        return [_recalled(name, photo, lesson.found(name, dict, DIE))]
    widths = finding.face_widths(photo)
    if len(taps):
        sides = np.geomspace(finding.LEAST_FACE_PIXELS, 2 * widths[0], 4 * len(widths) + 2)
        places = [Detection(finding.ANY_FACE, pose_at(taps[-1], side)) for side in sides]
    else:
        places = [place for width in widths for place in finding.survey(photo, (0, 0, *photo.size), width)]
    looked = [(place.confidence, finding.look_closely(photo, place.pose, looks=4)) for place in places]
    tops: list[Detection] = []
    for _likely, top in sorted(looked, key=lambda pair: -pair[0] - 2 * pair[1].confidence):
        meant = math.dist(top.centre, taps[-1]) < top.side if len(taps) else top.confidence > finding.MAYBE_A_DIE
        if meant and not any(top.overlap(other) > 0.5 and not _is_print_on(other, top) for other in tops):
            tops.append(top)
    if not tops:
        quality.check_sharp(lesson, name, photo.picture, max(photo.size) / 200)
        raise lesson.needs_tap(name, no_die_words())
    tops = sorted(
        tops,
        key=lambda top: any(_is_print_on(top, other) and other.confidence > 0.9 * top.confidence for other in tops),
    )
    candidates = []
    for top in tops[:MOST_CANDIDATES]:
        below = finding.face_below(photo, top)
        either = [(top, below), (below, top)] if below else [(top, None)]
        candidates += [_candidate(name, photo, *face) for face in either]
    return candidates


def no_die_words() -> str:
    return _("I see no die. If it is there, tap its top face.")


def fault_of(die: Candidate) -> str:
    """Why that roll is a poor one to learn from, if it is."""
    if die.top.side < finding.LEAST_FACE_PIXELS:
        return _("The die is too small. Bring the camera nearer.")
    if overlap(die.top.template.corners(die.top.pose @ pose_at((0, 0), 1.2)), corners_of(die.size)) < LEAST_SHOWN:
        return _("something is cut off by the edge of the photo.")
    rim = round(MEDIUM * (KEPT_FACES - JUDGED_FACES) / 2)
    around = die.near.shrunk(TEMPLATE_PIXELS / MEDIUM)[rim:-rim, rim:-rim]
    return quality.blurred_words() if quality.is_blurred(around, FINEST_PRINT_PIXELS) else ""


def _is_print_on(small: Detection, large: Detection) -> bool:
    return PRINT_SHARES[0] < small.side / large.side < PRINT_SHARES[1] and small.overlap(large) > 0.8


def _recalled(name: str, photo: Pyramid, outlines: dict[str, Array]) -> Candidate:
    faces = {key: Detection(finding.ANY_FACE, linearised(between(UNIT_CORNERS, at))) for key, at in outlines.items()}
    top = replace(faces["top"], confidence=finding.look_closely(photo, faces["top"].pose).confidence)
    return _candidate(name, photo, top, faces.get("side"))


def _candidate(name: str, photo: Pyramid, top: Detection, side: Detection | None) -> Candidate:
    size = KEPT_FACES * TEMPLATE_PIXELS, KEPT_FACES * TEMPLATE_PIXELS
    to_photo = pose_at(top.centre, top.side) @ centred(size, TEMPLATE_PIXELS)
    near = Pyramid(photo.supersample(to_photo, size))
    return Candidate(
        name, photo.size, top, near, inverse(to_photo) @ printed(top.pose), side, quality.usual_level(photo.picture)
    )
