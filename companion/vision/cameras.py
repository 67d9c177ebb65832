"""Names an odd camera, for any reader: one that mirrors, swaps red and blue, or is too dark.

What was recognised is held against its template, as it is and as such a camera would show it. Only if that raises a
suspicion, or if nothing was recognised, is the corrected picture read. The camera is blamed if that reads better.
"""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Generic, TypeVar

import cv2
import numpy as np

from calibration.aim import Flaw
from calibration.images import Image
from companion.vision.core.geometry import Pyramid, stretching, turned
from companion.vision.core.photometry import correlation
from companion.vision.core.quality import is_dark, too_dark_words
from companion.vision.core.templates import MEDIUM, Detection, Template
from companion.vision.motion.arms import Thumbnail, thumbnail
from companion.vision.register.aligner import align, capture
from companion.vision.spec.sight import Reader, Reading
from companion.words import _

R = TypeVar("R", bound=Reading)
Flaws = frozenset[Flaw]

SOUND, DARK = Flaws(), Flaws({"too_dark"})
MIRRORED, SWAPPED = Flaws({"mirrored"}), Flaws({"colours_swapped"})
CAMERAS = SOUND, MIRRORED, SWAPPED, MIRRORED | SWAPPED

# Of correlation. A symmetrical or colourless thing differs from its mirrored or swapped self by less, through noise.
TELLING_GAIN = 0.02
SHADING_GAIN = 0.2  # the shine in a real die's pips makes even a symmetrical face lose up to this
MOST_WITNESSES = 10
POOR_CORRELATION = 0.6  # matches that are all poorer than this are as good as none
LEAST_VISIBLE = 0.6  # of a witness: the rest of it is a hand or a figure, which matches no template either way


def flaw_words(flaws: Iterable[str]) -> str:
    mends = {
        "too_dark": too_dark_words(),
        "mirrored": _("The picture is mirrored. Switch off the camera's mirroring, or teach me again with it."),
        "colours_swapped": _("Red and blue are swapped. Change the camera's colour order, or teach me again with it."),
    }
    return " ".join(mend for flaw, mend in mends.items() if flaw in flaws)


class CheckedReader(Generic[R]):
    """A reader that is unsure, and says why, where the camera is odd. `flaws` are those of the last picture.

    `finds_any` says that the reader finds its things by their shape, as a die's does. A hand over them is then just
    that; and as their print need not tell which way round they lie, what it reads in a mirror is right.
    """

    def __init__(self, reader: Reader[R], finds_any: bool = False) -> None:
        self._reader, self._finds_any = reader, finds_any
        self.flaws = self._camera = SOUND
        self._proved = False  # it has shown the game as it was taught
        self._before: Thumbnail | None = None
        self._tried: Thumbnail | None = None

    def read(self, photo: Image) -> R:
        reading = self._reader.read(photo)
        seen = reading.detections
        if not seen and is_dark(photo):
            self.flaws = SOUND if self._finds_any and not _is_unsure(reading) else DARK  # it knows a black cloth
        elif not seen and self._finds_any and _is_unsure(reading):  # it says itself that something is in the way
            self.flaws = SOUND
        else:
            self.flaws = self._best_camera(photo, seen, self._suspects(photo, seen))
        return self.unsure(flaw_words(self.flaws)) if self.flaws else reading

    def follow(self, frame: Image) -> R:
        """Nobody changes a camera during a game. So once it has proved sound, only the dark is looked for."""
        reading = self._reader.follow(frame)
        seen = reading.detections
        dark = not seen and is_dark(frame)
        if not (self._proved or dark):
            suspects = self._suspects(frame, seen)
            if not suspects or self._retry_is_due(frame, urgent=not self._camera and any(one.sure for one in seen)):
                self._camera = self._best_camera(frame, seen, suspects)
                self._proved = not (self._camera or _is_blank(seen))
        self.flaws = DARK if dark else self._camera
        return self.unsure(flaw_words(self.flaws)) if self.flaws else reading

    def unsure(self, reason: str) -> R:
        return self._reader.unsure(reason)

    def _suspects(self, photo: Image, seen: Sequence[Detection]) -> list[Flaws]:
        suspected = (
            MIRRORED | SWAPPED if _is_blank(seen) else _suspicion(Pyramid(photo), seen, mirrors=not self._finds_any)
        )
        return [camera for camera in CAMERAS if camera and camera <= suspected]

    def _retry_is_due(self, frame: Image, urgent: bool) -> bool:
        """Once for each way that the table lies, when it has come to rest. It is `urgent` where a ruling may follow."""
        now, before = thumbnail(frame), self._before
        self._before = now
        if not (urgent or (before and now.is_like(before))) or (self._tried and now.is_like(self._tried)):
            return False
        self._tried = now
        return True

    def _best_camera(self, photo: Image, seen: Sequence[Detection], suspects: Iterable[Flaws]) -> Flaws:
        """The one whose correction shows most, if what it shows tells it from a sound one."""
        best, most = SOUND, _evidence(seen)
        for camera in suspects:
            picture = Pyramid(corrected(photo, camera))
            found = self._reader.read(picture.picture).detections
            # Each correlation has its noise, and symmetrical things differ by no more.
            better = _evidence(found) > most + 2 * TELLING_GAIN * math.sqrt(len(found))
            if better and _rules_out(picture, found, camera, SHADING_GAIN if self._finds_any else 0):
                best, most = camera, _evidence(found)
                if not _suspicion(picture, found):
                    break
        return best


def corrected(photo: Image, flaws: Flaws) -> Image:
    """As a sound camera would show it; and so, from a sound camera's photo, as the odd one would."""
    photo = cv2.flip(photo, 1) if "mirrored" in flaws else photo
    return cv2.cvtColor(photo, cv2.COLOR_BGR2RGB) if "colours_swapped" in flaws else photo


def _is_blank(seen: Sequence[Detection]) -> bool:
    return not any(one.sure and one.correlation > POOR_CORRELATION for one in seen)


def _is_unsure(reading: Reading) -> bool:
    return bool(reading.as_json(lambda point: []).get("verdict") == "unsure")


def _evidence(seen: Sequence[Detection]) -> float:
    return sum(one.score for one in seen if one.sure)


def _suspicion(photo: Pyramid, seen: Sequence[Detection], mirrors: bool = True) -> Flaws:
    """For a mirror one witness is enough: a mirrored card may pass for another, which then speaks for the camera."""
    # Nothing can gain on a match that is all but perfect.
    gains = {one: _gains(photo, one) for one in _witnesses([one for one in seen if one.score < 1 - TELLING_GAIN])}
    suspected = SOUND
    for one, gain in gains.items() if mirrors else ():
        # The pose was fitted to the picture as it is. So half the usual loss is enough to give the mirror a fit too.
        usual = _usual_loss(one.template)
        if usual > TELLING_GAIN and gain["mirrored"] > -usual / 2 and _fits_better_mirrored(photo, one):
            suspected = MIRRORED
            break
    if any(gain["colours_swapped"] > TELLING_GAIN for gain in gains.values()):
        # A red figure on a blue card looks like a swap too, so the other things get a vote.
        votes = np.array([_gains(photo, one)["colours_swapped"] for one in _witnesses(seen)])
        suspected |= SWAPPED if (votes > 0).sum() >= (votes < -TELLING_GAIN).sum() else SOUND
    return suspected


def _fits_better_mirrored(photo: Pyramid, found: Detection) -> bool:
    turns = (0, 90, 180, 270) if np.ptp(found.template.grid(MEDIUM).size) == 0 else (0, 180)
    fits = (
        capture(photo, found.template, turned(found.pose, by) @ stretching(-1, 1), POOR_CORRELATION) for by in turns
    )
    as_it_is = max(align(photo, found.template, turned(found.pose, by)).correlation for by in turns)
    return any(fit and fit.correlation > as_it_is + TELLING_GAIN / 2 for fit in fits)


@lru_cache(256)
def _usual_loss(template: Template) -> float:
    """Of correlation, when that template is mirrored."""
    return -_gains(template.pyramid, Detection(template, template.pose))["mirrored"]


def _rules_out(photo: Pyramid, seen: Sequence[Detection], flaws: Flaws, least: float) -> bool:
    """Whether things match plainly better as they are than with each of those flaws."""
    gains = [_gains(photo, one) for one in _witnesses([s for s in seen if s.sure])]
    # Symmetrical and colourless things abstain.
    return all(sum(gain[flaw] for gain in gains if abs(gain[flaw]) > TELLING_GAIN) < -least for flaw in flaws)


def _witnesses(seen: Sequence[Detection]) -> list[Detection]:
    """The best of each of a few kinds, from good kinds to poor ones: the good may be so for being symmetrical."""
    ranked = sorted((one for one in seen if one.visible >= LEAST_VISIBLE), key=lambda one: one.score)
    kinds = list({one.label: one for one in ranked}.values())
    return kinds[:: math.ceil(len(kinds) / MOST_WITNESSES) or 1]


def _gains(photo: Pyramid, found: Detection) -> dict[Flaw, float]:
    """How much better it correlates with its template when each flaw is undone."""
    grid = found.template.grid(MEDIUM)
    crop = grid.picture(photo, found.pose)
    seen, swapped = grid.texture_of(crop), grid.texture_of(corrected(crop, SWAPPED))
    # A reader need not tell which way round a card's back lies, so all turns count, of the crop and of its mirror.
    turns = [seen, cv2.rotate(seen, cv2.ROTATE_180)]
    if grid.size[0] == grid.size[1]:
        turns += [cv2.rotate(turn, cv2.ROTATE_90_CLOCKWISE) for turn in turns]
    plain = [correlation(grid.texture, turn) for turn in turns]
    return {
        "mirrored": max(correlation(grid.texture, cv2.flip(turn, 1)) for turn in turns) - max(plain),
        "colours_swapped": correlation(grid.texture, swapped) - plain[0],
    }
