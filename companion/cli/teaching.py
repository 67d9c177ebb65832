"""`companion teach` and `companion read`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from calibration.errors import BadInput
from companion.cli.options import BoxOption, JsonOption

Subject = Annotated[
    str, typer.Argument(metavar="GAME", help="A game, a game's die (such as cat-die), die, pieces or board.")
]


class PrintedProgress:
    def step(self, doing: str) -> None:
        print(f"  {doing}", file=sys.stderr, flush=True)

    def warn(self, warning: str) -> None:
        print(f"Note: {warning}", file=sys.stderr, flush=True)


def teach(game: Subject, lesson: Annotated[Path, typer.Argument(metavar="LESSON_DIR")], box: BoxOption = None) -> None:
    """Learn a box from a folder of photos, or a zip file of one."""
    from companion.storage.archives import as_folder
    from companion.storage.box import Box
    from companion.teaching import model_store, subjects

    subject, kept_in = subjects.subject_named(game), Box(box)
    with as_folder(lesson) as folder:
        model_store.teach(kept_in, subject, folder, PrintedProgress())
    print(f"Taught {subject}. It is kept in {kept_in.folder}.")


def read(
    game: Subject,
    photos: Annotated[list[Path], typer.Argument(metavar="PHOTO...")],
    box: BoxOption = None,
    as_json: JsonOption = False,
    draw: Annotated[Path | None, typer.Option(metavar="DIR", help="Save each photo with its reading drawn on.")] = None,
) -> None:
    """Say what lies on the table in each photo."""
    from calibration.images import jpeg_bytes
    from calibration.photos import load_photo
    from companion.storage.box import Box
    from companion.storage.saving import save_bytes
    from companion.teaching import model_store, subjects
    from companion.vision.spec.marks import draw_marks

    kept_in = Box(box)
    reader, lens = model_store.reader_of(kept_in, subjects.subject_named(game)), kept_in.lens()
    failed, drawn = False, set[str]()
    for number, path in enumerate(photos, 1):
        try:
            photo = load_photo(path, lens)
        except BadInput as error:
            failed = True
            print(error, file=sys.stderr)
            if as_json:
                print(json.dumps({"photo": str(path), "verdict": "unsure", "reason": str(error), "error": str(error)}))
            continue
        reading = reader.read(photo.image)
        if as_json:
            print(json.dumps({"photo": str(path), **reading.as_json(photo.in_file)}), flush=True)
        else:
            print(f"{path}: {reading.words()}", flush=True)
        if draw:
            name = f"{path.stem}-{number}" if path.stem in drawn else path.stem
            drawn.add(name)
            save_bytes(draw / f"{name}-read.jpg", jpeg_bytes(draw_marks(photo.image, reading.marks())))
    raise typer.Exit(failed)
