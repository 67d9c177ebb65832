"""Reads the tile in one place.

Three witnesses are heard: the taught face that the whole place is most like, the taught sides that each of its sides is
most like, and a filter that answers to any hose's end.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from calibration.images import Array
from companion.games.flash.ends import END_COLUMNS, end_patches, hose_plane, left_side, slopes, tones
from companion.games.flash.model import POSITIONS, TILE_ROWS, Eye, Model
from companion.games.flash.reader.strips import Strip
from companion.games.flash.reading import CROSSWISE, Ends

Nudge = tuple[int, int]  # pixels along and across, by which a place is looked for elsewhere

PLAY = (4, 2)  # pixels that a tile may lie out of its place, along and across; a position is six or more
SHORTLIST = 6
# A tile has about 0.97 with its own taught face, and 0.8 with the likest other one. A cloth's pattern has up to 0.6.
LEAST_LIKENESS, EVIDENT_LIKENESS, CERTAIN_LIKENESS = 0.62, 0.8, 0.86
MOST_PUSHED_LIKENESS = (0.96, 0.91)  # that another tile's face reaches by being pushed along, or across
LEAST_LEAD, CERTAIN_LEAD = 0.1, 0.35  # a true side has about 0.9
MOST_UNLIKE_SIDE = 0.3  # one less the correlation; a true side has about 0.03, and 0.2 under a shadow's edge
PLAIN_MARGIN, PLAIN_LEAD = 0.2, 0.65
LEAST_EVIDENCE = 0.38  # of the three witnesses together; a taught tile in good light has 1.5
# In likeness, over every face with other ends. Plain tiles share too much for that, whether whole or partly covered.
UNRIVALLED_GAP = 0.2
CONTRASTS = (0.2, 2.0)  # against the lesson's: glare takes much away, and nothing adds much
HYDRANT_ROWS = (9, 14)  # the radius of what a hydrant hides: seen from above, and leaning away with its shadow


@dataclass(frozen=True)
class Guess:
    """The taught hose tile or starting tile that a place is most like."""

    ends: Ends  # a starting tile has its one position twice
    offset: Array  # from its place, in the strip's pixels
    likeness: float
    contrast: float
    lead: float  # of its weaker side over taught sides with another position: 1 for the very picture, 0 for a tie
    margin: float  # by which the filter prefers its weaker end to the other positions: 1 for a usual end
    gap: float = 0  # by which it is liker than any face with other ends

    @property
    def plausible(self) -> bool:
        """Whether some hose seems to be there."""
        return self.likeness >= LEAST_LIKENESS and CONTRASTS[0] < self.contrast < CONTRASTS[1]

    @property
    def evident(self) -> bool:
        """Whether it is too like a hose to be floor, even if its ends cannot be read."""
        return self.plausible and self.likeness >= EVIDENT_LIKENESS

    @property
    def nudge(self) -> Nudge:
        """Where to look again for its neighbour: a lens bends a board, and a plain end of it settles loosely."""
        along, across = self.offset.clip(np.negative(PLAY), PLAY).round().astype(int).tolist()
        return (along, across) if self.evident and self.sure else (0, 0)

    @property
    def sure(self) -> bool:
        evidence = 2 * (self.likeness - EVIDENT_LIKENESS) + self.lead + min(max(self.margin, -0.5), 0.6) / 2
        # On a busy print the ends are hard to see, but the print itself tells the tiles apart.
        unrivalled = self.gap >= UNRIVALLED_GAP
        return self.plausible and (unrivalled or (self.lead >= LEAST_LEAD and evidence >= LEAST_EVIDENCE))

    @property
    def ends_show(self) -> bool:
        """Whether nothing lies over either of them."""
        return self.margin >= PLAIN_MARGIN or self.lead >= PLAIN_LEAD

    @property
    def strained(self) -> bool:
        """As the likest face to an untaught tile is: pushed as far as it goes, or against both other witnesses."""
        pushed = (np.abs(self.offset) >= PLAY) & (self.likeness < np.array(MOST_PUSHED_LIKENESS))
        return bool(pushed.any()) or (self.lead < LEAST_LEAD and self.margin < 0 and self.gap < 1.5 * UNRIVALLED_GAP)

    @property
    def certain(self) -> bool:
        return self.plausible and self.likeness >= CERTAIN_LIKENESS and self.lead >= CERTAIN_LEAD


class TileSpotter:
    def __init__(self, model: Model, eye: Eye) -> None:
        self._model, self._eye = model, eye
        self._width = model.track.tile_width
        self._inner = (TILE_ROWS - 2, self._width - 2)
        self._filters = np.hstack([slopes(*self._inner), eye.basis])

    def tile_at(self, strip: Strip, place: int, nudge: Nudge = (0, 0)) -> Guess:
        faces, around = self._model.faces, self._around(strip, place, nudge)
        face, alike, contrast, gap = self._likest_face(around)
        offset = _peak(alike)
        if alike.max() < LEAST_LIKENESS:
            return Guess(CROSSWISE, np.add(offset, nudge), float(alike.max()), contrast, 0, 0)
        tile = self._cut(around, offset)
        tile = np.ascontiguousarray(np.rot90(tile, -1)) if faces.crosswise[face] else tile
        answers, plane = self._answers(tile), hose_plane(tile, self._eye.mix)
        left, right = faces.ends[face].tolist()
        lead = min(self._lead(plane, left), self._lead(plane[:, ::-1], right))
        margin = min(_margin(answers[0], left), _margin(answers[1], right)) / max(contrast, 0.4)
        ends = CROSSWISE if faces.crosswise[face] else (left, right)
        return Guess(ends, np.add(offset, nudge), float(alike.max()), contrast, lead, float(margin), gap)

    def likeness_at(self, strip: Strip, place: int, nudge: Nudge) -> float:
        return float(self._likest_face(self._around(strip, place, nudge))[1].max())

    def _likest_face(self, around: Array) -> tuple[int, Array, float, float]:
        """Its number, its likeness at each offset, the contrast at the best, and its gap to its rivals."""
        eye, plane = self._eye, hose_plane(around, self._eye.mix)
        plane -= cv2.mean(plane)[0]
        windows = sliding_window_view(plane[1:-1, 1:-1], self._inner).reshape(-1, len(self._filters))
        parts = windows @ self._filters
        strengths = np.sqrt((np.einsum("ij,ij->i", windows, windows) - np.square(parts[:, :3]).sum(axis=1)).clip(1e-6))
        shortlist = np.argsort(-((parts[:, 3:] / strengths[:, None]) @ eye.mixtures).max(axis=0))[:SHORTLIST]
        alike = eye.faces[shortlist] @ windows.T / strengths
        best, shift = divmod(int(alike.argmax()), len(windows))
        face = int(shortlist[best])
        ends, tops = self._model.faces.ends, alike.max(axis=1)
        gap = tops[best] - tops[(ends[shortlist] != ends[face]).any(axis=1)].max(initial=tops.min())
        return face, alike[best], float(alike[best, shift] * strengths[shift] / eye.strengths[face]), float(gap)

    def start_at(self, strip: Strip, place: int, nudge: Nudge = (0, 0)) -> Guess:
        """Wherever the hydrant might stand is left out, in turn."""
        around, (masks, taught, norms) = self._around(strip, place, nudge), self._starts
        plane = hose_plane(around, self._eye.mix)[1:-1, 1:-1]
        windows = sliding_window_view(plane - plane.mean(), self._inner).reshape(-1, len(masks))
        strengths = np.sqrt((np.square(windows) @ masks - np.square(windows @ masks) / masks.sum(axis=0)).clip(1e-6))
        alike = (windows @ taught).reshape(len(windows), POSITIONS, -1) / strengths[:, None]
        shift, start, mask = np.unravel_index(alike.argmax(), alike.shape)
        contrast = alike.max() * strengths[shift, mask] / norms[start, mask]
        offset, position = _peak(alike[:, start, mask]), int(start) + 1
        tile = self._cut(around, offset)
        lead = self._lead(hose_plane(tile, self._eye.mix)[:, ::-1], position)
        margin = _margin(self._answers(tile)[1], position) / max(contrast, 0.4)
        return Guess(
            (position, position), np.add(offset, nudge), float(alike.max()), float(contrast), lead, float(margin)
        )

    def _lead(self, plane: Array, position: int) -> float:
        """For the plane's left side."""
        sides, positions = self._sides
        unlike = 1 - sides @ left_side(plane)
        own, other = unlike[positions == position].min(), unlike[positions != position].min()
        # A side that is like none is covered, and which it is least unlike says nothing.
        return float((other - own) / (other + own + 1e-6)) if own < MOST_UNLIKE_SIDE else 0.0

    @cached_property
    def _sides(self) -> tuple[Array, Array]:
        """Every taught side as a left one, and its position."""
        faces = self._model.faces
        pictures = np.concatenate([faces.pictures[~faces.crosswise], self._model.starts[:, :, ::-1]])
        sides = [left_side(hose_plane(tones(picture), self._eye.mix)) for picture in pictures]
        return np.array(sides), np.concatenate([faces.ends[~faces.crosswise, 0], np.arange(POSITIONS) + 1])

    @cached_property
    def _starts(self) -> tuple[Array, Array, Array]:
        """Masks with a hydrant's worth left out, each starting tile under each as a unit column, and their norms."""
        y, x = np.indices(self._inner).reshape(2, -1, 1)
        discs = []
        for radius in HYDRANT_ROWS:
            step = radius // 2 + 1
            down, along = np.mgrid[-4 : TILE_ROWS + 4 : step, 2 : max(3, self._width - radius) : step].reshape(2, -1)
            discs.append(np.hypot(x - along, y - down) <= radius)
        planes = np.array([hose_plane(tones(start), self._eye.mix)[1:-1, 1:-1] for start in self._model.starts])
        # What stands out on nearly all of them is the hydrant's seat, which says nothing and never shows in play.
        marks = np.abs(planes - np.median(planes, axis=(1, 2), keepdims=True))
        seat = np.sort(marks, axis=0)[1] > 0.5 * np.quantile(marks, 0.95)
        seat = cv2.dilate(seat.view(np.uint8), np.ones((3, 3))).reshape(-1, 1) > 0
        masks = (~(np.hstack(discs) | seat) | (x >= self._width - 1 - END_COLUMNS.stop)).astype(np.float32)
        planes = planes.reshape(POSITIONS, -1).T[..., None]
        taught = (planes - (planes * masks[:, None]).sum(axis=0) / masks.sum(axis=0)) * masks[:, None]
        norms = np.linalg.norm(taught, axis=0) + 1e-6
        return masks, (taught / norms).reshape(len(masks), -1), norms

    def _around(self, strip: Strip, place: int, nudge: Nudge) -> Array:
        left, top = strip.columns(place).start + nudge[0] - PLAY[0], strip.rows.start + nudge[1] - PLAY[1]
        return strip.tones[top : top + TILE_ROWS + 2 * PLAY[1], left : left + self._width + 2 * PLAY[0]]

    def _cut(self, around: Array, offset: tuple[float, float]) -> Array:
        shift = np.array([[1, 0, -PLAY[0] - offset[0]], [0, 1, -PLAY[1] - offset[1]]], np.float64)
        tile: Array = cv2.warpAffine(around, shift, (self._width, TILE_ROWS), borderMode=cv2.BORDER_REPLICATE)
        return tile

    def _answers(self, tile: Array) -> Array:
        """By side and position."""
        answers: Array = end_patches(tile, self._model.rows) @ self._eye.end
        return answers


def _margin(answers: Array, position: int) -> float:
    others = answers.tolist()
    return float(others.pop(position - 1) - max(others))


def _peak(alike: Array) -> tuple[float, float]:
    """The best offset, between pixels."""
    grid = alike.reshape(2 * PLAY[1] + 1, -1)
    row, column = divmod(int(grid.argmax()), grid.shape[1])

    def between(line: Array, at: int) -> float:
        if not 0 < at < len(line) - 1:
            return at
        before, top, after = line[at - 1 : at + 2].tolist()
        return at + float(0.5 * (after - before) / (2 * top - before - after + 1e-9))

    return between(grid[row], column) - PLAY[0], between(grid[:, column], row) - PLAY[1]
