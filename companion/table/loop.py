"""The loop: one queue, fed by the camera's thread, the buttons and the page, and one table that empties it."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from companion.engine.rules import Action, event
from companion.table import orders
from companion.table.table import Table
from hardware import service
from hardware.cameras import Camera, Frame
from hardware.errors import DeviceError
from hardware.panel import Panel

RETRY_SECONDS = 3.0  # between tries at a device that has failed
ROUNDS_SECONDS = 1.0  # between checks on the devices
CAMERA_HUNG_SECONDS = 40.0  # longer than opening and focusing take
NO_ANSWER = "The camera does not answer. If it stays like this, restart the Pi."


class Loop:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._queue: queue.SimpleQueue[Action | Frame | None] = queue.SimpleQueue()
        self._stopped, self._frame_taken = threading.Event(), threading.Event()
        self._clock = clock
        self._heard_from_camera_at = self._rounds_at = clock()
        self._stuck: list[str] = []

    def post(self, order: Action) -> None:
        """Safe from any thread."""
        self._queue.put(order)

    def stop(self) -> None:
        """Safe from any thread, and from a signal handler."""
        self._queue.put(None)

    def press(self, button: str, held: bool) -> None:
        self.post(orders.Press(button, held))

    def run(self, table: Table, camera: Camera, panel: Panel, paced: bool = False, opened: bool = False) -> None:
        """Until stopped, or a film ends. `paced` plays a film at its own speed; `opened` says the camera is open."""
        feed = threading.Thread(target=self._feed, args=(camera, paced, opened), name="camera", daemon=True)
        feed.start()
        service.notify("READY=1")
        try:
            while True:
                with suppress(queue.Empty):
                    if not self._take(table, self._queue.get(timeout=ROUNDS_SECONDS)):
                        return
                if self._clock() - self._rounds_at >= ROUNDS_SECONDS:
                    self.do_rounds(table, panel)
        finally:
            self._stopped.set()
            self._frame_taken.set()
            feed.join(RETRY_SECONDS)  # a hung driver must not keep the pins from being released

    def open_panel(self, table: Table, panel: Panel) -> None:
        try:
            panel.open(self.press)
            table.obey(orders.Health("panel"))
        except DeviceError as error:
            table.obey(orders.Health("panel", str(error)))

    def do_rounds(self, table: Table, panel: Panel) -> None:
        self._rounds_at = self._clock()
        service.notify("WATCHDOG=1")
        if "panel" in table.scene.troubles:
            self.open_panel(table, panel)
        stuck = panel.stuck()
        if newly := [event("button_stuck", button=button) for button in stuck if button not in self._stuck]:
            table.announce(*newly)
        self._stuck = stuck
        if self._clock() - self._heard_from_camera_at > CAMERA_HUNG_SECONDS and self._queue.empty():
            table.obey(orders.Health("camera", NO_ANSWER))

    def _take(self, table: Table, message: Action | Frame | None) -> bool:
        if isinstance(message, Frame):
            if "camera" in table.scene.troubles:
                table.obey(orders.Health("camera"))
            table.see(message)
            self._heard_from_camera_at = self._clock()
            self._frame_taken.set()
        elif message is not None:
            table.obey(message)
        return message is not None

    def _feed(self, camera: Camera, paced: bool, opened: bool) -> None:
        while not self._stopped.is_set():
            try:
                if not opened:
                    camera.open()
                self._pass_frames(camera, paced)
                self.stop()
                return
            except DeviceError as error:
                self._heard_from_camera_at = self._clock()
                self.post(orders.Health("camera", str(error)))
            finally:
                camera.close()
            opened = False
            self._stopped.wait(RETRY_SECONDS)

    def _pass_frames(self, camera: Camera, paced: bool) -> None:
        """One frame at a time, so that frames never pile up behind a slow ruling."""
        shown: tuple[float, float] | None = None
        while not self._stopped.is_set() and (frame := camera.capture()):
            if paced and shown:
                self._stopped.wait(frame.seconds - shown[0] - (self._clock() - shown[1]))
            shown = frame.seconds, self._clock()
            self._frame_taken.clear()
            if not self._stopped.is_set():
                self._queue.put(frame)
                self._frame_taken.wait()
