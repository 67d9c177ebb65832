"""The loop: one queue, fed by the camera's thread, workers, buttons and the page, and one table that empties it."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from companion.engine.rules import Action, event
from companion.runtime.system_events import Announce, Done, Trouble, Wake, health
from companion.runtime.table import Table
from companion.session import commands
from hardware import service
from hardware.cameras import Camera
from hardware.errors import DeviceError
from hardware.panel import Panel

RETRY_SECONDS = 3.0  # between tries at a device that has failed
LONGEST_RETRY_SECONDS = 60.0  # judging that keeps failing is tried half as often each time, down to this
ROUNDS_SECONDS = 1.0  # between checks on the devices
CAMERA_HUNG_SECONDS = 45.0  # longer than opening and focusing take
NO_ANSWER = DeviceError("The camera does not answer. If it stays like this, restart the Pi.", "camera_hung")

# The appliance announces what is logged as an error. What has an announcement of its own is logged as a warning.
log = logging.getLogger(__name__)


class Loop:
    """No exception ends it: the table itself lets them through, so that a demo or a test shows them."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.chores: list[Callable[[], None]] = []  # done at each round
        self._queue: queue.SimpleQueue[Action | Exception | threading.Event | None] = queue.SimpleQueue()
        self._stopped = threading.Event()
        self._clock = clock
        self._heard_from_camera_at = self._rounds_at = self._judge_at = clock()
        self._judging_rest = RETRY_SECONDS
        self._stuck: list[str] = []
        self._film_waits: threading.Event | None = None  # for the table to catch up

    def post(self, order: Action) -> None:
        """Safe from any thread."""
        self._queue.put(order)

    def stop(self) -> None:
        """Safe from any thread, and from a signal handler."""
        self._queue.put(None)

    def press(self, button: str, held: bool) -> None:
        self.post(commands.Press(button, held))

    def run(self, table: Table, camera: Camera, panel: Panel, paced: bool = False, opened: bool = False) -> None:
        """Until stopped, or a film ends. `paced` plays a film at its own speed; `opened` says the camera is open."""
        feed = threading.Thread(target=self._feed, args=(table, camera, paced, opened), name="camera", daemon=True)
        feed.start()
        service.notify("READY=1")
        try:
            while True:
                with suppress(queue.Empty):
                    wait = self._rounds_at + ROUNDS_SECONDS - self._clock()
                    message = self._queue.get(timeout=min(max(wait, 0), ROUNDS_SECONDS))
                    if message is None:
                        return
                    self._take(table, message)
                if self._clock() - self._rounds_at >= ROUNDS_SECONDS:
                    self.do_rounds(table, panel)
        finally:
            self._stopped.set()
            feed.join(RETRY_SECONDS)  # a hung driver must not keep the pins from being released

    def open_panel(self, table: Table, panel: Panel) -> None:
        self._try_panel(table, panel, lambda: panel.open(self.press))

    def do_rounds(self, table: Table, panel: Panel) -> None:
        self._rounds_at = self._clock()
        service.notify("WATCHDOG=1")
        for chore in (lambda: self._check_devices(table, panel), table.do_rounds, *self.chores):
            with contained("A round"):
                chore()

    def _check_devices(self, table: Table, panel: Panel) -> None:
        if "panel" in table.snapshot.troubles:
            self.open_panel(table, panel)
        else:
            self._try_panel(table, panel, lambda: self._check_buttons(table, panel))
        quiet = self._clock() - self._heard_from_camera_at
        if quiet > CAMERA_HUNG_SECONDS and not self._film_waits:
            table.obey(health("camera", NO_ANSWER))

    def _check_buttons(self, table: Table, panel: Panel) -> None:
        stuck = panel.stuck()
        if newly := [event("button_stuck", button=button) for button in stuck if button not in self._stuck]:
            table.announce(*newly)
        self._stuck = stuck

    def _try_panel(self, table: Table, panel: Panel, use: Callable[[], None]) -> None:
        was_lost = "panel" in table.snapshot.troubles
        try:
            use()
        except Exception as error:
            if not was_lost:
                _log_failure("panel", error)
            try:
                panel.close()  # the pins must be free for the next try
            except Exception:
                log.log(logging.DEBUG if was_lost else logging.WARNING, "The panel did not close", exc_info=True)
            table.obey(health("panel", _as_device_error(error)))
        else:
            if was_lost:
                table.obey(health("panel", None))

    def _take(self, table: Table, message: Action | Exception | threading.Event) -> None:
        with contained("Telling of a failure"):
            if isinstance(message, threading.Event):
                self._film_waits = message
                self._obey(table, Wake())
            elif isinstance(message, Exception):
                self._give_up_judging(table, message)
            else:
                self._obey(table, message)
        if self._film_waits and table.is_idle:
            self._film_waits.set()
            self._film_waits, self._heard_from_camera_at = None, self._clock()

    def _obey(self, table: Table, command: Action) -> None:
        error = command.future.exception() if isinstance(command, Done) and command.is_judging else None
        if isinstance(error, Exception):
            self._give_up_judging(table, error)
            return
        try:
            table.obey(command)
        except Exception:
            log.warning("The command %s failed", type(command).__name__, exc_info=True)
            told = "failure" in table.snapshot.troubles
            if not isinstance(command, Trouble):  # whoever gave it must hear that it was not carried out
                table.obey(Announce(event("failure")) if told else Trouble("failure", event("failure")))

    def _give_up_judging(self, table: Table, error: Exception) -> None:
        """For a while, and then it is tried with new readers."""
        log.warning("A frame could not be judged", exc_info=error)
        if self._clock() - self._judge_at > LONGEST_RETRY_SECONDS:
            self._judging_rest = RETRY_SECONDS
        self._judge_at = self._clock() + self._judging_rest
        self._judging_rest = min(2 * self._judging_rest, LONGEST_RETRY_SECONDS)
        table.renew_readers()
        table.obey(Trouble("judging", event("judging_lost")))

    def _feed(self, table: Table, camera: Camera, paced: bool, opened: bool) -> None:
        logged = ""
        while not self._stopped.is_set():
            try:
                if not opened:
                    camera.open()
                self._watch(table, camera, paced)
                self.stop()
                return
            except Exception as error:
                if logged != (logged := repr(error)):
                    _log_failure("camera", error)
                self._heard_from_camera_at = self._clock()
                self.post(health("camera", _as_device_error(error)))
            finally:
                with contained("Closing the camera"):
                    camera.close()
            opened = False
            self._stopped.wait(RETRY_SECONDS)

    def _watch(self, table: Table, camera: Camera, paced: bool) -> None:
        """A camera's frames never wait. A film's do, so that a slow machine loses none of it."""
        shown: tuple[float, float] | None = None
        while (not paced or self._wait_for_the_table()) and not self._stopped.is_set() and (frame := camera.capture()):
            if paced and shown:
                self._stopped.wait(frame.seconds - shown[0] - (self._clock() - shown[1]))
            shown, self._heard_from_camera_at = (frame.seconds, self._clock()), self._clock()
            if "camera" in table.snapshot.troubles:
                self.post(health("camera", None))
            try:
                table.watch(frame, judge=self._clock() >= self._judge_at)
            except Exception as error:
                self._queue.put(error)

    def _wait_for_the_table(self) -> bool:
        self._queue.put(caught_up := threading.Event())
        while not caught_up.wait(ROUNDS_SECONDS / 10):
            if self._stopped.is_set():
                return False
        return True


@contextmanager
def contained(what: str) -> Iterator[None]:
    try:
        yield
    except Exception:
        log.exception("%s failed", what)


def _as_device_error(error: Exception) -> DeviceError:
    return error if isinstance(error, DeviceError) else DeviceError(f"Its driver failed: {error!r}")


def _log_failure(device: str, error: Exception) -> None:
    if isinstance(error, DeviceError):
        log.info("The %s is lost: %s", device, error)
    else:
        log.warning("The %s failed", device, exc_info=error)
