"""The family's wins and best times: `records.json` in the box."""

from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from calibration.errors import BadInput
from companion.storage.box import Box, check_formats, read_json, save_over

FILE, FORMAT = "records.json", 1
MEND = "The next game's result sets it aside, and starts the records anew."

Count = Annotated[int, Field(ge=0)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class GameRecords(BaseModel, extra="allow"):
    """Players are kept by name, or as #1, #2… where they have none."""

    played: Count = 0
    wins: dict[str, Count] = {}
    fastest: dict[str, Seconds] = {}
    last_race: Seconds | None = None


class Records(BaseModel, extra="allow"):
    format: int = FORMAT
    games: dict[str, GameRecords] = {}


def load_records(box: Box) -> Records:
    path = box.folder / FILE
    if not path.exists():
        return Records()
    stored = read_json(path, MEND)
    check_formats(stored, FORMAT, path)
    try:
        return Records.model_validate(stored)
    except ValidationError:
        raise BadInput(f"{path} is damaged. {MEND}") from None


def keep_records(box: Box, records: Records) -> None:
    save_over(box.folder / FILE, records.model_dump_json(indent=1).encode(), lambda: load_records(box))
