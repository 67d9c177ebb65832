"""What lies on a slot: nothing, or one of the taught flat tokens.

Analysis by synthesis. Each token is laid where it fits best, and drawn over the empty board. Those pictures and the
bare print are look-alikes, and go through pairwise tests. So "nothing" has to win like any other answer.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from calibration.images import Array, Image
from companion.vision.classify.confidence import Separation
from companion.vision.classify.pairwise import Comparison
from companion.vision.core.geometry import Pose, Pyramid, centred, inverse, pose_at, stretching, transform
from companion.vision.core.photometry import correlation, energy, texture, thrice
from companion.vision.core.templates import Detection, Template
from companion.vision.register.aligner import align
from companion.vision.slots.lighting import CHANGE_LEVELS, Scene

BARE = ""  # the label of a slot with nothing on it
ROUGH_PIXELS = 14  # across a token's picture, when every turn and place is tried
REACH_PIXELS = 6  # of those: a token may lie half off its slot
TURNS = 24  # half a step moves a token's rim by less than one of those pixels
TOKEN_PIXELS = 24  # across a token's picture, when it is aligned
SLOT_SIDES, SLOT_PIXELS = 1.2, 40  # across what is compared: in sides of the largest token's picture, and in pixels
HALO_PIXELS = 3  # beyond a token's mask. Its tips may have lain on print of their own colour all through the lesson.
# Factors. A token's size on the plan is known this well: far less than the way from one kind to another.
MOST_GROWTH, MOST_STRETCH = 1.03, 1.05
PLAIN_RESIDUAL = 1.4  # nearly twice the least that is a change
USUAL_MARGIN = 0.5  # of the right picture's residual over a wrong one's, as a share of their sum
# A flame is nearly round, so its likeliest turn may be wrong. More are tried where the answer is in doubt.
TRIES, BEYOND_DOUBT = (1, 5), 0.96
# Aligning does not make up this share of the error that a token's best turn saves; nor half again of the best one.
FAR_BEHIND = 0.5
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_OUT_OF_REACH = np.hypot(*np.indices((2 * REACH_PIXELS + 1,) * 2) - REACH_PIXELS).ravel() > REACH_PIXELS + 0.5


@dataclass(frozen=True)
class Token:
    template: Template  # square, in the plan's pixels and light
    proven: Image  # 255 where it was seen to hide the print. The rest of its mask may be a gap between two tips.

    @property
    def area(self) -> float:
        return float(cv2.countNonZero(self.template.mask))


@dataclass(frozen=True)
class Evidence:
    """For the best answer at a slot. Its pose is on the plan."""

    found: Detection
    lead: float  # in its closest pairwise test
    fit: float  # its correlation with the slot


@dataclass(frozen=True)
class TokenCalibration:
    lead: Separation
    fit: Separation

    def confidence(self, evidence: Evidence) -> float:
        return min(self.lead.confidence(evidence.lead), self.fit.confidence(evidence.fit))


class Pictures:
    """A scene, ready to be sampled."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.seen, self.empty = scene, Pyramid(scene.picture), Pyramid(scene.empty)


class TokenSearch:
    """Dense search near a place, for where a token explains the picture better than the bare print does."""

    def __init__(self, token: Token) -> None:
        self.token, template = token, token.template
        self._side = template.pyramid.size[0]
        # A token that is cut to its picture's shape has the mirror image on its back.
        self._ways = [pose_at((0, 0), 1, 360 * n / TURNS) @ stretching(way, 1) for way in (1, -1) for n in range(TURNS)]
        planes = np.dstack([template.picture, token.proven / np.float32(255)]).astype(np.float32)
        soft = Pyramid(cv2.GaussianBlur(planes, (0, 0), 0.3 * self._side / ROUGH_PIXELS))
        size = ROUGH_PIXELS, ROUGH_PIXELS
        to_token = centred(size, ROUGH_PIXELS)
        views = np.array([soft.sample(template.pose @ inverse(way) @ to_token, size) for way in self._ways])
        colours, masks = views[..., :3], np.square(views[..., 3:])
        self._bank = np.concatenate([2 * masks * colours, masks], axis=3).reshape(len(views), -1).T.copy()
        self._constants = (masks * np.square(colours)).sum(axis=(1, 2, 3))

    def propose(self, pictures: Pictures, at: Array, most: int) -> list[tuple[float, Pose]]:
        """The likeliest turns, each at its best place, and the squared error that each saves against the bare print."""
        wide, step = ROUGH_PIXELS + 2 * REACH_PIXELS, self._side / ROUGH_PIXELS
        to_plan = pose_at(at, step) @ centred((wide, wide), 1)
        seen, empty = (picture.supersample(to_plan, (wide, wide)) for picture in (pictures.seen, pictures.empty))
        # Summed under a mask, this is the squared error of the bare print less that of the token.
        planes = cv2.merge([seen, energy(seen - empty) - energy(seen)]).reshape(wide, -1)
        windows = sliding_window_view(planes, (ROUGH_PIXELS, 4 * ROUGH_PIXELS))[:, ::4]
        gains = windows.reshape(-1, len(self._bank)) @ self._bank - self._constants
        gains[_OUT_OF_REACH] = -np.inf
        by_way, proposals = gains.max(axis=0), []
        for _ in range(most):
            way = int(by_way.argmax())
            offset = np.array(divmod(gains[:, way].argmax(), 2 * REACH_PIXELS + 1))[::-1] - REACH_PIXELS
            proposals.append((float(by_way[way]) * step**2, pose_at(at + offset * step, self._side) @ self._ways[way]))
            by_way[way // TURNS * TURNS + np.arange(way - 1, way + 2) % TURNS] = -np.inf
        return proposals

    def aligned(self, pictures: Pictures, proposals: Sequence[tuple[float, Pose]]) -> Detection:
        tried = (align(pictures.seen, self.token.template, pose, TOKEN_PIXELS, 6) for _, pose in proposals)
        return max(tried, key=lambda found: found.correlation)

    def life_sized(self, found: Detection) -> Pose:
        """The aligner would as soon blow a small token up into a large one."""
        turn, sides, back = np.linalg.svd(found.pose[:2, :2])
        size = math.sqrt(sides[0] * sides[1]) + 1e-9
        stretch = min(sides[0] / size, MOST_STRETCH)
        size = min(max(size, self._side / MOST_GROWTH), self._side * MOST_GROWTH)
        pose = found.pose.copy()
        pose[:2, :2] = turn * (size * stretch, size / stretch) @ back
        return pose


class TokenReader:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self._searches = [TokenSearch(token) for token in tokens]
        self.side = max(token.template.pyramid.size[0] for token in tokens)
        self._least_radius = round(math.sqrt(min(token.area for token in tokens) / math.pi))

    def read(self, pictures: Pictures, at: Array, calibration: TokenCalibration, hidden: Array | None) -> Detection:
        for tries in TRIES:
            evidence = self.weigh(pictures, at, tries, hidden)
            found = replace(evidence.found, confidence=calibration.confidence(evidence))
            if found.confidence > BEYOND_DOUBT or evidence.fit < calibration.fit.wrong:
                break
        return found

    def weigh(self, pictures: Pictures, at: Array, tries: int, hidden: Array | None = None) -> Evidence:
        """`hidden` is 1 where a known thing stands before the board."""
        placed = self._placed(pictures, at, tries)
        size = (2 * round(self.side * SLOT_SIDES / 2),) * 2
        pose = pose_at((at + placed[0][1][:2, 2]) / 2, size[0])
        to_plan = pose @ centred(size, size[0])
        seen, empty = pictures.seen.sample(to_plan, size), pictures.empty.sample(to_plan, size)
        veil = np.zeros(size, np.float32) if hidden is None else Pyramid(hidden).sample(to_plan, size)
        drawn, claimed = {Detection(Template(BARE, empty), pose_at(at, self.side)): empty}, np.zeros_like(veil)
        for token, lying in placed:
            drawn[Detection(token.template, lying)], mask = drawn_over(empty, token, inverse(to_plan) @ lying, seen)
            claimed = np.maximum(claimed, mask)
        drawn = {found: picture + (seen - picture) * thrice(veil) for found, picture in drawn.items()}
        best, lead = _Contest(pictures.seen, pose, seen, drawn).winner()
        # However much bare board lies around, only the slot's middle counts; and for a token, all that any would cover.
        middle = np.rint(transform(inverse(to_plan), at)[0]).astype(int)
        claimed = cv2.circle(claimed * (best.label != BARE), middle, self._least_radius, 1, -1) * (1 - veil)
        return Evidence(best, lead, correlation(*(texture(each, size[0], claimed) for each in (seen, drawn[best]))))

    def _placed(self, pictures: Pictures, at: Array, tries: int) -> list[tuple[Token, Pose]]:
        """The tokens that may be there, each where it fits best; the likeliest first."""
        proposed = [(search, search.propose(pictures, at, tries)) for search in self._searches]
        proposed.sort(key=lambda pair: -pair[1][0][0])
        search, ((gain, pose), *others) = proposed[0]
        if gain < 0 and not others:  # none is worth aligning, but the bare print still has to beat the likeliest
            return [(search.token, pose)]
        placed = []
        for search, proposals in proposed:
            most, likeliest = proposals[0]
            hopeful = [one for one in proposals if one[0] >= most - FAR_BEHIND * abs(most)]
            is_hopeless = gain > 0 and most < (1 - FAR_BEHIND) ** 2 * gain
            placed.append((search.token, likeliest if is_hopeless else self._best_pose(pictures, at, search, hopeful)))
        return placed

    def _best_pose(
        self, pictures: Pictures, at: Array, search: TokenSearch, proposals: Sequence[tuple[float, Pose]]
    ) -> Pose:
        """The one that explains the slot best. A nearly round token correlates about as well in any of them."""
        poses = [search.life_sized(search.aligned(pictures, [proposal])) for proposal in proposals]
        if len(poses) == 1:
            return poses[0]
        size = 2 * self.side, 2 * self.side
        to_plan = pose_at(at) @ centred(size, 1)
        seen, empty = pictures.seen.sample(to_plan, size), pictures.empty.sample(to_plan, size)
        drawn = (drawn_over(empty, search.token, inverse(to_plan) @ pose, seen)[0] for pose in poses)
        return poses[int(np.argmin([_residual(seen, picture).sum() for picture in drawn]))]


class _Contest:
    """Between pictures of what may be on a slot, all at one pose on the plan."""

    def __init__(self, plan: Pyramid, pose: Pose, seen: Array, drawn: dict[Detection, Array]) -> None:
        self._plan, self._drawn = plan, drawn
        self._residuals = {found: _residual(seen, picture) for found, picture in drawn.items()}
        self._pictured = {found: Detection(Template(found.label, picture), pose) for found, picture in drawn.items()}

    def winner(self) -> tuple[Detection, float]:
        """With its lead over the closest rival."""
        best, *rivals = sorted(self._drawn, key=lambda found: float(self._residuals[found].sum()))
        for rival in rivals:
            best = rival if self._lead(best, rival) < 0 else best
        # A hand beside a token may hide the very part that makes it the larger kind.
        crowded = float((self._residuals[best] > PLAIN_RESIDUAL).mean())
        return best, (1 - crowded) * min(self._lead(best, rival) for rival in self._drawn if rival is not best)

    def _lead(self, one: Detection, other: Detection) -> float:
        apart = energy(self._drawn[one] - self._drawn[other])
        weights = apart / (apart + CHANGE_LEVELS**2)
        ours, theirs = (float((self._residuals[each] * weights).sum()) + 1e-6 for each in (one, other))
        margin = (theirs - ours) / (theirs + ours) / USUAL_MARGIN
        if abs(margin) >= 1:  # they are no look-alikes
            return math.copysign(1, margin)
        # The pairwise test forgives light and focus, but can so swell a small glow into a large one. Both have a say.
        outcome = self._comparison.test(self._pictured[one], self._pictured[other])
        return (outcome.lead * min(1, 2 * outcome.visible) + margin) / 2

    @cached_property
    def _comparison(self) -> Comparison:
        return Comparison(self._plan, next(iter(self._pictured.values())), SLOT_PIXELS)


def _residual(seen: Array, expected: Array) -> Array:
    """(h, w): squared, but ever less so beyond a plain change; and with the slot's own shade taken out."""
    shade = (float(seen.ravel() @ expected.ravel()) + 1) / (float(expected.ravel() @ expected.ravel()) + 1)
    return np.asarray(np.log1p(energy(seen - expected * shade) / CHANGE_LEVELS**2))


def drawn_over(under: Array, token: Token, pose: Pose, seen: Array | None = None) -> tuple[Array, Array]:
    """The picture with the token on it, and the token's mask there. What is unproven is drawn where `seen` shows it."""
    template, size = token.template, (under.shape[1], under.shape[0])
    to_token = template.pose @ inverse(pose)
    picture = template.pyramid.sample(to_token, size)
    whole = token.proven if template.mask is None else template.mask
    mask, proven = (Pyramid(plane).sample(to_token, size) / np.float32(255) for plane in (whole, token.proven))
    if seen is not None:
        # The rim is a blur of token and print, and one photo's blur is not another's.
        off = energy(seen - picture)
        halo = cv2.dilate(mask, None, iterations=HALO_PIXELS) * (off < CHANGE_LEVELS**2)
        mask = np.where(off < energy(seen - under), np.maximum(mask, halo), cv2.erode(proven, _CROSS))
    return under + (picture - under) * thrice(mask), mask


def erase(found: Detection, mask: Array) -> None:
    """Clears a mask of the plan where a token lies, with its edge."""
    reach = round(found.side)
    left, top = (max(0, round(each) - reach) for each in found.centre)
    part = mask[top : top + 2 * reach, left : left + 2 * reach]
    if part.size:
        laid = cv2.warpAffine(
            found.template.mask, found.from_picture[:2] - [[0, 0, left], [0, 0, top]], part.shape[::-1]
        )
        part[cv2.dilate(laid, None, iterations=HALO_PIXELS) > 0] = 0
