"""Finds the cards of one pack on the table."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from statistics import median

import cv2
import numpy as np

from companion.vision.cards.pack import BACK, Pack, TaughtCatalogue
from companion.vision.classify.catalogue import SMALL_MARK_CORRELATION, Catalogue, Classifier, is_among
from companion.vision.core.geometry import Pose, Pyramid, Window, anisotropy_of, centre_of, shifting
from companion.vision.core.photometry import correlation, texture
from companion.vision.core.templates import COARSE, FINE, MEDIUM, Detection, Template
from companion.vision.detect.dense import DenseSearch
from companion.vision.detect.discs import FAINT_DISC, PLAIN_DISC, DiscMatch, DiscSearch
from companion.vision.pieces.search import MOST_OVERLAP
from companion.vision.register.aligner import CLEAR_CORRELATION, align, occlusion_masked

# A card's uncovered part must be this alike, and its score, which pays for cover, that high.
LEAST_CORRELATION, LEAST_SCORE = 0.72, 0.52
# In a photo where cards match well, one that matches this much worse is something else.
BELOW_USUAL_CORRELATION = 0.18
# Below this score it may be a card shifted or turned so that half of it matches; a better match is waited for.
WELL_SEEN_SCORE = 0.7
# A first, rough look below this is not worth a second. It is low because a figure may be in the way.
HOPEFUL_CORRELATION = 0.4
# Unaligned, a card that is there reaches this even under a figure; bare table does not.
BLANK_CORRELATION = 0.35
# A round emblem matches fairly well in any turn; this well only in the right one.
PLAIN_BACK_CORRELATION = 0.96
# Across one photo a slanted camera and a wide lens change a card's side by less than this factor.
SIZE_SPREAD, MOST_SLANT = 1.6, 1.7
# Another card with the same run of road may be this much less alike than the right one.
WRONG_FACE_CORRELATION = 0.2


@dataclass(frozen=True)
class Effort:
    disc: float  # the least correlation at a disc
    closer: float  # and on a closer look
    patience: int  # so many peaks in a row without a card in plain view end the search
    tries: int  # of the doubtful peaks, the best so many are aligned


# For cards in plain view; in glare or at a slant; and known to be missing, so perhaps under a figure.
QUICK = Effort(PLAIN_DISC, 0.62, 16, 3)
PATIENT = Effort(FAINT_DISC, 0.4, 12, 4)
THOROUGH = Effort(FAINT_DISC, 0.3, 30, 6)
PLAIN_VIEW_CORRELATION, MOSTLY_VISIBLE = 0.8, 0.65
# A card lies where its neighbour suggests, give or take this much, in sides.
NUDGES = ((0, 0), (0.12, 0), (-0.12, 0), (0, 0.12), (0, -0.12))
CUT_SHARE = 0.5  # of a nudge: by so much the lesson's outline of a card may be off
ROUGH_THUMB_PIXELS = 12
MOST_RELATIVES = 5  # about as many faces and turns share one run of road and the place of its house
# A card that looks more like its picture blurred by this much than like the sharp one shows no house number.
SMUDGE_SIDES = 0.036
# Beyond its edge a photo is drawn on in stripes, and those look like a straight road.
LEAST_IN_VIEW = 0.8
TAKEN_SIDES = 0.7  # no card has its middle this near to another's
# With this many pixels across it, a card that is a third occluded is nearly always among so many best places.
DENSE_PIXELS, DENSE_PLACES = 14, 40


def least_correlation(found: Sequence[Detection]) -> float:
    usual = median(match.correlation for match in found) if found else 0
    return max(LEAST_CORRELATION, usual - BELOW_USUAL_CORRELATION)


def _is_blurred(photo: Pyramid, match: Detection) -> bool:
    """A smudged house number is most like the thinnest one, and would win its pairwise test."""
    grid = match.template.grid(FINE)
    seen, smudged = grid.seen(photo, match.pose), cv2.GaussianBlur(grid.taught, (0, 0), SMUDGE_SIDES * FINE)
    return correlation(texture(smudged, FINE), seen) > correlation(grid.texture, seen)


class CardFinder:
    def __init__(self, pack: Pack, other: Pack | None = None, stood_on: bool = False) -> None:
        """`other` is a pack whose back may be like this one's. Cards that are `stood_on` have small print."""
        self.pack, self._stood_on = pack, stood_on
        self._other = (other.templates[BACK], other.side) if other else None
        self._sizes_differ = bool(other and abs(math.log(other.side / pack.side)) > 0.1)
        self._dense = {name: DenseSearch(template, DENSE_PIXELS) for name, template in pack.templates.items()}
        self._taught = list(pack.templates.values())
        self._classifier, self._rough = (
            Classifier(self._taught, pack.calibration),
            Catalogue(self._taught, ROUGH_THUMB_PIXELS),
        )
        self._classifier.catalogue = TaughtCatalogue(pack)

    def add_example(self, example: Template) -> None:
        templates = [*self._classifier.catalogue.templates, example]
        self._classifier, self._rough = (
            Classifier(templates, self.pack.calibration),
            Catalogue(templates, ROUGH_THUMB_PIXELS),
        )
        self._classifier.catalogue = TaughtCatalogue(self.pack, templates[len(self._taught) :])

    def discs(self, photo: Pyramid, scale: float, window: Window | None = None) -> DiscSearch:
        return DiscSearch(photo, self.pack.discs, self.pack.side * scale, window)

    def among(
        self, photo: Pyramid, discs: DiscSearch, scale: float, taken: Sequence[Detection], effort: Effort
    ) -> Iterator[Detection]:
        """The cards that the discs shows."""
        matches, patience = list(taken), effort.patience
        centres, reach = [match.centre for match in matches], TAKEN_SIDES * self.pack.side * scale
        doubtful: list[list[DiscMatch]] = []
        for peak in discs.peaks(effort.disc) if effort is QUICK else discs.reranked(effort.disc):
            if any(math.dist(peak, centre) < reach for centre in centres):
                continue
            proposals = discs.matches(peak, 1 if effort is QUICK else 2)
            card = (
                self._guessed(photo, proposals, scale, matches)
                if proposals[0].correlation > PLAIN_VIEW_CORRELATION
                else None
            )
            if card and card.score >= WELL_SEEN_SCORE:
                matches.append(card)
                centres.append(card.centre)
                patience = effort.patience
                yield card
                continue
            if effort.closer < proposals[0].correlation and (
                card or proposals[0].correlation <= PLAIN_VIEW_CORRELATION
            ):
                doubtful.append(proposals)
            if (patience := patience - 1) == 0:
                break
        free = [row for row in doubtful if all(math.dist(centre_of(row[0].pose), at) > reach for at in centres)]
        free.sort(key=lambda proposals: -proposals[0].correlation)
        found = filter(None, (self._guessed(photo, proposals, scale, matches) for proposals in free[: effort.tries]))
        for card in sorted(found, key=lambda card: -card.score):
            if self._may_lie(card, scale, matches) and (effort is not QUICK or card.score >= WELL_SEEN_SCORE):
                matches.append(card)
                yield card

    def searched_densely(
        self, photo: Pyramid, name: str, scale: float, taken: Sequence[Detection]
    ) -> Iterator[Detection]:
        """What may be that card, wherever it lies and whatever stands on its middle."""
        template, side, matches = self.pack.templates[name], self.pack.side * scale, list(taken)
        poses = self._dense[name].poses(photo, side)
        free = (
            pose for pose in poses if all(math.dist(centre_of(pose), f.centre) > TAKEN_SIDES * side for f in matches)
        )
        for pose in islice(free, DENSE_PLACES):
            # What stands on the card may pull its best place aside.
            nudged = [(template, pose @ shifting(*nudge)) for nudge in NUDGES]
            hopeful = align(photo, template, pose, COARSE, 4).correlation >= BLANK_CORRELATION
            if hopeful and (card := self._best(photo, nudged, scale, matches)):
                yield card

    def still_at(self, photo: Pyramid, old: Detection, scale: float, taken: Sequence[Detection]) -> Detection | None:
        """The card that is well seen just where that one lay. Half of a card that was moved still matches."""
        listed = self._rough.shortlist(photo, old.template, [old.pose], 2)
        proposals = [(template, pose) for alike, template, pose in listed if alike > BLANK_CORRELATION]
        card = self._best(photo, proposals, scale, taken, WELL_SEEN_SCORE)
        return card if card and card.score >= WELL_SEEN_SCORE else None

    def at(
        self, photo: Pyramid, shape: Template, pose: Pose, scale: float, taken: Sequence[Detection]
    ) -> Detection | None:
        """The card that lies about there."""
        listed: list[tuple[float, Template, Pose]] = []
        for nudge in NUDGES:
            listed += self._rough.shortlist(photo, shape, [pose @ shifting(*nudge)], 2)
            listed.sort(key=lambda proposal: -proposal[0])
            if listed and listed[0][0] > WELL_SEEN_SCORE:
                break
        proposals = [(template, proposal) for alike, template, proposal in listed[:3] if alike > BLANK_CORRELATION]
        return self._best(photo, proposals, scale, list(taken))

    def _guessed(
        self, photo: Pyramid, proposals: Sequence[DiscMatch], scale: float, taken: Sequence[Detection]
    ) -> Detection | None:
        return self._best(
            photo, [(self._taught[proposal.template], proposal.pose) for proposal in proposals], scale, taken
        )

    def _best(
        self,
        photo: Pyramid,
        proposals: Sequence[tuple[Template, Pose]],
        scale: float,
        taken: Sequence[Detection],
        least_score: float = LEAST_SCORE,
    ) -> Detection | None:
        least = least_correlation(taken)
        for template, pose in proposals:
            rough = align(photo, template, pose, COARSE, 4)
            if rough.correlation < HOPEFUL_CORRELATION or not self._may_lie(rough, scale, taken):
                continue
            plain_back = (
                template.label == BACK and rough.correlation > PLAIN_BACK_CORRELATION
            )  # a back's exact pose is of no use
            match = rough if plain_back else align(photo, template, rough.pose, MEDIUM, 3)
            if template.label != BACK or match.correlation < least:
                match = self._likeliest(photo, match)
            if match.label != BACK:
                match = occlusion_masked(photo, match)
                if (
                    match.score < least_score - WRONG_FACE_CORRELATION / 2
                    or match.correlation < least - WRONG_FACE_CORRELATION
                ):
                    continue
            elif self._is_other_back(photo, match, scale):
                return None
            card = self._named(photo, match)
            if self.believes(card, scale, least) and self._may_lie(card, scale, taken):
                return card if photo.share_shown(card.corners) >= LEAST_IN_VIEW else None
        return None

    def _named(self, photo: Pyramid, match: Detection) -> Detection:
        if match.label == BACK:
            return replace(match, confidence=self.pack.calibration.correlation.confidence(match.correlation))
        rivals = self._relatives(photo, match) if match.visible < 1 else []
        tried = sorted([match, *rivals], key=lambda one: -one.score)
        card = self._classifier.decide(photo, self._classifier.catalogue.contenders(photo, tried))
        if card.visible < MOSTLY_VISIBLE:  # the rest may be another face's print, which its final pose brings out
            card = self._classifier.classify(photo, card)
        twins = [twin for twin in self._classifier.catalogue.twins(card.template) if twin.label != card.label]
        if self._stood_on and twins and _is_blurred(photo, card):
            posed = (Detection(twin.template, card.pose @ twin.pose, card.correlation) for twin in twins)
            return replace(card, confidence=min(card.confidence, 0.5), rivals=(*card.rivals, *posed))
        return card

    def _relatives(self, photo: Pyramid, match: Detection) -> list[Detection]:
        """What seems to lie on a card may be another face's print. Those faces that fit it better as it is."""
        poses = [match.pose @ shifting(*np.multiply(nudge, CUT_SHARE)) for nudge in NUDGES]
        listed = self._rough.shortlist(photo, match.template, poses, MOST_RELATIVES)
        own = align(photo, match.template, match.pose, COARSE, 0).correlation
        rough = (align(photo, *guess[1:], COARSE, 4) for guess in listed if not is_among([match], *guess[1:]))
        return [
            occlusion_masked(photo, align(photo, one.template, one.pose, MEDIUM, 3))
            for one in rough
            if one.correlation > own and one.label != BACK
        ]

    def believes(self, match: Detection, scale: float, least: float) -> bool:
        """Only a face that is stood on has an excuse for what covers it."""
        excused = self._stood_on and match.label != BACK
        return (
            match.correlation >= least
            and match.score >= (LEAST_SCORE if excused else least)
            and self._may_lie(match, scale, ())
        )

    def _is_other_back(self, photo: Pyramid, match: Detection, scale: float) -> bool:
        """The two packs' backs may differ in colour alone, or in size alone."""
        if self._other is None:
            return False
        back, side = self._other
        sized_like_it = abs(math.log(match.side / side / scale)) < abs(math.log(self._size(match, scale)))
        if match.correlation > CLEAR_CORRELATION and not sized_like_it:
            return False
        lead = align(photo, back, match.pose, MEDIUM, 2).correlation - match.correlation
        return lead > SMALL_MARK_CORRELATION or (
            lead > -SMALL_MARK_CORRELATION and sized_like_it and self._sizes_differ
        )

    def _size(self, match: Detection, scale: float) -> float:
        return match.side / (self.pack.side * scale)

    def _likeliest(self, photo: Pyramid, match: Detection) -> Detection:
        """A disc tells little more than the run of the road, so the template is chosen again once that is aligned."""
        # Two cards with one run of road may have been cut out a little differently.
        nudges = NUDGES if match.correlation < PLAIN_VIEW_CORRELATION else NUDGES[:1]
        poses = [match.pose @ shifting(*np.multiply(nudge, CUT_SHARE)) for nudge in nudges]
        for _, template, pose in self._classifier.catalogue.shortlist(photo, match.template, poses, 1):
            if template is not match.template or not np.allclose(pose, match.pose):
                match = max(match, align(photo, template, pose, MEDIUM, 4), key=lambda match: match.correlation)
        return match

    def _may_lie(self, match: Detection, scale: float, taken: Sequence[Detection]) -> bool:
        sized = 1 / SIZE_SPREAD < self._size(match, scale) < SIZE_SPREAD
        return (
            sized
            and anisotropy_of(match.pose) < MOST_SLANT
            and all(match.overlap(other) < MOST_OVERLAP for other in taken)
        )
