"""`companion demo`."""

import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from calibration.errors import BadInput
from companion import games
from companion.cli.options import JsonOption, LanguageOption, PlayersOption, RecordOption, SeedOption, checked_game
from companion.cli.teaching import PrintedProgress


def demo(
    game: Annotated[str, typer.Argument(metavar="[GAME]", help=", ".join(games.NAMES))] = games.NAMES[0],
    seed: SeedOption = 1,
    players: PlayersOption = None,
    as_json: JsonOption = False,
    draw: Annotated[Path | None, typer.Option(metavar="DIR", help="Save a picture of each check.")] = None,
    language: LanguageOption = None,
    record: RecordOption = None,
    voice: Annotated[str | None, typer.Option(help="guide or quiet: show what that level speaks.")] = None,
) -> None:
    """Teach a practice box and play a whole game, with no hardware."""
    from companion.announce.narrator import Narrator
    from companion.announce.outlets import Printer
    from companion.demo.game import Demo, teach_practice_box
    from companion.engine.saying import LEVELS
    from companion.runtime.album import Album
    from companion.storage.box import Box
    from companion.storage.toml_files import one_of
    from companion.words import speak_in

    chosen = checked_game(game, players)
    try:
        narrator = Narrator(one_of(voice, LEVELS)) if voice else None
    except ValueError as error:
        raise BadInput(f"--voice: {error}") from None
    speak_in(language or "en")
    with tempfile.TemporaryDirectory() as folder:
        box = Box(Path(folder))
        print(f"Teaching a practice box of {chosen.title()}", file=sys.stderr)
        teach_practice_box(box, chosen.name, seed, PrintedProgress())
        with Demo(box, seed, [Printer(as_json, narrator)], record).plugged_in() as practice:
            practice.table.open(chosen.name, players or chosen.rules.PLAYERS[seed % len(chosen.rules.PLAYERS)])
            album = Album(draw)
            for _ in practice.frames():
                album.add(practice.table.snapshot)
    if practice.family.disagreements:
        raise BadInput(f"The pretend players disagree with a ruling: {practice.family.disagreements[0]}")
    if draw:
        print(f"{album.pictures} pictures are in {draw}", file=sys.stderr)
