"""What is drawn on a photo to show a reading."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from calibration.images import Image, Point

Tone = Literal["right", "fault", "unsure", "plain"]
COLOURS: dict[Tone, tuple[int, int, int]] = {
    "right": (90, 210, 40),
    "fault": (50, 40, 240),
    "unsure": (0, 185, 255),
    "plain": (255, 255, 255),
}
INK = (40, 30, 25)
CLOSE_UP_PIXELS = 1000
# Of the photo: enough round a fault to see where on the table it is.
MARGIN_SHARE, LEAST_SHARE = 0.08, 0.35


@dataclass(frozen=True)
class Mark:
    """An outline through the points. One point is a ring of that radius, or with no radius only the label."""

    points: tuple[Point, ...]
    tone: Tone = "plain"
    label: str = ""  # digits and plain letters: OpenCV draws no others
    radius: float = 0


def draw_marks(photo: Image, marks: Iterable[Mark]) -> Image:
    return _drawn(photo.copy(), marks, pen=max(1, round(max(photo.shape) / 700)))


def close_up(photo: Image, marks: Sequence[Mark]) -> Image:
    """For a phone, where a whole table is too small to read: the part with the faults, or else with all the marks."""
    shown = [mark for mark in marks if mark.tone == "fault"] or marks
    size = np.array(photo.shape[1::-1])
    points = np.array([point for mark in shown for point in mark.points] or [(0, 0), photo.shape[1::-1]])
    low, high = points.min(axis=0), points.max(axis=0)
    span = np.minimum(np.maximum(high - low + MARGIN_SHARE * size.max(), LEAST_SHARE * size), size).astype(int)
    left, top = np.clip((low + high - span) / 2, 0, size - span).astype(int)
    scale = CLOSE_UP_PIXELS / span.max()
    smooth = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    part = photo[top : top + span[1], left : left + span[0]]
    picture = cv2.resize(part, np.maximum(span * scale, 1).round().astype(int), interpolation=smooth)
    return _drawn(picture, marks, 3 if scale > 1 else 2, (left, top), scale)


def _drawn(picture: Image, marks: Iterable[Mark], pen: int, corner: Point = (0, 0), scale: float = 1) -> Image:
    for mark in marks:
        points = np.rint((np.array(mark.points) - corner) * scale).astype(np.int32)
        x, y = map(int, points.mean(axis=0))
        bold = pen * (2 if mark.tone == "fault" else 1)
        for colour, extra in ((INK, pen + 1), (COLOURS[mark.tone], 0)):
            if len(points) > 1:
                cv2.polylines(picture, [points], True, colour, bold + extra, cv2.LINE_AA)
            elif mark.radius:
                cv2.circle(picture, (x, y), round(mark.radius * scale), colour, bold + extra, cv2.LINE_AA)
            font, size, stroke = cv2.FONT_HERSHEY_DUPLEX, 0.3 * pen + 0.1, max(1, pen - 1)
            (width, height), _ = cv2.getTextSize(mark.label, font, size, stroke)
            foot = (x - width // 2, y + height // 2)
            cv2.putText(picture, mark.label, foot, font, size, colour, stroke + 2 * extra, cv2.LINE_AA)
    return picture
