"""Starts the appliance for `companion play`, whatever state its box is in, and again when the page asks."""

import shutil
import socket
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from calibration.errors import BadInput, tolerating
from calibration.problems import is_too_new
from companion import games, settings
from companion.announce.outlets import Printer
from companion.announce.troubles import words_for
from companion.appliance import Appliance
from companion.cli import devices
from companion.cli.teaching import PrintedProgress
from companion.engine.rules import Event, event
from companion.storage.box import Box, default_folder
from companion.teaching import model_store
from companion.web import pairing
from companion.web.server import listen, listen_securely
from companion.words import speak_in
from hardware.cameras import Camera
from hardware.cameras.phone import SOURCE as PHONE
from hardware.cameras.phone import PhoneCamera
from hardware.panel import keys

IN_MEMORY = "/dev/shm"
Listening = Callable[[], socket.socket]
Troubles = dict[str, Event | None]


@dataclass(frozen=True)
class Start:
    """The command's arguments."""

    game: str | None
    camera: str | None
    panel: str | None
    players: int | None
    language: str | None
    host: str
    port: int
    record: Path | None
    seed: int
    wait: bool
    box: Path | None
    as_json: bool

    @property
    def attended(self) -> bool:
        """With a game named, somebody is at the keyboard to mend things. Otherwise the page says what is wrong."""
        return self.game is not None and not self.wait


def run(start: Start) -> None:
    try:
        tempfile.gettempdir()
    except OSError:  # the disk is full
        tempfile.tempdir = IN_MEMORY
    with ExitStack() as undo:
        listener = cache(lambda: undo.enter_context(listen(start.host, start.port)))
        secure = cache(lambda: undo.enter_context(listen_securely(start.host, start.port)))
        troubles: Troubles = {}
        news: object = None
        while meanwhile := _run_once(start, listener, secure, troubles, news):
            devices.on_termination(sys.exit)
            start, troubles, news = replace(start, game=None), {}, None
            try:
                news = meanwhile()
            except BadInput as error:
                troubles["restore"] = event("restore_failed", why=words_for(error))


def _run_once(
    start: Start, listener: Listening, secure: Listening, troubles: Troubles, news: object
) -> Callable[[], object] | None:
    """Returns what to do before the next start, if there is to be one. That may return an event as `news`."""
    with ExitStack() as undo:
        folder = start.box or default_folder()
        box = _open_box(start, folder, undo, troubles)
        chosen = settings.load_settings(box)
        speak_in(start.language or chosen.language)
        source, camera = _camera(start, chosen, troubles)
        kind = start.panel or ("gpio" if source == "pi" else "keys")
        panel = devices.panel_for(kind, chosen)
        if start.game and camera:
            model_store.lesson_of(box, start.game)
        undo.enter_context(box.reserved("playing"))
        checked = camera is not None and (start.attended or (start.camera is not None and not devices.is_live(source)))
        if camera and checked:
            undo.enter_context(devices.opened(camera))
        if start.attended and kind == "gpio":
            panel.open(lambda button, held: None)
            panel.close()
        bound = listener()
        if camera is None:
            _teach_practice(box, start)
        appliance = Appliance(box, panel, bound, start.host, [Printer(start.as_json)], start.record, folder, secure())
        appliance.troubles |= troubles
        appliance.news = (news,) if isinstance(news, Event) else ()
        devices.on_termination(appliance.loop.stop)
        _show_pairing(appliance.pairing_urls(securely=source == PHONE), start.as_json)
        if kind == "keys":
            print(keys.HELP, file=sys.stderr)
        camera = appliance.context.phone_camera if source == PHONE else camera or appliance.practice_camera(start.seed)
        appliance.run(camera, start.game, start.players, not devices.is_live(source), checked)
        return appliance.restart


def _open_box(start: Start, folder: Path, undo: ExitStack, troubles: Troubles) -> Box:
    try:
        return Box(folder, forgiving=not start.attended)
    except BadInput as error:
        if start.attended or not is_too_new(error):
            raise
    # An empty box stands in, with the family's language, pins and phones as far as they can be read.
    troubles["newer"] = event("newer_box")
    stand_in = Path(undo.enter_context(tempfile.TemporaryDirectory(prefix="companion-stand-in-")))
    for name in (settings.FILE, pairing.FILE):
        with tolerating(OSError, then="A file is not taken along"):
            shutil.copyfile(folder / name, stand_in / name)
    return Box(stand_in, forgiving=True)


def _camera(start: Start, chosen: settings.Settings, troubles: Troubles) -> tuple[str, Camera | None]:
    source = start.camera or chosen.camera.source
    if source == PHONE:
        return source, PhoneCamera()  # the page's takes its place
    try:
        return source, None if source == "practice" else devices.camera_for(source, chosen)
    except BadInput:
        if start.attended or start.camera:
            raise
    troubles["source"] = event("source_unknown")
    return "pi", devices.camera_for("pi", chosen)


def _teach_practice(box: Box, start: Start) -> None:
    from companion.demo.game import teach_practice_box

    for game in [start.game] if start.game else games.NAMES:
        if not model_store.is_taught(box, game):
            print(f"Teaching a practice box of {games.game_named(game).title()}", file=sys.stderr)
            teach_practice_box(box, game, start.seed, PrintedProgress())


def _show_pairing(urls: list[str], as_json: bool) -> None:
    import segno

    out = sys.stderr if as_json else sys.stdout
    print("Open the page:", *urls, sep="\n  ", file=out)
    if (out.encoding or "").lower().startswith("utf"):
        segno.make(urls[0], micro=False).terminal(out, compact=True, border=2)
    out.flush()
