"""A photo at several sizes, and upright views into it."""

import cv2
import numpy as np

from calibration.images import Array, Image


def carry(homography: Array, points: object) -> Array:
    """Where the homography takes the points, as rows of x and y."""
    carried: Array = cv2.perspectiveTransform(np.asarray(points, np.float64).reshape(1, -1, 2), homography)[0]
    return carried


def enlarging(factor: float) -> Array:
    """From the pixels of a picture to those of one that many times its size."""
    return np.array([[factor, 0, (factor - 1) / 2], [0, factor, (factor - 1) / 2], [0, 0, 1]])


def shifting(x: float, y: float) -> Array:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], np.float64)


def scale_of(homography: Array, size: tuple[int, int]) -> float:
    """How many times larger the homography makes a picture of that width and height."""
    area = cv2.contourArea(carry(homography, corners_of(size)).astype(np.float32))
    return float(np.sqrt(area / (size[0] * size[1])))


def corners_of(size: tuple[int, int]) -> Array:
    return np.array([[0, 0], [size[0], 0], size, [0, size[1]]], np.float32) - 0.5


class Views:
    def __init__(self, photo: Image) -> None:
        self.size = (photo.shape[1], photo.shape[0])
        self._halves = [photo]

    def halved(self, times: int) -> Image:
        while len(self._halves) <= times:
            last = self._halves[-1]
            if min(last.shape[:2]) < 2:
                return last
            even = last[: last.shape[0] // 2 * 2, : last.shape[1] // 2 * 2]
            self._halves.append(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        return self._halves[times]

    def shrunk(self, factor: float) -> Image:
        """The photo, that many times smaller."""
        times = max(0, int(np.log2(factor) + 1e-6))
        rest = 2**times / factor
        small: Image = cv2.resize(self.halved(times), None, fx=rest, fy=rest, interpolation=cv2.INTER_LINEAR)
        return small

    def upright(self, to_photo: Array, size: tuple[int, int]) -> Image:
        """The picture of that width and height whose pixels the homography takes to the photo's."""
        times = int(np.clip(np.log2(scale_of(to_photo, size) + 1e-6) + 0.3, 0, 6))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        picture: Image = cv2.warpPerspective(
            self.halved(times), enlarging(0.5**times) @ to_photo, size, flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        return picture

    def sharp(self, to_photo: Array, size: tuple[int, int]) -> Image:
        """The same, slower, and as sharp at one distance from the camera as at another."""
        if scale_of(to_photo, size) < 1.2:
            return self.upright(to_photo, size)
        double = self.upright(to_photo @ enlarging(0.5), (2 * size[0], 2 * size[1]))
        picture: Image = cv2.resize(double, size, interpolation=cv2.INTER_AREA)
        return picture

    def shows(self, points: Array) -> Array:
        """For each point, whether it is within the photo."""
        return np.asarray(((points >= -1) & (points <= self.size)).all(axis=-1))
