"""The answers in the lesson of Save the cat."""

from typing import Annotated

from pydantic import Field, field_validator

from companion.games.cat.rules import CAT_SPACE, GROUND_FLOOR, ROOF, SPOTS
from companion.storage.toml_files import Form, Tap

Floor = Annotated[int, Field(ge=GROUND_FLOOR, le=ROOF)]
EACH_SPACE = Field(min_length=CAT_SPACE, max_length=CAT_SPACE)
EACH_SPOT = Field(min_length=len(SPOTS), max_length=len(SPOTS))


class Answers(Form):
    truck: Tap
    spaces: Annotated[list[Tap], EACH_SPACE]
    spots: Annotated[list[Tap], EACH_SPOT]
    space_floors: Annotated[list[Floor], EACH_SPACE]
    spot_floors: Annotated[list[Floor], EACH_SPOT]

    @field_validator("space_floors")
    @classmethod
    def _climb(cls, floors: list[int]) -> list[int]:
        if floors[0] != GROUND_FLOOR or floors != sorted(floors):
            raise ValueError("the floors must begin with 1 and never go down, from space 1 to space 12")
        return floors
