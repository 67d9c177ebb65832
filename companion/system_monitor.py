"""What can change around a running companion: its network, its speaker and the room on its disk."""

import shutil
import time
from collections.abc import Callable

from companion.addresses import EVERYWHERE, reachable_at
from companion.engine.rules import Event, event
from companion.runtime.system_events import Trouble
from companion.runtime.table import Table
from hardware import service, sound_cards, voice

WIFI_SECONDS = 60.0  # after the machine's boot, by which Wi-Fi is up if it ever will be
# A lesson takes about this much. Twice as much must be free before the warning goes.
LEAST_FREE_BYTES = 20_000_000


class SystemMonitor:
    """For the loop's thread."""

    def __init__(self, table: Table, host: str, port: int, since_boot: Callable[[], float] = time.monotonic) -> None:
        self._table, self._host, self._port, self._since_boot = table, host, port, since_boot
        self._told: str | None = None

    def addresses(self) -> list[str]:
        return reachable_at(self._host, self._port)

    def address(self) -> Event:
        """To be said now."""
        self._told = next(iter(self.addresses()), None)
        return event("address", address=self._told) if self._told else event("no_wifi")

    def greeting(self) -> tuple[Event, ...]:
        return (event("hello"), self.address()) if self._host in EVERYWHERE and self.addresses() else (event("hello"),)

    def check_network(self) -> None:
        if self._host not in EVERYWHERE or self._table.session.is_watching:  # a game is not interrupted for it
            return
        now = next(iter(self.addresses()), None)
        if now or self._since_boot() > WIFI_SECONDS:
            self._report("network", None if now else event("no_wifi"))
        if now and now != self._told:
            self._table.announce(self.address())
        self._told = now

    def check_speaker(self) -> None:
        """On a desktop, the desktop's own choice stands unless the settings make one."""
        if (wanted := self._table.settings.speaker) or service.is_service():
            card = sound_cards.use(wanted)
            voice.hold_open(card.id if card and card.socket == "hdmi" else None)
        else:
            voice.hold_open(None)
            sound_cards.leave()

    def check_room(self) -> None:
        if self._table.box.folder.is_dir():
            least = LEAST_FREE_BYTES * (2 if "room" in self._table.snapshot.troubles else 1)
            self._report("room", event("no_room") if shutil.disk_usage(self._table.box.folder).free < least else None)

    def _report(self, key: str, news: Event | None) -> None:
        if (news is not None) != (key in self._table.snapshot.troubles):
            self._table.obey(Trouble(key, news))
