"""Whether a place that looks like a face of the die is one, and which."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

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
# In tones. A token that is cut to the same picture has no square around it.
LEAST_EDGES = (0.025, 0.05)  # of the weakest side, and of the next
# Perspective squeezes a flat face by less; a die that leans by 35° or more is squeezed this much.
MOST_SQUEEZE = 1.22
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

    def apart(self, pose: Pose) -> float:
        """In face widths."""
        return math.dist(centre_of(self.fit.pose), centre_of(pose)) / side_of(self.fit.pose)


class Judge:
    def __init__(self, die: Die) -> None:
        self._corner_slack = die.corner_slack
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
        edges = place.edges(square)
        if edges[1] < LEAST_EDGES[1] or template.corners(place, square) > self._corner_slack:
            return None
        leads = (template.lead_over(place, fit, self._templates[rival], other) for rival, other in fits.items())
        clear = (
            fit.misfit < MOST_MISFIT
            and fit.blot < MOST_BLOT
            and (edges[0] > LEAST_EDGES[0] or fit.misfit < CLEAN_MISFIT)  # a white side may lie on a white check
            and slant_of(np.linalg.solve(slant, fit.pose)) < MOST_SQUEEZE
            and all(ahead > LEAST_LEAD for ahead in leads)
        )
        return Sighting(face, fit, lead, slant, bool(clear))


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
