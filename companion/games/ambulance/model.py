"""What is known of one family's box."""

from dataclasses import dataclass

from companion.vision.board.figures import Figure
from companion.vision.pieces.pack import Pack


@dataclass(frozen=True)
class Model:
    ends: dict[str, dict[str, str]]
    streets: Pack  # with the hospital
    emergencies: Pack
    ambulance: Figure
    photo_side: int  # the longer side of a picture of the whole table, in which cards are as large as the packs say
    billboards_alike: bool = False  # they are one print, so a photo cannot say which is which
    lights: Pack | None = None  # a working and a damaged one, where they were taught
