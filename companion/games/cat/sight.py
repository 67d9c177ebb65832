"""How Save the cat is taught and read."""

from collections.abc import Sequence

from calibration.images import Point
from calibration.lessons import Lesson
from companion.games.cat.floors import guess_floors
from companion.games.cat.house import House
from companion.games.cat.lesson import HOUSE, PIECES, learn_and_rehearse, learn_house
from companion.games.cat.reader import HouseReader
from companion.games.cat.reading import HouseReading
from companion.games.cat.rules import CAT_SPACE, GROUND_FLOOR, ROOF, SPOTS
from companion.vision.marks import Mark
from companion.vision.sight import Found, Pick, Sight, Silent, Step, Tap
from companion.vision.slots.learn import sharp_photo
from companion.words import _


def steps() -> Sequence[Step]:
    taps = [
        Tap(("truck",), _("Tap the truck.")),
        *(Tap(("spaces", n), _("Tap space {space}.").format(space=n + 1)) for n in range(CAT_SPACE)),
        *(Tap(("spots", spot - 1), _("Tap fire spot {spot}.").format(spot=spot)) for spot in SPOTS),
    ]
    pieces = [
        _("Put large fires on spots 1 to 4, and small fires on spots 5 to 9."),
        _("The cat goes on the roof, and the firefighter on the truck."),
    ]
    return [
        Step(HOUSE, _("Set up the house where you will play, with nothing on it."), taps, _floors),
        Step(PIECES, " ".join(pieces), look=_pieces),
    ]


def _floors(lesson: Lesson, name: str, taps: Sequence[Point]) -> Found:
    sharp_photo(lesson, name, taps)
    spaces, spots = taps[1 : CAT_SPACE + 1], taps[CAT_SPACE + 1 :]
    upper = ((floor, _("Floor {floor}").format(floor=floor)) for floor in range(GROUND_FLOOR + 1, ROOF))
    options = ((GROUND_FLOOR, _("Ground floor")), *upper, (ROOF, _("Roof")))
    space_floors, spot_floors = guess_floors(spaces, spots)
    picks = [
        Pick(("space_floors", n), _("Space {space}").format(space=n + 1), options, floor, spaces[n])
        for n, floor in enumerate(space_floors)
    ] + [
        Pick(("spot_floors", n), _("Spot {spot}").format(spot=n + 1), options, floor, spots[n])
        for n, floor in enumerate(spot_floors)
    ]
    marks = [Mark((at,), "right", str(floor)) for at, floor in zip(taps[1:], space_floors + spot_floors, strict=True)]
    return Found(_("Is each space and each spot on the right floor?"), marks, picks)


def _pieces(lesson: Lesson, name: str, _taps: Sequence[Point]) -> Found:
    if not lesson.has_answers():  # without the taps on the house, only the photo itself can be judged
        sharp_photo(lesson, name)
        return Found(_("Is there a fire on every spot, and is the firefighter on the truck?"))
    reading = learn_and_rehearse(lesson, Silent())[1]
    return Found(reading.words(), reading.marks())


SIGHT: Sight[House, HouseReading] = Sight(learn_house, HouseReader, steps)
