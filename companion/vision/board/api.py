"""What a game may use of the earlier stages: their results' types, and the checks and finders of a lesson's photos."""

from companion.vision.classify.places import PlaceClassifier
from companion.vision.core.geometry import Pyramid, Size, outline_of, transform
from companion.vision.core.memo import per_photo
from companion.vision.core.quality import check_sharp, is_dark, lesson_photo, part_around, too_dark_words
from companion.vision.core.templates import Detection, Template
from companion.vision.detect.instances import Instance, quadrilateral, sides_of
from companion.vision.detect.largest import largest_in
from companion.vision.detect.rectangles import Spread, empty_table, is_piece, spread_of, squared, things_around, upright
from companion.vision.register.point_transfer import agreeing_pairs
from companion.vision.register.search import BoardModel

__all__ = [
    "BoardModel",
    "Detection",
    "Instance",
    "PlaceClassifier",
    "Pyramid",
    "Size",
    "Spread",
    "Template",
    "agreeing_pairs",
    "check_sharp",
    "empty_table",
    "is_dark",
    "is_piece",
    "largest_in",
    "lesson_photo",
    "outline_of",
    "part_around",
    "per_photo",
    "quadrilateral",
    "sides_of",
    "spread_of",
    "squared",
    "things_around",
    "too_dark_words",
    "transform",
    "upright",
]
