"""The `companion` command. Commands import what they need when they run, so that --help is quick on a Pi."""

import io
import os
import sys

import typer

from calibration.errors import BadInput
from companion.cli import calibrate, demo, maintenance, play, referee, teaching, watching
from hardware.errors import DeviceError

app = typer.Typer(
    help="A camera referee for children's board games.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (demo.demo, teaching.teach, teaching.read, play.play, referee.referee, watching.watch, watching.replay):
    app.command()(command)
for care in (maintenance.doctor, maintenance.backup, maintenance.restore):
    app.command()(care)
app.add_typer(calibrate.app, name="calibrate")


def main() -> None:
    # Our matrices are small, so BLAS threads only spin and take cores from OpenCV.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a name that the terminal cannot show must not end the game
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="companion")
    except (BadInput, DeviceError) as error:
        sys.exit(str(error))
