"""What is known of one family's box."""

from dataclasses import dataclass

from calibration.images import Image
from companion.vision.pieces.spotting import Glimpses

BACK = "back"


@dataclass(frozen=True)
class Pack:
    """Cards of one size."""

    pictures: dict[str, Image]  # each face by its card's name, and the back
    side: float  # the shorter one, in the lesson's pixels
    glimpses: Glimpses


@dataclass(frozen=True)
class Model:
    ends: dict[str, dict[str, str]]
    streets: Pack  # with the hospital
    emergencies: Pack
    ambulance: Image
    ambulance_mask: Image
    photo_side: int  # the longer side of the lesson's photos
    billboards_alike: bool = False  # they are one print, so a photo cannot say which is which
