"""The coach's words."""

from companion.engine.rules import Event
from companion.engine.saying import Name, Phrases, Saying
from companion.words import _, ngettext


def _nudge(event: Event, name: Name) -> Saying:
    if event["seat"] is None:
        return Saying(_("What comes next?"))
    return Saying(_("{name}, what comes next?").format(name=name(event["seat"])))


def _score(event: Event, name: Name) -> Saying:
    if event["left"] == 1:
        return Saying(_("{held}! One more to win.").format(held=event["held"]), need="guide")
    if len(event["ahead"]) > 1:
        return Saying(_("It's neck and neck."), need="guide")
    return Saying(_("{name} is ahead.").format(name=name(event["ahead"][0])), need="guide")


def _head_start_offer(event: Event, name: Name) -> Saying:
    hydrants = _("The others could move their hydrants further from the fire.")
    offer = _("Shall {name} have a head start? A grown-up can give it on the page.").format(name=name(event["seat"]))
    return Saying(hydrants if event["has_it"] else f"{offer} {hydrants}", need="guide")


COACHING: Phrases = {
    "hint": lambda e, name: Saying(e["say"]),
    "nudge": _nudge,
    "count_the_steps": lambda e, name: Saying(
        ngettext("Count along: {count} step.", "Count along: {count} steps.", e["steps"]).format(count=e["steps"])
    ),
    "try_this": lambda e, name: Saying(_("Try this: {choice}.").format(choice=e["choice"])),
    "no_help_in_a_race": lambda e, name: Saying(_("In a race I don't help. Keep looking!")),
    "nothing_to_help": lambda e, name: Saying(_("Answer my question first.")),
    "who_starts": lambda e, name: Saying(_("Who starts? For somebody else, tap their animal."), need="once"),
    "score": _score,
    "head_start_offer": _head_start_offer,
}
