"""`companion play`."""

import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from companion import games
from companion.cli.options import (
    BoxOption,
    CameraOption,
    JsonOption,
    LanguageOption,
    PlayersOption,
    RecordOption,
    SeedOption,
    checked_game,
)
from companion.cli.teaching import PrintedProgress


def play(
    game: Annotated[str | None, typer.Argument(metavar="[GAME]", help="Or choose on the page or the panel.")] = None,
    camera: CameraOption = None,
    panel: Annotated[str | None, typer.Option(help="gpio or keys. Default: gpio with the Pi camera.")] = None,
    players: PlayersOption = None,
    language: LanguageOption = None,
    host: Annotated[str, typer.Option(help="Where the page is served; 0.0.0.0 lets phones in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8080,
    record: RecordOption = None,
    seed: SeedOption = 1,
    wait: Annotated[bool, typer.Option("--wait", help="Start without a camera or pins, and keep trying.")] = False,
    box: BoxOption = None,
    as_json: JsonOption = False,
) -> None:
    """Referee a game, and serve the page."""
    from calibration.box import Box
    from companion.announce.outlets import Printer
    from companion.appliance import Appliance
    from companion.cli import devices
    from companion.settings import load_settings
    from companion.teaching import shelf
    from companion.web.server import listen
    from companion.words import speak_in
    from hardware.panel import keys

    name = checked_game(game, players).name if game else None
    with ExitStack() as undo:
        devices.on_termination(sys.exit)
        if camera == "practice" and box is None:  # pretend lessons must not replace the family's
            box = Path(undo.enter_context(tempfile.TemporaryDirectory(prefix="companion-practice-")))
        kept_in = Box(box)
        settings = load_settings(kept_in)
        speak_in(language or settings.language)
        source = camera or settings.camera.source
        panel = panel or ("gpio" if source == "pi" else "keys")
        buttons = devices.panel_for(panel, settings)
        eye = None if source == "practice" else devices.camera_for(source, settings)
        if name and eye:
            shelf.lesson_of(kept_in, name)
        undo.enter_context(kept_in.reserved("playing"))
        # With a game named, somebody is at the keyboard to mend a device. Otherwise the page says what is missing.
        checked = eye is not None and ((name is not None and not wait) or not devices.is_live(source))
        if eye and checked:
            undo.enter_context(devices.opened(eye))
        if name and not wait and panel == "gpio":
            buttons.open(lambda button, held: None)
            buttons.close()
        listener = undo.enter_context(listen(host, port))
        if eye is None:
            from companion.practice.demo import teach_practice_box

            for untaught in (n for n in ([name] if name else games.NAMES) if not shelf.is_taught(kept_in, n)):
                print(f"Teaching a practice box of {games.game_named(untaught).title()}", file=sys.stderr)
                teach_practice_box(kept_in, untaught, seed, PrintedProgress())
        appliance = Appliance(kept_in, buttons, listener, host, [Printer(as_json)], record)
        devices.on_termination(appliance.loop.stop)
        _show_pairing(appliance.pairing_urls(), as_json)
        if panel == "keys":
            print(keys.HELP, file=sys.stderr)
        appliance.run(eye or appliance.practice_camera(seed), name, players, not devices.is_live(source), checked)


def _show_pairing(urls: list[str], as_json: bool) -> None:
    import segno

    out = sys.stderr if as_json else sys.stdout
    print("Open the page:", *urls, sep="\n  ", file=out)
    if (out.encoding or "").lower().startswith("utf"):
        segno.make(urls[0], micro=False).terminal(out, compact=True, border=2)
    out.flush()
