"""Pieces of any game, taught by one upright crop each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2

from calibration.errors import BadInput
from calibration.images import Image, Point, fit_within, is_grey
from calibration.lessons import Lesson
from companion.vision.aligning import PLAIN, Face, degrees_of
from companion.vision.comparing import energy
from companion.vision.marks import Mark
from companion.vision.pieces.doubting import identify
from companion.vision.pieces.keypoints import Keypoints, learn_keypoints
from companion.vision.pieces.naming import Catalogue, Named
from companion.vision.pieces.plane import View
from companion.vision.pieces.search import find
from companion.vision.pieces.shapes import common_mask, trimmed
from companion.vision.pieces.spotting import Glimpses, learn_glimpses
from companion.vision.sight import Locate, Progress, Sight
from companion.words import _, listed, ngettext

# Enough for the finest comparison, and for keypoints.
KEPT_SIDE_PIXELS = 200
LONGEST_SIDES = 8
# A printed face's texture has an energy above 0.3; the noise of a blank one stays far below.
BLANK_ENERGY = 0.05
# Nothing is known of these pieces, so a glimpse of them is generous.
PATTERNS, GLIMPSE_PIXELS = 48, 11


@dataclass(frozen=True)
class Model:
    pictures: dict[str, Image]
    mask: Image | None
    glimpses: Glimpses
    keypoints: list[Keypoints]


@dataclass(frozen=True)
class Piece:
    name: str | None  # None for something seen and not recognised
    centre: Point
    angle: float  # degrees clockwise
    corners: tuple[Point, ...]
    maybe: tuple[str, ...] = ()  # what an unrecognised piece may be


@dataclass(frozen=True)
class Pieces:
    pieces: tuple[Piece, ...]
    reason: str = ""  # why the photo cannot be judged

    def as_json(self, locate: Locate) -> dict[str, Any]:
        pieces = [
            {"piece": piece.name, "centre": locate(piece.centre), "angle": round(piece.angle) % 360}
            | ({"maybe": list(piece.maybe)} if piece.maybe else {})
            for piece in self.pieces
        ]
        return {"pieces": pieces} | ({"verdict": "unsure", "reason": self.reason} if self.reason else {})

    def words(self) -> str:
        if not self.pieces:
            return self.reason or _("I see none of the pieces that I know.")
        names = listed(sorted(piece.name or "?" for piece in self.pieces))
        count = len(self.pieces)
        return ngettext("{count} piece: {names}.", "{count} pieces: {names}.", count).format(count=count, names=names)

    def marks(self) -> Sequence[Mark]:
        return [Mark(piece.corners, "right" if piece.name else "unsure", piece.name or "?") for piece in self.pieces]


def learn(lesson: Lesson, progress: Progress) -> Model:
    if not lesson.names():
        raise BadInput(f"{lesson.folder} has no photos. Put in one upright crop of each piece, as NAME.jpg.")
    progress.step(_("Learning the pieces"))
    pictures = {name: _face(lesson, name).picture for name in lesson.names()}
    mask = common_mask(list(pictures.values()))
    if mask is None:
        pictures = {name: trimmed(picture) for name, picture in pictures.items()}
    faces = _faces(pictures, mask)
    glimpses = learn_glimpses(faces, PATTERNS, GLIMPSE_PIXELS)
    return Model(pictures, mask, glimpses, [learn_keypoints(face) for face in faces])


def _faces(pictures: dict[str, Image], mask: Image | None) -> list[Face]:
    return [
        Face(name, picture, None if mask is None else cv2.resize(mask, picture.shape[1::-1]))
        for name, picture in pictures.items()
    ]


def _face(lesson: Lesson, name: str) -> Face:
    crop = lesson.photo(name)
    sides = max(crop.shape[:2]) / min(crop.shape[:2])
    if sides > LONGEST_SIDES:
        raise lesson.retake(name, _("it is only a thin strip. Crop it to the whole piece."))
    face = Face(name, fit_within(crop, round(KEPT_SIDE_PIXELS * sides)))
    if energy(face.grid(PLAIN).texture).mean() < BLANK_ENERGY:
        raise lesson.retake(name, _("it is blank. Show the printed side, in good light."))
    return face


class PiecesReader:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._catalogue = Catalogue(_faces(model.pictures, model.mask))
        self._in_colour = not all(map(is_grey, model.pictures.values()))

    def read(self, photo: Image) -> Pieces:
        if self._in_colour and is_grey(photo):
            return Pieces((), _("This photo is grey, and I need to see the colours."))
        search = find(photo, self._catalogue, self._model.glimpses, self._model.keypoints)
        named = identify(search.view.pyramid, self._catalogue, search.found)
        return Pieces(tuple(_piece(each, search.view, sure) for each, sure in named))

    def follow(self, frame: Image) -> Pieces:
        return self.read(frame)


def _piece(named: Named, view: View, sure: bool) -> Piece:
    fit = replace(named.fit, pose=view.in_photo(named.fit.pose))
    corners = tuple((x, y) for x, y in fit.corners.tolist())
    if sure:
        return Piece(fit.face.name, fit.centre, degrees_of(fit.pose), corners)
    maybe = tuple(sorted({other.face.name for other in (fit, *named.rivals)}))
    return Piece(None, fit.centre, degrees_of(fit.pose), corners, maybe)


SIGHT = Sight(learn, PiecesReader)
