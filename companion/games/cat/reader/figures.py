"""Finds the firefighter among the things that lie on the house."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array
from companion.games.cat.house import Figure, House
from companion.games.cat.reader.light import Scene

COLOURS = 5  # a coat, a helmet, a face, and what is printed on them
SAME_COLOUR_LEVELS = 38
SHADES = (0.8, 1.0, 1.2)  # a figure is lit from another side in every place
# Against the figure as it was taught: half of it may match what it stands on, and the cat and a shadow add to it.
AREAS = (0.3, 3.5)
LEAST_LIKENESS = 0.55  # the share of his colours that is there
LARGE_LIKENESSES = (1.5, 1.6, 3), (0, 0.6, 0.8)  # the least, by a thing's area against his
OWN_COLOURS_LIKENESS = 0.5  # the same for those that the cat has not
CLEAR_LEAD = 0.15  # in the same shares, over anything else on the house
# Of the way to the next nearest space: a figure half way between two is on neither.
MOST_OFFSET = 0.62


@dataclass(frozen=True)
class Thing:
    mask: Array  # of its box
    corner: tuple[int, int]
    colours: Array  # one row for each pixel
    places: Array

    @property
    def centre(self) -> Array:
        return np.asarray(self.places.mean(axis=0))


def things(scene: Scene, changed: Array, least_area: float) -> Iterator[Thing]:
    """Each patch of change, with its holes filled: a figure's coat may be just like the wall."""
    solid = cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    solid = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7)))
    for outline in cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if cv2.contourArea(outline) >= least_area:
            x, y, wide, high = cv2.boundingRect(outline)
            mask = cv2.fillPoly(np.zeros((high, wide), np.uint8), [outline], 1, offset=(-x, -y)) > 0
            yield Thing(
                mask, (x, y), scene.picture[y : y + high, x : x + wide][mask], np.argwhere(mask)[:, ::-1] + (x, y)
            )


def learn_figure(thing: Thing) -> Figure:
    inner = cv2.erode(thing.mask.astype(np.uint8), np.ones((3, 3), np.uint8), borderValue=0)[thing.mask] > 0
    pixels = thing.colours[inner] if inner.sum() > 4 * COLOURS else thing.colours
    left, colours = pixels, list[Array]()
    while len(colours) < COLOURS and len(left):
        near = np.linalg.norm(left[:: len(left) // 300 + 1, None] - left, axis=2) < SAME_COLOUR_LEVELS
        members = near[near.sum(axis=1).argmax()]
        colours.append(left[members].mean(axis=0))
        left = left[~members]
    palette = np.array(colours, np.float32)
    return Figure(palette, np.bincount(_nearest(palette, pixels), minlength=len(palette) + 1)[:-1])


def _nearest(palette: Array, pixels: Array) -> Array:
    """The number of each pixel's colour, and one more than the last for none."""
    apart = np.square(pixels[:, None] - palette).sum(axis=2)
    return np.where(apart.min(axis=1) < SAME_COLOUR_LEVELS**2, apart.argmin(axis=1), len(palette))


def likeness(figure: Figure, thing: Thing) -> tuple[float, Array]:
    """The share of the figure's colours that the thing has, and where the middle of those is."""
    best, centre = 0.0, thing.centre
    for shade in SHADES:
        nearest = _nearest(figure.colours * shade, thing.colours)
        areas = np.bincount(nearest, minlength=len(figure.areas) + 1)[:-1]
        # By roots, so that a small helmet has a say beside a large coat.
        share = float(np.minimum(areas / np.maximum(figure.areas, 1) * 1.3, 1) @ np.sqrt(figure.areas))
        if (share := share / float(np.sqrt(figure.areas).sum())) > best:
            best, centre = share, thing.places[nearest < len(figure.areas)].mean(axis=0)
    return best, centre


def _is_the_cat_alone(firefighter: Figure, cat: Figure, thing: Thing, alike: float) -> bool:
    """A cat may be the colour of his coat, so it counts whether his other colours are there."""
    if len(thing.places) > 1.9 * cat.areas.sum() or likeness(cat, thing)[0] < alike + CLEAR_LEAD / 2:
        return False
    own = _nearest(cat.colours, firefighter.colours) == len(cat.colours)
    if not firefighter.areas[own].any():
        return True
    return likeness(Figure(firefighter.colours[own], firefighter.areas[own]), thing)[0] < OWN_COLOURS_LIKENESS


def find_firefighter(house: House, scene: Scene, changed: Array) -> tuple[int, Thing] | None:
    """His space, unless he is hidden, between spaces, or not to be told from something else."""
    area, found = float(house.firefighter.areas.sum()), []
    for thing in things(scene, changed, AREAS[0] * area):
        if len(thing.places) > AREAS[1] * area + (2 * house.cat.areas.sum() if house.cat else 0):
            continue
        alike, centre = likeness(house.firefighter, thing)
        if house.cat and _is_the_cat_alone(house.firefighter, house.cat, thing, alike):
            continue
        # The more there is of a thing, such as a hand on a wall of its own colour, the more colours it has by chance.
        if alike < np.interp(len(thing.places) / area, *LARGE_LIKENESSES):
            continue
        found.append((alike, centre, thing))
    found.sort(key=lambda entry: -entry[0])
    if not found or found[0][0] < LEAST_LIKENESS:
        return None
    (best, centre, thing), *others = found
    # The cat's rim takes on the roof's colour, which may be that of his coat. It is no rival to the man himself.
    rivals = (
        alike for alike, _, other in others if not house.cat or likeness(house.cat, other)[0] < alike + CLEAR_LEAD
    )
    if any(alike > best - CLEAR_LEAD for alike in rivals):
        return None
    away = np.linalg.norm(house.plan.spaces - centre, axis=1)
    nearest, second = np.argsort(away)[:2]
    # The truck is long, and he may stand anywhere on it.
    reach = np.sqrt(area) * (2.5 if nearest == 0 else 1.6)
    return (int(nearest), thing) if away[nearest] < min(MOST_OFFSET * away[second], reach) else None
