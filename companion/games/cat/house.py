"""What is known of one family's house and its pieces."""

from dataclasses import dataclass

from companion.games.cat.rules import CAT_SPACE, SPOTS
from companion.vision.board.learning import TaughtBoard

# The board's places: the spots, and then the spaces from the truck on.
SPOT_PLACES, SPACE_PLACES = range(len(SPOTS)), range(len(SPOTS), len(SPOTS) + CAT_SPACE + 1)
FIREFIGHTER = "firefighter"


@dataclass(frozen=True)
class House:
    board: TaughtBoard
    space_floors: tuple[int, ...]
    spot_floors: tuple[int, ...]
