"""What lies on a board, apart from the shadows that it casts."""

import cv2
import numpy as np

from calibration.images import Array
from companion.vision.slots.lighting import DEEPEST_SHADOW, FAINT_LEVELS, Scene

SHADOW_TINT = 0.07  # of a colour's length: a shadow is lit by the room, whose colour is not the lamp's


def unshadowed(scene: Scene, changed: Array) -> Array:
    """Of a mask of bytes, what is more than the print in less light."""
    where = np.flatnonzero(changed)
    seen, empty = (picture.reshape(-1, 3)[where] for picture in (scene.picture, scene.empty))
    squares = np.einsum("ij,ij->i", empty, empty) + 1
    light = (np.einsum("ij,ij->i", seen, empty) / squares).clip(1 / DEEPEST_SHADOW, 1)
    off = seen - empty * light[:, None]
    things = np.zeros(changed.size, np.uint8)
    things[where] = np.einsum("ij,ij->i", off, off) > (FAINT_LEVELS / 2) ** 2 + SHADOW_TINT**2 * squares * light**2
    return things.reshape(changed.shape)


def joined(things: Array) -> Array:
    """Without the thin lines of edges out of place, and with the gaps closed where a thing is like the print."""
    solid = cv2.morphologyEx(things, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    closed: Array = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)))
    return closed


def thing_near(things: Array, at: Array, reach: float) -> Array:
    """(h, w) bytes: the patches whose middles are within reach of a point, crumbs aside."""
    _, labels, stats, centres = cv2.connectedComponentsWithStats(joined(things))
    areas = stats[:, cv2.CC_STAT_AREA] * (np.linalg.norm(centres - at, axis=1) < reach)
    areas[0] = 0
    return np.asarray((areas > areas.max() / 8)[labels].view(np.uint8))
