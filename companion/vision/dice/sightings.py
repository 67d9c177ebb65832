"""Whether a place that looks like a face of the die is one, and which."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from calibration.images import Array, Image
from companion.vision.aligning import Pose, centre_of, side_of, slant_of
from companion.vision.dice.faces import Die
from companion.vision.dice.fitting import Fit, Place, Template
from companion.vision.dice.spotting import Lead

RIVAL_CORRELATION = 0.15  # faces that correlate within this of the best are fitted too
# As shares of a picture's contrast. Noise, blur and highlights stay below; a finger or another picture does not.
MOST_MISFIT, MOST_BLOT = 0.42, 0.85
DOUBTFUL_MISFIT = 0.6  # up to here it may be the die, partly hidden
CLEAN_MISFIT, HOPELESS_MISFIT = 0.12, 0.85  # between them it is worth looking for a shadow
MOST_GROWTH = 1.25  # a fit that has shrunk or grown by more has found something else
MOST_TINT = 2.0  # from a candle-warm lamp to daylight
VEILS = (-0.6, 0.75)  # from a lesson taken in glare to a game played in it
# Steps in tones at a face's outline. A pale pattern that runs under a token can mimic all but the last.
FAINT_EDGE, PLAIN_EDGE, STRONG_EDGE = 0.025, 0.05, 0.075
# Round corners catch the light, which a flawless picture with a strong outline excuses.
FLAWLESS_CORNER_SLACKS = 2
# Any other needs all four: around a token they are of the cloth's several colours. A faint outline needs them clean.
WORST_CORNER_SLACKS, CLEAN_CORNER_SLACKS = 1.5, 0.7
LEAST_LEAD = 0.3  # where 1 is just like the face, and 0 is half way to its look-alike


@dataclass(frozen=True)
class Sighting:
    face: int
    fit: Fit
    lead: Lead
    slant: Array  # of what lies flat in this photo
    clear: bool

    @property
    def upright(self) -> Pose:
        """Its pose as from straight above."""
        return np.linalg.solve(self.slant, self.fit.pose)

    @property
    def size(self) -> float:
        return side_of(self.fit.pose)

    def apart(self, pose: Pose) -> float:
        """In face widths."""
        return math.dist(centre_of(self.fit.pose), centre_of(pose)) / self.size


class Judge:
    def __init__(self, die: Die) -> None:
        self._corner_slack, self._most_squeeze = die.corner_slack, die.most_squeeze
        self._templates = [Template(face.picture, face.symmetry == 0) for face in die.faces]

    def sighting(self, photo: Image, lead: Lead, slant: Array) -> Sighting | None:
        place = Place(photo, lead.pose)
        likeliest = np.argsort(-lead.scores)[:4].tolist()
        first, *rivals = (face for face in likeliest if lead.scores[face] > lead.score - RIVAL_CORRELATION)
        fit = self._templates[first].fit(place, lead.pose, lead.slant)
        if CLEAN_MISFIT < fit.misfit < 2 * HOPELESS_MISFIT and self._templates[first].lift_shadow(place, fit.pose):
            fit = self._templates[first].fit(place, fit.pose, lead.slant)
        if fit.misfit > HOPELESS_MISFIT:
            return None
        fits = {first: fit} | {face: self._templates[face].fit(place, lead.poses[face], lead.slant) for face in rivals}
        fits = {
            face: fit
            for face, fit in fits.items()
            if 1 / MOST_GROWTH < side_of(fit.pose) / side_of(lead.poses[face]) < MOST_GROWTH
            and fit.misfit < DOUBTFUL_MISFIT
        }
        if not fits:
            return None
        face = min(fits, key=lambda face: fits[face].misfit)
        fit, template = fits.pop(face), self._templates[face]
        if fit.tint > MOST_TINT or not VEILS[0] < fit.veil < VEILS[1]:
            return None
        square = template.squared(place, fit.pose)
        on_die = self._on_die(place, template, square, fit.misfit < CLEAN_MISFIT)
        if on_die == "no":
            return None
        # One of two pips is round too. Only the whole square around it shows the other.
        whole = template.whole_face(place, square) if template.is_round and fit.misfit > CLEAN_MISFIT else fit
        leads = (template.lead_over(place, fit, self._templates[rival], other) for rival, other in fits.items())
        clear = (
            on_die == "yes"
            and max(fit.misfit, whole.misfit) < MOST_MISFIT
            and max(fit.blot, whole.blot) < MOST_BLOT
            and slant_of(np.linalg.solve(slant, fit.pose)) < self._most_squeeze
            and all(ahead > LEAST_LEAD for ahead in leads)
        )
        return Sighting(face, fit, lead, slant, bool(clear))

    def _on_die(self, place: Place, template: Template, square: Pose, flawless: bool) -> Literal["yes", "maybe", "no"]:
        """Whether the picture has a face's square around it. A game's tokens show the same pictures."""
        edges, outline = place.edges(square), place.outline(square)
        # A round token has no corners at all, while a shadow spoils only two.
        _, corner, _, worst_corner = (off / self._corner_slack for off in template.corners(place, square))
        if flawless:
            # A white side may lie on a white check, and a wooden die on its own wood.
            if edges[2] < PLAIN_EDGE or (template.is_round and edges[1] < FAINT_EDGE):
                return "no"
            cornered = (
                corner < FLAWLESS_CORNER_SLACKS if outline[6] > STRONG_EDGE else worst_corner < WORST_CORNER_SLACKS
            )
            return "yes" if outline[8] > FAINT_EDGE and cornered else "maybe"
        if edges[1] < PLAIN_EDGE or corner > 1:
            return "no"
        allowed = WORST_CORNER_SLACKS if outline[6] > STRONG_EDGE else CLEAN_CORNER_SLACKS
        return "yes" if min(edges[0], outline[6]) > FAINT_EDGE and worst_corner < allowed else "maybe"


def top_faces(found: Sequence[Sighting]) -> list[Sighting]:
    """The best first, without what is only a side of a die or a poorer look at the same face."""

    def beats(one: Sighting, other: Sighting) -> bool:
        apart = one.apart(other.fit.pose)
        if 0.5 <= apart < 1.3 and max(one.fit.misfit, other.fit.misfit) < MOST_MISFIT:
            return slant_of(one.upright) < slant_of(other.upright) - 0.08  # a side is seen more aslant than the top
        if apart < 0.5 and min(one.fit.misfit, other.fit.misfit) < 0.8 * max(one.fit.misfit, other.fit.misfit):
            return one.fit.misfit < other.fit.misfit
        if one.clear != other.clear:
            return one.clear
        return one.fit.misfit < other.fit.misfit * (1 if apart < 0.5 else 0.5)

    ranked = sorted(found, key=lambda one: (not one.clear, one.fit.misfit))
    return [one for one in ranked if not any(beats(other, one) for other in ranked)] or ranked
