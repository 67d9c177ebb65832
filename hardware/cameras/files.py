"""A video, or a row of photos, in a camera's place."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
from numpy.typing import NDArray

from hardware.cameras import Frame
from hardware.errors import DeviceError

PHOTO_FRAMES_A_SECOND = 5
USUAL_FRAMES_A_SECOND = 25
HDR_CURVES = ("HLG", "PQ")
LENGTH_SLACK_SECONDS = 1.5  # a file's length may be its sound track's, and an edit list drops a few frames


class VideoCamera:
    """Upright, and timed by the file's own timestamps: a phone's frame rate varies with the light."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._video: Any = None
        self._shown, self._seconds, self._frame_seconds = 0, 0.0, 1 / USUAL_FRAMES_A_SECOND
        self.length = 0.0  # in seconds, as the file promises; 0 where it does not say

    @property
    def is_cut_short(self) -> bool:
        """Once it has ended: whether that was before the promised length."""
        return self._seconds + self._frame_seconds < self.length - LENGTH_SLACK_SECONDS

    def open(self) -> None:
        cv2.setLogLevel(0)
        # An absolute path cannot be mistaken for an address or a pattern.
        self._video, self._shown = cv2.VideoCapture(str(self._path.resolve()), cv2.CAP_FFMPEG), 0
        if not self._video.isOpened():
            raise DeviceError(
                f"{self._path} is damaged or is not a video. If it was cut short, copy it again. "
                "Otherwise give an MP4, MOV or AVI."
            )
        self._refuse_hdr()
        self._video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        rate = self._video.get(cv2.CAP_PROP_FPS)
        self._frame_seconds = 1 / (rate if rate > 0 else USUAL_FRAMES_A_SECOND)
        self.length = max(0, self._video.get(cv2.CAP_PROP_FRAME_COUNT)) * self._frame_seconds

    def capture(self) -> Frame | None:
        read, image = self._video.read()
        if not read and not self._shown:
            raise DeviceError(f"{self._path} has no picture in it. Give an MP4 or AVI, or a folder of photos.")
        if not read:
            return None
        stamp = max(0, self._video.get(cv2.CAP_PROP_POS_MSEC) / 1000)
        # A raw stream has no timestamps.
        self._seconds = stamp if stamp > self._seconds or not self._shown else self._seconds + self._frame_seconds
        self._shown += 1
        return Frame(image, self._seconds)

    def close(self) -> None:
        if self._video is not None:
            self._video.release()

    def _refuse_hdr(self) -> None:
        """OpenCV would decode it without tone mapping, at about half its colour."""
        from pymediainfo import MediaInfo  # only a video needs it

        for track in MediaInfo.parse(self._path.resolve(), parse_speed=0).video_tracks:
            if curve := next((name for name in HDR_CURVES if name in str(track.transfer_characteristics)), None):
                raise DeviceError(
                    f"{self._path} is an HDR video ({curve}), whose colours I would misread. "
                    "Switch HDR video off in the phone's camera and film again, or export it as SDR."
                )


class PhotoCamera:
    """Shows each photo for so many frames, as if the table had stayed like that."""

    def __init__(self, photos: Callable[[], Iterable[NDArray[Any]]], frames_each: int) -> None:
        self._photos, self._frames_each = photos, frames_each
        self._frames: Iterator[Frame] = iter(())

    def open(self) -> None:
        images = (image for image in self._photos() for _ in range(self._frames_each))
        self._frames = (Frame(image, shown / PHOTO_FRAMES_A_SECOND) for shown, image in enumerate(images))

    def capture(self) -> Frame | None:
        return next(self._frames, None)

    def close(self) -> None:
        self._frames = iter(())
