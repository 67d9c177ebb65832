"""Makes the model, and checks it against the lesson's own photos."""

import math
from collections.abc import Iterator
from dataclasses import replace

from calibration.images import Image
from companion.games.ambulance.deck import BILLBOARDS, COLOURS, HOUSES
from companion.games.ambulance.deck_words import cards_words
from companion.games.ambulance.lesson.answers import Answers
from companion.games.ambulance.lesson.order import check_upright, order_doubts, propose_ends
from companion.games.ambulance.lesson.packs import (
    STREETS_PHOTO,
    Cards,
    check_face_up,
    cut_emergencies,
    cut_streets,
)
from companion.games.ambulance.model import Model
from companion.games.ambulance.reader.table import TableReader
from companion.games.ambulance.rules import reachable
from companion.storage.lessons import Lesson
from companion.vision.cards.pack import BACK, learn_pack, same_prints
from companion.vision.spec.sight import FolderWarning, Progress
from companion.words import _

# Street cards have a few kinds of road in every turn; the others are nearly all alike at first sight.
STREET_PATTERNS, OTHER_PATTERNS = 32, 16
SUITS = [[house for house in HOUSES if house.startswith(colour)] for colour in COLOURS]
# In play a card is also looked for where the road leads, so one or two may be missed where they lie apart.
MOST_MISSED_CARDS = 2
# The mounted camera sees about 110 cm. A card spans at most the first share of that, and usually the second.
CARD_SHARES = 0.08, 0.06


def learn(lesson: Lesson, progress: Progress) -> Model:
    ends = lesson.answers(Answers).ends
    progress.step(_("Cutting out the street cards"))
    streets = cut_streets(lesson)
    check_upright(lesson, STREETS_PHOTO, streets.pictures, ends)
    progress.step(_("Cutting out the emergency cards"))
    emergencies, extras = cut_emergencies(lesson, streets)
    with_back = streets.pictures | {BACK: extras.street_back}
    check_face_up(lesson, STREETS_PHOTO, with_back)
    doubts = order_doubts(lesson, STREETS_PHOTO, streets.pictures, emergencies.pictures)
    photo = lesson.photo(STREETS_PHOTO)
    model = Model(
        ends,
        learn_pack(with_back, streets.side, STREET_PATTERNS),
        learn_pack(emergencies.pictures, emergencies.side, OTHER_PATTERNS, SUITS),
        extras.ambulance,
        max(photo.shape[:2]),
        any(same_prints({name: streets.pictures[name] for name in BILLBOARDS})),
    )
    progress.step(_("Checking what I have learnt"))
    if _missed(model, photo, streets) > MOST_MISSED_CARDS:
        raise lesson.retake(STREETS_PHOTO, _("I can't tell the cards apart in it. Check the light and the focus."))
    for warning in (*doubts, *_doubts(model, streets)):
        progress.warn(warning)
    return (
        model
        if streets.side < CARD_SHARES[0] * model.photo_side
        else replace(model, photo_side=round(streets.side / CARD_SHARES[1]))
    )


def _missed(model: Model, photo: Image, streets: Cards) -> int:
    """How many cards the reader does not find again where they lay."""
    cards = [card for card in TableReader(model).read(photo).cards if not card.maybe]
    found = {card.name for card in cards if math.dist(card.centre, streets.places[card.name].centre) < card.width / 2}
    return len(streets.places) - len(found)


def _doubts(model: Model, streets: Cards) -> Iterator[str]:
    """The family's answers stand, even where the photos seem to say otherwise."""
    if odd := [card for card, ends in propose_ends(streets.pictures).items() if ends != model.ends[card]]:
        words = _("Check where the road ends, and the colours there. These cards look different to me: {cards}.")
        yield FolderWarning(words.format(cards=cards_words(odd)))  # in the wizard they were confirmed on the pictures
    reached = reachable({card: tuple(ends.values()) for card, ends in model.ends.items()})
    if cut_off := [house for house in HOUSES if house not in reached]:
        words = _("With the cards as taught, no road leads to: {cards}. I will skip those emergencies.")
        yield words.format(cards=cards_words(cut_off))
