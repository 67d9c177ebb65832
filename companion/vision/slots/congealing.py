"""Learns a token from several of its kind on a board, by congealing: they are aligned, and what they share is kept."""

from collections.abc import Sequence

import cv2
import numpy as np

from calibration.images import Array
from companion.vision.core.geometry import Pose, Pyramid, centred, inverse, pose_at, side_of
from companion.vision.core.photometry import energy
from companion.vision.core.templates import Detection, Template
from companion.vision.slots.lighting import CHANGE_LEVELS
from companion.vision.slots.things import thing_near
from companion.vision.slots.tokens import TRIES, Pictures, Token, TokenSearch

ROUNDS = 3
ROOM = 1.25  # of a token's picture, beside the circle around what is known of it: more may come to light


def learn_token(label: str, pictures: Pictures, things: Sequence[Array]) -> tuple[Token, list[Pose]]:
    """`things` are masks of what each one changes on the plan. Also gives where each one lies."""
    points = [cv2.findNonZero(thing) for thing in things]
    centres = [np.array(cv2.minEnclosingCircle(each)[0]) for each in points]
    # Part of one may be just like what it lies on, and another may be no such token. The one to start from is the one
    # that explains most of the others.
    seeds = [TokenSearch(_seed(label, pictures, each)) for each in points]
    token = max(seeds, key=lambda seed: np.median([seed.propose(pictures, at, 1)[0][0] for at in centres])).token
    for last in range(ROUNDS, -1, -1):
        search = TokenSearch(token)
        found = [search.aligned(pictures, search.propose(pictures, at, TRIES[-1])) for at in centres]
        if last:
            token = _shared(label, pictures, things, found) or token
    return token, [each.pose for each in found]


def _seed(label: str, pictures: Pictures, points: Array) -> Token:
    centre, radius = cv2.minEnclosingCircle(points)
    size = (2 * round(radius) + 4,) * 2
    hull = cv2.fillConvexPoly(np.zeros(pictures.scene.changed.shape, np.uint8), cv2.convexHull(points), 255)
    mask = cv2.getRectSubPix(hull, size, centre)
    return Token(Template(label, cv2.getRectSubPix(pictures.scene.picture, size, centre), mask), mask)


def _shared(label: str, pictures: Pictures, things: Sequence[Array], found: Sequence[Detection]) -> Token | None:
    # The token takes the usual size and shape of them all, and not that of the first.
    shapes = [np.linalg.svd(each.pose[:2, :2])[1:] for each in found]
    usual = np.eye(3)
    usual[:2, :2] = np.median([back.T * sides @ back for sides, back in shapes], axis=0)
    size = (2 * round(side_of(usual) * ROOM / 2),) * 2
    moves = [each.pose @ inverse(usual) @ centred(size, 1) for each in found]
    cuts = np.array([pictures.seen.sample(move, size) for move in moves])
    picture = np.median(cuts, axis=0)
    agree = np.array([energy(cut - picture) for cut in cuts]) < (1.5 * CHANGE_LEVELS) ** 2
    differ = np.array(
        [Pyramid(one * np.float32(1)).sample(move, size) for one, move in zip(things, moves, strict=True)]
    )
    # A shadow does not turn with the token, and between a flame's tips each one shows something else.
    proven = (differ * agree).mean(axis=0) > 1.15 - agree.mean(axis=0)
    proven = cv2.morphologyEx(proven.view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8), anchor=(0, 0))
    proven = np.roll(proven, (1, 1), (0, 1))
    proven = thing_near(proven, np.array(size) / 2, size[0] / 3) & proven
    if proven.sum() < size[0]:
        return None
    points = cv2.findNonZero(proven)
    hull = cv2.fillConvexPoly(np.zeros_like(proven), cv2.convexHull(points), 1)
    # Fine print differs from one to the next with the focus.
    mask = hull & cv2.morphologyEx(proven | (agree.mean(axis=0) > 0.7), cv2.MORPH_CLOSE, None)
    centre, radius = cv2.minEnclosingCircle(points)
    cut = (2 * round(radius) + 6,) * 2
    move = pose_at(np.rint(centre) + 0.5) @ centred(cut, 1)
    proven = cv2.morphologyEx(proven, cv2.MORPH_CLOSE, None) & mask
    mask, proven = (cv2.warpAffine(plane * np.uint8(255), inverse(move)[:2], cut) for plane in (mask, proven))
    return Token(Template(label, Pyramid(picture).sample(move, cut), mask), proven)
