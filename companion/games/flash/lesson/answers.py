"""What lesson.toml says."""

from typing import Annotated

from pydantic import Field, model_validator

from companion.games.flash.lesson.boards import LONGEST_HOSES
from companion.storage.toml_files import Form, Tap


class Answers(Form):
    longest_hose: Annotated[int, Field(ge=LONGEST_HOSES[0], le=LONGEST_HOSES[-1])]
    hydrant_spaces: Annotated[int, Field(ge=1)]
    hose_corners: tuple[Tap, Tap, Tap, Tap]

    @model_validator(mode="after")
    def _leaves_room_for_a_hose(self) -> "Answers":
        if self.hydrant_spaces > self.longest_hose:
            raise ValueError("hydrant_spaces cannot be more than longest_hose; count them again")
        return self
