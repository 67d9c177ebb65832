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
from companion.vision.core.geometry import Pyramid, enlarging, stretching, turned
from companion.vision.core.photometry import correlation, texture
from companion.vision.core.quality import DARKEST_LEVELS, is_dark, too_dark_words
from companion.vision.core.templates import MEDIUM, Detection, Grid
from companion.vision.motion.change import Snapshot
from companion.vision.register.aligner import align, capture
from companion.vision.spec.sight import Reader, Reading
from companion.words import _

R = TypeVar("R", bound=Reading)
Flaws = frozenset[Flaw]

SOUND, DARK = Flaws(), Flaws({"too_dark"})
CAMERAS = (SOUND, Flaws({"mirrored"}), Flaws({"colours_swapped"}), Flaws({"mirrored", "colours_swapped"}))

# Of correlation. A symmetrical or colourless thing differs from its mirrored or swapped self by less, through noise.
TELLING_GAIN = 0.02
SHADING_GAIN = 0.2  # the shine in a real die's pips makes even a symmetrical face lose up to this
MOST_WITNESSES = 10
# Matches that are all poorer than this, or a third of what the table showed before, are as good as none.
POOR_CORRELATION, FADED_SHARE = 0.6, 1 / 3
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

    `finds_any` says that the reader finds its things by their shape, as a die's does. A hand over them is then just
    that; and as their print need not tell which way round they lie, what it reads in a mirror is right.
    """

    def __init__(self, reader: Reader[R], finds_any: bool = False) -> None:
        self._reader, self._finds_any = reader, finds_any
        self.flaws = SOUND
        self._camera = SOUND  # as it is believed to be, in play
        self._cleared: dict[str, float] = {}  # each label that has been tested, and its worst match
        self._most = 0.0  # evidence in any frame since the last retry
        self._proved = False  # it has shown the game well
        self._blank_looks = 0
        self._last_blank: Snapshot | None = None
        self._retried: Snapshot | None = None

    def read(self, photo: Image) -> R:
        reading = self._reader.read(photo)
        seen, self.flaws = reading.detections, SOUND
        if not seen and _is_dark(photo):
            self.flaws = SOUND if self._finds_any and not _is_unsure(reading) else DARK  # it knows a black cloth
        elif _is_blank(seen):
            # Such a reader says itself when something is in the way. Only its "nothing is there" needs more evidence.
            explained = self._finds_any and not seen and _is_unsure(reading)
            self.flaws = self._best_camera(photo, SOUND, seen, () if explained else CAMERAS)
        else:
            suspected = _suspicion(photo, seen, _imperfect(seen), mirrors=not self._finds_any)
            self.flaws = self._best_camera(photo, SOUND, seen, [other for other in CAMERAS if other <= suspected])
        self._camera = self.flaws - DARK
        return self.unsure(flaw_words(self.flaws)) if self.flaws else reading

    def follow(self, frame: Image) -> R:
        """An odd camera's frames are followed corrected, so that it costs no more to see that it still is odd."""
        camera, picture = self._camera, corrected(frame, self._camera)
        reading = self._reader.follow(picture)
        seen = reading.detections
        if not seen and _is_dark(frame):
            self.flaws = DARK
            return self.unsure(flaw_words(DARK))
        self._most = max(self._most, _evidence(seen))
        blank = _is_blank(seen) or _evidence(seen) < FADED_SHARE * self._most
        self._blank_looks = self._blank_looks + 1 if blank else 0
        # A reader keeps what seems not to have changed, so its correlations may be from before the camera was mended.
        suspected = _suspicion(picture, seen, seen if camera else _imperfect(self._untested(seen)))
        if blank and self._retry_is_due(frame, urgent=any(one.sure for one in seen)):
            self._camera = self._best_camera(frame, camera, seen, CAMERAS)
        elif suspected:
            others = [other for other in CAMERAS if other ^ camera <= suspected]
            self._camera = self._best_camera(frame, camera, self._reader.read(picture).detections, others)
        self._proved = not self._camera and (self._proved or not blank)
        self.flaws = self._camera
        if self._camera != camera:
            self._cleared.clear()
            reading = reading if self.flaws else self._reader.follow(frame)
        return self.unsure(flaw_words(self.flaws)) if self.flaws else reading

    def unsure(self, reason: str) -> R:
        return self._reader.unsure(reason)

    def _untested(self, seen: Sequence[Detection]) -> list[Detection]:
        """Things of a new kind, and those that match worse than any of their kind did."""
        new = [one for one in seen if one.correlation < self._cleared.get(one.label, 2) - TELLING_GAIN]
        self._cleared |= {one.label: one.correlation for one in sorted(new, key=lambda one: -one.correlation)}
        return new

    def _retry_is_due(self, frame: Image, urgent: bool) -> bool:
        """Once for each way that the table lies, when it has come to rest. It is `urgent` where a ruling may follow."""
        scale = SNAPSHOT_PIXELS / max(frame.shape[:2])
        size = max(8, round(frame.shape[1] * scale)), max(8, round(frame.shape[0] * scale))
        small = cv2.resize(cv2.resize(frame, (4 * size[0], 4 * size[1])), size, interpolation=cv2.INTER_AREA)
        now, before = Snapshot.of(small), self._last_blank
        self._last_blank = now
        rests = self._blank_looks >= (PATIENT_LOOKS if self._proved else 2) and before and now.is_like(before)
        if not (rests or (urgent and not self._proved)) or (self._retried and now.is_like(self._retried)):
            return False
        self._retried, self._most = now, 0
        return True

    def _best_camera(self, photo: Image, believed: Flaws, seen: Sequence[Detection], others: Iterable[Flaws]) -> Flaws:
        """The one whose correction shows most, if what it shows tells it from the believed one."""
        best, most = believed, _evidence(seen)
        for camera in (other for other in others if other != believed):
            picture = corrected(photo, camera)
            found = self._reader.read(picture).detections
            # Each correlation has its noise, and symmetrical things differ by no more.
            better = _evidence(found) > most + 2 * TELLING_GAIN * math.sqrt(len(found))
            if better and _rules_out(picture, found, camera ^ believed, SHADING_GAIN if self._finds_any else 0):
                best, most = camera, _evidence(found)
                if not _suspicion(picture, found, found):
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


def _is_dark(photo: Image) -> bool:
    """The reader has asked that already, so a few pixels spare most photos a second test."""
    return bool(photo[::64, ::64].mean() < DARKEST_LEVELS) and is_dark(photo)


def _evidence(seen: Sequence[Detection]) -> float:
    return sum(one.score for one in seen if one.sure)


def _imperfect(seen: Sequence[Detection]) -> list[Detection]:
    """Nothing can gain on a match that is all but perfect."""
    return [one for one in seen if one.score < 1 - TELLING_GAIN]


def _suspicion(photo: Image, seen: Sequence[Detection], tested: Sequence[Detection], mirrors: bool = True) -> Flaws:
    """For a mirror one witness is enough: a mirrored card may pass for another, which then speaks for the camera."""
    suspected = set[Flaw]()
    for one in _witnesses(tested):
        grid = one.template.grid(MEDIUM)
        gains, usual = _gains(grid, _crop(photo, one)), _usual_loss(grid) if mirrors else 0
        if gains["colours_swapped"] > TELLING_GAIN:
            suspected.add("colours_swapped")
        # The pose was fitted to the picture as it is. So half the usual loss is enough to give the mirror a fit too.
        if "mirrored" not in suspected and usual > TELLING_GAIN and gains["mirrored"] > -usual / 2:
            suspected |= {"mirrored"} if _fits_better_mirrored(Pyramid(photo), one) else set()
    # A red figure on a blue card looks like a swap too, so the other things get a vote.
    if "colours_swapped" in suspected:
        votes = [_gains(one.template.grid(MEDIUM), _crop(photo, one))["colours_swapped"] for one in _witnesses(seen)]
        if sum(vote > 0 for vote in votes) < sum(vote < -TELLING_GAIN for vote in votes):
            suspected.remove("colours_swapped")
    return Flaws(suspected)


def _fits_better_mirrored(photo: Pyramid, found: Detection) -> bool:
    turns = (0, 90, 180, 270) if np.ptp(found.template.grid(MEDIUM).size) == 0 else (0, 180)
    fits = (
        capture(photo, found.template, turned(found.pose, by) @ stretching(-1, 1), POOR_CORRELATION) for by in turns
    )
    as_it_is = max(align(photo, found.template, turned(found.pose, by)).correlation for by in turns)
    return any(fit and fit.correlation > as_it_is + TELLING_GAIN / 2 for fit in fits)


@lru_cache(256)
def _usual_loss(grid: Grid) -> float:
    """Of correlation, when that template is mirrored."""
    return -_gains(grid, grid.taught)["mirrored"]


def _rules_out(photo: Image, seen: Sequence[Detection], flaws: Flaws, least: float) -> bool:
    """Whether things match plainly better as they are than with each of those flaws."""
    gains = [_gains(one.template.grid(MEDIUM), _crop(photo, one)) for one in _witnesses([s for s in seen if s.sure])]
    # Symmetrical and colourless things abstain.
    return all(sum(gain[flaw] for gain in gains if abs(gain[flaw]) > TELLING_GAIN) < -least for flaw in flaws)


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
    # A reader need not tell which way round a card's back lies, so all turns count, of the crop and of its mirror.
    turns = [seen, cv2.rotate(seen, cv2.ROTATE_180)]
    if grid.size[0] == grid.size[1]:
        turns += [cv2.rotate(turn, cv2.ROTATE_90_CLOCKWISE) for turn in turns]
    plain = [correlation(grid.texture, turn) for turn in turns]
    return {
        "mirrored": max(correlation(grid.texture, cv2.flip(turn, 1)) for turn in turns) - max(plain),
        "colours_swapped": correlation(grid.texture, swapped) - plain[0],
    }
