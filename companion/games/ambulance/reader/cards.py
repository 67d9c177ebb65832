"""Finds the cards of one pack on the table."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import median

import cv2
import numpy as np

from companion.games.ambulance.deck import HOSPITAL
from companion.games.ambulance.model import BACK, Pack
from companion.games.ambulance.reader.combing import Comb
from companion.vision.aligning import (
    FINE,
    PLAIN,
    ROUGH,
    Face,
    Fit,
    Pose,
    Pyramid,
    align,
    centre_of,
    pose_at,
    side_of,
    slant_of,
    within,
)
from companion.vision.comparing import likeness, texture
from companion.vision.pieces.naming import CLEAR_LIKENESS, SMALL_MARK_LIKENESS, Catalogue, Named, bared, decide
from companion.vision.pieces.search import MOST_OVERLAP
from companion.vision.pieces.spotting import FAINT_GLIMPSE, PLAIN_GLIMPSE, Glance, Guess, Window

# A card's uncovered part must be this alike, and its score, which pays for cover, that high.
LEAST_LIKENESS, LEAST_SCORE = 0.72, 0.52
# In a photo where cards match well, one that matches this much worse is something else.
BELOW_USUAL_LIKENESS = 0.18
# Below this score it may be a card shifted or turned so that half of it matches; a better fit is waited for.
WELL_SEEN_SCORE = 0.7
# A first, rough look below this is not worth a second. It is low because the ambulance may be in the way.
HOPEFUL_LIKENESS = 0.4
# Unaligned, a card that is there reaches this even under the ambulance; bare table does not.
BLANK_LIKENESS = 0.35
# A round emblem matches fairly well in any turn; this well only in the right one.
PLAIN_BACK_LIKENESS = 0.96
# Across one photo a slanted camera and a wide lens change a card's side by less than this factor.
SIZE_SPREAD, MOST_SLANT = 1.6, 1.7
# Another card with the same run of road may be this much less alike than the right one.
WRONG_FACE_LIKENESS = 0.2


@dataclass(frozen=True)
class Effort:
    glimpse: float  # the least correlation at a glimpse
    closer: float  # and on a closer look
    patience: int  # so many spots in a row without a card in plain view end the search
    tries: int  # of the doubtful spots, the best so many are aligned


# For cards in plain view; in glare or at a slant; and known to be missing, so perhaps under the ambulance.
QUICK = Effort(PLAIN_GLIMPSE, 0.62, 16, 3)
PATIENT = Effort(FAINT_GLIMPSE, 0.4, 12, 4)
THOROUGH = Effort(FAINT_GLIMPSE, 0.3, 30, 6)
PLAIN_VIEW_LIKENESS = 0.8
# A card lies where its neighbour suggests, give or take this much, in sides.
NUDGES = ((0, 0), (0.12, 0), (-0.12, 0), (0, 0.12), (0, -0.12))
ROUGH_THUMB_PIXELS = 12
# A card that looks more like its picture blurred by this much than like the sharp one shows no house number.
SMUDGE_SIDES = 0.036
# Beyond its edge a photo is drawn on in stripes, and those look like a straight road.
LEAST_IN_VIEW = 0.8
TAKEN_SIDES = 0.7  # no card has its middle this near to another's
# With this many pixels across it, a hospital that is a third covered is nearly always among so many best places.
COMB_PIXELS, COMBED_PLACES = 14, 16


def least_likeness(found: Sequence[Fit]) -> float:
    usual = median(fit.likeness for fit in found) if found else 0
    return max(LEAST_LIKENESS, usual - BELOW_USUAL_LIKENESS)


def _share_in_view(photo: Pyramid, fit: Fit) -> float:
    height, width = photo.photo.shape[:2]
    frame = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    outline = fit.corners.astype(np.float32)
    return float(cv2.intersectConvexConvex(outline, frame)[0] / cv2.contourArea(outline))


def _is_blurred(photo: Pyramid, fit: Fit) -> bool:
    """A smudged house number is most like the thinnest one, and would win its duel."""
    grid = fit.face.grid(FINE)
    seen, smudged = grid.seen(photo, fit.pose), cv2.GaussianBlur(grid.taught, (0, 0), SMUDGE_SIDES * FINE)
    return likeness(texture(smudged, FINE), seen) > likeness(grid.texture, seen)


class Finder:
    def __init__(self, pack: Pack, other: Pack | None = None) -> None:
        self.pack = pack
        self._driven_on = HOSPITAL in pack.pictures
        self._other = (Face(BACK, other.pictures[BACK]), other.side) if other else None
        self._sizes_differ = bool(other and abs(math.log(other.side / pack.side)) > 0.1)
        self.faces = {name: Face(name, picture) for name, picture in pack.pictures.items()}
        self._combs = {name: Comb(face, COMB_PIXELS) for name, face in self.faces.items()}
        self._catalogue = Catalogue(list(self.faces.values()))
        self._rough = Catalogue(self._catalogue.faces, ROUGH_THUMB_PIXELS)

    def glance(self, photo: Pyramid, scale: float, window: Window | None = None) -> Glance:
        return Glance(photo, self.pack.glimpses, self.pack.side * scale, window)

    def among(
        self, photo: Pyramid, glance: Glance, scale: float, taken: Sequence[Named], effort: Effort
    ) -> Iterator[Named]:
        """The cards that the glance shows."""
        fits, patience = [card.fit for card in taken], effort.patience
        centres, reach = [fit.centre for fit in fits], TAKEN_SIDES * self.pack.side * scale
        doubtful: list[list[Guess]] = []
        for spot in glance.spots(effort.glimpse) if effort is QUICK else glance.sifted(effort.glimpse):
            if any(math.dist(spot, centre) < reach for centre in centres):
                continue
            guesses = glance.guesses(spot, 1 if effort is QUICK else 2)
            card = self._guessed(photo, guesses, scale, fits) if guesses[0].likeness > PLAIN_VIEW_LIKENESS else None
            if card and card.fit.score >= WELL_SEEN_SCORE:
                fits.append(card.fit)
                centres.append(card.fit.centre)
                patience = effort.patience
                yield card
                continue
            if effort.closer < guesses[0].likeness and (card or guesses[0].likeness <= PLAIN_VIEW_LIKENESS):
                doubtful.append(guesses)
            if (patience := patience - 1) == 0:
                break
        free = [row for row in doubtful if all(math.dist(centre_of(row[0].pose), at) > reach for at in centres)]
        free.sort(key=lambda guesses: -guesses[0].likeness)
        found = filter(None, (self._guessed(photo, guesses, scale, fits) for guesses in free[: effort.tries]))
        for card in sorted(found, key=lambda card: -card.fit.score):
            if self._may_lie(card.fit, scale, fits) and (effort is not QUICK or card.fit.score >= WELL_SEEN_SCORE):
                fits.append(card.fit)
                yield card

    def combed(self, photo: Pyramid, name: str, scale: float, taken: Sequence[Named]) -> Iterator[Named]:
        """What may be that card, wherever it lies and whatever stands on its middle."""
        face, side, fits = self.faces[name], self.pack.side * scale, [card.fit for card in taken]
        poses = self._combs[name].poses(photo, side)
        free = (pose for pose in poses if all(math.dist(centre_of(pose), f.centre) > TAKEN_SIDES * side for f in fits))
        for pose in islice(free, COMBED_PLACES):
            # What stands on the card may pull its best place aside.
            nudged = [(face, within(pose, pose_at(nudge, 1))) for nudge in NUDGES]
            hopeful = align(photo, face, pose, ROUGH, 4).likeness >= HOPEFUL_LIKENESS
            if hopeful and (card := self._best(photo, nudged, scale, fits)):
                yield card

    def at(self, photo: Pyramid, shape: Face, pose: Pose, scale: float, taken: Sequence[Named]) -> Named | None:
        """The card that lies about there."""
        listed: list[tuple[float, Face, Pose]] = []
        for nudge in NUDGES:
            listed += self._rough.shortlist(photo, shape, within(pose, pose_at(nudge, 1)), 2)
            listed.sort(key=lambda guess: -guess[0])
            if listed and listed[0][0] > WELL_SEEN_SCORE:
                break
        guesses = [(face, guess) for alike, face, guess in listed[:3] if alike > BLANK_LIKENESS]
        return self._best(photo, guesses, scale, [card.fit for card in taken])

    def _guessed(self, photo: Pyramid, guesses: Sequence[Guess], scale: float, taken: Sequence[Fit]) -> Named | None:
        return self._best(photo, [(self._catalogue.faces[guess.face], guess.pose) for guess in guesses], scale, taken)

    def _best(
        self, photo: Pyramid, guesses: Sequence[tuple[Face, Pose]], scale: float, taken: Sequence[Fit]
    ) -> Named | None:
        least = least_likeness(taken)
        for face, pose in guesses:
            rough = align(photo, face, pose, ROUGH, 4)
            if rough.likeness < HOPEFUL_LIKENESS or not self._may_lie(rough, scale, taken):
                continue
            plain_back = face.name == BACK and rough.likeness > PLAIN_BACK_LIKENESS  # a back's exact pose is of no use
            fit = rough if plain_back else align(photo, face, rough.pose, PLAIN, 3)
            if face.name != BACK or fit.likeness < least:
                fit = self._likeliest(photo, fit)
            if fit.face.name != BACK:
                fit = bared(photo, fit)
                if fit.score < LEAST_SCORE - WRONG_FACE_LIKENESS / 2 or fit.likeness < least - WRONG_FACE_LIKENESS:
                    continue
            elif self._is_other_back(photo, fit, scale):
                return None
            card = self._named(photo, fit)
            if self.believes(card.fit, scale, least) and self._may_lie(card.fit, scale, taken):
                return card if _share_in_view(photo, card.fit) >= LEAST_IN_VIEW else None
        return None

    def _named(self, photo: Pyramid, fit: Fit) -> Named:
        if fit.face.name == BACK:
            return Named(fit)
        if not self._driven_on:
            return decide(photo, self._catalogue.contenders(photo, [fit, *self._other_numbers(photo, fit)]))
        card = self._catalogue.name(photo, fit)
        twins = self._catalogue.twins(card.fit.face)
        if twins and _is_blurred(photo, card.fit):
            posed = (Fit(twin.face, within(card.fit.pose, twin.pose), card.fit.likeness) for twin in twins)
            return Named(card.fit, (*card.rivals, *posed))
        return card

    def _other_numbers(self, photo: Pyramid, fit: Fit) -> Iterator[Fit]:
        """The houses of the same colour. One that was cut out badly would be on no shortlist."""
        for name, face in self.faces.items():
            if face is not fit.face and name[:-1] == fit.face.name[:-1]:
                yield bared(photo, align(photo, face, align(photo, face, fit.pose, ROUGH, 3).pose, PLAIN, 2))

    def believes(self, fit: Fit, scale: float, least: float) -> bool:
        """Only a street's face has the ambulance for an excuse."""
        excused = self._driven_on and fit.face.name != BACK
        return (
            fit.likeness >= least and fit.score >= (LEAST_SCORE if excused else least) and self._may_lie(fit, scale, ())
        )

    def _is_other_back(self, photo: Pyramid, fit: Fit, scale: float) -> bool:
        """The two packs' backs may differ in colour alone, or in size alone."""
        if self._other is None:
            return False
        back, side = self._other
        sized_like_it = abs(math.log(side_of(fit.pose) / side / scale)) < abs(math.log(self._size(fit, scale)))
        if fit.likeness > CLEAR_LIKENESS and not sized_like_it:
            return False
        lead = align(photo, back, fit.pose, PLAIN, 2).likeness - fit.likeness
        return lead > SMALL_MARK_LIKENESS or (lead > -SMALL_MARK_LIKENESS and sized_like_it and self._sizes_differ)

    def _size(self, fit: Fit, scale: float) -> float:
        return side_of(fit.pose) / (self.pack.side * scale)

    def _likeliest(self, photo: Pyramid, fit: Fit) -> Fit:
        """A glimpse tells little more than the run of the road, so the face is chosen again once that is aligned."""
        for _, face, pose in self._catalogue.shortlist(photo, fit.face, fit.pose, 1):
            if face is not fit.face or not np.allclose(pose, fit.pose):
                fit = max(fit, align(photo, face, pose, PLAIN, 4), key=lambda fit: fit.likeness)
        return fit

    def _may_lie(self, fit: Fit, scale: float, taken: Sequence[Fit]) -> bool:
        sized = 1 / SIZE_SPREAD < self._size(fit, scale) < SIZE_SPREAD
        return sized and slant_of(fit.pose) < MOST_SLANT and all(fit.overlap(other) < MOST_OVERLAP for other in taken)
