"""Reads a board with slots for tokens, and stands for a figure."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from calibration.images import Array, Image, is_grey
from companion.vision.classify.confidence import Separation
from companion.vision.core.geometry import Pyramid, pose_at
from companion.vision.core.quality import is_dark
from companion.vision.core.templates import Detection
from companion.vision.motion.change import Snapshot
from companion.vision.motion.differencing import Thumbnail
from companion.vision.slots.figures import Figure, FigureReader
from companion.vision.slots.lighting import Scene
from companion.vision.slots.plan import Locator, Plan, View
from companion.vision.slots.tokens import BARE, Pictures, Token, TokenCalibration, TokenReader, erase

DARKEST_GAIN = 0.1  # beside the lesson; below it, noise looks like things
MOST_HIDDEN = 0.4  # of a slot's middle, by the figure
SNAPSHOT_SHRINK = 2  # of the plan: a small token is still ten pixels wide


@dataclass(frozen=True)
class SlotModel:
    plan: Plan
    slots: Array  # (n, 2) on the plan
    stands: Array
    tokens: tuple[Token, ...]
    figure: Figure
    others: tuple[Figure, ...]  # that are on the board too, and are not looked for
    token_calibration: TokenCalibration
    figure_likeness: Separation


@dataclass(frozen=True)
class Occupancy:
    """What is in each place. Poses are in the photo."""

    board: Detection
    slots: tuple[Detection, ...]  # labelled as their token, or BARE
    figure: Detection | None
    stand: int | None  # where the figure surely is

    @property
    def answers(self) -> tuple[str | int | None, ...]:
        return *(slot.label if slot.sure else None for slot in self.slots), self.stand


@dataclass(frozen=True)
class _Memory:
    snapshot: Snapshot
    found: Detection
    confirmed: bool  # by a second reading, made without the first


class SlotReader:
    def __init__(self, model: SlotModel) -> None:
        self._model, self._locator, self._tokens = model, Locator(model.plan), TokenReader(model.tokens)
        self._figures = FigureReader(
            model.figure, model.others, model.stands, self._locator.lighting.empty, model.plan.inner
        )
        self._memories: dict[int, _Memory] = {}
        self._board: Detection | None = None
        self._last: Occupancy | None = None
        self._fitted: tuple[Thumbnail, View] | None = None  # the last frame whose pose and light were worked out
        self._agreed: Snapshot | None = None  # of a board that two frames read alike

    def read(self, photo: Image) -> Occupancy | None:
        """None where the board is not to be seen."""
        view = self._view(Pyramid(photo), None)
        return self.occupancy(view) if view else None

    def follow(self, frame: Image) -> Occupancy | None:
        """The same for a game's next frame. What two frames have read alike stands until it looks different."""
        photo, last = Pyramid(frame), self._last
        thumbnail, fitted = Thumbnail(photo), self._fitted
        still = fitted is not None and not thumbnail.differences(fitted[0]).touch(fitted[1].board.corners)
        if last and self._agreed and (still or self._snapshot(photo, last.board).is_like(self._agreed)):
            return last
        view = self._locator.again(photo, fitted[1]) if fitted and still else self._view(photo, self._board)
        if not still:
            self._fitted = (thumbnail, view) if view else None
        self._last, self._agreed = self.occupancy(view, self._memories) if view else None, None
        if self._last:
            self._board = self._last.board
            if last and last.answers == self._last.answers and None not in last.answers:
                self._agreed = self._snapshot(photo, self._board)
        return self._last

    def occupancy(self, view: View, memories: dict[int, _Memory] | None = None) -> Occupancy:
        model, scene, pictures = self._model, view.scene, Pictures(view.scene)
        slots = [self._slot(pictures, n, memories) for n in range(len(model.slots))]
        standing = self._figures.read(scene, unexplained(scene, slots), model.figure_likeness)
        figure, stand = None, None
        if standing and standing[0].sure:
            figure, stand = standing[0], standing[1].stand
            slots = [
                self._behind(pictures, at, one, standing[1].mask) for at, one in zip(model.slots, slots, strict=True)
            ]

        def in_photo(found: Detection) -> Detection:
            return replace(found, pose=view.board.from_picture @ found.pose)

        return Occupancy(view.board, tuple(map(in_photo, slots)), figure and in_photo(figure), stand)

    def _view(self, photo: Pyramid, last: Detection | None) -> View | None:
        view = None if is_dark(photo.picture) or is_grey(photo.picture) else self._locator.locate(photo, last)
        return view if view and view.scene.gain >= DARKEST_GAIN else None

    def _slot(self, pictures: Pictures, number: int, memories: dict[int, _Memory] | None) -> Detection:
        at = self._model.slots[number]
        if memories is None:
            return self._judged(pictures, at)
        side = self._tokens.side
        snapshot, before = Snapshot.at(pictures.seen, pose_at(at, 1.2 * side), (side, side)), memories.pop(number, None)
        if before and before.confirmed and snapshot.is_like(before.snapshot):
            memories[number] = before
            return before.found
        found = self._judged(pictures, at)
        if found.sure:
            same = before is not None and before.found.label == found.label and snapshot.is_like(before.snapshot)
            memories[number] = _Memory(snapshot, found, same)
        return found

    def _judged(self, pictures: Pictures, at: Array, hidden: Array | None = None) -> Detection:
        found = self._tokens.read(pictures, at, self._model.token_calibration, hidden)
        nearest = self._model.slots[np.linalg.norm(self._model.slots - found.centre, axis=1).argmin()]
        is_here = (nearest == at).all() and self._middle(pictures.scene.shown.view(np.uint8), at).all()
        return found if is_here else replace(found, confidence=0)

    def _behind(self, pictures: Pictures, at: Array, found: Detection, figure: Array) -> Detection:
        """A slot in doubt is judged again without the figure that leans over it."""
        side = self._tokens.side
        if found.sure or not cv2.getRectSubPix(figure, (side, side), tuple(at)).any():
            return found
        hidden = cv2.dilate(figure, None).astype(np.float32)
        return self._judged(pictures, at, hidden) if self._middle(hidden, at).mean() < MOST_HIDDEN else found

    def _middle(self, mask: Array, at: Array) -> Array:
        return np.asarray(cv2.getRectSubPix(mask, (self._tokens.side // 2,) * 2, tuple(at)))

    def _snapshot(self, photo: Pyramid, board: Detection) -> Snapshot:
        width, height = board.template.pyramid.size
        return Snapshot.at(photo, board.pose, (width // SNAPSHOT_SHRINK, height // SNAPSHOT_SHRINK))


def unexplained(scene: Scene, slots: list[Detection]) -> Array:
    """1 on the changes that are none of those tokens."""
    rest = scene.touched & scene.shown
    for found in slots:
        if found.label != BARE and found.confidence > 0:
            erase(found, rest)
    return np.asarray(rest)
