"""What a kitchen does to a photo of the practice table."""

import cv2
import numpy as np

from companion.practice.stage import HEIGHT, WIDTH, Stage

CLOTHS = ("checks", "stripes", "flowers")


class Clothed(Stage):
    """The practice table under a pattern of CLOTHS, or a plain cloth of that blue, green and red."""

    def __init__(self, cloth):
        super().__init__(0)
        self._laid = _cloth(cloth)

    def empty(self):
        return self._laid.copy()


def _cloth(kind):
    cloth = np.full((HEIGHT, WIDTH, 3), 228 if isinstance(kind, str) else kind, np.uint8)
    y, x = np.indices((HEIGHT, WIDTH))
    if kind == "checks":
        cloth[:] = np.array([(228, 228, 228), (140, 140, 215), (50, 50, 190)], np.uint8)[x // 34 % 2 + y // 34 % 2]
    elif kind == "stripes":
        cloth[(y + x // 14) % 26 < 8] = (130, 70, 30)
    elif kind == "flowers":
        random = np.random.default_rng(0)
        for middle in random.integers(0, (WIDTH, HEIGHT), (420, 2)):
            petals, size = random.integers(30, 240, 3).tolist(), int(random.integers(7, 18))
            cv2.line(cloth, middle, middle + random.integers(-50, 50, 2), (60, 130, 50), 5, cv2.LINE_AA)
            for way in np.exp(2j * np.pi * (np.arange(5) / 5 + random.random())) * size * 1.3:
                cv2.circle(cloth, middle + np.array([way.real, way.imag], int), size, petals, -1, cv2.LINE_AA)
            cv2.circle(cloth, middle, size * 2 // 3, (40, 200, 245), -1, cv2.LINE_AA)
    return cloth


def shot(photo, gain=1.0, veil=0.0, noise=2.0):
    grain = np.tile(np.random.default_rng(0).normal(0, noise, (270, 240, 3)).astype(np.float32), (4, 8, 1))
    return (photo * np.float32(gain) + np.float32(veil) + grain).clip(0, 255).astype(np.uint8)


def smeared(photo, pixels, across=False):
    return cv2.blur(photo, (1, pixels) if across else (pixels, 1))


def shadow(left_of):
    """A gain for `shot`."""
    return np.interp(np.arange(WIDTH), (left_of - 7, left_of + 7), (0.45, 1))[:, None]


def glare(at, levels=95, reach=230):
    """A veil for `shot`."""
    y, x = np.ogrid[:HEIGHT, :WIDTH]
    return levels * np.exp(-((x - at[0]) ** 2 + (y - at[1]) ** 2) / (2 * reach**2))[..., None]


def sleeve(scene, at, colour, width):
    """From the near edge to just past that point."""
    x, y = round(at[0]), round(at[1])
    cv2.line(scene, (x + 25, HEIGHT + 50), (x, y - 30), colour, width, cv2.LINE_AA)
    return scene


REFRAMINGS = {
    "smaller": lambda photo: cv2.resize(photo, None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA),
    "larger": lambda photo: cv2.resize(photo, None, fx=1.5, fy=1.5),
    "portrait": lambda photo: cv2.rotate(photo, cv2.ROTATE_90_CLOCKWISE),
    "farther": lambda photo: cv2.copyMakeBorder(photo, 330, 330, 380, 380, cv2.BORDER_REPLICATE),
}
BLIND = {
    "covered lens": lambda photo: shot(photo, 0, 6),
    "dark room": lambda photo: shot(photo, 0.02, noise=4),
    "dazzled": lambda photo: shot(photo, 0, 255),
    "thumbnail": lambda photo: photo[:9, :16].copy(),
}
