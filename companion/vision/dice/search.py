"""Searches a photo for the taught die: the networks propose top faces, and the core tells which they are."""

import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from companion.vision.classify.confidence import logistic
from companion.vision.core.geometry import Pose, Pyramid, Window, anisotropy_of
from companion.vision.core.photometry import log_opponent
from companion.vision.core.templates import Detection
from companion.vision.dice import finding
from companion.vision.dice.faces import (
    BLOT_CORRELATION,
    EVEN_ODDS,
    OTHER_LIGHT,
    Die,
    Faces,
    cut,
    printed,
)

# Of a network's confidence. From the second, the finder is believed even if a finger hides part of the die.
LIKELY, PLAIN_PLACE = 0.55, 0.85
PLAINLY_A_SIDE = 1.35  # a face that is squeezed this many times as much as its neighbour
BETTER_MATCH = 0.02  # of correlation: more than noise
MOST_THOROUGH = 3  # looks in one search, as each takes several quick ones' time
BARE_SHARE = 0.4  # of a face, beside its print and a fingertip
ASKEW_DEGREES = 12  # a die's print is square to its edges, which only very round corners hide
# Lamps differ in warmth, and much less from green to purple: so a change of hue, in units of what a lamp may do.
_IN_LAMPS = np.array([[0.6, 0.8], [-0.8, 0.6]]) / (0.4, 0.17)
SAME_SIZE, FIRM_SIZE = 1.7, 1.35  # times as large or as small as expected: from any camera, and from a known one
# The close look is no surer of a die that shows no sides, and may be less sure than in the lesson by these log odds.
SOLID_FROM_ABOVE, SOLIDITY_SLACK = 0.85, 1.5


@dataclass(frozen=True)
class Roll:
    """Something that is shaped like a die."""

    top: Detection  # its outline
    face: Detection  # the best that a taught face does there

    @property
    def sure(self) -> bool:
        return self.face.sure

    @property
    def pose(self) -> Pose:
        """The best that is known of it."""
        return self.face.pose if self.sure else self.top.pose


class DieSearch:
    """Of one photo. A face is `expected` to have one of some widths; firmly so if the camera is known."""

    def __init__(
        self,
        photo: Pyramid,
        die: Die,
        faces: Faces,
        expected: Sequence[float],
        firmly: bool,
        thorough_looks: int = sys.maxsize,
    ) -> None:
        self._photo, self._die, self._faces, self._expected, self._firmly = photo, die, faces, expected, firmly
        self.thorough_looks = thorough_looks  # that it may still take
        self.may_have_missed = False  # a token is much like the die

    def within(self, windows: Sequence[Window], widths: Iterable[float]) -> list[Roll]:
        """Best first. It tries one width of a face after another, until a face is read."""
        rolls: list[Roll] = []
        for width in widths:
            found = self.at([place for window in windows for place in finding.survey(self._photo, window, width)])
            if any(roll.sure for roll in found):
                return found
            rolls += found
        return _best_first(rolls)

    def at(self, places: Sequence[Detection]) -> list[Roll]:
        """A quick look at each; and only if that reads nothing, a thorough one."""
        read: list[Roll] = []
        unread: list[tuple[Detection, Roll]] = []
        for place in sorted(places, key=lambda place: -place.confidence):
            # An unlikely place is worth a look only while nothing is read, and there is time for a thorough one.
            is_long_shot = place.confidence < LIKELY and (read or not self.thorough_looks)
            if is_long_shot or any(roll.top.overlap(place) for roll in read):
                continue
            top = finding.look_closely(self._photo, place.pose)
            if top.confidence > finding.MAYBE_A_DIE and top.side > finding.LEAST_FACE_PIXELS:
                roll = self._roll(top)
                if not roll.sure:
                    unread.append((place, roll))
                elif not self._is_token(roll):
                    read.append(roll)
        unread.sort(key=lambda pair: -pair[1].face.correlation - pair[1].top.confidence * self.has_size(pair[1].top))
        del unread[0 if read else min(MOST_THOROUGH, self.thorough_looks) :]
        self.thorough_looks -= len(unread)
        found = read or [better for place, rough in unread if (better := self._thoroughly(place, rough))]
        return _best_first([self._on_top(roll) for roll in found])

    def _roll(self, top: Detection) -> Roll:
        return Roll(top, self._faces.identify(self._photo, printed(top.pose)))

    def _on_top(self, upper: Roll) -> Roll:
        """Where two faces show about equally, only the lesson can tell which way up the camera is."""
        below = None if self._die.upright > 0 else finding.face_below(self._photo, upper.top)
        if below is None or not (lower := self._roll(below)).sure:
            return upper
        if self._die.upright < 0 or anisotropy_of(upper.pose) > PLAINLY_A_SIDE * anisotropy_of(lower.pose):
            return lower
        return Roll(upper.top, replace(upper.face, confidence=EVEN_ODDS))

    def _is_token(self, roll: Roll) -> bool:
        """It bears a face's picture, but is not solid, askew in its outline, or of another size and make."""
        top, has_size = roll.top, self.has_size(roll.top)
        askew = math.remainder(roll.face.degrees - top.degrees, 90) / ASKEW_DEGREES
        flat = self._is_flat(top, askew if self._die.symmetry(roll.face.label) else 0)
        self.may_have_missed |= flat and has_size and self._has_body(top)
        return flat or (
            self._firmly and not has_size and roll.face.correlation < self._die.correlation - OTHER_LIGHT / 2
        )

    def _is_flat(self, top: Detection, askew: float = 0) -> bool:
        usual = min(self._die.solidity, SOLID_FROM_ABOVE)
        return top.confidence < logistic(math.log(usual / (1 - usual)) - SOLIDITY_SLACK + min(askew**2, 3))

    def has_size(self, top: Detection) -> bool:
        factor = FIRM_SIZE if self._firmly else SAME_SIZE
        return any(1 / factor < top.side / width < factor for width in self._expected)

    def _has_body(self, top: Detection) -> bool:
        """Of the die's colour, even to a camera that swaps red and blue."""
        face = cut(self._photo, printed(top.pose), "").picture
        changes = (log_opponent(seen)[..., 1:] - self._die.body for seen in (face, face[..., ::-1]))
        return any((np.abs(change @ _IN_LAMPS).max(axis=2) < 1).mean() > BARE_SHARE for change in changes)

    def _thoroughly(self, place: Detection, roll: Roll) -> Roll | None:
        """Read after all, or a die that cannot be read, or no die."""
        top, has_size, has_body = roll.top, self.has_size(roll.top), self._has_body(roll.top)
        shaped = place.confidence > LIKELY and top.confidence > LIKELY / 2 and has_size and has_body
        if not shaped and not self._faces.may_be_at(self._photo, printed(top.pose)):
            return None
        others = finding.other_looks(self._photo, top.pose)
        # One view of a tile may pass for a die. Several seldom do.
        solidity = np.median([other.confidence for other in others])
        if solidity <= LIKELY and self._is_flat(top) and not (has_size and has_body):
            return None  # whatever picture it bears
        searched = Roll(top, self._faces.search(self._photo, [printed(each.pose) for each in (top, *others)]))
        roll = max(roll, searched, key=lambda one: one.face.correlation)
        if roll.sure:
            return None if self._is_token(roll) else roll
        if roll.face.correlation > BLOT_CORRELATION:
            return roll if solidity > LIKELY and (has_size or (has_body and not self._firmly)) else None
        return roll if shaped and (solidity > finding.SURELY_A_DIE or place.confidence > PLAIN_PLACE) else None


def _best_first(rolls: Sequence[Roll]) -> list[Roll]:
    return sorted(rolls, key=lambda roll: (not roll.sure, -roll.face.correlation - BETTER_MATCH * roll.top.confidence))
