"""The ambulance game's lesson.toml."""

from typing import Annotated

from pydantic import Field, field_validator

from companion.games.ambulance.deck import COLOURS, HOSPITAL, HOUSES, SIDES, STREETS
from companion.storage.toml_files import Form, keyword

CardName = Annotated[str, keyword(*STREETS, HOSPITAL)]
Side = Annotated[str, keyword(*SIDES)]
Colour = Annotated[str, keyword(*COLOURS)]


class Answers(Form):
    ends: dict[CardName, dict[Side, Colour]]
    lost_streets: list[Annotated[str, keyword(*STREETS)]] = Field(default_factory=list)
    lost_emergencies: list[Annotated[str, keyword(*HOUSES)]] = Field(default_factory=list)

    @field_validator("ends")
    @classmethod
    def _every_road_has_its_ends(cls, ends: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
        for card in ends:
            wanted = 1 if card == HOSPITAL else 2
            if len(ends[card]) != wanted:
                raise ValueError(f"{card} needs {wanted} of {', '.join(SIDES)}, and has {len(ends[card])}.")
        return ends
