"""The ambulance game's events in words."""

from collections.abc import Mapping

from companion.engine.rules import Event
from companion.engine.saying import Cue, Name, Phrases, Saying
from companion.games.ambulance.deck import COLOURS
from companion.games.ambulance.deck_words import card_words, colour_words
from companion.games.ambulance.rules import FACES
from companion.words import _, ngettext


def faces() -> Mapping[str, str]:
    return dict(zip(FACES, (_("One step"), _("Two steps"), _("A car")), strict=True))


def _to(words: str, event: Event, name: Name, cue: Cue = Cue.NONE) -> Saying:
    return Saying(words.format(name=name(event["seat"])), cue)


def _about(words: str, event: Event, cue: Cue = Cue.NONE) -> Saying:
    return Saying(words.format(card=card_words(event["card"])), cue)


def _drive_to(event: Event) -> str:
    if not event["to"]:
        return _("Drive the ambulance to the hospital.")
    return _("Put the ambulance on card {number} of the road: {card}.").format(
        number=event["to"], card=card_words(event["card"])
    )


def _join(event: Event) -> str:
    return _("Join it to the road by this colour: {colour}.").format(colour=colour_words(event["colour"]))


def _misjoined(why: str, event: Event) -> Saying:
    return Saying(f"{why} {_join(event) if event['fits'] else _('Turn it face down again.')}", Cue.FAULT)


def _card_misses(event: Event, name: Name) -> Saying:
    if event["sought"]:
        return Saying(_("That's the house, but it doesn't fit yet."), Cue.PITY)
    return Saying(_("That card doesn't fit."), Cue.PITY)


def _delivered(event: Event, name: Name) -> Saying:
    words = ngettext(
        "{name} has brought {count} patient to the hospital!",
        "{name} has brought {count} patients to the hospital!",
        event["patients"],
    )
    return Saying(words.format(name=name(event["seat"]), count=event["patients"]), Cue.FANFARE)


def _driven(event: Event, name: Name) -> Saying:
    words = ngettext("{count} step to go.", "{count} steps to go.", event["left"])
    return Saying(words.format(count=event["left"]), Cue.RIGHT)


def _lights_back(event: Event, name: Name) -> Saying:
    words = ngettext(
        "{name}, you should have {count} working light.",
        "{name}, you should have {count} working lights.",
        event["count"],
    )
    return Saying(words.format(name=name(event["seat"]), count=event["count"]))


def _kind(event: Event, name: Name) -> Saying:
    return Saying(colour_words(event["kind"]) if event["kind"] in COLOURS else _("billboard"))


PHRASES: Phrases = {
    # What to do
    "turn_up_emergency": lambda e, name: _to(_("{name}, turn up an emergency card."), e, name),
    "turn_up_card": lambda e, name: _to(_("{name}, turn up a street card."), e, name),
    "join_card": lambda e, name: Saying(_join(e)),
    "turn_card_back": lambda e, name: Saying(_("Turn it face down again.")),
    "whose_light": lambda e, name: _to(_("{name}, whose light shall be repaired?"), e, name),
    "roll_the_die": lambda e, name: _to(_("{name}, roll the die."), e, name),
    "drive_to": lambda e, name: Saying(_drive_to(e)),
    "light_or_pass": lambda e, name: _to(_("{name}, do you use a warning light?"), e, name),
    "clear_road": lambda e, name: Saying(_("Put the road's cards back in the row, face down.")),
    "push_together": lambda e, name: Saying(_("Push the cards of the road close together.")),
    # What happened
    "emergency": lambda e, name: Saying(_("Emergency: {house}!").format(house=card_words(e["house"])), Cue.START),
    "emergency_skipped": lambda e, name: Saying(_("No road leads to that house. Take the next card."), Cue.PITY),
    "card_fits": lambda e, name: Saying(_("That card fits!"), Cue.RIGHT),
    "card_misses": _card_misses,
    "card_laid": lambda e, name: Saying(_("The road grows."), Cue.RIGHT),
    "house_found": lambda e, name: Saying(_("You found the house! Put the ambulance on it."), Cue.FANFARE),
    "light_repaired": lambda e, name: _to(_("{name}, a light of yours is repaired. Turn it over."), e, name, Cue.RIGHT),
    "dead_end": lambda e, name: Saying(
        _("A dead end! No card fits any more, so we start the road again."), Cue.WARNING
    ),
    "rolled": lambda e, name: Saying(
        _("{face}!").format(face=faces()[e["face"]]), Cue.ROLL, FACES.index(e["face"]) + 1
    ),
    "light_used": lambda e, name: Saying(_("Make way! Turn your light over."), Cue.RIGHT),
    "no_light": lambda e, name: _to(_("{name} has no working light."), e, name, Cue.PITY),
    "driven": _driven,
    "delivered": _delivered,
    "turn": lambda e, name: Saying(_("Next player!"), Cue.TURN, e["seat"] + 1),
    "game_over": lambda e, name: Saying(_("{name} wins!").format(name=name(e["winners"][0])), Cue.WIN),
    # Faults
    "wrong_colour": lambda e, name: _misjoined(_("The colours of the houses don't match."), e),
    "no_road": lambda e, name: _misjoined(_("That side has no road."), e),
    "must_be_laid": lambda e, name: Saying(_("That card fits. Turn it up again, and join it to the road."), Cue.FAULT),
    "one_card_at_a_time": lambda e, name: Saying(_("One card at a time. Turn the second one face down."), Cue.FAULT),
    "road_card_gone": lambda e, name: _about(_("This card belongs on the road: {card}."), e, Cue.FAULT),
    "card_turned_round": lambda e, name: _about(
        _("Turn this card round, so that it joins the road: {card}."), e, Cue.FAULT
    ),
    "wrong_steps": lambda e, name: Saying(f"{_('Count the steps again.')} {_drive_to(e)}", Cue.FAULT, e["to"]),
    "no_step_due": lambda e, name: Saying(f"""{_("It isn't time to move.")} {_drive_to(e)}""", Cue.FAULT, e["to"]),
    "emergency_done": lambda e, name: Saying(_("We have had that emergency."), Cue.PITY),
    "not_in_the_row": lambda e, name: Saying(_("That card is on the road already."), Cue.PITY),
    "nothing_to_repair": lambda e, name: Saying(_("Those lights are both working."), Cue.PITY),
    # Putting back
    "emergency_back": lambda e, name: Saying(_("Put the emergency card back on its pile.")),
    "card_face_down": lambda e, name: _about(_("Put this card back in the row, face down: {card}."), e),
    "card_face_up": lambda e, name: _about(_("Put this card in the row, face up: {card}."), e),
    "card_onto_road": lambda e, name: _about(_("This card belongs on the road: {card}."), e),
    "lights_back": _lights_back,
    "patient_back": lambda e, name: _to(_("{name}, take your patient back."), e, name),
    # Doubts and questions
    "cannot_see_colours": lambda e, name: Saying(_("This photo is grey, and I need to see the colours.")),
    "cannot_see_cards": lambda e, name: Saying(_("I can't see the street cards.")),
    "cannot_see_card": lambda e, name: Saying(_("I can't make out one of the street cards.")),
    "cannot_count_cards": lambda e, name: Saying(_("I don't count 14 street cards. Are they all in view?")),
    "cannot_see_road_end": lambda e, name: Saying(_("I can't see the end of the road.")),
    "cannot_see_emergency": lambda e, name: Saying(_("I can't tell which emergency card is turned up.")),
    "cannot_see_ambulance": lambda e, name: Saying(_("I can't see which card the ambulance is on.")),
    "cannot_tell_new_road": lambda e, name: Saying(_("I can't tell whether this is the old road or a new one.")),
    "did_you_miss": lambda e, name: _to(_("{name}, did you turn up a card that didn't fit?"), e, name),
    "who_turned_it_up": lambda e, name: Saying(_("Who turned up this card?")),
    "who_delivered": lambda e, name: Saying(_("Who drove the ambulance to the hospital?")),
    "which_emergency": lambda e, name: Saying(_("Which house is on the emergency card?")),
    "which_card": lambda e, name: Saying(_("Which card did you turn up?")),
    "it_did_not_fit": lambda e, name: Saying(_("One that didn't fit")),
    "patient_missing": lambda e, name: Saying(_("A patient wasn't counted")),
    "kind": _kind,
    "card": lambda e, name: Saying(card_words(e["card"])),
    "nobody": lambda e, name: Saying(_("Nobody")),
    "use_light": lambda e, name: Saying(_("Use a light")),
    "pass_die": lambda e, name: Saying(_("Pass the die")),
}
