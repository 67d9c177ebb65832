"""Sources of frames, behind one interface."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from numpy.typing import NDArray

OnFocused = Callable[[float | None], None]  # is told the lens's position, if that is worth keeping


@dataclass(frozen=True)
class Frame:
    image: NDArray[Any]  # B, G, R
    seconds: float  # on the source's own clock, so that a video is judged as it was filmed
    source: str = ""  # where one camera stands in for another


class Camera(Protocol):
    """`open` and `capture` raise DeviceError. After that, `close` and `open` try again."""

    def open(self) -> None: ...

    def capture(self) -> Frame | None:
        """Waits for the next frame. None once a film has ended."""

    def close(self) -> None:
        """Safe to call at any time, and twice."""


@runtime_checkable
class Focusing(Protocol):
    def refocus(self, on_focused: OnFocused) -> None:
        """From any thread: the next capture finds focus and exposure anew."""
