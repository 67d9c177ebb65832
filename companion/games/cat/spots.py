"""Proposes the fire spots: they are where the fires lie in the photo of the pieces."""

import math
from collections.abc import Sequence

from calibration.images import Point
from companion.games.cat.floors import guess_floors, upwards
from companion.games.cat.lesson import HOUSE, refusal
from companion.games.cat.rules import FIRES, SPOTS
from companion.storage.lessons import Lesson
from companion.vision.board.api import largest_in, per_photo
from companion.vision.board.learning import NotSeen
from companion.vision.board.proposals import Added, added_in

CRUMB_SHARE = 0.1  # of a large fire's area. A small one has a third or more, if all of it stands out.


@per_photo(2, HOUSE)
def things_on_house(lesson: Lesson, name: str, path: tuple[Point, ...]) -> list[Added]:
    """Largest first. `path` is the truck and the spaces."""
    house = largest_in(lesson, HOUSE)
    outline = house.outline if house and not any(map(house.is_beside, path)) else None
    try:
        things = added_in(lesson, name, HOUSE, path, outline)
    except NotSeen as missing:
        raise refusal(lesson, missing) from None
    return [thing for thing in things if thing.area > CRUMB_SHARE * things[: FIRES["large"]][-1].area]


def is_on_the_truck(thing: Added, path: Sequence[Point]) -> bool:
    return min(path, key=lambda at: math.dist(at, thing.centre)) == path[0]


def fires_among(things: Sequence[Added], path: Sequence[Point]) -> list[Added]:
    """All but the firefighter on the truck, and the cat, who is higher than any fire."""
    up = upwards(path[1:])

    def height(thing: Added) -> float:
        return (complex(*thing.centre) / up).real

    fires = [thing for thing in things if not is_on_the_truck(thing, path)]
    match sorted(fires, key=height):
        case [*_, below, top] if height(top) - height(below) > top.width:
            fires.remove(top)
    return fires[: len(SPOTS)]


def in_order(fires: Sequence[Added], spaces: Sequence[Point]) -> list[Point]:
    """Spots 1 to 9, given all nine, largest first: of each size, floor by floor and from the left."""
    places, right = [fire.centre for fire in fires], 1j * upwards(spaces)
    floors = guess_floors(spaces, places)[1]
    order = sorted(
        range(len(places)), key=lambda n: (n >= FIRES["large"], floors[n], (complex(*places[n]) / right).real)
    )
    return [places[number] for number in order]
