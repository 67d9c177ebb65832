"""`companion referee`."""

import sys
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Annotated

import typer

from calibration.errors import BadInput
from companion import games
from companion.cli.options import BoxOption, JsonOption, LanguageOption, PlayersOption, checked_game

if TYPE_CHECKING:
    from companion.announce.announcer import Announcer
    from companion.announce.outlets import Printer
    from companion.runtime.album import Album
    from companion.storage.box import Box
    from hardware.cameras import Frame
    from hardware.cameras.files import VideoCamera

BOARD = "board"


def referee(
    game: Annotated[str, typer.Argument(metavar="GAME", help=", ".join([*games.NAMES, BOARD]))],
    video: Annotated[Path, typer.Argument(metavar="VIDEO")],
    players: PlayersOption = None,
    box: BoxOption = None,
    as_json: JsonOption = False,
    draw: Annotated[Path | None, typer.Option(metavar="DIR", help="Save a picture of each ruling.")] = None,
    language: LanguageOption = None,
) -> None:
    """Judge a filmed game, as fast as it goes."""
    from companion.announce.announcer import Announcer
    from companion.announce.outlets import Printer
    from companion.cli.devices import opened
    from companion.runtime.album import Album
    from companion.settings import load_settings
    from companion.storage.box import Box
    from companion.teaching import model_store, subjects
    from companion.words import speak_in
    from hardware.cameras.files import VideoCamera

    name, kept_in = subjects.known(game, [*games.NAMES, BOARD]), Box(box)
    if name != BOARD:
        chosen = checked_game(name, players)
        players = players or chosen.rules.PLAYERS[0]
    if not video.is_file():
        raise BadInput(f"There is no video {video}. Check its name.")
    model_store.lesson_of(kept_in, name)
    film, printer, album = VideoCamera(video), Printer(as_json), Album(draw)
    language = language or load_settings(kept_in).language
    printer.seconds = 0.0
    with opened(film), closing(_frames(film, video.name, printer)) as frames:
        if name == BOARD:
            speak_in(language)
            _follow_board(kept_in, frames, Announcer(printer), album)
        over = name != BOARD and _judge(kept_in, name, players or 0, language, frames, Announcer(printer), album)
    if draw:
        print(f"{album.pictures} pictures are in {draw}", file=sys.stderr)
    if not over and film.is_cut_short:
        raise BadInput(
            f"{video} is cut short: it ends after {printer.seconds:.0f} of {film.length:.0f} seconds. Copy it again."
        )
    if not over and name != BOARD:
        print(f"{video} ended before the game did.", file=sys.stderr)


def _frames(film: "VideoCamera", name: str, printer: "Printer") -> Generator["Frame", None, None]:
    """With a progress bar, and the film's time on each line that is printed."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True, soft_wrap=True)
    with Progress(
        console=console, transient=True, redirect_stdout=sys.stdout.isatty(), disable=not console.is_terminal
    ) as bar:
        judging = bar.add_task(name.replace("[", r"\["), total=film.length or None)
        for frame in iter(film.capture, None):
            printer.seconds = frame.seconds
            yield frame
            bar.update(judging, completed=frame.seconds)


def _judge(
    box: "Box",
    game: str,
    players: int,
    language: str,
    frames: Iterator["Frame"],
    announcer: "Announcer",
    album: "Album",
) -> bool:
    """Whether the game came to its end."""
    from companion.runtime.table import Table
    from companion.session import commands
    from companion.words import speak_in

    table = Table(box, announcer, Random(0), keeps=False)
    speak_in(language)
    table.obey(commands.Begin(game, players))
    if table.snapshot.mode == "lobby":
        raise BadInput(table.snapshot.said[-1]["why"])
    while table.snapshot.mode != "over" and (frame := next(frames, None)):
        table.see(frame)
        album.add(table.snapshot)
    return table.snapshot.mode == "over"


def _follow_board(box: "Box", frames: Iterator["Frame"], announcer: "Announcer", album: "Album") -> None:
    from companion.runtime.board_moves import BoardFollower
    from companion.teaching import model_store

    follower, lens = BoardFollower(model_store.reader_of(box, BOARD)), box.lens()
    for frame in frames:
        image = lens.straighten(frame.image) if lens and lens.took(frame.image) else frame.image
        if (events := follower.watch(image, frame.seconds)) and follower.judged:
            announcer.say(*events)
            album.draw(BOARD, events[0].name, *follower.judged)
    announcer.say(*follower.moves.finish())
    if follower.judged is None:
        raise BadInput("The board was never seen in the video. Check that it is the one that was taught.")
