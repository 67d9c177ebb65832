"""`companion doctor`, `backup` and `restore`."""

import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from companion.cli.options import BoxOption, CameraOption, JsonOption

if TYPE_CHECKING:
    from companion.doctor import Check

SIGNS = {"ok": "ok", "failed": "FAILED", "skipped": "-"}


def doctor(camera: CameraOption = None, box: BoxOption = None, as_json: JsonOption = False) -> None:
    """Check the camera, panel, voice, Pi and box, and time a ruling. Fails if a check does."""
    checks = []
    for check in _examine(camera, box, ask=sys.stdin is not None and sys.stdin.isatty() and not as_json):
        checks.append(check)
        if not as_json:
            print(f"{SIGNS[check.status]:>6}  {check.name}: {check.found} {check.mend}".rstrip(), flush=True)
    healthy = all(check.status != "failed" for check in checks)
    if as_json:
        print(json.dumps({"ok": healthy, "checks": [asdict(check) for check in checks]}))
    raise typer.Exit(not healthy)


def _examine(camera: str | None, folder: Path | None, ask: bool) -> Iterator["Check"]:
    from companion import doctor
    from companion.cli import devices
    from companion.runtime import integrity
    from companion.settings import load_settings
    from companion.storage.box import Box
    from hardware import service, sound_cards

    box = Box(folder, forgiving=True)
    settings, confirm = load_settings(box), (lambda question: typer.confirm(question, default=True)) if ask else None
    for key, news in integrity.survey(box).items():
        if news:
            found = news.facts.get("why", f"{news['file']} is from a newer companion.")
            yield doctor.Check(key.removeprefix("newer:"), "failed", found, "Mend it here, or on the page.")
    if settings.speaker or service.is_service():
        sound_cards.use(settings.speaker)
    devices.on_termination(lambda: sys.exit(1))
    yield from doctor.check_camera(devices.camera_for(camera or settings.camera.source, settings))
    yield from doctor.check_panel(devices.panel_for("gpio", settings), settings.panel.pins(), print, confirm)
    yield doctor.check_voice(confirm)
    yield from doctor.check_pi()
    yield from doctor.check_box(box)
    yield doctor.check_speed()


def backup(file: Annotated[Path, typer.Argument(metavar="FILE.zip")], box: BoxOption = None) -> None:
    """Copy the box's lessons, settings and games into one file."""
    from companion.storage.backup import back_up
    from companion.storage.box import Box

    print(f"{back_up(Box(box, forgiving=True), file)} files are in {file}.")


def restore(file: Annotated[Path, typer.Argument(metavar="FILE.zip")], box: BoxOption = None) -> None:
    """Bring a backup back. The box that was there is kept beside it."""
    from companion.storage import backup
    from companion.storage.box import default_folder, reserving

    folder = box or default_folder()
    with ExitStack() as undo:
        if (folder / "box.json").exists():
            for job in ("playing", "teaching"):
                undo.enter_context(reserving(folder, job))
        aside = backup.restore(file, folder)
    print(f"Restored to {folder}." + (f" The box that was there is now {aside}." if aside else ""))
