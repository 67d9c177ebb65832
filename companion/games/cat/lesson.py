"""Learns the house from a photo of it empty, and the pieces from a photo with all of them on it."""

import numpy as np

from calibration.errors import BadInput, Retake
from calibration.images import Array
from companion.games.cat.house import House
from companion.games.cat.reader import reading_of
from companion.games.cat.rules import FIRES, SPOTS, TRUCK, Size
from companion.storage.lessons import ANSWERS, Lesson
from companion.vision.slots.learn import NotSeen, SetOut, learn_slots
from companion.vision.slots.plan import size_within
from companion.vision.spec.sight import FolderWarning, Progress
from companion.words import _

HOUSE, PIECES = "house", "pieces"
LESSON_FIRES: dict[int, Size] = {spot: "large" if spot <= FIRES["large"] else "small" for spot in SPOTS}
LEAST_TAP_GAP = 0.02  # of the house's size: two taps nearer than that are one place tapped twice
LEAST_HOUSE_PIXELS = 100  # a small fire is then eight pixels wide


def learn_house(lesson: Lesson, progress: Progress) -> House:
    from companion.games.cat.answers import Answers  # pydantic is slow to import, and reading never needs it

    answers = lesson.answers(Answers)
    taps = lesson.taps(HOUSE, [answers.truck, *answers.spaces, *answers.spots])
    _check_taps(taps)
    progress.step(_("Learning the house"))
    spaces, spots = taps[: -len(SPOTS)], taps[-len(SPOTS) :]
    try:
        model, seen = learn_slots(lesson, SetOut(HOUSE, PIECES, spots, spaces, [*LESSON_FIRES.values()], "firefighter"))
    except NotSeen as missing:
        raise refusal(lesson, missing) from None
    reading, areas = reading_of(seen), {token.template.label: token.area for token in model.tokens}
    # A doubt or two may be glare. More, or a fire that is plainly the other size, is the wrong thing on a spot.
    mixed_up = reading.fires != {spot: size for spot, size in LESSON_FIRES.items() if spot not in reading.unclear}
    if mixed_up or len(reading.unclear) >= FIRES["large"] or areas["large"] < areas["small"]:
        raise lesson.retake(PIECES, _("Put large fires on spots 1 to 4, and small fires on spots 5 to 9."))
    if reading.firefighter not in (TRUCK, None):
        raise lesson.retake(PIECES, _("Put the firefighter on the truck."))
    if reading.reason:
        progress.warn(FolderWarning(f"{PIECES}.jpg: {reading.reason}", reading.reason))
    return House(model, tuple(answers.space_floors), tuple(answers.spot_floors))


def refusal(lesson: Lesson, missing: NotSeen) -> Retake:
    match missing.what:
        case "board":
            return lesson.retake(PIECES, _("I can't see the house."))
        case "whole board":
            return lesson.retake(PIECES, _("The house is cut off. Get all of it into the photo."))
        case "token":
            why = _("I can't see a fire on spot {spot}. Put one there, or tap it.")
            return lesson.needs_tap(PIECES, why.format(spot=SPOTS[missing.slot]))
        case "figure":
            return lesson.needs_tap(PIECES, _("I can't see the firefighter. Put him on the truck, or tap him."))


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
