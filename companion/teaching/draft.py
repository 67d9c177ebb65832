"""A lesson in the making. Each photo and answer is checked at its own step, and every change is saved at once."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from typing import Any, TypeVar, get_args

import numpy as np

from calibration.errors import BadInput, NeedsTap, Retake, tolerating
from calibration.images import Point
from calibration.photos import Photo, load_photo
from companion.storage.box import Box
from companion.storage.lessons import MOST_PHOTOS, Lesson
from companion.storage.saving import CannotSave
from companion.teaching import model_store
from companion.teaching.draft_file import Answer, DraftFile, Kept, Shot, Trial, Verdict, step_of
from companion.teaching.draft_lessons import as_lesson, photo_names, reopened, sorted_into_folders
from companion.teaching.examples import ExampleFolder
from companion.teaching.subjects import sight_of
from companion.vision.core.quality import blurred_words, is_blurred, part_around
from companion.vision.register.point_transfer import carried
from companion.vision.spec.sight import FolderWarning, Silent
from companion.vision.spec.steps import (
    Found,
    Key,
    OddAnswer,
    PhotoStep,
    Pick,
    PickStep,
    Step,
    Tally,
    TapStep,
    WrongAnswer,
)
from companion.words import _, language

S = TypeVar("S", bound=Step)

MOST_HINTS = 40  # on one photo: more than it has things
# As a sigma. A photo in focus has under one pixel. The learners put up with more than this, and then read less well.
SOFT_PIXELS = 2


class OutOfDate(WrongAnswer):
    """The page asked for something that the draft no longer has: another phone has changed it."""

    def __init__(self) -> None:
        super().__init__(_("That has changed meanwhile. This is how it stands now."))


def draft_file(box: Box, subject: str) -> DraftFile:
    return DraftFile(box.folder / "drafts" / subject)


class Draft:
    def __init__(self, box: Box, subject: str, kept: Kept) -> None:
        self._box, self.subject, self.kept = box, subject, kept
        self.file = draft_file(box, subject)
        self.steps: Sequence[Step] = sight_of(subject).steps()

    @classmethod
    def load(cls, box: Box, subject: str) -> "Draft | None":
        kept = draft_file(box, subject).load()
        if kept is None:
            return None
        draft = cls(box, subject, kept)
        for name in [name for name, shot in kept.photos.items() if not draft.file.is_whole(shot)]:
            draft._drop(name)
        if kept.trial and not draft.file.is_whole(kept.trial.shot):
            kept.trial = None
        if kept.at not in [step.name for step in draft.open_steps()]:
            draft._go_on()
        return draft

    @classmethod
    def begin(cls, box: Box, subject: str, adding: bool = False) -> "Draft":
        """The draft that there is. Otherwise a new one, which with `adding` starts from the taught lesson."""
        if draft := cls.load(box, subject):
            return draft
        draft, taught = cls(box, subject, Kept()), box.lesson_folder(subject)
        box.create()
        if adding and taught:
            draft.kept = reopened(draft.file, draft.steps, Lesson(taught))
            draft._look_at_all()
        draft._go_on()
        if adding and taught:
            draft._ask_for_a_tap(Lesson(taught))
        draft._save()
        return draft

    def open_steps(self) -> Sequence[Step]:
        """Those that can be visited: up to the first that is not done."""
        done = [step.name in self.kept.done for step in self.steps]
        return self.steps[: [*done, False].index(False) + 1]

    def is_ready(self) -> bool:
        return all(step.name in self.kept.done for step in self.steps)

    def step(self, name: str | None, kind: type[S]) -> S:
        for step in self.open_steps():
            if step.name == name and isinstance(step, kind):
                return step
        raise OutOfDate

    def photos_of(self, step: Step) -> dict[str, Shot]:
        return {name: shot for name, shot in self.kept.photos.items() if step_of(name) == step.name}

    def trial_of(self, step: Step) -> Trial | None:
        return self.kept.trial if self.kept.trial and step_of(self.kept.trial.name) == step.name else None

    def tally(self, step: PhotoStep) -> Tally | None:
        if step.tally is None:
            return None
        with self.lesson() as lesson:
            return step.tally(lesson, {name: shot.count for name, shot in self.photos_of(step).items()})

    def points(self, step: TapStep) -> list[Point | None]:
        """For each tap the family's, or else the one that is proposed."""
        given = self._given()
        points = [given.get(tap.key) for tap in step.taps]
        with self.lesson() as lesson:
            proposed = step.propose(lesson, given) if None in points else ()
        return [point or (proposed[number] if proposed else None) for number, point in enumerate(points)]

    def picks(self, step: PickStep) -> list[Pick]:
        """With the family's choices in the place of what was proposed."""
        given = self._given()
        with self.lesson() as lesson:
            picks = step.picks(lesson, given)
        return [
            replace(pick, proposed=given[pick.key]) if _offers(pick, given.get(pick.key)) else pick for pick in picks
        ]

    def lesson(self, instead: Mapping[str, Shot] | None = None) -> AbstractContextManager[Lesson]:
        """Its photos so far, without the answers."""
        return as_lesson(self.file, {**self.kept.photos, **(instead or {})})

    def visit(self, name: str | None) -> None:
        self.kept.at = name and self.step(name, Step).name
        self._save()

    def take(self, name: str, photo: Photo, keeping: Sequence[Verdict] = get_args(Verdict)) -> Trial | None:
        """Gives the trial, if the photo does not pass. That is kept only with one of those verdicts."""
        step = self.step(name, PhotoStep)
        if step.tally and len(self.kept.photos) >= MOST_PHOTOS - len(self.steps):
            raise WrongAnswer(_("That is as many photos as I can keep. Remove one first."))
        trial = self._try(step, self._next_name(step), self.file.keep_photo(photo))
        if trial and trial.verdict not in keeping:
            self.kept.trial = None
        self._save()
        return trial

    def hint(self, name: str, tap: Point) -> None:
        """A tap on something in the trial's photo that was not found unaided."""
        step, trial = self._on_trial(name, "needs_tap")
        if len(trial.shot.hints) >= MOST_HINTS:
            raise WrongAnswer(_("tapping does not help me here."))
        hints = [*(hint for hint in trial.shot.hints if hint != tap), _within(trial.shot, tap)]
        self._try(step, trial.name, trial.shot.model_copy(update={"hints": hints, "found": {}}))
        self._save()

    def insist(self, name: str) -> None:
        """On the trial's photo, which only seems wrong."""
        step, trial = self._on_trial(name, "odd")
        self._accept(step, trial.name, trial.shot.model_copy(update={"words": ""}))
        self._save()

    def dismiss(self) -> None:
        """The trial."""
        self.kept.trial = None
        self._save()

    def remove(self, photo: str) -> None:
        self.step(step_of(photo), PhotoStep)
        if self.kept.trial and self.kept.trial.name == photo:
            self.kept.trial = None
        if photo in self.kept.photos:
            self._drop(photo)
        self.kept.at = step_of(photo)
        self._save()

    def tap(self, name: str, taps: Mapping[int, Point], insist: bool = False) -> None:
        """By their numbers in the step. Two at once change places."""
        step = self.step(name, TapStep)
        if not all(number in range(len(step.taps)) for number in taps):
            raise OutOfDate
        placed = {step.taps[number].key: _within(self.kept.photos[step.photo], at) for number, at in taps.items()}
        given = self._given() | self._tapped(step) | placed
        with self.lesson() as lesson:
            for key in placed:
                with _forgiving(insist):
                    step.check_one(lesson, given, key)
        self._answer(step, placed)

    def pick(self, name: str, keys: Sequence[Key], value: str | int) -> None:
        step = self.step(name, PickStep)
        picks = {pick.key: pick for pick in self.picks(step)}
        if not all(key in picks and _offers(picks[key], value) for key in keys):
            raise OutOfDate
        self._answer(step, dict.fromkeys(keys, value))

    def confirm(self, name: str, insist: bool = False) -> None:
        """The step is done as it stands; an optional photo may be missing."""
        step = self.step(name, Step)
        if isinstance(step, PhotoStep):
            tally = self.tally(step)
            if not (tally.enough if tally else step.optional or self.photos_of(step)):
                raise WrongAnswer(_("I need more photos first."))
            self.kept.trial = None if self.trial_of(step) else self.kept.trial
        elif isinstance(step, TapStep | PickStep):
            self._confirm_answers(step, insist)
        self._finish(step)
        self._save()

    def teach(self) -> list[str] | None:
        """Gives the warnings. If a photo will not do after all, it gives None, and that photo's step is open again."""
        if not self.is_ready():
            raise OutOfDate
        names, answers = sorted_into_folders(self.steps, self.kept, self._given())
        earlier, progress = self._box.lesson_folder(self.subject), Silent()
        try:
            photos = {to: self.kept.photos[name] for to, name in names.items()}
            with as_lesson(self.file, photos, answers, self._box.lens()) as lesson:
                model_store.teach_lesson(self._box, self.subject, lesson, progress)
        except Retake as retake:
            name = names[retake.photo.removesuffix(".jpg")]
            self.kept.at, self.kept.trial = step_of(name), _refused(name, self.kept.photos[name], retake)
            self._save()
            return None
        if earlier and earlier.name == self.kept.adds_to:
            with tolerating(CannotSave, then="The examples are not kept"):  # they only spare the family a question
                model_store.examples_of(self._box, self.subject).keep(ExampleFolder(earlier).load())
        self.file.remove()
        said = (warning.on_page if isinstance(warning, FolderWarning) else warning for warning in progress.warnings)
        return [warning for warning in dict.fromkeys(said) if warning]

    def _given(self) -> dict[Key, Any]:
        return {answer.key: answer.value for answer in self.kept.answers}

    def _tapped(self, step: TapStep) -> dict[Key, Any]:
        return {tap.key: point for tap, point in zip(step.taps, self.points(step), strict=True) if point}

    def _answer(self, step: Step, values: Mapping[Key, Any]) -> None:
        self.kept.answers = [answer for answer in self.kept.answers if answer.key not in values]
        self.kept.answers += [Answer(key=key, value=value) for key, value in values.items()]
        # What was accepted and found under the old answer is judged anew.
        for name, shot in self.kept.photos.items():
            if name == getattr(step, "photo", None) or (name,) in values:
                shot.accepted, shot.found = False, {}
        self.kept.at = step.name
        self._unsettle(step.name)
        self._save()

    def _confirm_answers(self, step: TapStep | PickStep, insist: bool) -> None:
        values: dict[Key, Any]
        if isinstance(step, TapStep):
            values = dict(zip((tap.key for tap in step.taps), self.points(step), strict=True))
        else:
            values = {pick.key: pick.proposed for pick in self.picks(step)}
        if None in values.values():
            raise WrongAnswer(_("An answer is still missing."))
        given = self._given()
        with self.lesson() as lesson, _forgiving(insist):
            step.check(lesson, given | values)
        new = {key: value for key, value in values.items() if given.get(key) != value}
        self.kept.answers = [answer for answer in self.kept.answers if answer.key not in new]
        self.kept.answers += [Answer(key=key, value=value, proposed_in=step.name) for key, value in new.items()]

    def _next_name(self, step: PhotoStep) -> str:
        if step.tally is None:
            return step.name
        if (trial := self.trial_of(step)) and not step.hands_free:
            return trial.name
        return f"{step.name}-{max((int(name.partition('-')[2]) for name in self.photos_of(step)), default=0) + 1}"

    def _on_trial(self, name: str, verdict: Verdict) -> tuple[PhotoStep, Trial]:
        step = self.step(name, PhotoStep)
        trial = self.trial_of(step)
        if trial is None or trial.verdict != verdict:
            raise OutOfDate
        return step, trial

    def _try(self, step: PhotoStep, name: str, shot: Shot) -> Trial | None:
        self.kept.at = step.name
        try:
            found = self._look(step, name, shot)
        except Retake as retake:
            if retake.photo != f"{name}.jpg":  # the fault is an earlier photo's, and it is said at that one's step
                name = retake.photo.removesuffix(".jpg")
                self.kept.at, shot = step_of(name), self.kept.photos[name]
            self.kept.trial = _refused(name, shot, retake)
            return self.kept.trial
        if found.odd:
            self.kept.trial = Trial(name=name, shot=_showing(shot, found), verdict="odd")
            return self.kept.trial
        self._accept(step, name, _showing(shot, found))
        return None

    def _look(self, step: PhotoStep, name: str, shot: Shot) -> Found:
        """Blur hides things, so where there is any it is named first."""
        with self.lesson({name: shot}) as lesson:
            if shot.accepted:
                return step.look(lesson, name, self._given())
            try:
                found = step.look(lesson, name, self._given())
            except Retake as retake:
                if retake.photo == f"{name}.jpg" and is_blurred(lesson.photo(name), 2 * SOFT_PIXELS):
                    raise lesson.retake(name, blurred_words()) from None
                raise
            photo = lesson.photo(name)
            reach = [np.add(at, way * mark.radius) for mark in found.marks for at in mark.points for way in (-1, 1)]
            if is_blurred(part_around(photo, np.array(reach)) if reach else photo, SOFT_PIXELS):
                if found.odd:
                    raise lesson.retake(name, blurred_words())
                return replace(found, words=blurred_words(), odd=True, kept_by="")
        return found

    def _look_at_all(self) -> None:
        """At a taught lesson's series, for their counts. It has proved to work, so nothing is refused."""
        for step in self.steps:
            if isinstance(step, PhotoStep) and step.tally:
                for name, shot in self.photos_of(step).items():
                    with tolerating(Retake, then="A photo is shown without marks"), self.lesson() as lesson:
                        found = step.look(lesson, name, self._given())
                        self.kept.photos[name] = _showing(shot, replace(found, words="") if found.odd else found)

    def _ask_for_a_tap(self, taught: Lesson) -> None:
        """If the taught lesson cannot be learnt without one."""
        with tolerating(BadInput, then="The lesson is not learnt"):  # what is damaged is left for its step to ask
            try:
                model_store.model_of(self._box, self.subject)
            except NeedsTap as error:
                for name, there in photo_names(self.steps, taught).items():
                    if there == error.photo.rpartition(".")[0] and step_of(name) in self.kept.done:
                        self.kept.at, self.kept.trial = step_of(name), _refused(name, self.kept.photos[name], error)

    def _accept(self, step: PhotoStep, name: str, shot: Shot) -> None:
        before, earlier = self.tally(step), self.kept.photos.get(name)
        self.kept.photos[name], self.kept.trial = shot, None
        if earlier is None or earlier.file != shot.file:
            was_done = step.name in self.kept.done
            self._unsettle(step.name)
            self.kept.done += [step.name] if was_done else []  # one more photo takes nothing from a series
            if earlier:
                self._carry_taps(name, earlier, shot)
        after = self.tally(step)
        if not (before and after) or (after.count >= after.wanted and (earlier or before.count < before.wanted)):
            self._finish(step)

    def _carry_taps(self, name: str, earlier: Shot, later: Shot) -> None:
        """Onto the new photo. They are asked for again only if it shows something else."""
        keys = {tap.key for step in self.steps if isinstance(step, TapStep) and step.photo == name for tap in step.taps}
        if tapped := [answer for answer in self.kept.answers if answer.key in keys]:
            photos = (load_photo(self.file.path_of(shot)).image for shot in (earlier, later))
            points = carried(np.array([answer.value for answer in tapped]), *photos)
            self.kept.answers = [answer for answer in self.kept.answers if answer.key not in keys]
            if points is not None:
                self.kept.answers += [
                    Answer(key=old.key, value=at) for old, at in zip(tapped, points.tolist(), strict=True)
                ]

    def _drop(self, name: str) -> None:
        del self.kept.photos[name]
        self.kept.answers = [answer for answer in self.kept.answers if answer.key != (name,)]
        self._unsettle(step_of(name))

    def _unsettle(self, name: str) -> None:
        """That step has to be confirmed again, and so have the answers that rest on it. The family's own are kept."""
        resting = [step.name for step in self.steps if isinstance(step, TapStep | PickStep) and name in step.rests_on]
        self.kept.done = [done for done in self.kept.done if done not in (name, *resting)]
        self.kept.answers = [answer for answer in self.kept.answers if answer.proposed_in not in resting]
        for later in resting:
            self._unsettle(later)

    def _finish(self, step: Step) -> None:
        self.kept.done = [*dict.fromkeys([*self.kept.done, step.name])]
        self._go_on()

    def _go_on(self) -> None:
        self.kept.at = None if self.is_ready() else self.open_steps()[-1].name

    def _save(self) -> None:
        self.file.save(self.kept)


def _forgiving(insist: bool) -> AbstractContextManager[None]:
    return suppress(OddAnswer) if insist else nullcontext()


def _offers(pick: Pick, value: object) -> bool:
    return any(option.value == value for option in pick.options)


def _within(shot: Shot, tap: Point) -> Point:
    if not (tap[0] <= shot.size[0] and tap[1] <= shot.size[1]):
        raise OutOfDate
    return tap


def _showing(shot: Shot, found: Found) -> Shot:
    shown = {"words": found.words, "language": language(), "marks": list(found.marks), "count": found.count}
    return shot.model_copy(update=shown | {"kept_by": found.kept_by})


def _refused(name: str, shot: Shot, retake: Retake) -> Trial:
    verdict: Verdict = "needs_tap" if isinstance(retake, NeedsTap) or shot.accepted else "refused"
    return Trial(name=name, shot=_showing(shot, Found(retake.why, count=shot.count)), verdict=verdict)
