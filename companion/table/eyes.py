"""The readers of one game."""

from calibration.box import Box
from companion.table.rolls import Area, Rolls
from companion.table.sitting import Eyes
from companion.teaching import shelf
from companion.teaching.subjects import die_of, sight_of
from companion.vision.dice.reader import DieReader


def eyes_for(box: Box, game: str, rolling_area: Area | None) -> Eyes:
    model, die = shelf.model_of(box, game), die_of(game)
    rolls = Rolls(DieReader(shelf.model_of(box, die)), rolling_area) if shelf.is_taught(box, die) else None
    return Eyes(sight_of(game).reader(model), model, rolls)
