"""Says on which loose card a figure stands. Its place is where a card is least like its taught face, the print."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array
from companion.vision.board.cutouts import Cutout
from companion.vision.board.kinds import Traits
from companion.vision.board.plan import BRIGHT_LEVELS
from companion.vision.board.synthesis import Synthesiser
from companion.vision.classify.places import CROP_PIXELS, PlaceClassifier, crops_at, places_at
from companion.vision.core.geometry import Pyramid, centred, filled, inverse, pose_at, transform
from companion.vision.core.photometry import energy
from companion.vision.core.templates import Detection, Template

CARD_PIXELS = 44  # the root of a card's area
VIEW = (2 * CROP_PIXELS,) * 2  # a card, with room for a crop about any point of it
PLAY_PIXELS = 4  # the spread of a figure's middle about that of what it hides
FOOT_PIXELS = 4  # the sigma of a figure's footprint
CHANGE_LEVELS = 45  # a greater difference says no more
VIEWS = 1100
BARE_CORRELATION, CARDS_TRIED = 0.97, 3  # a card that matches better has nothing on it
LIKELY = 0.5  # there is only one figure, so more likely than not will do
ASTRIDE_SHARE = 0.75  # of what it hides of one card: with so much of another, it may stand on either


@dataclass(frozen=True)
class Figure:
    classifier: PlaceClassifier

    def card_under(self, photo: Pyramid, cards: Sequence[Detection]) -> Detection | None:
        suspects = sorted((card for card in cards if card.score < BARE_CORRELATION), key=lambda card: card.score)
        hidden = {card: self._hidden(photo, card) for card in suspects[:CARDS_TRIED]}
        second, most = sorted([0, 0, *hidden.values()])[-2:]
        return max(hidden, key=hidden.__getitem__) if second < ASTRIDE_SHARE * most else None

    def _hidden(self, photo: Pyramid, card: Detection) -> float:
        """How much of that card the figure hides."""
        (taught, own), seen = _print_of(card.template), photo.supersample(card.pose @ _to_face(card.template), VIEW)
        seen = (seen * np.median((taught[own] + 4) / (seen[own] + np.float32(4)), axis=0)).clip(0, 255)
        change = cv2.blur(seen - taught, (3, 3))
        change = cv2.GaussianBlur(np.tanh(energy(change) / CHANGE_LEVELS**2) * own, (0, 0), FOOT_PIXELS)
        at = np.argwhere(change >= 0.5 * change.max()).mean(axis=0)[None, ::-1]
        is_there = self.classifier.chances(crops_at(seen, at), places_at(taught, at))[0, 1] >= LIKELY
        return float(change.sum() * is_there)


def figure_at(photo: Pyramid, to_table: Array, outline: Array, card_area: float) -> Cutout:
    """What lies within that outline. `card_area` is in the pixels of the table."""
    step, outline = card_area**0.5 / CARD_PIXELS, transform(to_table, outline)
    near, size = pose_at(outline.min(axis=0), step), tuple((np.ptp(outline, axis=0) / step + 2).astype(int).tolist())
    picture = photo.supersample(inverse(to_table) @ near, size)
    gain = min(1.3, BRIGHT_LEVELS / max(1, float(np.percentile(picture, 90))))
    return Cutout.of(picture * gain, filled(transform(inverse(near), outline), size))


def learn_figure(faces: Sequence[Template], home: Template, figure: Cutout) -> Figure:
    """It stands on its `home` about as often as on all the others."""
    prints, owns = zip(*map(_print_of, [*faces, *faces, *[home] * len(faces)]), strict=True)
    places = np.random.default_rng(0).uniform(-0.35, 0.35, (len(prints), 2)) * CARD_PIXELS + CROP_PIXELS
    places[:, 1] += VIEW[1] * np.arange(len(prints))
    traits = Traits(is_figure=True, cutouts=[figure], play=(PLAY_PIXELS, PLAY_PIXELS))
    return Figure(Synthesiser(np.vstack(prints), places, [traits], holes=~np.vstack(owns)).fitted(VIEWS))


def _to_face(face: Template) -> Array:
    return centred(VIEW, CARD_PIXELS / face.extent.prod() ** 0.5)


def _print_of(face: Template) -> tuple[Array, Array]:
    """With a mask of the card in it."""
    picture = face.pyramid.supersample(face.pose @ _to_face(face), VIEW)
    own = filled(face.corners(inverse(_to_face(face))), VIEW) > 0
    return picture * np.float32(BRIGHT_LEVELS / max(1, float(np.percentile(picture[own].max(axis=1), 90)))), own
