"""Keeps the installed companion within a phone's reach: on the home network, or else on a hotspot of its own."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future

from calibration.errors import tolerating
from companion.engine.rules import Event, event
from companion.runtime.system_events import Announce, Post, Trouble
from companion.storage.access import Access
from companion.words import _
from hardware import service, wifi
from hardware.errors import DeviceError

CHECK_SECONDS = 5
PATIENCE_SECONDS = {True: 45, False: 15}  # offline, by whether any Wi-Fi is known. A cable needs the shorter one.
# A router may only have been slow after a power cut. So a hotspot that nobody uses gives way to another try.
RETRY_SECONDS = 600

log = logging.getLogger(__name__)


class Network:
    """NetworkManager takes its time, so all is done by `worker`. `addresses` are those at which the page is served."""

    def __init__(
        self,
        access: Access,
        post: Post,
        worker: Executor,
        addresses: Callable[[], list[str]],
        is_in_use: Callable[[], bool],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._access, self._post, self._worker, self._clock = access, post, worker, clock
        self._addresses, self._is_in_use = addresses, is_in_use
        self.has_radio = self.is_hotspot = False
        self.within_reach: list[str] = []  # as last seen
        self._job: Future[None] | None = None
        self._checked_at, self._online_at, self._used_at = -float(CHECK_SECONDS), clock(), clock()
        self._has_told, self._on_the_card = False, ""

    @property
    def hotspot(self) -> Event:
        own = self._access.secrets()
        return event("hotspot", network=own.network, password=own.password)

    def tend(self) -> None:
        """For each round of the loop."""
        if self._clock() - self._checked_at >= CHECK_SECONDS and (self._job is None or self._job.done()):
            self._checked_at = self._clock()
            self._submit(self._check)

    def scan(self) -> list[str]:
        """For any thread that can wait."""
        if self.has_radio and not self.is_hotspot:
            with tolerating(DeviceError, then="The networks are those last seen"):
                self.within_reach = wifi.networks()
        return self.within_reach

    def move_to(self, name: str, password: str, country: str) -> None:
        self._submit(lambda: self._move_to(name, password, country))

    def _submit(self, job: Callable[[], None]) -> None:
        def run() -> None:
            try:
                job()
            except (DeviceError, OSError) as error:
                log.info("The network is tended again shortly: %s", error)
            except Exception:
                log.exception("Tending the network failed")

        self._job = self._worker.submit(run)

    def _check(self) -> None:
        try:
            if wifi.is_managed():
                self._stay_within_reach()
        finally:
            self._write_on_the_card()

    def _stay_within_reach(self) -> None:
        up, device, now = wifi.connections(), wifi.radio(), self._clock()
        self.has_radio, self.is_hotspot, is_online = (
            device is not None,
            wifi.HOTSPOT in up,
            bool({*up} - {wifi.HOTSPOT}),
        )
        self._online_at = now if up else self._online_at
        self._used_at = now if self._is_in_use() or not self.is_hotspot else self._used_at
        if self.is_hotspot and now - self._used_at > RETRY_SECONDS and (is_online or wifi.known_profiles()):
            wifi.close_hotspot()
            self.is_hotspot = False
        elif device and not up and now - self._online_at > PATIENCE_SECONDS[bool(wifi.known_profiles())]:
            self._come_online(device)
        if self.is_hotspot and not self._has_told:
            self._post(Announce(self.hotspot))
        self._has_told = self.is_hotspot or (self._has_told and not is_online)

    def _come_online(self, device: str) -> None:
        """After one failed handshake NetworkManager waits for a new password, and tries no more by itself."""
        for profile in wifi.known_profiles():
            with tolerating(DeviceError, then="A known Wi-Fi is passed over"):
                wifi.go_back_to(profile)
                return
        self._open_hotspot(device)

    def _open_hotspot(self, device: str) -> None:
        wifi.switch_on()
        self.is_hotspot, own = False, self._access.secrets()
        self.scan()
        wifi.open_hotspot(device, own.network, own.password)
        self.is_hotspot, self._used_at = True, self._clock()

    def _move_to(self, name: str, password: str, country: str) -> None:
        """If that fails, it goes back to where it was."""
        device, was_on = wifi.radio(), [one for one, kind in wifi.connections().items() if kind == wifi.WIRELESS]
        if device is None:
            return
        self._post(Trouble("wifi"))
        with tolerating(DeviceError, then="The country stays as it was"):
            service.set_country(country)
        try:
            wifi.switch_on()
            wifi.close_hotspot()
            self.is_hotspot = False
            wifi.join(device, name, password)
        except DeviceError as error:
            log.info("The Wi-Fi was not joined: %s", error)
            self._post(Trouble("wifi", event("wifi_refused")))
            self._go_back(device, was_on)
        else:
            self._post(Announce(event("wifi_joined")))
        self._online_at = self._clock()

    def _go_back(self, device: str, was_on: list[str]) -> None:
        if was_on == [wifi.HOTSPOT]:
            self._open_hotspot(device)
        elif was_on:
            wifi.go_back_to(was_on[0])

    def _write_on_the_card(self) -> None:
        own = self._access.secrets()
        lines = [
            *(_("My address is {address}.").format(address=f"http://{address}") for address in self._addresses()),
            _("To pair a phone, enter this code: {code}").format(code=own.code),
            _("Where I find no Wi-Fi, I open my own: {name}").format(name=own.network),
            _("Its password: {password}").format(password=own.password),
        ]
        if (text := "\n".join(lines) + "\n") != self._on_the_card:
            self._on_the_card = text  # a card that refuses is not tried again and again
            service.write_on_the_card(text)
