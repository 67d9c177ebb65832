"""Save the cat's events in words."""

from collections.abc import Mapping
from dataclasses import replace

from companion.engine.rules import Event
from companion.engine.saying import Cue, Name, Phrases, Saying, called
from companion.games.cat.guide import pages
from companion.games.cat.rules import FACES, TRUCK, WARN_AT_FIRES
from companion.words import _, ngettext, other_calls


def faces() -> Mapping[str, str]:
    words = (_("Step or bucket"), _("Two steps"), _("Three steps"), _("Small fire"), _("Large fire"), _("Two buckets"))
    return dict(zip(FACES, words, strict=True))


def _rolled(event: Event, name: Name) -> Saying:
    face, number = faces()[event["face"]], FACES.index(event["face"]) + 1
    return Saying(_("{face}!").format(face=face), Cue.ROLL, number, again=_("{face} again!").format(face=face))


def _turn(words: str, event: Event, name: Name) -> Saying:
    player = name(event["seat"])
    text, others = words.format(name=player), other_calls(player)
    saying = Saying(text, Cue.TURN, event["seat"] + 1, need="lesson", brief=called(player), other_briefs=others)
    return replace(saying, is_for_beginners=event.name == "turn")


def _go_to(event: Event) -> str:
    if event["space"] == TRUCK:
        return _("Put the firefighter on the truck.")
    return _("Put the firefighter on space {space}.").format(space=event["space"])


def _misstep(why: str, event: Event) -> Saying:
    return Saying(f"{why} {_go_to(event)}", Cue.FAULT, event["space"])


def _no_water(why: str, event: Event) -> Saying:
    mend = _("Put the fire back on spot {spot}.").format(spot=event["spot"])
    return Saying(f"{why} {mend}", Cue.FAULT, event["spot"])


def _belongs(event: Event) -> str:
    words = _("Spot {spot} needs a small fire.") if event["size"] == "small" else _("Spot {spot} needs a large fire.")
    return words.format(spot=event["spot"])


def _fire_off(event: Event) -> str:
    return _("Take the fire off spot {spot}.").format(spot=event["spot"])


def _buckets_taken(event: Event, name: Name) -> Saying:
    if not event["count"]:
        return Saying(_("There are no buckets left."), Cue.PITY, need="guide")
    words = ngettext("Take {count} bucket.", "Take {count} buckets.", event["count"])
    text = f"{called(name(event['seat']))} {words.format(count=event['count'])}"
    return Saying(text, Cue.RIGHT, need="lesson", is_for_beginners=True)


def _fire_out(event: Event, name: Name) -> Saying:
    words = ngettext("Splash! Put {count} bucket back.", "Splash! Put {count} buckets back.", event["count"])
    return Saying(words.format(count=event["count"]), Cue.RIGHT, need="lesson", effect="splash")


def _buckets_back(event: Event, name: Name) -> Saying:
    words = ngettext("You should have {count} bucket.", "You should have {count} buckets.", event["count"])
    return Saying(f"{called(name(event['seat']))} {words.format(count=event['count'])}")


def _burning(event: Event, name: Name) -> Saying:
    return Saying(
        _("Spot {spot} is burning.").format(spot=event["spot"]), Cue.RIGHT, need="once", is_for_beginners=True
    )


def _game_over(event: Event, name: Name) -> Saying:
    if event["winners"]:
        return Saying(_("The cat is safe! You all win!"), Cue.WIN, effect="cheer")
    return Saying(_("Nine fires! The fire wins this time. Try again!"), Cue.LOSS)


def _fire_in_the_way(event: Event, name: Name) -> Saying:
    why = _("He can't go on while spot {spot} burns.").format(spot=event["spot"])
    if event["has_water"] is None:
        return Saying(f"{why} {_('Roll for buckets!')}")
    return Saying(f"{why} {_('{name} has the water.').format(name=name(event['has_water']))}")


def _could_go(size: str, spot: int) -> str:
    words = _("Put a small fire on spot {spot}.") if size == "small" else _("Put a large fire on spot {spot}.")
    return words.format(spot=spot)


def _first_fires() -> str:
    return _("Start with one large fire. Then add two small fires.")


PHRASES: Phrases = {
    "how_to_play": lambda e, name: Saying(" ".join(page.words for page in pages())),
    # What to do
    "set_up_house": lambda e, name: Saying(
        f"{_('The cat goes on the roof, and the firefighter on the truck.')} {_first_fires()}", need="guide"
    ),
    "turn": lambda e, name: _turn(_("{name}, roll the die."), e, name),
    "water_or_roll": lambda e, name: _turn(_("{name}, you may put out a fire. Then roll the die."), e, name),
    "step_or_bucket": lambda e, name: Saying(_("One step, or a bucket?"), need="choice"),
    "go_to": lambda e, name: Saying(_go_to(e), need="lesson"),
    "place_fire": lambda e, name: Saying(
        _("Put a small fire on the house.") if e["size"] == "small" else _("Put a large fire on the house."),
        need="lesson",
        is_for_beginners=True,
    ),
    # Why, and a good move
    "fire_in_the_way": _fire_in_the_way,
    "you_have_water": lambda e, name: Saying(_("You have enough water for a fire on this floor.")),
    "the_die_decides": lambda e, name: Saying(_("The die tells you what to do.")),
    "step_or_water": lambda e, name: Saying(_("A step brings him nearer. A bucket puts out fires.")),
    "talk_it_over": lambda e, name: Saying(_("Where shall the fire go? Talk it over.")),
    "take_this_fire": lambda e, name: Saying(_fire_off(e)),
    "fire_could_go": lambda e, name: Saying(_could_go(e["size"], e["spot"])),
    "fires_could_go": lambda e, name: Saying(
        " ".join([_could_go("large", e["spot"]), *(_could_go("small", spot) for spot in e["small"])])
    ),
    # What happened
    "house_ready": lambda e, name: Saying(
        _("The house is on fire. Save the cat!"), Cue.START, need="guide", effect="siren", is_for_beginners=True
    ),
    "rolled": _rolled,
    "moved": lambda e, name: Saying(
        _("Space {space}.").format(space=e["space"]), Cue.RIGHT, need="once", is_for_beginners=True
    ),
    "held_up": lambda e, name: Saying(_("A fire is in the way, so the firefighter waits."), Cue.PITY, need="lesson"),
    "cat_picked_up": lambda e, name: Saying(
        _("You've got the cat! Now back to the truck."), Cue.FANFARE, effect="miaow"
    ),
    "buckets_taken": _buckets_taken,
    "fire_out": _fire_out,
    "no_such_fire_left": lambda e, name: Saying(
        _("No small fire is left. Take a large one.")
        if e["size"] == "small"
        else _("No large fire is left. Take two small ones."),
        Cue.PITY,
        need="guide",
    ),
    "fire_placed": _burning,
    "fire_moved": _burning,
    "many_fires": lambda e, name: Saying(
        _("Careful, {count} fires! Nine are too many.").format(count=e["count"]),
        Cue.WARNING,
        need="guide",
        is_for_beginners=e["count"] == WARN_AT_FIRES[0],
    ),
    "game_over": _game_over,
    # Faults
    "wrong_first_fires": lambda e, name: Saying(_first_fires(), Cue.FAULT),
    "floor_still_burning": lambda e, name: _misstep(_("That floor is still burning."), e),
    "wrong_steps": lambda e, name: _misstep(_("Count the steps again."), e),
    "no_step_due": lambda e, name: _misstep(_("It isn't time to move."), e),
    "wrong_fire": lambda e, name: Saying(_belongs(e), Cue.FAULT, e["spot"]),
    "no_fire_due": lambda e, name: Saying(_fire_off(e), Cue.FAULT, e["spot"]),
    "water_after_roll": lambda e, name: _no_water(_("Water comes before the roll."), e),
    "one_fire_a_turn": lambda e, name: _no_water(_("Only one fire in each turn."), e),
    "fire_on_other_floor": lambda e, name: _no_water(_("The firefighter isn't on that floor."), e),
    "too_few_buckets": lambda e, name: _no_water(_("{name}, you need more water.").format(name=name(e["seat"])), e),
    "no_fire_there": lambda e, name: Saying(_("There is no fire there."), Cue.PITY),
    "spot_not_free": lambda e, name: Saying(_("Choose a free spot."), Cue.PITY),
    # Putting back
    "fire_back": lambda e, name: Saying(_belongs(e)),
    "fire_off": lambda e, name: Saying(_fire_off(e)),
    "cat_back": lambda e, name: Saying(_("Put the cat back on the roof.")),
    "buckets_back": _buckets_back,
    # Corrections
    "what_is_on_spot": lambda e, name: Saying(_("What is on spot {spot}?").format(spot=e["spot"])),
    "a_fire": lambda e, name: Saying(_("Small fire") if e["size"] == "small" else _("Large fire")),
    "no_fire": lambda e, name: Saying(_("No fire")),
    "fire_elsewhere": lambda e, name: Saying(_("The fire is somewhere else")),
    "where_instead": lambda e, name: Saying(_("Where is that fire?")),
    "is_he_there": lambda e, name: Saying(_("Is the firefighter there?")),
    "he_is_there": lambda e, name: Saying(_("Yes, with the cat") if e["has_cat"] else _("Yes, without the cat")),
    # Doubts and questions
    "cannot_see_house": lambda e, name: Saying(_("I can't see the house.")),
    "cannot_see_spot": lambda e, name: Saying(_("I can't see what is on spot {spot}.").format(spot=e["spot"])),
    "cannot_see_firefighter": lambda e, name: Saying(_("I can't see which space the firefighter is on.")),
    "has_he_the_cat": lambda e, name: Saying(_("Has the firefighter got the cat?")),
    "who_put_out": lambda e, name: Saying(_("Who put out the fire?")),
    "where_is_fire": lambda e, name: Saying(
        _("Where is the new small fire?") if e["size"] == "small" else _("Where is the new large fire?")
    ),
    "put_out": lambda e, name: Saying(_("Water on spot {spot}").format(spot=e["spot"])),
    "spot": lambda e, name: Saying(_("Spot {spot}").format(spot=e["spot"])),
    "step": lambda e, name: Saying(_("Step")),
    "bucket": lambda e, name: Saying(_("Bucket")),
}
