"""The lesson as the page's wizard asks for it."""

import math
from collections.abc import Sequence

import numpy as np

from calibration.images import Array, Point
from companion.games.cat.floors import guess_floors
from companion.games.cat.lesson import HOUSE, LEAST_HOUSE_PIXELS, LEAST_TAP_GAP, PIECES
from companion.games.cat.rules import CAT_SPACE, FIRES, GROUND_FLOOR, ROOF, SPOTS
from companion.games.cat.spots import fires_among, in_order, is_on_the_truck, things_on_house
from companion.storage.lessons import Lesson
from companion.vision.board.api import largest_in, outline_of
from companion.vision.board.learning import sharp_photo
from companion.vision.board.plan import size_within
from companion.vision.spec.marks import Mark
from companion.vision.spec.steps import (
    Found,
    Given,
    Key,
    OddAnswer,
    Option,
    PhotoStep,
    Pick,
    PickStep,
    Step,
    Tap,
    TapStep,
    WrongAnswer,
)
from companion.words import _

PATH: list[Key] = [("truck",), *(("spaces", number) for number in range(CAT_SPACE))]
FIRE_SPOTS: list[Key] = [("spots", spot - 1) for spot in SPOTS]
LEAST_HOUSE_SHARE, LONGEST_HOUSE_WIDTHS = 0.04, 2.5  # the mounted camera sees it fill about a sixth
LEAST_SOLIDITY = 0.87  # a roof and a chimney leave little of its hull empty; tiles that are laid together leave more
LEAST_CORNERS = 1.5 * (len(SPOTS) + CAT_SPACE)  # each place is printed on it, with a number or a picture
FLOOR_COLOURS = ("#ffc63a", "#8fd0ff", "#a9e59b", "#ffb0d0", "#ffffff")


def steps() -> Sequence[Step]:
    path = [Tap(PATH[0], _("Tap the truck."), "🚒")]
    path += [Tap(key, _("Tap space {space}.").format(space=n), str(n)) for n, key in enumerate(PATH[1:], 1)]
    spots = [Tap(key, _("Tap fire spot {spot}.").format(spot=n), str(n)) for n, key in enumerate(FIRE_SPOTS, 1)]
    pieces = [
        _("Put large fires on spots 1 to 4, and small fires on spots 5 to 9."),
        _("If they have no numbers, count from the bottom left."),
        _("The cat goes on the roof, and the firefighter on the truck."),
    ]
    return [
        PhotoStep(HOUSE, _("House"), _("Set up the house where you will play, with nothing on it."), _house),
        TapStep(
            "spaces",
            _("Spaces"),
            _("Are the truck and the twelve spaces in their places?"),
            HOUSE,
            path,
            _outline,
            _check_tap,
            _check_path,
            rests_on=[HOUSE],
        ),
        PhotoStep(PIECES, _("Pieces"), " ".join(pieces), _pieces, rests_on=[HOUSE, "spaces"]),
        TapStep(
            "spots",
            _("Fire spots"),
            _("Are these the nine fire spots, with the right numbers?"),
            HOUSE,
            spots,
            _outline,
            _check_spot,
            _check_spots,
            _propose_spots,
            rests_on=[HOUSE, PIECES],
        ),
        PickStep(
            "floors",
            _("Floors"),
            _("Is each space and each spot on the right floor?"),
            "places",
            _floors,
            _check_floors,
            HOUSE,
            rests_on=["spaces", "spots"],
        ),
    ]


def _house(lesson: Lesson, name: str, given: Given) -> Found:
    house = largest_in(lesson, name)
    sharp_photo(lesson, name, house.outline if house else None, coloured=True)
    alone = house and not house.rivals and not house.crowd and house.solidity >= LEAST_SOLIDITY
    if (
        not (house and alone)
        or house.share < LEAST_HOUSE_SHARE
        or house.length > LONGEST_HOUSE_WIDTHS
        or house.corners < LEAST_CORNERS
    ):
        return Found(_("I can't see the house. I need all of it in the photo, by itself."), odd=True)
    if size_within(house.outline) < LEAST_HOUSE_PIXELS:
        raise lesson.retake(name, _("The house is too small. Bring the camera nearer."))
    # Nothing is known of the house's art, so another game's board would pass too.
    return Found(_("I see one board, and take it for the house."), [Mark(outline_of(house.outline), "right")])


def _outline(lesson: Lesson) -> Array | None:
    house = largest_in(lesson, HOUSE)
    return house.outline if house and house.share >= LEAST_HOUSE_SHARE else None


def _points(given: Given, keys: Sequence[Key]) -> tuple[Point, ...]:
    return tuple((given[key][0], given[key][1]) for key in keys if key in given)


def _check_tap(lesson: Lesson, given: Given, key: Key) -> None:
    house, others = largest_in(lesson, HOUSE), _points(given, [other for other in PATH + FIRE_SPOTS if other != key])
    spanned = np.array([given[key], *others, *(house.outline if house else ())])
    least = LEAST_TAP_GAP * np.linalg.norm(np.ptp(spanned, axis=0))
    if any(math.dist(given[key], other) <= least for other in others):
        raise WrongAnswer(_("That place is taken already."))
    if house and house.is_beside(given[key]):
        raise OddAnswer(_("That is the table, not the house."))


def _check_path(lesson: Lesson, given: Given) -> None:
    taps = np.array(_points(given, PATH))
    if size_within(taps) < max(np.linalg.norm(np.ptp(taps, axis=0)) / 4.5, LEAST_HOUSE_PIXELS):
        raise WrongAnswer(_("The taps cover too little of the photo. Check them, or bring the camera nearer."))
    house = largest_in(lesson, HOUSE)
    if house and any(map(house.is_beside, _points(given, PATH))):
        raise OddAnswer(_("A marker lies on the table, beside the house."))


def _pieces(lesson: Lesson, name: str, given: Given) -> Found:
    path = _points(given, PATH)
    things = things_on_house(lesson, name, path)
    count = len(fires_among(things, path))
    if count <= FIRES["large"]:
        return Found(_("I see too few fires. They go on this photo, and not on that of the empty house."), odd=True)
    if count < len(SPOTS):
        return Found(_("I see only {count} of the nine fires.").format(count=count), odd=True)
    if not any(is_on_the_truck(thing, path) for thing in things):
        return Found(_("Put the firefighter on the truck."), odd=True)
    house = largest_in(lesson, name)
    return Found(_("I see the nine fires."), [Mark(outline_of(house.outline), "right")] if house else [])


def _propose_spots(lesson: Lesson, given: Given) -> Sequence[Point]:
    path = _points(given, PATH)
    fires = fires_among(things_on_house(lesson, PIECES, path), path)
    return in_order(fires, path[1:]) if len(fires) == len(SPOTS) else ()


def _check_spot(lesson: Lesson, given: Given, key: Key) -> None:
    _check_tap(lesson, given, key)
    things = things_on_house(lesson, PIECES, _points(given, PATH))
    if not any(math.dist(thing.centre, given[key]) < thing.width for thing in things):
        raise OddAnswer(_("I saw no fire there."))


def _check_spots(lesson: Lesson, given: Given) -> None:
    for key in FIRE_SPOTS:
        _check_tap(lesson, given, key)
    path = _points(given, PATH)
    fires = fires_among(things_on_house(lesson, PIECES, path), path)
    large = _points(given, FIRE_SPOTS[: FIRES["large"]])
    on_large = (any(math.dist(fire.centre, at) < fire.width for at in large) for fire in fires[: FIRES["large"]])
    if len(fires) == len(SPOTS) and not all(on_large):
        raise OddAnswer(_("Spots 1 to 4 have to be those with the large fires."))


def _floors(lesson: Lesson, given: Given) -> Sequence[Pick]:
    spaces, spots = _points(given, PATH[1:]), _points(given, FIRE_SPOTS)
    names = {GROUND_FLOOR: _("Ground floor"), ROOF: _("Roof")}
    options = [
        Option(floor, names.get(floor) or _("Floor {floor}").format(floor=floor), str(floor), colour)
        for floor, colour in zip(range(GROUND_FLOOR, ROOF + 1), FLOOR_COLOURS, strict=True)
    ]
    space_floors, spot_floors = guess_floors(spaces, spots)
    return [
        Pick(("space_floors", n), _("Space {space}").format(space=n + 1), options, floor, at=[spaces[n]])
        for n, floor in enumerate(space_floors)
    ] + [
        Pick(("spot_floors", n), _("Spot {spot}").format(spot=n + 1), options, floor, at=[spots[n]])
        for n, floor in enumerate(spot_floors)
    ]


def _check_floors(lesson: Lesson, given: Given) -> None:
    floors = [given["space_floors", number] for number in range(CAT_SPACE)]
    if floors[0] != GROUND_FLOOR:
        raise WrongAnswer(_("Space 1 has to be on the ground floor."))
    for space in range(1, CAT_SPACE):
        if floors[space] < floors[space - 1]:
            words = _("Space {space} is on a lower floor than the one before it. The way only goes up.")
            raise WrongAnswer(words.format(space=space + 1))
