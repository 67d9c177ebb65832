"""`companion watch` and `companion replay`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from companion.cli.options import BoxOption, JsonOption, LanguageOption


def watch(
    source: Annotated[str, typer.Argument(help="pi, usb:N, a video or a folder of photos.")],
    as_json: JsonOption = False,
    box: BoxOption = None,
) -> None:
    """Say for each frame whether the table is still or busy."""
    from companion.cli.devices import camera_for, opened
    from companion.settings import load_settings
    from companion.storage.box import Box
    from companion.vision.motion.stillness import Watcher

    watcher = Watcher()
    with opened(camera_for(source, load_settings(Box(box)), frames_a_photo=1)) as camera:
        for number, frame in enumerate(iter(camera.capture, None)):
            table = "still" if watcher.is_still(frame.image, frame.seconds) else "busy"
            print(json.dumps({"frame": number, "table": table}) if as_json else f"{number}: {table}", flush=True)


def replay(
    recording: Annotated[Path, typer.Argument(metavar="DIR")],
    as_json: JsonOption = False,
    language: LanguageOption = None,
    corrected: Annotated[
        bool, typer.Option("--corrected", help="Fail unless it now agrees with what the family said was right.")
    ] = False,
) -> None:
    """Make a recording's or a report's rulings again, zipped or not. Fails where one differs."""
    from companion.announce.announcer import Announcer
    from companion.announce.outlets import Printer
    from companion.runtime.agreement import disagreements
    from companion.runtime.replay import replay as replay_recording
    from companion.storage.archives import as_folder
    from companion.words import speak_in

    speak_in(language or "en")
    differs = False
    with as_folder(recording) as folder:
        for difference in (disagreements if corrected else replay_recording)(folder, Announcer(Printer(as_json))):
            differs = True
            print(f"{'Still wrong' if corrected else 'Ruled otherwise'}: {difference}", file=sys.stderr)
    raise typer.Exit(differs)
