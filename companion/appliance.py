"""The whole companion, put together: table, loop, panel, voice and page."""

import socket
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

from calibration.box import Box
from calibration.errors import BadInput
from companion.announce.announcer import Announcer, Listener
from companion.announce.sound import Sound
from companion.engine.rules import Action, Event, event
from companion.settings import change_settings
from companion.table import orders
from companion.table.loop import Loop
from companion.table.table import Table
from companion.web.addresses import EVERYWHERE, reachable_at
from companion.web.home import Home
from companion.web.pairing import Pairing
from companion.web.server import serving
from hardware import service
from hardware.cameras import Camera, Focusing
from hardware.errors import DeviceError
from hardware.panel import Panel

if TYPE_CHECKING:
    from companion.practice.family import Family

LAST_WORDS_SECONDS = 5.0
LEISURE_FRAMES = 12  # between the pretend players' moves: time to hear the ruling


class Appliance:
    def __init__(
        self,
        box: Box,
        panel: Panel,
        listener: socket.socket,
        host: str,
        outlets: Iterable[Listener] = (),
        record: Path | None = None,
    ) -> None:
        self._box, self._panel, self._listener, self._host = box, panel, listener, host
        self.loop, self._announcer = Loop(), Announcer(*outlets)
        self.table = Table(box, self._announcer, Random(), self._carry_out, record)
        self._sound = Sound(
            box, panel, lambda error: self.loop.post(orders.Health("voice", str(error) if error else None))
        )
        self._sound.follow(self.table.settings)
        self._announcer.listeners.append(self._sound)
        self.home = Home(self.table, self.loop.post, Pairing(box), self._sound)

    def addresses(self) -> list[str]:
        return reachable_at(self._host, self._listener.getsockname()[1])

    def pairing_urls(self) -> list[str]:
        return [f"http://{address}/pair?token={self.home.pairing.token}" for address in self.addresses()]

    def practice_camera(self, seed: int, leisure: int = LEISURE_FRAMES) -> "Family":
        from companion.practice.family import Family  # a real table starts sooner without it

        family = Family(seed, lambda: self.table.scene, lambda button: self.loop.press(button, False), leisure)
        self._announcer.listeners.append(family)
        self.home.practice_seed, self.home.family = seed, family
        return family

    def run(self, camera: Camera, game: str | None, players: int | None, paced: bool, opened: bool = False) -> None:
        """However it ends, the buzzer is silenced and the pins are released."""
        with ExitStack() as undo:
            undo.callback(self._panel.close)
            undo.callback(self._sound.close)
            if isinstance(camera, Focusing):
                self.home.refocus = lambda: camera.refocus(self._keep_focus)
            self.loop.open_panel(self.table, self._panel)
            self.table.open(game, players, (event("hello"), *self._address()))
            undo.enter_context(serving(self.home, self._listener, self._host))
            self.loop.run(self.table, camera, self._panel, paced, opened)

    def _address(self) -> list[Event]:
        return [event("address", address=self.addresses()[0])] if self._host in EVERYWHERE else []

    def _carry_out(self, order: Action) -> None:
        match order:
            case orders.Refresh():
                self._sound.follow(self.table.settings)
            case orders.Pair():
                self.home.pairing.open_window()
                self._announcer.say(event("pairing"), event("address", address=self.addresses()[0]))
            case orders.SwitchOff():
                self._switch_off()

    def _switch_off(self) -> None:
        self._announcer.say(event("goodbye"))
        self._sound.finish(LAST_WORDS_SECONDS)
        if not service.is_service():  # on somebody's laptop, only the companion goes off
            self.loop.stop()
            return
        try:
            service.switch_off()
        except DeviceError as error:
            self._announcer.say(event("trouble", why=str(error)))

    def _keep_focus(self, position: float | None) -> None:
        try:
            change_settings(self._box, {"camera": {"lens_position": position}})
        except BadInput as error:
            print(error, file=sys.stderr)
