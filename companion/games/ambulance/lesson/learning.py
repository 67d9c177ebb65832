"""Makes the model, and checks it against the lesson's own photos."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import starmap

from calibration.errors import BadInput
from calibration.images import Image
from companion.games.ambulance.deck import BILLBOARDS, COLOURS, HOSPITAL, HOUSES, STREETS
from companion.games.ambulance.deck_words import cards_words
from companion.games.ambulance.lesson.answers import Answers
from companion.games.ambulance.lesson.order import (
    order_doubts,
    propose_ends,
    suits_answers_upside_down,
    upside_down_words,
)
from companion.games.ambulance.lesson.packs import (
    EMERGENCIES_PHOTO,
    STREETS_PHOTO,
    Cards,
    check_face_up,
    cut_emergencies,
    cut_streets,
    lost_words,
    turned_round,
)
from companion.games.ambulance.model import Model
from companion.games.ambulance.reader.table import TableReader
from companion.games.ambulance.rules import reachable
from companion.storage.lessons import ANSWERS, Lesson
from companion.vision.board.figures import learn_figure
from companion.vision.core.templates import Template
from companion.vision.pieces.pack import BACK, learn_pack, same_prints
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
    answers = lesson.answers(Answers)
    progress.step(_("Cutting out the street cards"))
    streets = cut_streets(lesson, answers.lost_streets)
    if suits_answers_upside_down(streets, answers.ends):
        lesson.object_to(STREETS_PHOTO, upside_down_words())
        streets = turned_round(streets)
    if unanswered := [card for card in streets.places if card not in answers.ends]:
        raise BadInput(f"{lesson.folder / ANSWERS}: ends: {unanswered[0]} is missing. Add it.")
    ends = {card: answers.ends[card] for card in answers.ends if card in streets.places}
    progress.step(_("Cutting out the emergency cards"))
    emergencies, extras = cut_emergencies(lesson, streets, answers.lost_emergencies)
    with_back = streets.pictures | {BACK: extras.street_back}
    check_face_up(lesson, STREETS_PHOTO, with_back)
    doubts = order_doubts(lesson, streets, emergencies)
    if streets.lost != sorted(answers.lost_streets, key=STREETS.index):
        doubts.append(FolderWarning(lost_words(STREETS_PHOTO, streets)))  # the wizard has asked already
    if emergencies.lost != sorted(answers.lost_emergencies, key=STREETS.index):
        doubts.append(FolderWarning(lost_words(EMERGENCIES_PHOTO, emergencies)))
    photo, faces = lesson.photo(STREETS_PHOTO), list(starmap(Template, streets.pictures.items()))
    model = Model(
        ends,
        learn_pack(list(starmap(Template, with_back.items())), streets.side, STREET_PATTERNS),
        learn_pack(list(starmap(Template, emergencies.pictures.items())), emergencies.side, OTHER_PATTERNS, SUITS),
        learn_figure(faces, Template(HOSPITAL, streets.pictures[HOSPITAL]), extras.ambulance),
        max(photo.shape[:2]),
        any(same_prints({name: streets.pictures[name] for name in BILLBOARDS if name in ends})),
    )
    progress.step(_("Checking what I have learnt"))
    if not lesson.accepted and _missed(model, photo, streets) > MOST_MISSED_CARDS:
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
    centres = {name: corners.mean(axis=0) for name, corners in streets.places.items()}
    found = {card.name for card in cards if math.dist(card.centre, centres[card.name]) < card.width / 2}
    return len(streets.places) - len(found)


def _doubts(model: Model, streets: Cards) -> Iterator[str]:
    """The family's answers stand, even where the photos seem to say otherwise."""
    if odd := [card for card, ends in propose_ends(streets.pictures).items() if ends != model.ends[card]]:
        words = _("Check where the road ends, and the colours there. These cards look different to me: {cards}.")
        yield FolderWarning(words.format(cards=cards_words(odd)))  # in the wizard they were confirmed on the pictures
    reached = reachable({card: tuple(ends.values()) for card, ends in model.ends.items()})
    if cut_off := [house for house in HOUSES if house in model.ends and house not in reached]:
        words = _("With the cards as taught, no road leads to: {cards}. I will skip those emergencies.")
        yield words.format(cards=cards_words(cut_off))
