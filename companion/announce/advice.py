"""How to mend the camera's view, in words."""

from calibration.aim import Aim
from companion.vision.cameras import flaw_words
from companion.words import _


def advice(aim: Aim) -> list[str]:
    mends = {
        "too_dark": _("Too dark. Switch on a lamp."),
        "glare": _("There is glare. Move the lamp to one side, or draw the curtain."),
        "out_of_focus": _("Out of focus. Focus again, or turn the lens."),
        "too_far": _("Too far away for the tiles. Lower the camera."),
        "too_steep": _("Too steep. Point the camera straight at the table."),
        "mirrored": flaw_words(["mirrored"]),
        "colours_swapped": flaw_words(["colours_swapped"]),
    }
    said = [mends[flaw] for flaw in aim.flaws]
    if aim.pixels_a_mm is None:
        said.append(_("Lay a sheet of white paper on the table, and I can check distance and angle too."))
    return said or [_("The view is good.")]
