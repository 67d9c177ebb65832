"""Options that several commands take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from calibration.errors import BadInput
from companion import games
from companion.words import LANGUAGES

if TYPE_CHECKING:
    from companion.engine.game import Game


def _language(code: str | None) -> str | None:
    if code is not None and code.lower() not in LANGUAGES:
        raise typer.BadParameter(f"{code!r} is not one of {', '.join(LANGUAGES)}.")
    return code and code.lower()


BoxOption = Annotated[
    Path | None, typer.Option("--box", envvar="COMPANION_BOX", help="The folder of what was taught and played.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
LanguageOption = Annotated[str | None, typer.Option(callback=_language, help=", ".join(LANGUAGES))]
SeedOption = Annotated[int, typer.Option(help="Changes the practice table's art and play.")]
PlayersOption = Annotated[int | None, typer.Option(help="How many play.")]
RecordOption = Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the judged frames and the presses.")]
CameraOption = Annotated[
    str | None,
    typer.Option(help="pi, usb:N, phone, a stream, practice, a video or a folder of photos. Default: the settings'."),
]


def checked_game(name: str, players: int | None) -> "Game[Any, Any, Any]":
    from companion.teaching.subjects import known

    game = games.game_named(known(name, games.NAMES))
    if players is not None and players not in game.rules.PLAYERS:
        raise BadInput(
            f"{game.title()} is for {game.rules.PLAYERS[0]} to {game.rules.PLAYERS[-1]} players. Change --players."
        )
    return game
