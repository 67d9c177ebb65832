"""The ambulance game's events in words."""

from collections.abc import Mapping

from companion.engine.rules import Event
from companion.engine.saying import Cue, Name, Need, Phrases, Saying, called
from companion.games.ambulance.deck import COLOURS
from companion.games.ambulance.deck_words import card_words, colour_words
from companion.games.ambulance.guide import pages
from companion.games.ambulance.rules import FACES
from companion.words import _, ngettext, other_calls


def faces() -> Mapping[str, str]:
    return dict(zip(FACES, (_("One step"), _("Two steps"), _("A car")), strict=True))


def _to(words: str, event: Event, name: Name, cue: Cue = Cue.NONE, need: Need = "always") -> Saying:
    return Saying(words.format(name=name(event["seat"])), cue, need=need)


def _about(words: str, event: Event, cue: Cue = Cue.NONE) -> Saying:
    return Saying(words.format(card=card_words(event["card"])), cue)


def _rolled(event: Event, name: Name) -> Saying:
    face, number = faces()[event["face"]], FACES.index(event["face"]) + 1
    return Saying(_("{face}!").format(face=face), Cue.ROLL, number, again=_("{face} again!").format(face=face))


def _drive_to(event: Event) -> str:
    if not event["to"]:
        return _("Drive the ambulance to the hospital.")
    return _("Put the ambulance here: {card}.").format(card=card_words(event["card"]))


def _join(event: Event) -> str:
    return _("Join it to the road by this colour: {colour}.").format(colour=colour_words(event["colour"]))


def _misjoined(why: str, event: Event) -> Saying:
    return Saying(f"{why} {_join(event) if event['fits'] else _('Turn it face down again.')}", Cue.FAULT)


def _card_misses(event: Event, name: Name) -> Saying:
    if event["sought"]:
        return Saying(_("That's the house, but it doesn't fit yet."), Cue.PITY, need="guide")
    return Saying(
        _("That card doesn't fit."), Cue.PITY, need="lesson", others=(_("Not that one."),), is_for_beginners=True
    )


def _delivered(event: Event, name: Name) -> Saying:
    done = _("{name} has brought the patient to the hospital!").format(name=name(event["seat"]))
    stick = _("Stick one of your patients on the big ambulance.")
    return Saying(f"{done} {stick}", Cue.FANFARE, need="guide", brief=done)


def _driven(event: Event, name: Name) -> Saying:
    words = ngettext("{count} step to go.", "{count} steps to go.", event["left"])
    return Saying(words.format(count=event["left"]), Cue.RIGHT, need="once", is_for_beginners=True)


def _lights_back(event: Event, name: Name) -> Saying:
    words = ngettext(
        "You should have {count} working light.", "You should have {count} working lights.", event["count"]
    )
    return Saying(f"{called(name(event['seat']))} {words.format(count=event['count'])}")


def _emergency(event: Event, name: Name) -> Saying:
    words = _("Emergency: {house}!").format(house=card_words(event["house"]))
    return Saying(words, Cue.START, need="guide", effect="siren")


def _house_found(event: Event, name: Name) -> Saying:
    found = _("You found the house!")
    return Saying(f"{found} {_('Put the ambulance on it.')}", Cue.FANFARE, need="lesson", brief=found)


def _turn(event: Event, name: Name) -> Saying:
    player, beeps = name(event["seat"]), event["seat"] + 1
    brief, others = called(player), other_calls(player)
    return Saying(
        _("Next player!"), Cue.TURN, beeps, need="lesson", brief=brief, other_briefs=others, is_for_beginners=True
    )


def _set_up(event: Event, name: Name) -> Saying:
    sentences = (
        _("Put the ambulance on the hospital, and the street cards face down in a row."),
        _("The emergency cards go face down in a pile."),
        _("Everybody gets three patients. Take a working light, and a broken one."),
    )
    return Saying(" ".join(sentences), need="guide")


def _kind(event: Event, name: Name) -> Saying:
    return Saying(colour_words(event["kind"]) if event["kind"] in COLOURS else _("billboard"))


PHRASES: Phrases = {
    "how_to_play": lambda e, name: Saying(" ".join(page.words for page in pages())),
    # What to do
    "turn_up_emergency": lambda e, name: _to(_("{name}, turn up an emergency card."), e, name, need="once"),
    "turn_up_card": lambda e, name: _to(_("{name}, turn up a street card."), e, name, need="lesson"),
    "join_card": lambda e, name: Saying(_join(e), need="lesson"),
    "turn_card_back": lambda e, name: Saying(_("Turn it face down again."), need="lesson"),
    "whose_light": lambda e, name: _to(_("{name}, whose light shall be repaired?"), e, name, need="choice"),
    "roll_the_die": lambda e, name: _to(_("{name}, roll the die."), e, name, need="lesson"),
    "drive_to": lambda e, name: Saying(_drive_to(e), need="lesson"),
    "light_or_pass": lambda e, name: _to(_("{name}, do you use a warning light?"), e, name, need="choice"),
    "clear_road": lambda e, name: Saying(_("Put the road's cards back in the row, face down."), need="once"),
    "push_together": lambda e, name: Saying(_("Push the cards of the road close together.")),
    "set_up_streets": _set_up,
    # Why
    "road_needs": lambda e, name: Saying(
        _("The road needs this colour next: {colour}.").format(colour=colour_words(e["colour"]))
    ),
    "somebody_needs_us": lambda e, name: Saying(_("The emergency card tells us which house to look for.")),
    "billboard_repairs": lambda e, name: Saying(_("Your own lights work, so the billboard repairs somebody else's.")),
    "back_to_hospital": lambda e, name: Saying(
        _("The patient has to get to the hospital. The die says how far you drive.")
    ),
    "cars_in_the_way": lambda e, name: Saying(_("Cars are in the way. A warning light lets you roll again.")),
    # What happened
    "emergency": _emergency,
    "emergency_skipped": lambda e, name: Saying(_("No road leads to that house. Take the next card."), Cue.PITY),
    "card_fits": lambda e, name: Saying(_("That card fits!"), Cue.RIGHT, need="once", is_for_beginners=True),
    "card_misses": _card_misses,
    "card_laid": lambda e, name: Saying(_("The road grows."), Cue.RIGHT, need="once", is_for_beginners=True),
    "house_found": _house_found,
    "light_repaired": lambda e, name: _to(
        _("{name}, a light of yours is repaired. Turn it over."), e, name, Cue.RIGHT, "guide"
    ),
    "dead_end": lambda e, name: Saying(
        _("A dead end! No card fits any more, so we start the road again."), Cue.WARNING
    ),
    "rolled": _rolled,
    "light_used": lambda e, name: Saying(_("Make way! Turn your light over."), Cue.RIGHT, need="lesson"),
    "no_light": lambda e, name: _to(_("{name} has no working light."), e, name, Cue.PITY, "once"),
    "driven": _driven,
    "delivered": _delivered,
    "turn": _turn,
    "game_over": lambda e, name: Saying(_("{name} wins!").format(name=name(e["winners"][0])), Cue.WIN, effect="cheer"),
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
    # Corrections
    "is_ambulance_there": lambda e, name: Saying(_("Is the ambulance there?")),
    "ambulance_is_there": lambda e, name: Saying(_("Yes")),
    "is_card_on_road": lambda e, name: Saying(_("Is that card on the road?")),
    "road_ends_before": lambda e, name: Saying(_("No, the road ends before it")),
    "which_card_joins": lambda e, name: Saying(_("Which card lies at the end of the road?")),
    "which_end": lambda e, name: Saying(_("Which colour does the road end in?")),
    # Doubts and questions
    "cannot_see_colours": lambda e, name: Saying(_("This photo is grey, and I need to see the colours.")),
    "cannot_see_cards": lambda e, name: Saying(_("I can't see the street cards.")),
    "cannot_see_card": lambda e, name: Saying(_("I can't make out one of the street cards.")),
    "cannot_count_cards": lambda e, name: Saying(
        _("I don't count the right number of street cards. Are they all in view?")
    ),
    "cannot_see_road_end": lambda e, name: Saying(_("I can't see the end of the road.")),
    "cannot_see_emergency": lambda e, name: Saying(_("I can't tell which emergency card is turned up.")),
    "cannot_see_ambulance": lambda e, name: Saying(_("I can't see which card the ambulance is on.")),
    "cannot_tell_new_road": lambda e, name: Saying(_("I can't tell whether this is the old road or a new one.")),
    "did_you_miss": lambda e, name: _to(_("{name}, did you turn up a card that didn't fit?"), e, name),
    "who_turned_it_up": lambda e, name: Saying(_("Who turned up this card?")),
    "who_delivered": lambda e, name: Saying(_("Who drove the ambulance to the hospital?")),
    "which_emergency": lambda e, name: Saying(_("Which house is on the emergency card?")),
    "which_card": lambda e, name: Saying(_("Which card did you turn up?")),
    "which_card_fitted": lambda e, name: Saying(_("Which card did you join to the road?")),
    "none_fits": lambda e, name: Saying(_("No card fits any more")),
    "it_did_not_fit": lambda e, name: Saying(_("One that didn't fit")),
    "patient_missing": lambda e, name: Saying(_("A patient wasn't counted")),
    "kind": _kind,
    "card": lambda e, name: Saying(card_words(e["card"])),
    "nobody": lambda e, name: Saying(_("Nobody")),
    "use_light": lambda e, name: Saying(_("Use a light")),
    "pass_die": lambda e, name: Saying(_("Pass the die")),
}
