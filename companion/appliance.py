"""The whole companion, put together: table, loop, panel, voice and page."""

import logging
import socket
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

from calibration.errors import BadInput
from companion import doctor
from companion.addresses import reachable_at
from companion.announce.announcer import Announcer, Listener
from companion.announce.sound import Sound
from companion.engine.rules import Action, Event, event
from companion.logbook import Logbook
from companion.network import Network
from companion.runtime import integrity
from companion.runtime.loop import Loop, contained
from companion.runtime.model_loader import ModelLoader
from companion.runtime.race_timer import RaceTimer
from companion.runtime.system_events import Announce, Trouble, health
from companion.runtime.table import Table, Workers
from companion.session import commands
from companion.settings import change_settings
from companion.storage.box import Box
from companion.system_monitor import SystemMonitor
from companion.web import pairing
from companion.web.context import AppContext, Machine
from companion.web.server import serving
from hardware import service, voice
from hardware.cameras import Camera, Focusing
from hardware.cameras.phone import PhoneOrOwn
from hardware.errors import DeviceError
from hardware.panel import Panel

if TYPE_CHECKING:
    from companion.demo.family import Family

LAST_WORDS_SECONDS = 5.0
KNOCK_SECONDS = 10  # an unpaired page knocks every second
LEISURE_FRAMES = 12  # between the pretend players' moves: time to hear the ruling

log = logging.getLogger(__name__)


class Appliance:
    """`folder` is the family's box, where `box` only stands in for it. `secure` is the listener for HTTPS."""

    def __init__(
        self,
        box: Box,
        panel: Panel,
        listener: socket.socket,
        host: str,
        outlets: Iterable[Listener] = (),
        record: Path | None = None,
        folder: Path | None = None,
        secure: socket.socket | None = None,
    ) -> None:
        self._box, self._panel, self._listener, self._host = box, panel, listener, host
        self.loop, self._announcer, self._secure = Loop(), Announcer(*outlets), secure
        self.news: tuple[Event, ...] = ()  # to follow the greeting
        self.troubles: dict[str, Event | None] = {}  # to be told at the start
        self.restart: Callable[[], object] | None = None  # once it has stopped: what to do before it starts again
        self._loader, self._reader = ModelLoader(box, self.loop.post), ThreadPoolExecutor(1, "reader")
        self._reports, self._networking = ThreadPoolExecutor(1, "reports"), ThreadPoolExecutor(1, "network")
        workers = Workers(self._reader, self._loader, self.loop.post, self._reports)
        self.table = Table(box, self._announcer, Random(), self._carry_out, record, workers=workers)
        self._monitor = SystemMonitor(self.table, host, listener.getsockname()[1])
        self._sound = Sound(box, panel, lambda error: self.loop.post(health("voice", error)), self._hold)
        self.table.coach.is_speaking = lambda: not self._sound.speaker.speech.finish(0)
        self._sound.follow(self.table.settings)
        self._logbook = Logbook(self._secrets, lambda: self.loop.post(Trouble("failure", event("failure"))))
        timer = RaceTimer(self.table, self._announcer, self._sound.stopwatch)
        self._announcer.listeners += [self._sound, self._logbook, timer]
        machine = Machine(folder or box.folder, self._examine, self._logbook, self._start_again, self._reboot)
        self.context = AppContext(self.table, self.loop.post, pairing.Pairing(box), self._sound, machine=machine)
        if service.is_service():
            access, addresses = self.context.pairing.access, self._monitor.addresses
            self.context.network = Network(access, self.loop.post, self._networking, addresses, self._is_in_use)

    def pairing_urls(self, securely: bool = False) -> list[str]:
        scheme, listener = ("https", self._secure) if securely and self._secure else ("http", self._listener)
        port = listener.getsockname()[1]
        addresses = reachable_at(self._host, port) or [f"127.0.0.1:{port}"]
        return [f"{scheme}://{address}/pair?token={self.context.pairing.token}" for address in addresses]

    def practice_camera(self, seed: int, leisure: int = LEISURE_FRAMES) -> "Family":
        from companion.demo.family import Family  # a real table starts sooner without it

        family = Family(seed, lambda: self.table.snapshot, lambda button: self.loop.press(button, False), leisure)
        self._announcer.listeners.insert(0, family)
        self.context.practice_seed, self.context.family, self.table.pretend = seed, family, True
        return family

    def run(self, camera: Camera, game: str | None, players: int | None, paced: bool, opened: bool = False) -> None:
        """However it ends, the buzzer is silenced and the pins are released."""
        with self._logbook.kept(), ExitStack() as undo:
            for close in (self._panel.close, self._sound.close, self._loader.close, self._reader.shutdown):
                undo.callback(close)
            undo.callback(self._reports.shutdown)
            undo.callback(self._networking.shutdown, wait=False, cancel_futures=True)
            undo.callback(voice.hold_open, None)
            if network := self.context.network:
                self.loop.chores.append(network.tend)
            if isinstance(camera, Focusing):
                self.context.refocus = lambda: camera.refocus(self._keep_focus)
            self.loop.chores += [self._monitor.check_speaker, self._monitor.check_network, self._monitor.check_room]
            with contained("Choosing the speaker"):
                self._monitor.check_speaker()
            self.loop.open_panel(self.table, self._panel)
            with contained("Offering the games"):
                self.table.open(game, players, (*self._monitor.greeting(), *self.news), self._troubles_at_the_start())
            with contained("Serving the page"):
                undo.enter_context(serving(self.context, self._listener, self._host, self._secure))
            self.loop.run(self.table, PhoneOrOwn(self.context.phone_camera, camera), self._panel, paced, opened)

    def _troubles_at_the_start(self) -> Mapping[str, Event | None]:
        return self.troubles | integrity.of_file("phones", pairing.FILE, self.context.pairing.stored)

    def _secrets(self) -> list[str]:
        own = self.context.pairing.access.known
        return [*self.table.settings.names, self.context.pairing.token, *([own.code, own.password] if own else [])]

    def _hold(self, seats: tuple[int, ...]) -> None:
        if not self.table.pretend:  # pretend players see no light
            self.loop.post(commands.Hold(seats))

    def _is_in_use(self) -> bool:
        has_knocked = time.monotonic() - self.context.knocked_at < KNOCK_SECONDS
        return bool(self.context.listening or has_knocked or self.table.session.is_watching)

    def _carry_out(self, order: Action) -> None:
        match order:
            case commands.Refresh():
                self._sound.follow(self.table.settings)
                self._monitor.check_speaker()
            case commands.Pair():
                self.context.pairing.open_window()
                if (network := self.context.network) and network.is_hotspot:
                    self._announcer.say(network.hotspot)
                self._announcer.say(*[event("pairing")] * bool(self._monitor.addresses()), self._monitor.address())
            case commands.SwitchOff():
                self._announcer.say(event("goodbye"))
                # On somebody's laptop, only the companion goes off.
                self._after_last_words(service.switch_off if service.is_service() else self.loop.stop)

    def _after_last_words(self, act: Callable[[], None]) -> None:
        def wait_and_act() -> None:
            self._sound.finish(LAST_WORDS_SECONDS)
            try:
                act()
            except DeviceError as error:
                log.warning("%s", error)
                self.loop.post(Announce(event("device_trouble", kind=error.kind, why=str(error))))

        threading.Thread(target=wait_and_act, name="last words", daemon=True).start()

    def _start_again(self, first: Callable[[], object] = lambda: None) -> None:
        self.restart = first
        self.loop.stop()

    def _reboot(self) -> None:
        """Only a boot frees a hung camera. Where that is not ours to do, the companion alone starts again."""
        if service.is_service():
            try:
                service.reboot()
                return
            except DeviceError as error:
                log.warning("%s", error)
        self._start_again()

    def _examine(self) -> list[doctor.Check]:
        return list(doctor.check_running(self.table))

    def _keep_focus(self, position: float | None) -> None:
        try:
            change_settings(self._box, {"camera": {"lens_position": position}})
        except BadInput as error:
            log.warning("The focus is not kept: %s", error)
