"""Pieces of any game, taught by one upright crop each."""

from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from calibration.errors import BadInput
from calibration.images import Image, fit_within, is_grey
from companion.storage.lessons import Lesson
from companion.vision.core.geometry import outline_of
from companion.vision.core.photometry import energy
from companion.vision.core.plane import TopView
from companion.vision.core.quality import grey_words
from companion.vision.core.templates import FINE, MEDIUM, SURE, Detection, Template
from companion.vision.joints.edges import EdgeModel, EdgeReader, Kinds, learn_edges, unoccluded
from companion.vision.joints.meeting import edges_of, joints_among
from companion.vision.pieces.crops import common_mask, trimmed
from companion.vision.pieces.finder import Finder
from companion.vision.pieces.identify import identify
from companion.vision.pieces.open_set import coloured_like, without_paper
from companion.vision.pieces.pack import Pack, learn_pack
from companion.vision.pieces.reading import Piece, Pieces
from companion.vision.pieces.search import centred_among, find, places_beside
from companion.vision.spec.sight import Progress, Sight
from companion.words import _

# Enough for the finest comparison.
KEPT_SIDE_PIXELS = 200
FINEST_PIXELS = 96  # the pip in a playing card's corner is then 15 pixels wide
LONGEST_SIDES = 8
# A printed template's texture has an energy above 0.3; the noise of a blank one stays far below.
BLANK_ENERGY = 0.05
# Nothing is known of these pieces, so their discs are generous.
PATTERNS, DISC_PIXELS = 48, 11


# A piece with less than this in the photo is cut off, and nobody can check its joints.
LEAST_SHOWN = 0.9
MOST_OVERLAP = 0.2  # of a tile: loose crops and a figure's pull on a pose make less


@dataclass(frozen=True)
class Model:
    pack: Pack
    edges: dict[str, Kinds]
    edge_model: EdgeModel | None


def learn(lesson: Lesson, progress: Progress) -> Model:
    if not lesson.names():
        raise BadInput(f"{lesson.folder} has no photos. Put in one upright crop of each piece, as NAME.jpg.")
    edges: dict[str, Kinds] = {}
    if lesson.has_answers():
        from companion.vision.pieces.answers import edges_in  # pydantic is slow to import, and reading never needs it

        edges = edges_in(lesson, lesson.names())
    progress.step(_("Learning the pieces"))
    crops = {name: _template(lesson, name).picture for name in lesson.names()}
    mask = common_mask(list(crops.values()))
    templates = [
        Template(name, trimmed(crop)) if mask is None else Template(name, crop, cv2.resize(mask, crop.shape[1::-1]))
        for name, crop in crops.items()
    ]
    pack = learn_pack(templates, FINE, PATTERNS, back=None, disc_pixels=DISC_PIXELS)
    return Model(pack, edges, learn_edges(templates, edges) if edges else None)


def _template(lesson: Lesson, name: str) -> Template:
    crop = lesson.photo(name)
    sides = max(crop.shape[:2]) / min(crop.shape[:2])
    if sides > LONGEST_SIDES:
        lesson.object_to(name, _("it is only a thin strip. Crop it to the whole piece."))
    template = Template(name, fit_within(crop, round(KEPT_SIDE_PIXELS * sides)))
    if energy(template.grid(MEDIUM).texture).mean() < BLANK_ENERGY:
        lesson.object_to(name, _("it is blank. Show the printed side, in good light."))
    return template


class PiecesReader:
    def __init__(self, model: Model) -> None:
        self._model, self._finder = model, Finder(model.pack, pixels=FINEST_PIXELS)
        self._edges = model.edge_model and EdgeReader(model.edge_model, model.edges)
        self._in_colour = not all(is_grey(template.picture) for template in model.pack.templates.values())

    def read(self, photo: Image) -> Pieces:
        if self._in_colour and is_grey(photo):
            return self.unsure(grey_words())
        search = find(photo, self._finder)
        found = identify(search.view, self._finder.classifier, search.found)
        if self._edges:  # a tile that is like no template has joints too
            places = [centred_among(place, found) for place in places_beside(found, found)]
            places = [place for place in places if search.view.shows(place.corners).all()]
            found += coloured_like(search.view, found, without_paper(search.view, found, places))
        pieces, joints = tuple(self._piece(search.view, one) for one in found), None
        if self._edges:
            whole = (piece for piece in pieces if search.view.photo.share_shown(np.array(piece.corners)) >= LEAST_SHOWN)
            joints = tuple(joints_among([edges_of(piece.corners, piece.edges) for piece in whole]))
            # Tiles that lie askew on each other were misread, and then so are their joints.
            if any(one.overlap(other) > MOST_OVERLAP for one, other in combinations(found, 2)):
                return Pieces(pieces, (), _("I can't tell where one piece ends and the next begins."))
        return Pieces(pieces, joints, detections=tuple(search.view.in_photo(one) for one in found if one.sure))

    def unsure(self, reason: str) -> Pieces:
        return Pieces((), () if self._edges else None, reason)

    def follow(self, frame: Image) -> Pieces:
        return self.read(frame)

    def _piece(self, view: TopView, found: Detection) -> Piece:
        edges: list[tuple[str, float]] = []
        if self._edges:
            looks = self._edges.look(view, found.template, found.pose)
            # What is called covered on a poor match is as often another tile's print.
            trusted = found.sure and self._model.pack.calibration.correlation.confidence(found.correlation) >= SURE
            looks = unoccluded(looks, found) if trusted else looks
            edges = self._edges.read(looks, found, self._model.pack.calibration.log_odds(found))
        seen = view.in_photo(found)
        return Piece(
            seen.label if seen.sure else None,
            seen.centre,
            seen.degrees,
            outline_of(seen.corners),
            seen.confidence,
            () if seen.sure or not seen.correlation else tuple(sorted({match.label for match in (seen, *seen.rivals)})),
            tuple(kind if confidence >= SURE else None for kind, confidence in edges),
        )


SIGHT = Sight(learn, PiecesReader)
