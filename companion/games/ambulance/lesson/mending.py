"""Mends the outlines of cards that are partly the colour of the cloth, such as a pale sky on a white table."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np

from calibration.cutting import Cutout
from calibration.images import Array, Image
from companion.vision.aligning import Pyramid, in_photo, on_face, pose_at, within
from companion.vision.comparing import tones

# Scraps of one card lie nearer together than this, in sides, and together are no longer than that beside the largest.
SCRAP_GAP_SIDES, SCRAP_LENGTH = 0.2, 1.08
# A card that was cut well fills this share of its rectangle; round corners and a slanted camera take the rest.
WELL_FILLED = 0.92
# Cards that lie near each other are drawn the same size to within this factor.
SAME_SIZE = 1.06
NEIGHBOURS = 3
MOST_TURN_DEGREES = 10  # by which a ragged outline's rectangle may be askew
SLACK_PIXELS = 4  # a ragged outline takes in this much of the card's shadow


def joined(things: Sequence[Cutout], wanted: int) -> list[Cutout]:
    """With the scraps of each card as one thing, largest first."""
    things = list(things)
    if not wanted < len(things) <= 6 * wanted:
        return things
    largest = np.sort(things[0].size)
    for _gap, one, other in _close_pairs(things, SCRAP_GAP_SIDES * largest[0]):
        parts = [thing for thing in things if any(_holds(thing, scrap) for scrap in (one, other))]
        both = _as_one(parts)
        if len(parts) > 1 and (np.sort(both.size) < SCRAP_LENGTH * largest).all():
            things = [thing for thing in things if all(thing is not part for part in parts)] + [both]
    return sorted(things, key=lambda thing: -thing.area)


def mended(photo: Image, table: Image, cards: Sequence[Cutout]) -> list[Cutout]:
    """Cards of one size. Each that was cut ragged or too small gets the rectangle of its well cut neighbours."""
    short, long = np.quantile([sorted(card.size) for card in cards], 0.75, axis=0)
    filled = [card for card in cards if card.area > WELL_FILLED * max(card.size[0] * card.size[1], 0.8 * short * long)]
    photos = Pyramid(photo), Pyramid(cv2.resize(table, photo.shape[1::-1]))
    whole = []
    for card in cards:
        near = sorted(filled, key=lambda other: float(np.hypot(*np.subtract(other.centre, card.centre))))[:NEIGHBOURS]
        size = np.median([sorted(other.size) for other in near], axis=0) if near else np.array([short, long])
        good = any(card is other for other in filled) and (np.sort(card.size) * SAME_SIZE > size).all()
        fits_in = (np.sort(card.size) < 1.2 * size).all()
        whole.append(_refitted(photos, card, size) if fits_in and not good else card)
    return whole


def _close_pairs(things: Sequence[Cutout], most: float) -> list[tuple[float, Cutout, Cutout]]:
    pairs = [
        (float(np.linalg.norm(one.outline[::4, None] - other.outline[::4], axis=2).min()), one, other)
        for one, other in combinations(things, 2)
        if np.abs(np.subtract(one.centre, other.centre)).max() < max(*one.size, *other.size) + most
    ]
    return sorted((pair for pair in pairs if pair[0] < most), key=lambda pair: pair[0])


def _holds(thing: Cutout, scrap: Cutout) -> bool:
    return bool((thing.outline == scrap.outline[0]).all(axis=1).any())


def _as_one(parts: Sequence[Cutout]) -> Cutout:
    outline = np.concatenate([part.outline for part in parts])
    x, y, width, height = cv2.boundingRect(outline.astype(np.int32))
    hull = cv2.convexHull(outline.astype(np.int32))
    mask = cv2.fillPoly(np.zeros((height, width), np.uint8), [hull], 1, offset=(-x, -y)) > 0
    corners = cv2.boxPoints(cv2.minAreaRect(hull)).astype(np.float64)
    corners = np.roll(corners, -int(corners.sum(axis=1).argmin()), axis=0)
    area, whole = sum(part.area for part in parts), all(part.whole for part in parts)
    return Cutout(outline, corners, area, (x, y, width, height), mask, whole)


def _refitted(photos: tuple[Pyramid, Pyramid], card: Cutout, size: Array) -> Cutout:
    """The rectangle of that size round the scraps whose sides lie best on edges that the empty table lacks."""
    reach, (x, y) = int(size[1]), card.corners[1] - card.corners[0]
    tries = []
    for turn in range(-MOST_TURN_DEGREES, MOST_TURN_DEGREES + 1):
        pose = within(pose_at(card.centre, 1, np.degrees(np.arctan2(y, x)) + turn), pose_at((-reach, -reach), 1))
        seen, bare = (tones(photo.sample(pose, (2 * reach, 2 * reach))) for photo in photos)
        points = on_face(pose, card.outline)
        low, high = points.min(axis=0), points.max(axis=0)
        (left, top), (right, bottom) = np.clip([low, high], 0, 2 * reach).astype(int)
        change = cv2.GaussianBlur(seen - bare, (0, 0), 0.8)
        along, down = _edges(change[top:bottom]), _edges(change[:, left:right].transpose(1, 0, 2))
        for width, height in (size, size[::-1]):
            across, left = _best_sides(along, low[0], high[0], round(width))
            upright, top = _best_sides(down, low[1], high[1], round(height))
            corners = np.array([(0, 0), (width, 0), (width, height), (0, height)]) + np.array([left, top])
            tries.append((across + upright, in_photo(pose, corners)))
    corners = max(tries, key=lambda tried: tried[0])[1]
    return replace(card, outline=corners, corners=corners, area=float(size.prod()))


def _edges(change: Array) -> Array:
    """For each column, how much of an edge runs down it. A faint one all along counts more than a short bold one."""
    steps = np.gradient(change, axis=1)
    lengths = np.linalg.norm(steps, axis=2, keepdims=True)
    edges: Array = np.linalg.norm((steps / np.sqrt(lengths + 1e-4)).mean(axis=0), axis=1)
    return edges


def _best_sides(edges: Array, low: float, high: float, length: int) -> tuple[float, int]:
    """How well two edges lie that far apart, and where the first is. What they leave out of low to high costs."""
    firsts = np.arange(len(edges) - length)
    left_out = np.maximum(firsts - low - SLACK_PIXELS, 0) + np.maximum(high - SLACK_PIXELS - firsts - length, 0)
    scores = edges[firsts] + edges[firsts + length] - 0.05 * left_out
    return float(scores.max()), int(scores.argmax())
