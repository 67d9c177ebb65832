"""Names for pictures and places in them."""

from typing import Any

import cv2
from numpy.typing import NDArray

Array = NDArray[Any]
Image = NDArray[Any]  # rows, columns and B, G, R bytes, unless a name says otherwise
Point = tuple[float, float]  # x to the right, y down, in pixels

# A table photo's channels differ by tens of levels somewhere; a grey JPEG's only by rounding.
GREY_SPREAD_LEVELS = 6


def fit_within(image: Image, longest: int) -> Image:
    """The image, made smaller if a side is longer than that."""
    scale = longest / max(image.shape[:2])
    if scale >= 1:
        return image
    size = (max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale)))
    smaller: Image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return smaller


def is_grey(image: Image) -> bool:
    """Whether the photo has no colour at all."""
    samples = (image[::step, ::step] for step in (128, 16))  # a few pixels show the colour in most photos
    return all((sample.max(axis=2) - sample.min(axis=2)).max() <= GREY_SPREAD_LEVELS for sample in samples)


def jpeg_bytes(image: Image, quality: int = 92) -> bytes:
    return bytes(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1])
