"""What is known of one family's house and its pieces. All places are pixels of the house's own picture."""

from dataclasses import dataclass

from calibration.images import Array
from companion.games.cat.rules import Size
from companion.vision.finding import Findable


@dataclass(frozen=True)
class Plan:
    picture: Array  # the empty house
    solid: Array  # true on the house
    spaces: Array  # rows of x and y, from the truck to space 12
    spots: Array


@dataclass(frozen=True)
class Token:
    picture: Array  # square, with the token in the middle
    mask: Array  # 1 on the token


@dataclass(frozen=True)
class Figure:
    """A figure stands up and shows another side from every place, so it is known by its colours alone."""

    colours: Array
    areas: Array  # of each colour, in pixels


@dataclass(frozen=True)
class House:
    plan: Plan
    findable: Findable
    to_plan: Array  # from the findable's picture
    tokens: dict[Size, Token]
    nearness: Array  # for each spot, how much larger things look there, under a camera that looks aslant
    firefighter: Figure
    cat: Figure | None
    space_floors: tuple[int, ...]
    spot_floors: tuple[int, ...]
