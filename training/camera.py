"""What a home's light and a cheap camera do to a picture."""

import cv2
import numpy as np
from numpy.random import Generator

from calibration.images import Array, Image
from training.prints import noise


def photographed(random: Generator, scene: Array) -> Image:
    """(h, w, 3) floats in even light → bytes."""
    size = scene.shape[1], scene.shape[0]
    light = np.exp(random.uniform(-0.7, 0.1) * random.random() + random.uniform(0, 0.12) * noise(random, size, (0, 0)))
    if random.random() < 0.3:  # the shadow of a hand or a phone
        light *= 1 - random.uniform(0.05, 0.5) * (noise(random, size, (0.5, 0.5)) * random.uniform(2, 12) - 1).clip(
            0, 1
        )
    photo = cv2.transform(scene * cv2.merge([light.astype(np.float32)] * 3), np.diag(np.exp(random.normal(0, 0.07, 3))))
    if random.random() < 0.15:  # glare
        veil = cv2.merge([random.uniform(0.05, 0.5) * (0.5 + 0.5 * noise(random, size, (0, 0))).clip(0, 1)] * 3)
        photo += (255 - photo) * veil
    photo = cv2.GaussianBlur(
        photo, (0, 0), random.uniform(0.3, 0.8) if random.random() < 0.85 else random.uniform(1, 2)
    )
    if random.random() < 0.4:  # sharpening
        photo += random.uniform(0, 0.9) * (photo - cv2.GaussianBlur(photo, (0, 0), 1))
    photo += random.uniform(0.3, 2) ** 2 * random.standard_normal(photo.shape, np.float32)
    taken = photo.clip(0, 255).astype(np.uint8)
    if random.random() < 0.5:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(70, 98))]
        taken = cv2.imdecode(cv2.imencode(".jpg", taken, quality)[1], cv2.IMREAD_COLOR)
    return np.asarray(taken)
