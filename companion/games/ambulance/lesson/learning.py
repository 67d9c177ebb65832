"""Makes the model, and checks it against the lesson's own photos."""

import math

from calibration.images import Image
from calibration.lessons import Lesson
from companion.games.ambulance.deck import BILLBOARDS, HOUSES
from companion.games.ambulance.deck_words import cards_words
from companion.games.ambulance.lesson.answers import Answers
from companion.games.ambulance.lesson.ends import miscoloured, propose_ends
from companion.games.ambulance.lesson.packs import (
    STREETS_PHOTO,
    Spread,
    check_face_up,
    cut_emergencies,
    cut_streets,
    same_prints,
)
from companion.games.ambulance.model import BACK, Model, Pack
from companion.games.ambulance.reader.table import TableReader
from companion.games.ambulance.rules import reachable
from companion.vision.aligning import Face
from companion.vision.pieces.spotting import learn_glimpses
from companion.vision.sight import Progress
from companion.words import _

# Street cards have a few kinds of road in every turn; the others are nearly all alike at a glimpse.
STREET_PATTERNS, OTHER_PATTERNS = 32, 16
GLIMPSE_PIXELS = 9  # across a card: enough to show the run of its road
# In play a card is also looked for where the road leads, so one or two may be missed where they lie apart.
MOST_MISSED_CARDS = 2


def learn(lesson: Lesson, progress: Progress) -> Model:
    ends = lesson.answers(Answers).ends
    progress.step(_("Cutting out the street cards"))
    streets = cut_streets(lesson)
    progress.step(_("Cutting out the emergency cards"))
    emergencies, extras = cut_emergencies(lesson, streets)
    with_back = streets.pictures | {BACK: extras.street_back}
    check_face_up(lesson, STREETS_PHOTO, with_back)
    photo = lesson.photo(STREETS_PHOTO)
    model = Model(
        ends,
        _pack(with_back, streets.side, STREET_PATTERNS),
        _pack(emergencies.pictures, emergencies.side, OTHER_PATTERNS),
        extras.ambulance,
        extras.ambulance_mask,
        max(photo.shape[:2]),
        any(same_prints(streets.pictures, BILLBOARDS)),
    )
    progress.step(_("Checking what I have learnt"))
    if _missed(model, photo, streets) > MOST_MISSED_CARDS:
        raise lesson.retake(STREETS_PHOTO, _("I can't tell the cards apart in it. Check the light and the focus."))
    _warn(progress, model, streets)
    return model


def _pack(pictures: dict[str, Image], side: float, patterns: int) -> Pack:
    faces = [Face(name, picture) for name, picture in pictures.items()]
    return Pack(pictures, side, learn_glimpses(faces, patterns, GLIMPSE_PIXELS))


def _missed(model: Model, photo: Image, streets: Spread) -> int:
    """How many cards the reader does not find again where they lay."""
    cards = [card for card in TableReader(model).read(photo).cards if not card.maybe]
    found = {card.name for card in cards if math.dist(card.centre, streets.places[card.name].centre) < card.width / 2}
    return len(streets.places) - len(found)


def _warn(progress: Progress, model: Model, streets: Spread) -> None:
    """The family's answers stand, even where the photos seem to say otherwise."""
    if odd := [card for card, ends in propose_ends(streets.pictures).items() if ends != model.ends[card]]:
        words = _("Check where the road ends, and the colours there. These cards look different to me: {cards}.")
        progress.warn(words.format(cards=cards_words(odd)))
    if odd := miscoloured(model.emergencies.pictures):
        words = _("Check the order of the emergency cards. These seem to have another colour: {cards}.")
        progress.warn(words.format(cards=cards_words(odd)))
    reached = reachable({card: tuple(ends.values()) for card, ends in model.ends.items()})
    if cut_off := [house for house in HOUSES if house not in reached]:
        words = _("With the cards as taught, no road leads to: {cards}. I will skip those emergencies.")
        progress.warn(words.format(cards=cards_words(cut_off)))
