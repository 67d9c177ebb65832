"""What the lesson.toml of loose pieces may say."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BeforeValidator, Field

from calibration.errors import BadInput
from companion.storage.lessons import ANSWERS, Lesson
from companion.storage.toml_files import Form, one_of, tidy
from companion.vision.joints.edges import Kinds

Kind = Annotated[str, BeforeValidator(lambda kind: str(kind) if type(kind) is int else tidy(kind)), Field(min_length=1)]


class Answers(Form):
    edges: dict[str, tuple[Kind, Kind, Kind, Kind]] = Field(default_factory=dict)


def edges_in(lesson: Lesson, names: Sequence[str]) -> dict[str, Kinds]:
    """For every piece, or for none."""
    given = lesson.answers(Answers).edges
    try:
        edges = {key if key in names else one_of(key, names): kinds for key, kinds in given.items()}
    except ValueError as error:
        raise BadInput(f"{lesson.folder / ANSWERS}: edges: the piece {error}") from None
    if len(edges) < len(given):
        raise BadInput(f"{lesson.folder / ANSWERS}: edges: a piece is there twice, in two spellings. Keep one.")
    if edges and (missing := [name for name in names if name not in edges]):
        raise BadInput(
            f"{lesson.folder / ANSWERS}: edges.{missing[0]} is missing. Add its top, right, bottom and left."
        )
    return edges
