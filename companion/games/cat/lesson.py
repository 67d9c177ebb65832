"""Learns the house from a photo of it empty, and the pieces from a photo with all of them on it."""

import numpy as np

from calibration.errors import BadInput, Retake
from calibration.images import Array
from companion.games.cat.house import FIREFIGHTER, SPACE_PLACES, SPOT_PLACES, House
from companion.games.cat.rules import FIRES, SPOTS, TRUCK, Size
from companion.storage.lessons import ANSWERS, Lesson
from companion.vision.board.kinds import Traits
from companion.vision.board.learning import BoardLesson, NotSeen, Survey
from companion.vision.board.plan import size_within
from companion.vision.spec.sight import Progress
from companion.words import _

HOUSE, PIECES = "house", "pieces"
LESSON_FIRES: dict[int, Size] = {spot: "large" if spot <= FIRES["large"] else "small" for spot in SPOTS}
LEAST_TAP_GAP = 0.02  # of the house's size: two taps nearer than that are one place tapped twice
LEAST_HOUSE_PIXELS = 100  # a small fire is then eight pixels wide
LARGE_SHARE = 0.9  # of a large fire's area: a small one has about half


def learn_house(lesson: Lesson, progress: Progress) -> House:
    from companion.games.cat.answers import Answers  # pydantic is slow to import, and reading never needs it

    answers = lesson.answers(Answers)
    taps = lesson.taps(HOUSE, [answers.truck, *answers.spaces, *answers.spots])
    if not lesson.accepted:
        _check_taps(taps)
    progress.step(_("Learning the house"))
    on = {**dict(zip(SPOT_PLACES, LESSON_FIRES.values(), strict=True)), SPACE_PLACES[TRUCK]: FIREFIGHTER}
    fire = Traits(SPOT_PLACES, by_size=True)
    traits = {"large": fire, "small": fire, FIREFIGHTER: Traits(SPACE_PLACES, is_figure=True)}
    places = np.roll(taps, len(SPOTS), axis=0)
    try:
        survey = Survey(lesson, BoardLesson(HOUSE, places, {PIECES: on}, traits, coloured=True))
    except NotSeen as missing:
        raise refusal(lesson, missing) from None
    if not lesson.accepted:
        _check_pieces(lesson, survey)
    return House(survey.learn(), tuple(answers.space_floors), tuple(answers.spot_floors))


def refusal(lesson: Lesson, missing: NotSeen) -> Retake:
    cut_off = _("The house is cut off. Get all of it into the photo.")
    return lesson.retake(PIECES, cut_off if missing.cut_off else _("I can't see the house."))


def _check_pieces(lesson: Lesson, survey: Survey) -> None:
    found = survey.cutouts[PIECES]
    for spot, place in zip(SPOTS, SPOT_PLACES, strict=True):
        if place not in found and place not in survey.lost[PIECES]:
            why = _("I can't see a fire on spot {spot}. Put one there, or tap it.")
            raise lesson.needs_tap(PIECES, f"{why.format(spot=spot)} {_('Is it lost? Then tap its spot.')}")
    if SPACE_PLACES[TRUCK] not in found:
        why = _("I can't see the firefighter. Put him on the truck, or tap him.")
        raise lesson.needs_tap(PIECES, f"{why} {_('Is he lost? Any small figure may stand in for him.')}")
    # A fire that is like the print is cut out too small, but never too large.
    large, small = (
        np.array(
            [
                found[place].area
                for place, its in zip(SPOT_PLACES, LESSON_FIRES.values(), strict=True)
                if its == size and place in found
            ]
        )
        for size in ("large", "small")
    )
    if np.median(small) > np.median(large) or (
        small.max() > LARGE_SHARE * np.median(large) and small.max() > large.min() / LARGE_SHARE
    ):
        raise lesson.retake(PIECES, _("Put large fires on spots 1 to 4, and small fires on spots 5 to 9."))


def _check_taps(taps: Array) -> None:
    names = ["truck", *(f"spaces.{n}" for n in range(1, len(taps) - len(SPOTS))), *(f"spots.{n}" for n in SPOTS)]
    apart = np.linalg.norm(taps[:, None] - taps, axis=2)
    close = np.argwhere(np.triu(apart <= LEAST_TAP_GAP * apart.max(), 1))
    if len(close):
        raise BadInput(f"{ANSWERS}: {names[close[0, 0]]} and {names[close[0, 1]]} are the same place. Tap them again.")
    if size_within(taps) < max(apart.max() / 4.5, LEAST_HOUSE_PIXELS):
        raise BadInput(
            f"{ANSWERS}: the taps cover too little of {HOUSE}.jpg. Tap them again, or bring the camera nearer."
        )
