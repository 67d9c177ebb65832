"""What is drawn on a photo to show a reading."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from calibration.images import Image, Point, fit_within

Tone = Literal["right", "fault", "unsure", "plain"]
COLOURS: dict[Tone, tuple[int, int, int]] = {
    "right": (90, 210, 40),
    "fault": (50, 40, 240),
    "unsure": (0, 185, 255),
    "plain": (255, 255, 255),
}
INK = (40, 30, 25)


@dataclass(frozen=True)
class Mark:
    """An outline through the points. One point is a ring of that radius, or with no radius only the label."""

    points: tuple[Point, ...]
    tone: Tone = "plain"
    label: str = ""  # digits and plain letters: OpenCV draws no others
    radius: float = 0


def draw_marks(photo: Image, marks: Iterable[Mark], longest: int = 2304) -> Image:
    picture = fit_within(photo, longest).copy()
    scale, pen = picture.shape[1] / photo.shape[1], max(1, round(max(picture.shape) / 700))
    for mark in marks:
        points = np.rint(np.array(mark.points) * scale).astype(np.int32)
        x, y = map(int, points.mean(axis=0))
        bold = pen * (2 if mark.tone == "fault" else 1)
        for colour, extra in ((INK, pen + 1), (COLOURS[mark.tone], 0)):
            if len(points) > 1:
                cv2.polylines(picture, [points], True, colour, bold + extra, cv2.LINE_AA)
            elif mark.radius:
                cv2.circle(picture, (x, y), round(mark.radius * scale), colour, bold + extra, cv2.LINE_AA)
            font, size, stroke = cv2.FONT_HERSHEY_DUPLEX, 0.3 * pen + 0.1, max(1, pen - 1)
            (width, height), _ = cv2.getTextSize(mark.label, font, size, stroke)
            corner = (x - width // 2, y + height // 2)
            cv2.putText(picture, mark.label, corner, font, size, colour, stroke + 2 * extra, cv2.LINE_AA)
    return picture
