"""Makes the model, and checks it against the lesson's own photos."""


import cv2
import numpy as np

from calibration.images import Image
from calibration.lessons import Lesson
from companion.games.ambulance.deck import HOSPITAL, HOUSES, STREETS
from companion.games.ambulance.lesson.answers import Answers
from companion.games.ambulance.lesson.layout import card_pictures, figure_picture, things_in
from companion.games.ambulance.model import BACK, Model, Pack
from companion.vision.aligning import Face
from companion.vision.pieces.spotting import learn_glimpses
from companion.vision.sight import Progress
from companion.words import _

# Street cards have a few kinds of road in every turn; the others are nearly all alike at a glimpse.
STREET_PATTERNS, OTHER_PATTERNS = 32, 16
GLIMPSE_PIXELS = 9  # across a card: enough to show the run of its road
# The ambulance's outline takes in its flanks, which change wherever it stands.
FLANK_SIDES = 0.07


def learn(lesson: Lesson, progress: Progress) -> Model:
    ends = lesson.answers(Answers).ends
    progress.step(_("Cutting out the street cards"))
    photo, things = things_in(lesson, "streets")
    pictures, side = card_pictures(lesson, "streets", photo, things)
    streets = dict(zip((*STREETS, HOSPITAL), pictures, strict=True))
    photo_side = max(photo.shape[:2])

    progress.step(_("Cutting out the emergency cards"))
    photo, (*houses, street_back, back, figure) = things_in(lesson, "emergencies")
    pictures, small_side = card_pictures(lesson, "emergencies", photo, [*houses, back])
    emergencies = dict(zip((*HOUSES, BACK), pictures, strict=True))
    (streets[BACK],), back_side = card_pictures(lesson, "emergencies", photo, [street_back])
    ambulance, mask = figure_picture(photo, lesson.photo("table"), figure, min(streets[HOSPITAL].shape[:2]) / side)
    rim = 2 * round(FLANK_SIDES * min(mask.shape)) + 1
    mask = cv2.erode(mask, np.ones((rim, rim), np.uint8), borderValue=0)

    return Model(
        ends,
        _pack(streets, side, STREET_PATTERNS),
        _pack(emergencies, small_side, OTHER_PATTERNS),
        ambulance,
        mask,
        learn_glimpses([Face("ambulance", ambulance)], OTHER_PATTERNS, GLIMPSE_PIXELS),
        photo_side,
    )


def _pack(pictures: dict[str, Image], side: float, patterns: int) -> Pack:
    faces = [Face(name, picture) for name, picture in pictures.items()]
    return Pack(pictures, side, learn_glimpses(faces, patterns, GLIMPSE_PIXELS))
