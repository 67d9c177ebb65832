"""What was taught of a pack: cards or tiles that are sought together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from calibration.images import Array, Image
from companion.vision.classify.catalogue import TWIN_CORRELATION, Calibration, Catalogue, calibrate, is_among
from companion.vision.classify.pairwise import Comparison
from companion.vision.core.geometry import UNIT_CORNERS, Pose, Pyramid, between, corners_of, inverse
from companion.vision.core.templates import FINE, Detection, Template
from companion.vision.detect.discs import FAINT_DISC, DiscBank, DiscSearch, learn_discs
from companion.vision.detect.instances import sides_of
from companion.vision.register.aligner import align, capture

BACK = "back"
DISC_PIXELS = 9  # across a card: enough to show the run of its road
# Two photos of one print differ in less than this, in square sides. A card's number makes several times as much.
SAME_PRINT_AREA = 0.001
SUIT_CORRELATION = 0.5  # with less, two cards of a suit have pictures of their own


@dataclass(frozen=True)
class Pack:
    templates: dict[str, Template]  # each face by its card's name, and the back
    side: float  # the shorter one, in the pixels of the lesson's photo
    discs: DiscBank
    calibration: Calibration
    twins: dict[str, list[tuple[str, Pose, float]]]  # of each card: as `Catalogue.twins` has them, by name
    back: str | None  # the name of the side that they share


class TaughtCatalogue(Catalogue):
    """Its twins were found at teaching, which spares a game's first looks the search for them."""

    def __init__(self, pack: Pack, examples: Sequence[Template] = ()) -> None:
        super().__init__([*pack.templates.values(), *examples])
        self._has_examples = bool(examples)
        self._taught_twins = {
            pack.templates[name]: [Detection(pack.templates[other], pose, alike) for other, pose, alike in twins]
            for name, twins in pack.twins.items()
        }

    def twins(self, template: Template) -> list[Detection]:
        taught = self._taught_twins.get(template, [])
        found = super().twins(template) if self._has_examples else []
        return [*taught, *(twin for twin in found if not is_among(taught, twin.template, twin.pose))]


def learn_pack(
    taught: Sequence[Template],
    side: float,
    patterns: int,
    suits: Sequence[Sequence[str]] = (),
    back: str | None = BACK,
    disc_pixels: int = DISC_PIXELS,
) -> Pack:
    """The cards of one of the `suits` lie the same way up, and may differ by a number alone."""
    templates = {template.label: template for template in taught}
    catalogue, twins = Catalogue(taught), {}
    for name, template in templates.items():
        suit = [
            templates[other] for suit in suits if name in suit for other in templates if other in suit and other != name
        ]
        twins[name] = [(twin.label, twin.pose, twin.correlation) for twin in _twins(catalogue, template, suit)]
    return Pack(templates, side, learn_discs(taught, patterns, disc_pixels), calibrate(taught, FINE), twins, back)


def _twins(catalogue: Catalogue, template: Template, suit: Sequence[Template]) -> list[Detection]:
    """A strip of cloth in one's picture costs more correlation than another number does, so a suit needs less."""
    twins = catalogue.twins(template)
    missed = (other for other in suit if not is_among(twins, other, template.pose))
    matches = (capture(template.pyramid, other, template.pose, SUIT_CORRELATION) for other in missed)
    fitted = (align(template.pyramid, match.template, match.pose, projective=True) for match in matches if match)
    return [*twins, *(replace(match, pose=inverse(template.pose) @ match.pose) for match in fitted)]


def laid_like(photo: Pyramid, corners: Array, others: Sequence[Array]) -> Array:
    """A card's corners. Where a cloth's pattern led them astray, the other cards of its suit show where it lies."""
    for other in others:
        size = tuple(np.rint(sides_of(other)).astype(int).tolist())
        mate = Template("", photo.supersample(between(corners_of(size), other), size))
        if capture(photo, mate, between(UNIT_CORNERS * mate.extent, corners), SUIT_CORRELATION):
            return corners
        middle, side, bank = corners.mean(axis=0), min(size), learn_discs([mate], 2 * DISC_PIXELS, DISC_PIXELS)
        discs = DiscSearch(photo, bank, side, (*middle - side, *middle + side))
        for match in (match for peak in discs.reranked(FAINT_DISC)[:3] for match in discs.matches(peak, 1)):
            if (found := capture(photo, mate, match.pose, SUIT_CORRELATION)) and found.correlation > TWIN_CORRELATION:
                return found.corners
    return corners


def twins_in(pictures: Mapping[str, Image], name: str) -> list[str]:
    """The other cards that differ from that one by a mark at most."""
    templates = {label: Template(label, picture) for label, picture in pictures.items()}
    return [twin.label for twin in Catalogue(list(templates.values())).twins(templates[name]) if twin.label != name]


def same_prints(pictures: Mapping[str, Image]) -> Iterator[tuple[str, str]]:
    """The pairs of those cards that no photo could tell apart."""
    catalogue = Catalogue([Template(name, picture) for name, picture in pictures.items()])
    for template in catalogue.templates:
        itself = Detection(template, template.pose)
        comparison = Comparison(template.pyramid, itself)
        for twin in (twin for twin in catalogue.twins(template) if twin.template is not template):
            if comparison.test(itself, replace(twin, pose=template.pose @ twin.pose)).difference < SAME_PRINT_AREA:
                yield template.label, twin.label
