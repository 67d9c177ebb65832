"""How Save the cat is taught and read."""

from collections.abc import Sequence

from companion.games.cat.house import House
from companion.games.cat.lesson import learn_house
from companion.games.cat.reader import HouseReader
from companion.games.cat.reading import HouseReading
from companion.vision.spec.sight import Sight
from companion.vision.spec.steps import Step


def _steps() -> Sequence[Step]:
    from companion.games.cat.steps import steps  # only teaching needs the segmenter

    return steps()


SIGHT: Sight[House, HouseReading] = Sight(learn_house, HouseReader, _steps)
