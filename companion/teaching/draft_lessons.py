"""From a draft to the folder that `companion teach` reads, and from a taught lesson back to a draft."""

import logging
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit

from calibration.errors import BadInput, tolerating
from calibration.lens import Lens
from calibration.photos import load_photo
from companion.storage.lessons import ANSWERS, Lesson
from companion.storage.saving import saving
from companion.storage.toml_files import HINTS, plain, read_document
from companion.teaching.draft_file import Answer, DraftFile, Kept, Shot, step_of
from companion.vision.spec.steps import NOTHING, Given, Key, PhotoStep, PickStep, Step, TapStep

TABLE = "table"  # no step asks for the empty table, but a lesson from a folder may have it

log = logging.getLogger(__name__)


@contextmanager
def as_lesson(
    file: DraftFile, photos: Mapping[str, Shot], answers: Given | None = None, lens: Lens | None = None
) -> Iterator[Lesson]:
    """A folder of links to those photos, for as long as it is needed."""
    with saving("a lesson"):
        folder = tempfile.TemporaryDirectory(prefix="companion-lesson-")
    with folder as name:
        table = _nested(answers or {})
        if hints := {name: shot.hints for name, shot in photos.items() if shot.hints}:
            table[HINTS] = hints
        with saving("a lesson"):
            for photo, shot in photos.items():
                (link := Path(name, f"{photo}.jpg")).parent.mkdir(exist_ok=True)
                link.symlink_to(file.path_of(shot).absolute())
            if table:
                Path(name, ANSWERS).write_text(tomlkit.dumps(table), encoding="utf-8")
        lesson = Lesson(Path(name), lens, accepted=[photo for photo, shot in photos.items() if shot.accepted])
        for photo, shot in photos.items():
            for what, found in shot.found.items():
                points = {key: np.reshape(rows, (-1, 2)) for key, rows in found.items()}
                lesson.findings.add(photo.lower(), lesson.source(photo), what, points)
        yield lesson


def sorted_into_folders(steps: Sequence[Step], kept: Kept, given: Given) -> tuple[dict[str, str], Given]:
    """The draft's name for each photo of the finished lesson, and the answers for its lesson.toml."""
    if not _has_folders(steps):
        return {name: name for name in kept.photos}, given
    folders = {name: given.get((name,)) for name in kept.photos}
    names = {name if to is None else f"{to}/{name}": name for name, to in folders.items() if to != NOTHING}
    return names, {}


def reopened(file: DraftFile, steps: Sequence[Step], lesson: Lesson) -> Kept:
    """A draft with all that the lesson has, however that was made. What is damaged is left for its step to ask."""
    kept, scales = Kept(adds_to=lesson.folder.name), {}
    for name, there in photo_names(steps, lesson).items():
        try:
            photo = load_photo(lesson.path_of(there))
        except BadInput as error:
            log.info("A photo is asked for again: %s", error)
            continue
        shot = kept.photos[name] = file.keep_photo(photo)
        scales[name] = photo.scale * max(shot.size) / max(photo.image.shape)
        shot.accepted = True
        with tolerating(BadInput, then="The taps are asked again"):
            shot.hints = [(x, y) for x, y in (lesson.hints(there) / photo.scale * scales[name]).clip(0).tolist()]
            for what, found in lesson.findings.of(there.lower(), lesson.source(there)).items():
                shot.found[what] = {key: [(x, y) for x, y in (at * scales[name]).tolist()] for key, at in found.items()}
        if "/" in there and _has_folders(steps):
            kept.answers.append(Answer(key=(name,), value=plain(there.partition("/")[0])))
    tapped = {tap.key: step.photo for step in steps if isinstance(step, TapStep) for tap in step.taps}
    with tolerating(BadInput, then="The answers are asked again"):
        for key, value in answers_in(lesson, set(tapped)).items():
            with tolerating(ValueError, TypeError, KeyError, then="An answer is asked again"):
                if key in tapped:
                    x, y = (float(along) * scales[tapped[key]] for along in value)
                    value = x, y
                kept.answers.append(Answer(key=key, value=value))
    kept.done = [step.name for step in steps if _has_all(kept, step)]
    return kept


def _has_all(kept: Kept, step: Step) -> bool:
    keys = {answer.key for answer in kept.answers}
    match step:
        case PhotoStep():
            return step.optional or any(step_of(name) == step.name for name in kept.photos)
        case TapStep():
            return keys >= {tap.key for tap in step.taps}
    return bool(keys)


def answers_in(lesson: Lesson, tapped: set[Key]) -> dict[Key, Any]:
    """Each answer of its lesson.toml, in our own spelling. Those at the keys in `tapped` are points."""

    def leaves(key: Key, branch: Any) -> Iterator[tuple[Key, Any]]:
        if key in tapped or not isinstance(branch, dict | list):
            yield key, (int(branch) if branch.isdecimal() else plain(branch)) if isinstance(branch, str) else branch
        elif isinstance(branch, list):
            for index, twig in enumerate(branch):
                yield from leaves((*key, index), twig)
        else:
            for word, twig in branch.items():
                yield from leaves((*key, plain(word) if key else plain(word).replace("-", "_")), twig)

    path = lesson.answers_path()
    table = read_document(path).unwrap() if path else {}
    return dict(leaves((), {word: branch for word, branch in table.items() if plain(word) != HINTS}))


def names_for(step: PhotoStep, lesson: Lesson) -> list[str]:
    """The photos of a finished lesson that belong to that step."""
    if step.tally is None:
        return [step.name] if lesson.has(step.name) else []
    return [name for name in lesson.names() if "/" in name] if step.hands_free else lesson.names(step.name)


def photo_names(steps: Sequence[Step], lesson: Lesson) -> dict[str, str]:
    """The lesson's name for each photo of a draft that is made from it."""
    names = {TABLE: TABLE} if lesson.has(TABLE) else {}
    for step in steps:
        for number, there in enumerate(names_for(step, lesson) if isinstance(step, PhotoStep) else (), 1):
            names[f"{step.name}-{number}" if isinstance(step, PhotoStep) and step.tally else step.name] = there
    return names


def _has_folders(steps: Sequence[Step]) -> bool:
    return any(isinstance(step, PickStep) and step.layout == "folders" for step in steps)


def _nested(answers: Given) -> dict[str, Any]:
    """From answers and their keys to TOML's tables and lists."""
    tree: dict[Any, Any] = {}
    for (*path, last), value in answers.items():
        branch = tree
        for part in path:
            branch = branch.setdefault(part, {})
        if value != NOTHING:
            branch[last] = value
    return {key: _with_lists(branch) for key, branch in tree.items()}


def _with_lists(branch: Any) -> Any:
    if not isinstance(branch, dict):
        return branch
    if branch and all(isinstance(key, int) for key in branch):
        return [_with_lists(branch[index]) for index in sorted(branch)]
    return {key: _with_lists(value) for key, value in branch.items()}
