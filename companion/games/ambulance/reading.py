"""What a photo shows of the ambulance game, and how its cards join up."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from calibration.images import Point
from companion.games.ambulance.deck import HOSPITAL, HOUSES, SIDES, Ends
from companion.games.ambulance.deck_words import card_label, card_words
from companion.vision.core.templates import Detection
from companion.vision.joints import meeting
from companion.vision.joints.meeting import Edge
from companion.vision.spec.marks import Mark, Tone
from companion.vision.spec.parts import Answer, Statement
from companion.vision.spec.sight import Locate
from companion.words import _

# Only this far away is a card plainly not meant to join.
APART_SIDES = 0.7
NO_ROAD = "no road"
WORKING, DAMAGED = "working", "damaged"

Outline = tuple[Point, ...]  # clockwise from the corner that was top left in the lesson
Trouble = Literal["grey", "no_cards", "no_hospital", "unclear_card", "card_count", "gap", "emergency", "ambulance"]


@dataclass(frozen=True)
class Card:
    """A card lying face up."""

    name: str
    outline: Outline
    maybe: tuple[str, ...] = ()  # what else it could be; its own name where it could lie another way round

    @property
    def centre(self) -> Point:
        return Edge(self.outline[0], self.outline[2], None).middle

    @property
    def width(self) -> float:
        return min(math.dist(self.outline[1], self.outline[other]) for other in (0, 2))

    def edge(self, side: str, colour: str = NO_ROAD) -> Edge:
        first = SIDES.index(side)
        return Edge(self.outline[first], self.outline[(first + 1) % 4], colour)

    def middle_of(self, side: str) -> Point:
        return self.edge(side).middle


@dataclass(frozen=True)
class Joint:
    """A card laid at the open end of the road."""

    card: Card
    side: str  # the one that touches the road
    flaw: Literal["no_road", "wrong_colour"] | None
    close: bool  # false where it is too far off to tell whether it is meant to join


@dataclass(frozen=True)
class Streets:
    ends: Ends
    cards: tuple[Card, ...] = ()  # street cards and the hospital
    backs: tuple[Outline, ...] = ()
    emergencies: tuple[Card, ...] = ()
    ambulance_on: str | None = None  # the card under it
    ambulance_at: Point | None = None
    grey: bool = False
    reason: str = ""  # why the camera shows nothing
    lights: tuple[Card, ...] = ()  # in play, where they were taught: WORKING or DAMAGED
    detections: tuple[Detection, ...] = field(default=(), compare=False)

    def card(self, name: str) -> Card | None:
        return next((card for card in self.cards if card.name == name), None)

    def joints(self, last: Card, side: str, laid: Sequence[str]) -> Iterator[Joint]:
        """The cards that follow on from that side of a card, as far as the first that does not join properly."""
        free = [card for card in self.cards if card.name not in laid and card is not last]
        while True:
            open_end = last.edge(side, self.ends[last.name][side])
            meetings = [
                (
                    meeting.Joint(open_end, card.edge(touching, self.ends[card.name].get(touching, NO_ROAD))),
                    card,
                    touching,
                )
                for card in free
                for touching in SIDES
            ]
            facing = [one for one in meetings if one[0].askew <= 45 and one[0].gap <= APART_SIDES]
            if not facing:
                return
            joint, card, touching = min(facing, key=lambda one: one[0].gap)
            free.remove(card)
            ends = self.ends[card.name]
            if joint.verdict == "wrong":
                yield Joint(card, touching, "wrong_colour" if touching in ends else "no_road", joint.closed)
                return
            yield Joint(card, touching, None, joint.closed)
            last, side = card, next(end for end in ends if end != touching)

    @cached_property
    def road(self) -> tuple[Joint, ...]:
        hospital = self.card(HOSPITAL)
        return tuple(self.joints(hospital, next(iter(self.ends[HOSPITAL])), ())) if hospital else ()

    @property
    def counted(self) -> bool:
        """Whether every street card is in view, and no card too many."""
        names = [card.name for card in self.cards if card.name != HOSPITAL]
        return len(set(names)) == len(names) == len(self.ends) - 1 - len(self.backs)

    @property
    def trouble(self) -> Trouble | None:
        """Why this photo cannot be judged on its own."""
        troubles: dict[Trouble, bool] = {
            "grey": self.grey,
            "no_cards": not self.cards and not self.backs,
            "no_hospital": not self.card(HOSPITAL),
            "unclear_card": any(card.maybe for card in self.cards),
            "card_count": not self.counted or sum(card.name == HOSPITAL for card in self.cards) > 1,
            "gap": not all(joint.close for joint in self.road),
            "emergency": len(self.emergencies) != 1 or bool(self.emergencies[0].maybe),
            "ambulance": self.ambulance_on not in (HOSPITAL, *(joint.card.name for joint in self.road)),
        }
        return next((trouble for trouble, there in troubles.items() if there), None)

    def as_json(self, locate: Locate) -> dict[str, Any]:
        road = [joint.card.name for joint in self.road]
        stops, wrong = [HOSPITAL, *road], bool(road and self.road[-1].flaw)
        seen = {
            "verdict": "wrong" if wrong else "fits",
            "first_wrong": len(road) if wrong else None,
            "road": road,
            "loose": sorted(card.name for card in self.cards if card.name not in stops),
            "face_down": len(self.backs),
            "emergency": self.emergencies[0].name if self.emergencies else None,
            "ambulance": stops.index(self.ambulance_on) if self.ambulance_on in stops else None,
            "centres": {card.name: locate(card.centre) for card in self.cards},
        }
        return seen | {"verdict": "unsure", "reason": self.words()} if self.trouble else seen

    def statements(self) -> list[Statement]:
        verdicts: dict[Answer, str] = {"fits": _("It's all right"), "wrong": _("A card doesn't join.")}
        houses: dict[Answer, str] = {None: _("None"), **{house: card_words(house) for house in HOUSES}}
        return [
            Statement(("verdict",), _("The road"), verdicts),
            Statement(("emergency",), _("The emergency card"), houses),
        ]

    def words(self) -> str:
        if self.trouble:
            return self.reason or trouble_words(self.trouble)
        if self.road and self.road[-1].flaw:
            ruling = _("Card {number} of the road does not join.").format(number=len(self.road))
        else:
            ruling = _("The road fits.")
        return f"{ruling} {_('Emergency: {house}!').format(house=card_words(self.emergencies[0].name))}"

    def marks(self) -> Sequence[Mark]:
        tones: dict[str, Tone] = {joint.card.name: "fault" if joint.flaw else "right" for joint in self.road}
        marks = [Mark(outline) for outline in self.backs]
        for card in (*self.cards, *self.emergencies):
            tone = "unsure" if card.maybe else tones.get(card.name, "plain") if card in self.cards else "plain"
            marks.append(Mark(card.outline, tone, "?" if card.maybe else card_label(card.name)))
        for joint in self.road:
            if joint.flaw:
                marks.append(Mark((joint.card.middle_of(joint.side),), "fault", radius=joint.card.width / 3))
        if self.ambulance_at:
            marks.append(Mark((self.ambulance_at,), "plain", radius=self.cards[0].width / 3))
        return marks


def trouble_words(trouble: Trouble) -> str:
    return {
        "grey": _("This photo is grey, and I need to see the colours."),
        "no_cards": _("I can't see the street cards."),
        "no_hospital": _("I can't see the hospital."),
        "unclear_card": _("I can't make out one of the street cards."),
        "card_count": _("I don't count the right number of street cards. Are they all in view?"),
        "gap": _("Push the cards of the road close together."),
        "emergency": _("I can't tell which emergency card is turned up."),
        "ambulance": _("I can't see which card the ambulance is on."),
    }[trouble]
