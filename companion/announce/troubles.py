"""What the companion says when something is wrong with a device or a file."""

from companion.engine.rules import Event
from companion.engine.saying import Cue, Name, Phrases, Saying
from companion.vision.cameras import flaw_words
from companion.words import _


def _stuck(event: Event, name: Name) -> Saying:
    button = {"go": _("Go"), "other": _("Other"), "back": _("Back")}.get(event["button"], _("Seat"))
    return Saying(_("The {button} button is stuck. Please free it.").format(button=button), Cue.WARNING)


TROUBLES: Phrases = {
    "in_the_way": lambda e, name: Saying(
        _("Something is in the way. Move it, or press Go if it has to stay."), Cue.WARNING
    ),
    "camera_lost": lambda e, name: Saying(
        _("I can't see: the camera isn't working. You can tell me your moves instead."), Cue.WARNING
    ),
    "camera_odd": lambda e, name: Saying(
        _("{why} Until then, you can tell me your moves.").format(why=flaw_words(e["flaws"])), Cue.WARNING
    ),
    "camera_back": lambda e, name: Saying(_("I can see again."), Cue.RIGHT),
    "panel_lost": lambda e, name: Saying(_("The buttons aren't working. Use the page instead."), Cue.WARNING),
    "panel_back": lambda e, name: Saying(_("The buttons work again."), Cue.RIGHT),
    "voice_lost": lambda e, name: Saying(_("I have no voice. Check the speaker."), Cue.WARNING),
    "voice_back": lambda e, name: Saying(_("I have my voice back.")),
    "button_stuck": _stuck,
    "cannot_save": lambda e, name: Saying(
        _("I can't save: the disk is full or locked. We can play on, but keep me plugged in."), Cue.WARNING
    ),
    "journal_damaged": lambda e, name: Saying(
        _("The end of the saved game is damaged. I go on from the last move I could read."), Cue.WARNING
    ),
    "trouble": lambda e, name: Saying(_("That didn't work. {why}").format(why=e["why"]), Cue.WARNING),
}
