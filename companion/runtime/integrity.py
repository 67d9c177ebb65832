"""Finds a box's damaged files, and mends those that can be done without."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from calibration.errors import BadInput
from calibration.problems import is_too_new
from companion import settings
from companion.engine.rules import Event, event
from companion.session import records
from companion.storage.box import LENS, MARKER, Box, check_formats, read_json
from companion.storage.salvage import salvage
from companion.storage.saving import set_aside
from companion.teaching import draft_file as drafts
from companion.teaching import model_store
from companion.teaching.draft import draft_file
from companion.teaching.subjects import subjects

MOST_NAMED, LONGEST_NAMED = 3, 24  # of the settings that are left out


def survey(box: Box) -> dict[str, Event | None]:
    """By the trouble's key. Lessons take long to check, so the model loader does that."""
    found = {
        **of_file("box", MARKER, box.check_marker),
        **of_file("lens", LENS, box.stored_lens),
        **of_file("records", records.FILE, lambda: records.stored_records(box)),
        **of_file("settings", settings.FILE, lambda: _check_settings(box), lambda: _left_out(box)),
    }
    for subject in subjects():
        path = draft_file(box, subject).folder / drafts.NAME
        found |= of_file(f"draft:{subject}", _within(box, path), partial(_check_draft, path))
    return found


def of_file(
    key: str, file: str, read: Callable[[], object], left_out: Callable[[], list[str]] = list
) -> dict[str, Event | None]:
    """A newer file has a key of its own, since it has no mend."""
    found: dict[str, Event | None] = {key: None, f"newer:{key}": None}
    try:
        read()
    except BadInput as error:
        if is_too_new(error):
            found[f"newer:{key}"] = event("newer_file", file=file)
        else:
            found[key] = event(f"{key.partition(':')[0]}_damaged", file=file, why=str(error), left_out=left_out())
    return found


def of_lesson(box: Box, game: str, subject: str, error: BadInput) -> Event:
    if isinstance(error, model_store.NeedsMending):
        return event("lesson_needs_tap", game=game)
    folder = model_store.lesson_of(box, subject)
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*.*"))
    blamed = min((name for name in names if name in str(error)), key=str(error).index, default="")
    return event("lesson_damaged", game=game, file=_within(box, folder / blamed))


def of_examples(box: Box, subject: str) -> Event | None:
    damaged = model_store.examples_of(box, subject).damaged()
    return event("example_damaged", file=_within(box, damaged[0])) if damaged else None


def mend(box: Box, key: str) -> None:
    """Sets what is damaged aside. Raises CannotSave."""
    kind, _, subject = key.partition(":")
    if kind == "examples" and subject in subjects():
        for path in model_store.examples_of(box, subject).damaged():
            set_aside(path)
    elif not survey(box).get(key):
        return
    elif kind == "draft":
        set_aside(draft_file(box, subject).folder)
    elif key == "box":
        box.write_marker()
    elif key in ("lens", "records"):
        set_aside(box.folder / (LENS if key == "lens" else records.FILE))
    elif key == "settings":
        if _is_empty(box.folder / settings.FILE):
            set_aside(box.folder / settings.FILE)
        settings.change_settings(box, {})


def _check_draft(path: Path) -> None:
    if path.exists():
        check_formats(stored := read_json(path, "Teach it again."), drafts.FORMAT, path)
        try:
            drafts.Kept.model_validate(stored)
        except ValueError:
            raise BadInput(f"{path} is damaged. Teach it again.") from None


def _check_settings(box: Box) -> None:
    settings.stored_settings(box)
    if _is_empty(path := box.folder / settings.FILE):
        raise BadInput(f"{path} is empty.")


def _is_empty(path: Path) -> bool:
    """Empty settings are valid, but the companion never writes them: they are what a loss of power leaves."""
    return path.exists() and not path.stat().st_size


def _left_out(box: Box) -> list[str]:
    names = salvage(box.folder / settings.FILE, settings.Settings).left_out
    return [name[:LONGEST_NAMED] for name in names if name and name.isprintable()][:MOST_NAMED]


def _within(box: Box, path: Path) -> str:
    return path.relative_to(box.folder).as_posix()
