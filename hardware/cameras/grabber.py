"""A webcam or a stream queues its frames, so a thread takes them all and converts only those that are wanted."""

import threading
from collections.abc import Callable
from typing import Any

WAIT_SECONDS = 3.0


class Grabber:
    """`last` is called on its thread, before the device is released."""

    def __init__(self, device: Any, last: Callable[[], None] = lambda: None) -> None:
        self._device, self._last = device, last
        self._image: Any = None
        self._controls = threading.Lock()  # keeps the device from being released under a request
        self._wanted, self._given, self._over = threading.Event(), threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="grabber", daemon=True)
        self._thread.start()

    def next_image(self) -> Any:
        self._given.clear()
        self._wanted.set()
        return self._image if not self._over.is_set() and self._given.wait(WAIT_SECONDS) else None

    def get(self, control: int) -> float:
        with self._controls:
            return float(self._device.get(control))

    def set(self, control: int, value: float) -> bool:
        """Whether the device has that control."""
        with self._controls:
            return bool(self._device.set(control, value))

    def stop(self) -> None:
        self._over.set()
        self._thread.join(WAIT_SECONDS)

    def _run(self) -> None:
        try:
            while not self._over.is_set() and self._device.grab():
                if self._wanted.is_set():
                    self._wanted.clear()
                    self._image = self._device.retrieve()[1]
                    self._given.set()
        finally:
            self._image = None
            self._over.set()
            self._given.set()
            with self._controls:
                self._last()
                self._device.release()
