"""Sources of frames, behind one interface."""

from dataclasses import dataclass
from typing import Any, Protocol

from numpy.typing import NDArray


@dataclass(frozen=True)
class Frame:
    image: NDArray[Any]  # B, G, R
    seconds: float  # on the source's own clock, so that a video is judged as it was filmed


class Camera(Protocol):
    """`open` and `capture` raise DeviceError. After that, `close` and `open` try again."""

    def open(self) -> None: ...

    def capture(self) -> Frame | None:
        """Waits for the next frame. None once a film has ended."""

    def close(self) -> None:
        """Safe to call at any time, and twice."""
