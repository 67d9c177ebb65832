"""Runs the small convolutional networks that `training/` makes. They know what things are like, and no game's art."""

import threading
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.photometry import Palette, log_opponent

WEIGHTS = Path(__file__).parents[1] / "weights"
STRIDE = 32  # the networks halve a picture five times at most
_running = threading.Lock()  # a network keeps its layers' results between calls


def against_table(picture: Image, surroundings: Image | None = None) -> Array:
    """(h, w, 3) → (h, w, 4): each colour less the usual one, and how rare it is. Most of a photo is table."""
    colours = log_opponent(picture)
    around = (colours if surroundings is None else log_opponent(surroundings))[::3, ::3].reshape(-1, 3)
    rarity = -0.4 * np.log(Palette(around).share(colours) + 1e-4) - 2
    return np.dstack([2 * (colours - np.median(around, axis=0)), rarity]).astype(np.float32)


def run(name: str, planes: Array) -> Array:
    """(h, w, channels) → the network's (channels, h / stride, w / stride), for planes of any size."""
    height, width = planes.shape[:2]
    padded = cv2.copyMakeBorder(planes, 0, -height % STRIDE, 0, -width % STRIDE, cv2.BORDER_REFLECT)
    with _running:
        network = _loaded(name)
        network.setInput(np.ascontiguousarray(padded.transpose(2, 0, 1))[None])
        answer: Array = network.forward()[0]
    stride = len(padded) // answer.shape[1]
    return answer[:, : -(-height // stride), : -(-width // stride)]


@cache
def _loaded(name: str) -> cv2.dnn.Net:
    return cv2.dnn.readNetFromONNX(np.fromfile(WEIGHTS / f"{name}.onnx", np.uint8))
