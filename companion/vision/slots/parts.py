"""A board that is put together from parts lies a little differently each time. Block matching moves each part back."""

import cv2
import numpy as np

from calibration.images import Array
from companion.vision.core.photometry import channel_sum
from companion.vision.slots.lighting import CHANGE_LEVELS, Scene, Step

# Of a board, in lines too thin to be things. Noise and shadows leave less; a part two pixels off leaves more.
MOST_THIN_SHARE = 0.015
REACH = 3  # steps of two pixels each way: about half a centimetre
CELL_PIXELS, WINDOW_CELLS = 8, 7  # a window is two tokens wide, so that no piece can outvote the print around it
MOVE_COST = 0.06  # of a window's mismatch, for each step: a plain wall, or a hand, stays where it is


def is_out_of_place(scene: Scene, board: Array) -> bool:
    changed = scene.touched & board & scene.shown
    thick = cv2.dilate(cv2.morphologyEx(changed, cv2.MORPH_OPEN, None, iterations=2), None)
    return bool(np.count_nonzero(changed > thick) > MOST_THIN_SHARE * np.count_nonzero(board))


def putting_back(scene: Scene) -> Step:
    """For the upright picture that the scene was made of: it puts each part where it lay in the lesson."""
    height, width = scene.picture.shape[:2]
    seen, empty = (cv2.convertScaleAbs(cv2.pyrDown(each)) for each in (scene.picture, scene.empty))
    padded = cv2.copyMakeBorder(seen, *[REACH] * 4, cv2.BORDER_REPLICATE)
    moves, cells = np.argwhere(np.ones((2 * REACH + 1,) * 2)), (width // CELL_PIXELS, height // CELL_PIXELS)
    mismatches = []
    for y, x in moves:
        off = channel_sum(cv2.absdiff(padded[y : y + len(seen), x : x + seen.shape[1]], empty))
        off = cv2.threshold(off, 2 * CHANGE_LEVELS, 0, cv2.THRESH_TRUNC)[1].astype(np.float32)
        off = cv2.resize(off, cells, interpolation=cv2.INTER_AREA)
        # Shiftable windows: beside a seam, the one counts that lies on one part alone.
        centred = cv2.blur(off, (WINDOW_CELLS,) * 2)
        shifted = cv2.erode(centred, np.ones((WINDOW_CELLS,) * 2, np.uint8))
        mismatches.append(shifted + centred / 2 + cv2.blur(off, (3, 3)))
    moves = moves - REACH
    costs = (np.array(mismatches) + 1) * (1 + MOVE_COST * np.hypot(*moves.T))[:, None, None]
    # A mean of the best few moves is finer than their step.
    weights = (costs.min(axis=0) / costs) ** 24
    flow = (2 * np.tensordot(weights, moves[:, ::-1], (0, 0)) / weights.sum(axis=0)[..., None]).astype(np.float32)
    places = np.indices((width, height), np.float32).T + cv2.resize(
        cv2.medianBlur(flow[..., [0, 1, 1]], 5)[..., :2], (width, height)
    )
    places = np.ascontiguousarray(places)
    return lambda picture: cv2.remap(picture, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
