"""Guesses poses from matching keypoints. Richly printed pieces show so at any size, even with their middle covered."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Image, fit_within
from companion.vision.core.geometry import Pose, enlarging, inverse, transform
from companion.vision.core.templates import Template

MOST_IN_PHOTO, MOST_ON_TEMPLATE = 8000, 300
# SIFT takes 240 bytes a pixel, and the sweep finds the pieces that are too small for it.
MOST_PIXELS = 750_000
# Look-alikes share their keypoints, so a match only has to stand out from the match this far down the list.
NEAREST, STANDS_OUT = 4, 0.85
MATCHED_AT_ONCE = 64  # keypoints, whose distances then stay in the processor's cache
# Matches agree when they put a piece's middle within this share of its side; so many make a guess.
AGREEING_SIDES, LEAST_AGREEING = 0.2, 3


@dataclass(frozen=True)
class Keypoints:
    places: Array  # as complex numbers
    arrows: Array  # each one's size and direction, as a complex number
    looks: Array


def keypoints_of(picture: Image, most: int) -> Keypoints:
    grey = cv2.normalize(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), None, 0, 255, cv2.NORM_MINMAX)
    points, looks = cv2.SIFT.create(most, contrastThreshold=0.02).detectAndCompute(grey, None)
    return Keypoints(
        np.array([complex(*point.pt) for point in points], complex),
        np.array([point.size * np.exp(1j * np.radians(point.angle)) for point in points], complex),
        np.zeros((0, 128), np.uint8) if looks is None else looks.astype(np.uint8),
    )


def learn_keypoints(template: Template) -> Keypoints:
    """In the template's own units."""
    found = keypoints_of(template.picture, MOST_ON_TEMPLATE)
    if not len(found.places):
        return found
    places = transform(inverse(template.pose), np.column_stack([found.places.real, found.places.imag])) @ [1, 1j]
    return Keypoints(places, found.arrows / template.pose[0, 0], found.looks)


def guess_poses(photo: Image, taught: Sequence[Keypoints]) -> Iterator[tuple[int, Pose]]:
    """The number of a template, and a pose on which several of its keypoints agree."""
    small = fit_within(photo, round(math.sqrt(MOST_PIXELS * max(photo.shape[:2]) / min(photo.shape[:2]))))
    seen, looks = keypoints_of(small, MOST_IN_PHOTO), np.concatenate([template.looks for template in taught])
    if len(looks) <= NEAREST or not len(seen.looks):
        return
    here, there = _matches(seen.looks, looks)
    zoom = photo.shape[1] / small.shape[1]
    for number, template in enumerate(taught):
        own = (there >= 0) & (there < len(template.looks))
        turns = seen.arrows[here[own]] / template.arrows[there[own]]
        yield from (
            (number, enlarging(zoom) @ pose)
            for pose in _agreed(template.places[there[own]], seen.places[here[own]], turns)
        )
        there = there - len(template.looks)


def _matches(seen: Array, taught: Array) -> Array:
    """The numbers of keypoints that look alike: a row for the photo's, and one for the templates'."""
    pairs, taught = [], taught.astype(np.float32)
    # One product then gives the squared distances. They are whole numbers, and small enough to be exact.
    others = np.column_stack([-2 * taught, np.square(taught).sum(axis=1), np.ones(len(taught), np.float32)])
    for start in range(0, len(seen), MATCHED_AT_ONCE):
        some = seen[start : start + MATCHED_AT_ONCE].astype(np.float32)
        squares = np.column_stack([some, np.ones(len(some), np.float32), np.square(some).sum(axis=1)]) @ others.T
        rows, nearest, least = np.arange(len(some)), [], []
        for _ in range(NEAREST + 1):  # several times quicker than partitioning each row
            nearest.append(squares.argmin(axis=1))
            least.append(squares[rows, nearest[-1]])
            squares[rows, nearest[-1]] = np.inf
        here, rank = np.nonzero(np.transpose(least) < STANDS_OUT**2 * least[-1][:, None])
        pairs.append(np.column_stack([here + start, np.array(nearest)[rank, here]]))
    return np.concatenate(pairs).T


def _agreed(on_piece: Array, in_photo: Array, turns: Array) -> Iterator[Pose]:
    middles = in_photo - turns * on_piece
    slack = AGREEING_SIDES * np.abs(turns)[:, None]
    agree = (np.abs(middles - middles[:, None]) < slack) & (np.abs(turns - turns[:, None]) < 2 * slack)
    while len(agree) and (group := agree[agree.sum(axis=1).argmax()].copy()).sum() >= LEAST_AGREEING:
        agree[group], agree[:, group] = False, False
        source, target = on_piece[group] - on_piece[group].mean(), in_photo[group] - in_photo[group].mean()
        # Points close together say little of size and turn, so the keypoints' own arrows have a small say too.
        turn = (np.vdot(source, target) + 0.01 * turns[group].mean()) / (np.vdot(source, source) + 0.01)
        middle = in_photo[group].mean() - turn * on_piece[group].mean()
        yield np.array([[turn.real, -turn.imag, middle.real], [turn.imag, turn.real, middle.imag], [0, 0, 1]])
