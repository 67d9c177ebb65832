"""`companion calibrate`."""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from calibration.errors import BadInput
from companion.cli.options import BoxOption, CameraOption, JsonOption

if TYPE_CHECKING:
    from calibration.photos import Photo
    from companion.storage.box import Box

LIVE_SECONDS = 1.0  # between looks at a live camera
LIVE_VIEWS = 15
LIVE_LOOKS = 180
Paper = Annotated[str, typer.Option(help="a4 or letter.")]

app = typer.Typer(help="Aim, focus and measure the camera.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def aim(
    camera: CameraOption = None,
    paper: Paper = "a4",
    once: Annotated[bool, typer.Option("--once", help="Look once, and fail if something needs mending.")] = False,
    box: BoxOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say what to mend about the view, until Ctrl-C. Lay a sheet of white paper on the table, and a taught game."""
    from calibration.aim import check_aim
    from companion.announce.advice import advice
    from companion.storage.box import Box
    from companion.teaching.aiming import CameraCheck

    said, taught = None, CameraCheck(Box(box))
    for photo in _live_photos(camera, Box(box)):
        view = check_aim(photo.image, paper)
        view = replace(view, flaws=(*view.flaws, *taught.flaws(photo.image)))
        if as_json:
            print(json.dumps({**asdict(view), "advice": advice(view)}), flush=True)
        elif said != (said := advice(view)):
            print(*said, flush=True)
        if once:
            raise typer.Exit(bool(view.flaws))


@app.command()
def focus(box: BoxOption = None) -> None:
    """Focus the Pi camera on a game lying on the table, and keep that focus from now on."""
    from companion.cli.devices import opened
    from companion.settings import change_settings, load_settings
    from companion.storage.box import Box
    from hardware.cameras.pi import PiCamera

    camera = PiCamera(load_settings(Box(box)).camera.mains_hertz)
    with opened(camera):
        change_settings(Box(box), {"camera": {"lens_position": camera.lens_position}})
    if camera.lens_position is None:
        print("The camera did not focus by itself. Lay a game on the table, or turn a fixed lens by hand.")
    else:
        print(f"The focus is held at lens position {camera.lens_position:.2f}.")


@app.command()
def area(
    edges: Annotated[
        list[float] | None, typer.Argument(metavar="[LEFT TOP RIGHT BOTTOM]", help="Shares of the picture, 0 to 1.")
    ] = None,
    box: BoxOption = None,
) -> None:
    """Mark where the die is rolled. With no edges, it may be rolled anywhere."""
    from companion.settings import change_settings
    from companion.storage.box import Box

    change_settings(Box(box), {"camera": {"rolling_area": edges or None}})
    print("The rolling area is marked." if edges else "The die may be rolled anywhere.")


@app.command()
def sheet(
    file: Annotated[Path, typer.Argument(metavar="[FILE]")] = Path("lens-sheet.pdf"), paper: Paper = "a4"
) -> None:
    """Write the sheet for measuring a lens, as a PDF."""
    from calibration.sheet import Sheet
    from companion.storage.saving import save_bytes

    save_bytes(file, Sheet().pdf(paper))
    print(f"Print {file} at 100%, and glue it to something stiff.")


@app.command()
def lens(
    photos: Annotated[list[Path] | None, typer.Argument(metavar="[PHOTO]...", help="Or none, for the camera.")] = None,
    board: Annotated[str, typer.Option(help="Squares across and down.")] = "8x8",
    dictionary: Annotated[str, typer.Option(help="4X4, 5X5, 6X6 or 7X7.")] = "4X4",
    marker: Annotated[float, typer.Option(help="A marker's share of its square.")] = 0.75,
    camera: CameraOption = None,
    box: BoxOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure a wide lens from views of the sheet, so that its pictures can be straightened."""
    from calibration.lens_fitting import LensViews
    from calibration.photos import load_photo
    from calibration.sheet import Sheet
    from companion.storage.box import Box

    kept_in, views = Box(box), LensViews(Sheet.described(board, dictionary, marker))
    for path in photos or ():
        try:
            views.add(str(path), load_photo(path))
        except BadInput as error:
            print(error, file=sys.stderr)
    if not photos:
        print("Show the sheet in the middle and in each corner, tilted in different ways.", file=sys.stderr)
        for number, photo in zip(range(1, LIVE_LOOKS), _live_photos(camera, kept_in), strict=False):
            try:
                views.add(f"View {number}", photo)
                print(f"{len(views)} of {LIVE_VIEWS} views", file=sys.stderr)
            except BadInput as error:
                print(error, file=sys.stderr)
            if len(views) == LIVE_VIEWS:
                break
    fit = views.fit()
    kept_in.keep_lens(fit.lens)
    told = {"rms": round(fit.rms, 3), "fx": round(fit.fx, 1), "views": len(fit.views), "used": fit.views}
    print(json.dumps(told) if as_json else "rms {rms} px, fx {fx} px, from {views} views".format(**told))


def _live_photos(source: str | None, box: "Box") -> Iterator["Photo"]:
    from calibration.images import fit_within
    from calibration.photos import WORKING_PIXELS, Photo
    from companion.cli.devices import camera_for, opened
    from companion.settings import load_settings

    settings, looked_at = load_settings(box), None
    with opened(camera_for(source or settings.camera.source, settings, frames_a_photo=6)) as camera:
        for frame in iter(camera.capture, None):
            if looked_at is None or frame.seconds - looked_at > LIVE_SECONDS:
                looked_at = frame.seconds
                yield Photo(fit_within(frame.image, WORKING_PIXELS))
