"""Names an odd camera, for any reader: one that mirrors, swaps red and blue, or is too dark.

What was recognised is held against its template, as it is and as such a camera would show it. Only if that raises a
suspicion, or if nothing was recognised, is the corrected picture read. The camera is blamed if that reads better.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

import cv2

from calibration.aim import Flaw
from calibration.images import Image
from companion.vision.geometry import enlarging
from companion.vision.photometry import correlation, texture
from companion.vision.quality import is_dark, too_dark_words
from companion.vision.sight import Reader, Reading
from companion.vision.templates import MEDIUM, Detection, Grid
from companion.vision.track import Snapshot
from companion.words import _

R = TypeVar("R", bound=Reading)
Flaws = frozenset[Flaw]

SOUND, DARK = Flaws(), Flaws({"too_dark"})
CAMERAS = (SOUND, Flaws({"mirrored"}), Flaws({"colours_swapped"}), Flaws({"mirrored", "colours_swapped"}))

# Of correlation. A symmetrical or colourless thing differs from its mirrored or swapped self by less, through noise.
TELLING_GAIN = 0.02
MOST_WITNESSES = 6
LEAST_VISIBLE = 0.6  # of a witness: the rest of it is a hand or a figure, which matches no template either way
SNAPSHOT_PIXELS = 128  # along the frame: a card is still five pixels wide
# A camera that has shown the game is hardly ever changed during it, so a blank table must last for so many looks.
PATIENT_LOOKS = 8


def flaw_words(flaws: Iterable[str]) -> str:
    mends = {
        "too_dark": too_dark_words(),
        "mirrored": _("The picture is mirrored. Switch off the camera's mirroring, or teach me again with it."),
        "colours_swapped": _("Red and blue are swapped. Change the camera's colour order, or teach me again with it."),
    }
    return " ".join(mend for flaw, mend in mends.items() if flaw in flaws)


class CheckedReader(Generic[R]):
    """A reader that is unsure, and says why, where the camera is odd. `flaws` are those of the last picture.

    `finds_any` says that the reader finds its things whatever they look like, so that an empty table is just that.
    """

    def __init__(self, reader: Reader[R], finds_any: bool = False) -> None:
        self._reader, self._finds_any = reader, finds_any
        self.flaws = SOUND
        self._camera = SOUND  # as it is believed to be, in play
        self._cleared: dict[str, float] = {}  # each label that raised no suspicion, and how well it has matched since
        self._blank_looks = 0
        self._last_blank: Snapshot | None = None
        self._retried: Snapshot | None = None

    def read(self, photo: Image) -> R:
        reading = self._reader.read(photo)
        seen, self.flaws = reading.detections, SOUND
        if not seen and is_dark(photo):
            self.flaws = DARK
        elif self._is_blank(seen):
            self.flaws = self._best_camera(photo, SOUND, seen, CAMERAS)
        else:
            suspected = _suspicion(photo, seen, seen)
            self.flaws = self._best_camera(photo, SOUND, seen, [other for other in CAMERAS if other <= suspected])
        self._camera = self.flaws - DARK
        return self.unsure(flaw_words(self.flaws)) if self.flaws else reading

    def follow(self, frame: Image) -> R:
        """An odd camera's frames are followed corrected, so that it costs no more to see that it still is odd."""
        camera, picture = self._camera, corrected(frame, self._camera)
        reading = self._reader.follow(picture)
        seen = reading.detections
        if not seen and is_dark(frame):
            self.flaws = DARK
            return self.unsure(flaw_words(DARK))
        blank = self._is_blank(seen)
        self._blank_looks = self._blank_looks + 1 if blank else 0
        if suspected := _suspicion(picture, seen, self._untested(seen)):
            self._camera = self._best_camera(frame, camera, seen, [o for o in CAMERAS if o ^ camera <= suspected])
        elif blank and self._retry_is_due(frame):
            self._camera = self._best_camera(frame, camera, seen, CAMERAS)
        self.flaws = self._camera
        if self._camera != camera:
            self._cleared.clear()
            reading = reading if self.flaws else self._reader.follow(frame)
        return self.unsure(flaw_words(self.flaws)) if self.flaws else reading

    def unsure(self, reason: str) -> R:
        return self._reader.unsure(reason)

    def _is_blank(self, seen: Sequence[Detection]) -> bool:
        return not any(one.sure for one in seen) and (bool(seen) or not self._finds_any)

    def _untested(self, seen: Sequence[Detection]) -> list[Detection]:
        """Things of a new kind, and those that match worse than they did."""
        new = [one for one in seen if one.correlation < self._cleared.get(one.label, 2) - TELLING_GAIN]
        for one in seen:
            self._cleared[one.label] = max(one.correlation, self._cleared.get(one.label, 0))
        self._cleared |= {one.label: one.correlation for one in sorted(new, key=lambda one: -one.correlation)}
        return new

    def _retry_is_due(self, frame: Image) -> bool:
        """Once for each way that the table lies, when it has come to rest."""
        scale = SNAPSHOT_PIXELS / max(frame.shape[:2])
        size = max(8, round(frame.shape[1] * scale)), max(8, round(frame.shape[0] * scale))
        small = cv2.resize(cv2.resize(frame, (4 * size[0], 4 * size[1])), size, interpolation=cv2.INTER_AREA)
        now, before = Snapshot.of(small), self._last_blank
        self._last_blank = now
        if self._blank_looks < (PATIENT_LOOKS if self._cleared and not self._camera else 2):
            return False
        if not (before and now.is_like(before)) or (self._retried and now.is_like(self._retried)):
            return False
        self._retried = now
        return True

    def _best_camera(self, photo: Image, believed: Flaws, seen: Sequence[Detection], others: Iterable[Flaws]) -> Flaws:
        """The one whose correction shows most, if what it shows tells it from the believed one."""
        best, most = believed, _evidence(seen)
        for camera in (other for other in others if other != believed):
            picture = corrected(photo, camera)
            found = self._reader.read(picture).detections
            if _evidence(found) > most and _rules_out(picture, found, camera ^ believed):
                best, most = camera, _evidence(found)
                if not _suspicion(picture, found, found):
                    break
        return best


def corrected(photo: Image, flaws: Flaws) -> Image:
    """As a sound camera would show it; and so, from a sound camera's photo, as the odd one would."""
    photo = cv2.flip(photo, 1) if "mirrored" in flaws else photo
    return cv2.cvtColor(photo, cv2.COLOR_BGR2RGB) if "colours_swapped" in flaws else photo


def _evidence(seen: Sequence[Detection]) -> float:
    return sum(one.score for one in seen if one.sure)


def _suspicion(photo: Image, seen: Sequence[Detection], tested: Sequence[Detection]) -> Flaws:
    """For a mirror one witness is enough: a mirrored card may pass for another, which then speaks for the camera."""
    suspected = set[Flaw]()
    # Nothing can gain on a match that is all but perfect.
    for one in _witnesses([one for one in tested if one.score < 1 - TELLING_GAIN]):
        grid = one.template.grid(MEDIUM)
        for flaw, gain in _gains(grid, _crop(photo, one)).items():
            # The pose was fitted to the picture as it is, so a draw is suspicious where there should be a clear loss.
            if gain > TELLING_GAIN or (gain > 0 and _gains(grid, grid.taught)[flaw] < -2 * TELLING_GAIN):
                suspected.add(flaw)
    # A red figure on a blue card looks like a swap too, so the other things get a vote.
    if "colours_swapped" in suspected:
        gains = [_gains(one.template.grid(MEDIUM), _crop(photo, one))["colours_swapped"] for one in _witnesses(seen)]
        if sum(gain > 0 for gain in gains) < sum(gain < -TELLING_GAIN for gain in gains):
            suspected.remove("colours_swapped")
    return Flaws(suspected)


def _rules_out(photo: Image, seen: Sequence[Detection], flaws: Flaws) -> bool:
    """Whether things match plainly better as they are than with each of those flaws."""
    gains = [_gains(one.template.grid(MEDIUM), _crop(photo, one)) for one in _witnesses([s for s in seen if s.sure])]
    # Symmetrical and colourless things abstain.
    return all(sum(gain[flaw] for gain in gains if abs(gain[flaw]) > TELLING_GAIN) < 0 for flaw in flaws)


def _witnesses(seen: Sequence[Detection]) -> list[Detection]:
    """The best of each of a few kinds, from good kinds to poor ones: the good may be so for being symmetrical."""
    ranked = sorted((one for one in seen if one.visible >= LEAST_VISIBLE), key=lambda one: one.score)
    kinds = list({one.label: one for one in ranked}.values())
    return kinds[:: math.ceil(len(kinds) / MOST_WITNESSES) or 1]


def _crop(photo: Image, found: Detection) -> Image:
    """On its template's MEDIUM grid. It is sampled twice over, which is far quicker than halving the whole photo."""
    grid = found.template.grid(MEDIUM)
    move, double = found.pose @ grid.to_template @ enlarging(0.5), (2 * grid.size[0], 2 * grid.size[1])
    large = cv2.warpPerspective(photo, move, double, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    crop: Image = cv2.resize(large, grid.size, interpolation=cv2.INTER_AREA)
    return crop


def _gains(grid: Grid, crop: Image) -> dict[Flaw, float]:
    """How much better the crop correlates with its template when each flaw is undone."""
    seen, swapped = texture(crop, MEDIUM), texture(cv2.cvtColor(crop, cv2.COLOR_BGR2RGB), MEDIUM)
    flips = [cv2.flip(seen, 0), cv2.flip(seen, 1)]
    if grid.size[0] == grid.size[1]:
        flips += [cv2.transpose(seen), cv2.flip(cv2.transpose(seen), -1)]
    as_it_is = correlation(grid.texture, seen)
    return {
        "mirrored": max(correlation(grid.texture, flip) for flip in flips) - as_it_is,
        "colours_swapped": correlation(grid.texture, swapped) - as_it_is,
    }
