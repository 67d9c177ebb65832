"""`companion play`."""

import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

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


def play(
    game: Annotated[str | None, typer.Argument(metavar="[GAME]", help="Or choose on the page or the panel.")] = None,
    camera: CameraOption = None,
    panel: Annotated[str | None, typer.Option(help="gpio or keys. Default: gpio with the Pi camera.")] = None,
    players: PlayersOption = None,
    language: LanguageOption = None,
    host: Annotated[
        str | None, typer.Option(help="Where the page is served. Default: 127.0.0.1; with --camera phone, 0.0.0.0.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8080,
    record: RecordOption = None,
    seed: SeedOption = 1,
    wait: Annotated[bool, typer.Option("--wait", help="Start without a camera or pins, and keep trying.")] = False,
    box: BoxOption = None,
    as_json: JsonOption = False,
) -> None:
    """Referee a game, and serve the page."""
    from companion.cli import devices
    from companion.cli.starting import Start, run

    name = checked_game(game, players).name if game else None
    host = host if host is not None else "0.0.0.0" if camera == "phone" else "127.0.0.1"
    with ExitStack() as undo:
        devices.on_termination(sys.exit)
        if camera == "practice" and box is None:  # pretend lessons must not replace the family's
            box = Path(undo.enter_context(tempfile.TemporaryDirectory(prefix="companion-practice-"))) / "box"
        run(Start(name, camera, panel, players, language, host, port, record, seed, wait, box, as_json))
