"""A card that the ambulance hides is still there, and moves along when the family slides the road."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from companion.games.ambulance.reader.scene import Scene
from companion.vision.board.figures import Figure
from companion.vision.core.geometry import Pose, inverse
from companion.vision.core.templates import SURE, Detection
from companion.vision.pieces.finder import MOST_OVERLAP
from companion.vision.register.aligner import align_by_rim

# Cards of a road lie one side apart, or a little more; a card in the next row but one does not count.
NEIGHBOUR_SIDES = 1.6
# When a road is pushed along, its cards slip against each other by less than this, in sides.
SLIP_SIDES = 0.3
# What shows round the ambulance is as alike as this at least, shadow and all. Bare table is not.
PEEPING_CORRELATION = 0.45


def recall(scene: Scene, before: Sequence[Detection], figure: Figure) -> None:
    """Completes the scene from the cards that lay face up when all were last in view."""
    plain = {card.label: card for card in scene.streets if card.sure}
    for old in before:
        if old.label not in plain:
            any(_found_again(scene, Detection(old.template, pose, 0), figure) for pose in _places(old, before, plain))


def _places(old: Detection, before: Sequence[Detection], now: dict[str, Detection]) -> Iterator[Pose]:
    """As it lay against each of its neighbours; and where it lay."""
    for other in before:
        if other.label in now and math.dist(other.centre, old.centre) < NEIGHBOUR_SIDES * old.side:
            yield now[other.label].pose @ inverse(other.pose) @ old.pose
    yield old.pose


def _found_again(scene: Scene, expected: Detection, figure: Figure) -> bool:
    there = [card for card in scene.streets if card.overlap(expected) > MOST_OVERLAP]
    if there:
        card = there[0]
        matches = [
            match for match in (card, *card.rivals) if match.label == expected.label and _lies_like(match, expected)
        ]
        if not matches or scene.ambulance is not card:
            return False
        scene.ambulance = replace(matches[0], confidence=SURE, rivals=())
        scene.streets[scene.streets.index(card)] = scene.ambulance
        return True
    if scene.complete or not figure.card_under(scene.photo, [expected]):
        return False
    peeping = align_by_rim(scene.photo, expected)
    if peeping.correlation < PEEPING_CORRELATION or not _lies_like(peeping, expected):
        return False
    scene.ambulance = replace(peeping, confidence=SURE)
    scene.streets.append(scene.ambulance)
    return True


def _lies_like(match: Detection, expected: Detection) -> bool:
    return max(map(math.dist, match.corners, expected.corners)) < SLIP_SIDES * expected.side
