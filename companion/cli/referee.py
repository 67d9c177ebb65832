"""`companion referee`."""

import sys
from pathlib import Path
from random import Random
from typing import Annotated

import typer

from calibration.errors import BadInput
from companion import games
from companion.cli.options import BoxOption, JsonOption, LanguageOption, PlayersOption, checked_game


def referee(
    game: Annotated[str, typer.Argument(metavar="GAME", help=", ".join(games.NAMES))],
    video: Annotated[Path, typer.Argument(metavar="VIDEO")],
    players: PlayersOption = None,
    box: BoxOption = None,
    as_json: JsonOption = False,
    draw: Annotated[Path | None, typer.Option(metavar="DIR", help="Save a picture of each ruling.")] = None,
    language: LanguageOption = None,
) -> None:
    """Judge a filmed game, as fast as it goes."""
    from rich.console import Console
    from rich.progress import Progress

    from companion.announce.announcer import Announcer
    from companion.announce.outlets import Printer
    from companion.cli.devices import opened
    from companion.storage.box import Box
    from companion.table import orders
    from companion.table.album import Album
    from companion.table.table import Table
    from companion.teaching import shelf
    from companion.words import speak_in
    from hardware.cameras.files import VideoCamera

    rules, kept_in = checked_game(game, players), Box(box)
    if not video.is_file():
        raise BadInput(f"There is no video {video}. Check its name.")
    shelf.lesson_of(kept_in, rules.name)
    film, printer, album = VideoCamera(video), Printer(as_json), Album(draw)
    table = Table(kept_in, Announcer(printer), Random(0), keeps=False)
    speak_in(language or table.settings.language)
    console = Console(stderr=True, soft_wrap=True)
    bar = Progress(
        console=console, transient=True, redirect_stdout=sys.stdout.isatty(), disable=not console.is_terminal
    )
    with opened(film), bar:
        printer.seconds = seconds = 0.0
        table.obey(orders.Begin(rules.name, players or rules.players[0]))
        if table.scene.mode == "lobby":
            raise BadInput(table.scene.said[-1]["why"])
        judging = bar.add_task(video.name.replace("[", r"\["), total=film.length or None)
        while table.scene.mode != "over" and (frame := film.capture()):
            printer.seconds = seconds = frame.seconds
            table.see(frame)
            album.add(table.scene)
            bar.update(judging, completed=seconds)
    if draw:
        print(f"{album.pictures} pictures are in {draw}", file=sys.stderr)
    if table.scene.mode == "over":
        return
    if film.is_cut_short:
        raise BadInput(
            f"{video} is cut short: it ends after {seconds:.0f} of {film.length:.0f} seconds. Copy it again."
        )
    print(f"{video} ended before the game did.", file=sys.stderr)
