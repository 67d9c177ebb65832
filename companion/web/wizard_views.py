"""A draft as the Teach screen shows it."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from calibration.errors import BadInput, Retake
from calibration.images import fit_within
from calibration.problems import Problem
from companion.announce.troubles import words_for
from companion.teaching.draft import Draft
from companion.teaching.draft_file import Shot, step_of
from companion.vision.spec.steps import OddAnswer, PhotoStep, PickStep, Step, TapStep, WrongAnswer
from companion.web.context import PHONE_PIXELS, inline
from companion.web.wizard_examples import Examples
from companion.words import _, language

Json = dict[str, Any]

log = logging.getLogger(__name__)


def view_of(draft: Draft, examples: Examples) -> Json:
    """With no `step`, all are listed."""
    kept, reachable = draft.kept, draft.open_steps()
    view: Json = {
        "revision": kept.revision,
        "ready": draft.is_ready(),
        "steps": [
            {"name": step.name, "title": step.title, "done": step.name in kept.done, "open": step in reachable}
            for step in draft.steps
        ],
        "step": None,
    }
    if kept.at is None:
        return view
    step = draft.step(kept.at, Step)
    view["step"] = {"name": step.name, "instruction": step.instruction, "before": _before(draft, step)}
    try:
        match step:
            case PhotoStep():
                view["step"] |= _photo_step(draft, step, examples)
            case TapStep():
                view["step"] |= _tap_step(draft, step, examples)
            case PickStep():
                view["step"] |= _pick_step(draft, step)
    except BadInput as error:
        view["step"]["problem"] = problem_of(error, draft)
    return view


def problem_of(error: BadInput, draft: Draft | None) -> Json:
    """In the family's language, and with no word of files."""
    steps = []
    if isinstance(error, WrongAnswer):
        words = str(error)
    elif isinstance(error, Retake):
        words, steps = error.why, [step_of(error.photo.removesuffix(".jpg"))]
    elif isinstance(error, Problem):
        words = words_for(error)
    else:
        log.warning("The wizard refused a lesson: %s", error)
        words = _("Something in this lesson does not fit together. Go through its steps, or teach it anew.")
    return {"words": sentence(words), "odd": isinstance(error, OddAnswer), "steps": _titled(draft, steps)}


def sentence(words: str) -> str:
    """A photo's fault is worded to follow its file's name."""
    return words[:1].upper() + words[1:]


def _titled(draft: Draft | None, names: Sequence[str]) -> list[Json]:
    steps = draft.open_steps() if draft else ()
    return [{"name": step.name, "title": step.title} for step in steps if step.name in names]


def _shot(draft: Draft, name: str, shot: Shot) -> Json:
    path = f"/api/teach/{draft.subject}/photos/{shot.file}"
    words = sentence(shot.words) if shot.language == language() else ""
    return {"name": name, "words": words, "photo": f"{path}.jpg", "marked": f"{path}/marked.jpg"}


def _before(draft: Draft, step: Step) -> Json | None:
    """What the last photo showed. A good one needs no confirming, so this is where the family sees it."""
    place = draft.steps.index(step)
    earlier = draft.steps[place - 1]
    if not place or not isinstance(earlier, PhotoStep) or earlier.hands_free:
        return None
    if step.name in draft.kept.done or draft.photos_of(step):
        return None
    for name, shot in list(draft.photos_of(earlier).items())[-1:]:
        tally = draft.tally(earlier)
        return _shot(draft, name, shot) | {"step": earlier.name} | ({"words": tally.words} if tally else {})
    return None


def _photo_step(draft: Draft, step: PhotoStep, examples: Examples) -> Json:
    shown: Json = {
        "kind": "photo",
        "example": f"/api/teach/{draft.subject}/examples/{step.name}/close.jpg",
        "optional": step.optional,
        "hands_free": step.hands_free,
        "photos": [_shot(draft, name, shot) for name, shot in draft.photos_of(step).items()],
        "tally": None,
        "trial": None,
    }
    if tally := draft.tally(step):
        groups = [[{"name": name, "picture": inline(small)} for name, small in one.items()] for one in tally.groups]
        shown["tally"] = {**vars(tally), "groups": groups}
    if trial := draft.trial_of(step):
        # A photo that is held against others may not be the one at fault.
        later = [other.name for other in draft.steps if isinstance(other, TapStep) and other.photo == step.name]
        related = [*step.rests_on, *(name for name in later if name in draft.kept.done)]
        shot = _shot(draft, trial.name, trial.shot)
        shown["trial"] = shot | {
            "words": shot["words"] or _("This photo will not do."),
            "verdict": trial.verdict,
            "kept_by": trial.shot.kept_by if shot["words"] else "",
            "hints": trial.shot.hints,
            "steps": _titled(draft, related),
            "in_lesson": trial.name in draft.kept.photos and draft.kept.photos[trial.name].file == trial.shot.file,
        }
    return shown


def _tap_step(draft: Draft, step: TapStep, examples: Examples) -> Json:
    with draft.lesson() as lesson:
        region = step.region(lesson)
    taps = zip(step.taps, draft.points(step), examples.taps(step), strict=True)
    return {
        "kind": "taps",
        "photo": _shot(draft, step.photo, draft.kept.photos[step.photo])["photo"],
        "example": f"/api/teach/{draft.subject}/examples/{step.photo}.jpg",
        "region": None if region is None else region.tolist(),
        "taps": [{**asdict(tap), "at": at, "example": example} for tap, at, example in taps],
    }


def _pick_step(draft: Draft, step: PickStep) -> Json:
    picks = [
        {
            "key": pick.key,
            "prompt": pick.prompt,
            "options": [asdict(option) for option in pick.options],
            "value": pick.proposed,
            "group": pick.group,
            "at": pick.at,
            "picture": None if pick.picture is None else inline(fit_within(pick.picture, PHONE_PIXELS)),
        }
        for pick in draft.picks(step)
    ]
    photo = step.photo and _shot(draft, step.photo, draft.kept.photos[step.photo])["photo"]
    return {"kind": "picks", "layout": step.layout, "photo": photo, "picks": picks}
