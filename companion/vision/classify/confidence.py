"""Confidence, calibrated at teaching on augmented views of the lesson's own pictures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from calibration.images import Array, Image
from companion.vision.core.geometry import Pose, Pyramid, inverse, pose_at
from companion.vision.core.templates import Template

# The right matches' poorest, and the wrong ones' best, that count. Beyond lie a few views spoilt past reading.
TAIL_SHARE = 0.1
_LOG_ODDS = math.log(99)


@dataclass(frozen=True)
class Separation:
    """How far a measure sets right matches apart from wrong ones, for one family's box.

    Confidence is logistic in the measure: 0.01 at what the better wrong matches reach, and 0.99 at what the poorer
    right ones do. `SURE` lies two thirds of the way.
    """

    wrong: float
    right: float

    @classmethod
    def measured(cls, wrong: Sequence[float] | Array, right: Sequence[float] | Array, least_gap: float) -> "Separation":
        """Where the two come nearer than `least_gap`, the right ones have to do better."""
        best_wrong = float(np.quantile(wrong, 1 - TAIL_SHARE))
        return cls(best_wrong, max(float(np.quantile(right, TAIL_SHARE)), best_wrong + least_gap))

    def log_odds(self, measure: float) -> float:
        return _LOG_ODDS * (2 * (measure - self.wrong) / (self.right - self.wrong) - 1)

    def confidence(self, measure: float) -> float:
        return logistic(self.log_odds(measure))


def logistic(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def augmented_view(template: Template, side: float, random: Generator, covered: bool = False) -> tuple[Pyramid, Pose]:
    """The template as a later photo may show it, with a side of about that many pixels; and its pose there."""
    width = round(side * (math.hypot(*template.extent) + 0.3))
    pose = pose_at((width / 2, width / 2), side * random.uniform(0.8, 1), random.uniform(0, 360))
    pose = pose @ (np.eye(3) + random.normal(0, 1, (3, 3)) * [[0.04, 0.04, 0], [0.04, 0.04, 0], [0.015, 0.015, 0]])
    view = template.pyramid.sample(template.pose @ inverse(pose), (width, width))
    if covered:  # by a figure
        at = (width / 2 + random.uniform(-0.35, 0.35, 2) * side).astype(int)
        cv2.circle(view, at, round(0.17 * side), random.uniform(0, 255, 3), -1)
    return Pyramid(augmented(view, random)), pose


def augmented(picture: Image, random: Generator) -> Image:
    """In another lamp's light, with a shadow, glare, blur and noise."""
    size = picture.shape[1], picture.shape[0]
    shade = np.exp(random.normal(-0.25, 0.15, (2, 2, 1)) + random.normal(0, 0.08, 3)).astype(np.float32)
    veil = random.uniform(0, 0.55) ** 2
    lit = cv2.GaussianBlur(picture * cv2.resize(shade, size), (0, 0), random.uniform(0.4, 1.1))
    noise = random.standard_normal(lit.shape, np.float32)
    return np.asarray(cv2.addWeighted(lit, 1 - veil, noise, random.uniform(1, 4), 255 * veil, dtype=cv2.CV_8U))
