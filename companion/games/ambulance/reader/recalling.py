"""A card that the ambulance hides is still there, and moves along when the family slides the road."""

import math
from collections.abc import Iterator, Sequence

import cv2

from companion.games.ambulance.reader.figure import Figure, card_under
from companion.games.ambulance.reader.scene import Scene
from companion.vision.aligning import Fit, Pose, side_of, within
from companion.vision.pieces.naming import Named
from companion.vision.pieces.search import MOST_OVERLAP

# Cards of a road lie one side apart, or a little more; a card in the next row but one does not count.
NEIGHBOUR_SIDES = 1.6
# When a road is pushed along, its cards slip against each other by less than this, in sides.
SLIP_SIDES = 0.3
# What shows round the ambulance is as alike as this at least, shadow and all. Bare table is not.
PEEPING_LIKENESS = 0.45


def recall(scene: Scene, before: Sequence[Fit], figure: Figure) -> None:
    """Completes the scene from the cards that lay face up when all were last in view."""
    plain = {card.fit.face.name: card.fit for card in scene.streets if card.sure}
    for old in before:
        if old.face.name not in plain:
            any(_found_again(scene, Fit(old.face, pose, 0), figure) for pose in _places(old, before, plain))


def _places(old: Fit, before: Sequence[Fit], now: dict[str, Fit]) -> Iterator[Pose]:
    """As it lay against each of its neighbours; and where it lay."""
    for other in before:
        if other.face.name in now and math.dist(other.centre, old.centre) < NEIGHBOUR_SIDES * side_of(old.pose):
            yield within(now[other.face.name].pose, within(cv2.invertAffineTransform(other.pose), old.pose))
    yield old.pose


def _found_again(scene: Scene, expected: Fit, figure: Figure) -> bool:
    there = [card for card in scene.streets if card.fit.overlap(expected) > MOST_OVERLAP]
    if there:
        card = there[0]
        fits = [fit for fit in (card.fit, *card.rivals) if fit.face is expected.face and _lies_like(fit, expected)]
        if not fits or not scene.ambulance or card_under(scene.ambulance, scene.face_up) is not card.fit:
            return False
        scene.streets = [Named(fits[0]) if other is card else other for other in scene.streets]
        return True
    if scene.complete or not (ambulance := figure.find(scene.photo, [expected])):
        return False
    peeping = figure.look_beneath(scene.photo, ambulance, expected)
    if peeping.likeness < PEEPING_LIKENESS or not _lies_like(peeping, expected):
        return False
    scene.streets.append(Named(peeping))
    scene.ambulance = ambulance
    return True


def _lies_like(fit: Fit, expected: Fit) -> bool:
    return max(map(math.dist, fit.corners, expected.corners)) < SLIP_SIDES * side_of(expected.pose)
