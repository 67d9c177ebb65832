"""What was taught of cards of one size."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from calibration.images import Image
from companion.vision.classify import Calibration, Catalogue, calibrate
from companion.vision.geometry import Pose
from companion.vision.pairwise import Comparison
from companion.vision.propose.discs import DiscBank, learn_discs
from companion.vision.templates import FINE, Detection, Template

BACK = "back"
DISC_PIXELS = 9  # across a card: enough to show the run of its road
# Two photos of one print differ in less than this, in square sides. A card's number makes several times as much.
SAME_PRINT_AREA = 0.001


@dataclass(frozen=True)
class Pack:
    templates: dict[str, Template]  # each face by its card's name, and the back
    side: float  # the shorter one, in the pixels of the lesson's photo
    discs: DiscBank
    calibration: Calibration
    twins: dict[str, list[tuple[str, Pose, float]]]  # of each card: as `Catalogue.twins` has them, by name


class TaughtCatalogue(Catalogue):
    """Its twins were found at teaching, which spares a game's first looks the search for them."""

    def __init__(self, pack: Pack) -> None:
        super().__init__(list(pack.templates.values()))
        self._taught_twins = {
            name: [Detection(pack.templates[other], pose, alike) for other, pose, alike in twins]
            for name, twins in pack.twins.items()
        }

    def twins(self, template: Template) -> list[Detection]:
        return self._taught_twins[template.label]


def learn_pack(pictures: Mapping[str, Image], side: float, patterns: int) -> Pack:
    templates = [Template(name, picture) for name, picture in pictures.items()]
    discs = learn_discs(templates, patterns, DISC_PIXELS)
    catalogue = Catalogue(templates)
    twins = {
        each.label: [(twin.label, twin.pose, twin.correlation) for twin in catalogue.twins(each)] for each in templates
    }
    return Pack(dict(zip(pictures, templates, strict=True)), side, discs, calibrate(templates, FINE), twins)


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
