"""The readers of one game."""

from calibration.box import Box
from companion.table.rolls import Area, Rolls
from companion.table.sitting import Eyes
from companion.teaching import shelf
from companion.teaching.subjects import die_of, sight_of


def eyes_for(box: Box, game: str, rolling_area: Area | None) -> Eyes:
    model, die = shelf.model_of(box, game), die_of(game)
    rolls = Rolls(shelf.reader_of(box, die), rolling_area) if shelf.is_taught(box, die) else None
    return Eyes(sight_of(game).reader(model), model, rolls)
