"""A die as the page's wizard asks for it: just rolls, and then a name for each group of like ones."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

from calibration.errors import Retake, tolerating
from calibration.images import Image
from companion.storage.lessons import Lesson
from companion.vision.core.memo import per_photo
from companion.vision.core.templates import Detection
from companion.vision.detect.largest import largest_in
from companion.vision.dice.grouping import MOST_ROLLS, alike_rolls, show_one_face
from companion.vision.dice.photos import KEPT_FACES, Candidate, candidates_in, fault_of
from companion.vision.spec.marks import Mark
from companion.vision.spec.steps import (
    NOTHING,
    Found,
    Given,
    Option,
    PhotoStep,
    Pick,
    PickStep,
    Step,
    Tally,
    WrongAnswer,
)
from companion.words import _, listed

ROLLS = "rolls"
WANTED_ROLLS, LEAST_ROLLS = 3, 2  # of each face. With three, a poor one is outvoted.
SHOWN_FACES = 1.5  # across a roll's small picture
UNMOVED_FACES, UNTURNED_DEGREES = 0.25, 8
LARGEST_FACES = 6  # in area: a die shows three at most, and casts a shadow


def die_steps(faces: Mapping[str, str]) -> Sequence[Step]:
    """For each face's name and words."""
    roll = _("Clear the table and roll the die, again and again. Take your hand away after each roll.")
    return (
        PhotoStep(ROLLS, _("Rolling"), roll, _look, tally=partial(_tally, len(faces)), hands_free=True),
        PickStep(
            "faces",
            _("Faces"),
            _("Has each roll the right name?"),
            "folders",
            partial(_names, faces),
            partial(_check_names, faces),
            rests_on=[ROLLS],
        ),
    )


@per_photo(2 * MOST_ROLLS)
def _dice_in(lesson: Lesson, name: str) -> list[Candidate]:
    return candidates_in(lesson, name)


@per_photo(2 * MOST_ROLLS)
def _is_alone(lesson: Lesson, name: str) -> bool:
    die, largest = _dice_in(lesson, name)[0], largest_in(lesson, name)
    if largest is None:
        return True
    return not largest.rivals and largest.share * math.prod(die.size) < LARGEST_FACES * die.top.side**2


def _rolls(lesson: Lesson) -> list[Candidate]:
    """A taught lesson may have a photo in which no die is found."""
    rolls = []
    for name in lesson.names(ROLLS):
        with tolerating(Retake, then="A photo of the die is left out"):
            rolls.append(_dice_in(lesson, name)[0])
    return rolls


def _lies_like(one: Detection, other: Detection) -> bool:
    turn = abs((one.degrees - other.degrees + 45) % 90 - 45)
    return math.dist(one.centre, other.centre) < UNMOVED_FACES * one.side and turn < UNTURNED_DEGREES


def _look(lesson: Lesson, name: str, given: Given) -> Found:
    die, earlier = _dice_in(lesson, name)[0], [roll for roll in _rolls(lesson) if roll.photo != name]
    if len(earlier) >= MOST_ROLLS:
        raise lesson.retake(name, _("That is as many rolls as I can keep. Go on to their names."))
    if fault := fault_of(die):
        lesson.object_to(name, fault)
    if earlier and _lies_like(die.top, earlier[-1].top) and show_one_face(earlier[-1], die):
        lesson.object_to(name, _("I have this roll already. Roll again."))
    marks = [Mark((die.top.centre,), "right", radius=die.top.side)]
    # A family that has once said where the die is among other things is not asked again.
    if (
        all(_is_alone(lesson, one.photo) for one in earlier)
        and not _is_alone(lesson, name)
        and not len(lesson.hints(name))
    ):
        return Found(_("I see other things too. Is that the die, in the ring?"), marks, odd=True, kept_by="yes")
    return Found(_("Got it."), marks)


def _picture(roll: Candidate) -> Image:
    rim = round(roll.near.size[0] * (1 - SHOWN_FACES / KEPT_FACES) / 2)
    return roll.near.picture[rim:-rim, rim:-rim]


def _tally(faces: int, lesson: Lesson, counts: Mapping[str, int]) -> Tally:
    groups = alike_rolls(_rolls(lesson))
    count = sum(sorted(min(len(group), WANTED_ROLLS) for group in groups)[-faces:])
    # Groups are not counted out as faces: one face may make two, and so may what was no die.
    words = _("Rolls so far: {count}. I need each of the {total} faces three times.").format(
        count=len(counts), total=faces
    )
    pictures = [{roll.photo: _picture(roll) for roll in group} for group in groups]
    stuck = len(counts) >= faces * WANTED_ROLLS and len(groups) < faces
    advice = _("Lay the missing faces by hand. If I have taken two faces for one, go on, and rename those rolls.")
    enough = len(counts) >= faces * LEAST_ROLLS
    return Tally(words, count, faces * WANTED_ROLLS, enough, advice if stuck else "", pictures)


def _names(faces: Mapping[str, str], lesson: Lesson, given: Given) -> Sequence[Pick]:
    options = [*(Option(face, words) for face, words in faces.items()), Option(NOTHING, _("Leave out"))]
    groups = sorted(alike_rolls(_rolls(lesson)), key=lambda group: len(group) < LEAST_ROLLS)
    said = [Counter(given[(roll.photo,)] for roll in group if (roll.photo,) in given) for group in groups]
    names = [names.most_common(1)[0][0] if names else None for names in said]
    unused = [face for face in faces if all(face not in names for names in said)]
    unnamed = [number for number, name in enumerate(names) if name is None and len(groups[number]) >= LEAST_ROLLS]
    if len(unused) == len(unnamed) == 1:
        names[unnamed[0]] = unused.pop()
    return [
        # A roll that is like no other, when every face has its own, lay askew or was no die.
        Pick(
            (roll.photo,),
            _("Which face is this?"),
            options,
            NOTHING if name is None and not unused and len(group) < LEAST_ROLLS else name,
            group[0].photo,
            picture=_picture(roll),
        )
        for group, name in zip(groups, names, strict=True)
        for roll in group
    ]


def _check_names(faces: Mapping[str, str], lesson: Lesson, given: Given) -> None:
    counts = Counter(given.get((name,)) for name in lesson.names(ROLLS))
    if few := [words for face, words in faces.items() if counts[face] < LEAST_ROLLS]:
        raise WrongAnswer(_("I have too few rolls of: {faces}. Check the names, or roll on.").format(faces=listed(few)))
