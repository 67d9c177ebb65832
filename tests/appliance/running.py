"""`companion play --wait` on a thread, with a phone that talks to it over a real socket."""

import threading
from contextlib import contextmanager
from dataclasses import replace
from random import Random
from unittest.mock import MagicMock, patch

import httpx

from companion.announce.outlets import Speaker
from companion.appliance import Appliance
from companion.cli import devices, starting
from companion.engine.answers import ways
from companion.session import commands
from tests.helpers import SEED, Ear, until

START = starting.Start(None, None, "gpio", None, None, "127.0.0.1", 0, None, SEED, True, None, False)


class Running:
    def __init__(self):
        self.ear, self.panel, self.starts = Ear(), MagicMock(stuck=list), []
        self.phone = None

    @property
    def appliance(self):
        return self.starts[-1]

    @property
    def snapshot(self):
        return self.appliance.table.snapshot

    @property
    def troubles(self):
        """As the page gets them, but for the devices that this machine lacks."""
        troubles = self.phone.get("/api/state").json()["troubles"]
        return {key: words for key, words in troubles.items() if key not in ("camera", "voice")}

    def new_phone(self):
        (url,) = self.appliance.pairing_urls()
        phone = httpx.Client(base_url=url.partition("/pair")[0], timeout=120, trust_env=False)
        phone.get(url)
        return phone

    def begin(self, game):
        self.appliance.loop.post(commands.Begin(game, 2))
        until(lambda: self.snapshot.mode == "playing")

    def play_by_hand(self):
        chance, answered = Random(0), None
        while until(lambda: self._asked_anew(answered)) != "over":
            asked = self.snapshot.asked
            if asked:
                path = chance.choice([path for path, actions in ways(asked.question) if actions])
                self.appliance.loop.post(commands.Answer(answered := asked.number, path))

    def _asked_anew(self, answered):
        scene = self.snapshot
        return "over" if scene.mode == "over" else scene.asked and scene.asked.number != answered


@contextmanager
def running(folder, speaks=False, **arguments):
    companion = Running()

    def appliance(box, panel, listener, host, outlets, *more):
        companion.starts.append(Appliance(box, companion.panel, listener, host, [companion.ear], *more))
        return companion.appliance

    with (
        patch.object(starting, "Appliance", appliance),
        patch.object(devices, "on_termination"),
        patch.object(Speaker, "say", Speaker.say if speaks else lambda *_, **__: None),
    ):
        thread = threading.Thread(target=starting.run, args=(replace(START, box=folder, **arguments),))
        thread.start()
        try:
            until(lambda: companion.starts or not thread.is_alive())
            companion.phone = companion.new_phone()
            yield companion
        finally:
            if companion.phone:
                companion.phone.close()
            if companion.starts:
                companion.appliance.loop.stop()
            thread.join()
