"""Finds the die in a lesson's photos, and the outline of its top face, before any face is known."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.aligning import side_of, within
from companion.vision.dice.faces import inverse, pose_of, rotation, surroundings, tones

SMALL_PIXELS = 768  # leaves the smallest die ten pixels
# In tones: a die differs from the table by more than this somewhere; noise and flicker stay below.
LEAST_NEWS = 0.12
FAINT_NEWS = 0.04
# A camera on a mount leaves nearly all of the table as it was; one in the hand does not.
MOST_CHANGED_SHARE = 0.08
# A die's shadow is square as well, and may stand out more than the die. It counts this much, as a grey die looks alike.
SHADOW_WEIGHT = 0.2
# In tones: a shadow darkens by less than the first, and changes the hue by less than the second share of that.
DEEPEST_SHADOW, SHADOW_HUE_SHARE = 0.7, 0.15
PARTS_APART = 0.3  # of the width of the largest part
PATCH_PIXELS, PATCH_WIDE = 36, 3.0
REACH_PIXELS = 22  # of a patch: what is new may be only the die's side and shadow, with its top beside them
BODY_SPREAD = 0.1  # in tones: from roll to roll, the colour of a die's body varies by less
_ALONG = np.linspace(-0.32, 0.32, 5)
_INNER_RIM, _OUTER_RIM = (np.hstack([rotation(90 * n) @ [_ALONG, [out] * 5] for n in range(4)]) for out in (0.45, 0.55))
_INSIDE = np.array(np.meshgrid(_ALONG, _ALONG)).reshape(2, -1) * 1.25


@dataclass(frozen=True)
class Blob:
    """What is new in a photo, in the pixels of its small copy."""

    centre: tuple[float, float]
    width: float
    news: Array
    light: Array  # the mean tones of the whole photo


def bare_table(smalls: Sequence[Image]) -> Image:
    """What most of the photos show at each pixel."""
    some = smalls[:: len(smalls) // 20 + 1]
    levels = [np.array(cv2.mean(small)[:3]) + 1 for small in some]
    even = [
        cv2.transform(small, np.diag(np.median(levels, axis=0) / level))
        for small, level in zip(some, levels, strict=True)
    ]
    table: Image = np.sort(np.array(even), axis=0)[len(even) // 2]
    return table


def new_thing(small: Image, table: Image | None) -> Blob | None:
    toned = tones(cv2.GaussianBlur(small, (0, 0), 1))
    news, substance = None, np.ones(toned.shape[:2], np.float32)
    if table is not None:
        change = _unlit(toned - tones(cv2.GaussianBlur(table, (0, 0), 1)))
        news = np.linalg.norm(change * np.array([1, 1.6, 1.6], np.float32), axis=2)
    if news is None or (news > LEAST_NEWS).mean() > MOST_CHANGED_SHARE:
        news = _rare(toned)
    else:
        substance[_shaded(change)] = SHADOW_WEIGHT
    peak = float(cv2.blur(news, (3, 3)).max())
    if peak < LEAST_NEWS:
        return None
    mask = (news > max(LEAST_NEWS * 0.7, min(peak / 4, 2 * LEAST_NEWS))).astype(np.uint8)
    count, labels, boxes, _centres = cv2.connectedComponentsWithStats(
        cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    )
    weights = np.bincount(labels.ravel(), np.square(np.minimum(news, 0.6)).ravel(), count)
    left, top, wide, high = boxes[:, :4].T
    # An arm comes in from the edge, and a shifted edge of something is long and thin.
    weights[(left == 0) | (top == 0) | (left + wide == news.shape[1]) | (top + high == news.shape[0])] *= 0.02
    weights *= np.minimum(wide, high) / np.maximum(wide, high)
    if count < 2:
        return None
    best = 1 + int(weights[1:].argmax())
    # On a body of the table's colour, the parts of a picture do not touch.
    width = float(np.sqrt(wide[best] * high[best]))
    near = cv2.distanceTransform((labels != best).astype(np.uint8), cv2.DIST_L2, 3) < PARTS_APART * width
    parts = np.isin(labels, [part for part in np.unique(labels[near]) if part and max(wide[part], high[part]) < width])
    parts |= labels == best
    own = np.where(parts, np.minimum(news, 3 * LEAST_NEWS) * substance, 0).astype(np.float32)
    moments = cv2.moments(own)
    centre = (moments["m10"] / moments["m00"], moments["m01"] / moments["m00"])
    # A body that is nearly the table's colour shows only faintly around its picture.
    faint = cv2.connectedComponents((news > max(FAINT_NEWS, 3 * float(np.median(news)))).astype(np.uint8) | mask)[1]
    joined = np.isin(faint, np.unique(faint[parts & (faint > 0)]))
    return Blob(centre, width, np.maximum(own, joined * np.float32(1e-3)), toned.mean(axis=(0, 1)))


def _unlit(change: Array) -> Array:
    """What changed, apart from the light, which changes smoothly."""
    coarse = cv2.resize(change, (24, 18), interpolation=cv2.INTER_AREA)
    light = cv2.medianBlur(cv2.medianBlur(coarse, 5), 5)
    return np.asarray(change - cv2.resize(light, change.shape[1::-1]))


def _shaded(change: Array) -> Array:
    """Where the table only got darker, and kept its colour."""
    darker, hue = -change[..., 0], np.hypot(change[..., 1], change[..., 2])
    return np.asarray((darker < DEEPEST_SHADOW) & (hue < SHADOW_HUE_SHARE * darker))


def _rare(toned: Array) -> Array:
    """How far each pixel is from the colours around the photo's rim, which are the table's."""
    rim: Array = np.ones(toned.shape[:2], bool)
    rim[len(rim) // 8 : -(len(rim) // 8) or None, rim.shape[1] // 8 : -(rim.shape[1] // 8) or None] = False
    weighed = toned * np.array([0.7, 1.6, 1.6], np.float32)
    cells, counts = np.unique(np.rint(weighed[rim][::7] / 0.06), axis=0, return_counts=True)
    common = np.argsort(-counts)[:60]
    nearest = np.full(rim.shape, np.inf, np.float32)
    for colour in (cells[common[counts[common] >= counts.sum() / 400]] * 0.06).astype(np.float32):
        np.minimum(nearest, cv2.transform(np.square(weighed - colour), np.ones((1, 3))), out=nearest)
    return np.sqrt(np.minimum(nearest, 9))


class Patch:
    """The part of a lesson's photo around the new thing in it."""

    def __init__(self, photo: Image, blob: Blob, usual_width: float) -> None:
        zoom = photo.shape[1] / blob.news.shape[1]
        around = pose_of(np.eye(2) * usual_width * zoom, (np.array(blob.centre) + 0.5) * zoom - 0.5)
        square, self.to_photo = surroundings(photo, around, PATCH_WIDE, PATCH_PIXELS)
        self._tones = tones(cv2.GaussianBlur(square, (0, 0), 0.6)) - blob.light
        self.body: Array | None = None  # the tones of the die, once the other photos have told them
        to_small = within(pose_of(np.eye(2) / zoom, (0.5 / zoom - 0.5,) * 2), self.to_photo)
        self._weigh(cv2.warpAffine(blob.news, inverse(to_small), square.shape[1::-1]))
        self._shade = np.zeros_like(self._news)

    def _weigh(self, news: Array) -> None:
        self._news, self._hull, self._all_news = news, np.zeros_like(news), float(news.sum()) + 1e-6
        if (spots := cv2.findNonZero((news > 0).astype(np.uint8))) is not None:
            cv2.fillConvexPoly(self._hull, cv2.convexHull(spots), 1)

    def in_tables_colour(self) -> "Patch":
        """Supposing that the die has it. Its shadow and its sides then stand out most, as that colour but darker."""
        patch = copy(self)
        patch.body = np.median(self._tones, axis=(0, 1))
        change = self._tones - patch.body
        shade = (_shaded(change) & (change[..., 0] < -BODY_SPREAD)).astype(np.float32)
        shade = cv2.morphologyEx(shade, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        patch._shade = cv2.morphologyEx(shade, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))  # over a side's picture
        ink = (np.linalg.norm(change, axis=2) > 3 * LEAST_NEWS) * (1 - patch._shade)
        patch._weigh(np.maximum(ink, (self._news > 0) * np.float32(1e-3)))
        return patch

    def scores(self, shapes: Array, centres: Array) -> Array:
        """A top face has a rim of one colour, a step at each side, and much of the new thing inside it."""
        inner, outer = (self._at(self._tones, shapes, centres, rim) for rim in (_INNER_RIM, _OUTER_RIM))
        steps = np.sqrt(np.square(inner - outer) @ np.ones(3, np.float32))
        sides = (steps / (steps + 0.08)).reshape(-1, 4, 5) @ np.full(5, 0.2, np.float32)
        uneven = np.sqrt(np.square(inner - inner.mean(axis=1, keepdims=True)) @ np.ones(3, np.float32)).mean(axis=1)
        inside = self._at(self._news, shapes, centres, _INSIDE).mean(axis=1) * abs(np.linalg.det(shapes))
        share = np.minimum(inside / self._all_news, 0.6)
        within_news = np.square(self._at(self._hull, shapes, centres, _INSIDE).mean(axis=1))
        if self.body is None:
            share *= 0.1 + within_news
        else:
            # Of a die in the table's own colour little is new. Its rim has the body's colour all round, though.
            astray = np.square(inner - self.body).sum(axis=2) / BODY_SPREAD**2
            share = np.sqrt(share) * (0.5 + within_news) * (0.2 + (1 / (1 + astray)).mean(axis=1) ** 3)
            share *= (1 - self._at(self._shade, shapes, centres, _INSIDE).mean(axis=1)) ** 4
        return np.asarray((sides.mean(axis=1) + sides.min(axis=1) / 2) * share / (1 + uneven / 0.1))

    def rim(self, pose: Array) -> Array:
        """The tones just inside that outline."""
        return np.asarray(np.median(self._at(self._tones, pose[None, :, :2], pose[None, :, 2], _INNER_RIM)[0], axis=0))

    @staticmethod
    def _at(image: Array, shapes: Array, centres: Array, spots: Array) -> Array:
        at = (shapes @ spots + centres[..., None]).astype(np.float32)
        return np.asarray(cv2.remap(image, at[:, 0], at[:, 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))

    def search(self, shape: Array, step: int = 2) -> tuple[float, Array]:
        """The best outline of that shape, in any turn and place."""
        reach = np.arange(-REACH_PIXELS, REACH_PIXELS + 1, step) + (len(self._tones) - 1) / 2
        places = np.array(np.meshgrid(reach, reach)).reshape(2, -1).T
        shapes = np.repeat([shape @ rotation(turn) for turn in range(0, 90, 5 * step)], len(places), axis=0)
        centres = np.tile(places, (len(shapes) // len(places), 1))
        scores = self.scores(shapes, centres)
        best = int(scores.argmax())
        return float(scores[best]), pose_of(shapes[best], centres[best])

    def polish(self, pose: Array, usual: Array, stiffness: float) -> tuple[float, Array]:
        rng, score = np.random.default_rng(0), 0.0
        for spread in (1.5, 1.2, 1.0, 0.7, 0.5, 0.3):
            tries = pose + rng.normal(0, spread, (200, 2, 3)) * (rng.random((200, 2, 3)) < 0.6)
            tries[0] = pose
            odd = np.linalg.inv(usual) @ tries[..., :2]
            strain = np.square(odd @ odd.transpose(0, 2, 1) - np.eye(2)).sum(axis=(1, 2))
            scores = self.scores(tries[..., :2], tries[..., 2]) * np.exp(-stiffness * strain)
            score, pose = float(scores.max()), tries[scores.argmax()]
        return score, pose


def top_faces(patches: Sequence[Patch]) -> list[Array]:
    """The pose of the top face in each photo. It is one die under one camera, so the photos vote on its looks."""
    squeezes = [np.eye(2), np.diag([1.13, 1 / 1.13]), np.diag([1 / 1.13, 1.13])]
    shapes = [squeeze * PATCH_PIXELS * 1.12**power for power in range(-7, 5) for squeeze in squeezes]
    voters = patches[:: max(1, len(patches) // 6)]
    usual = max(shapes, key=lambda shape: sum(patch.search(shape, 3)[0] for patch in voters))
    poses: list[Array] = []
    for stiffness in (0.3, 2.0):
        poses = [patch.polish(patch.search(usual)[1], usual, stiffness)[1] for patch in patches]
        usual = usual_shape(poses)
        body = np.median([patch.rim(pose) for patch, pose in zip(patches, poses, strict=True)], axis=0)
        for patch in patches:
            patch.body = body
    return [within(patch.to_photo, pose) for patch, pose in zip(patches, poses, strict=True)]


def usual_shape(poses: Sequence[Array]) -> Array:
    """The size and squeeze that the poses share, without their turns."""
    squares = [pose[:, :2] @ pose[:, :2].T / side_of(pose) ** 2 for pose in poses]
    values, axes = np.linalg.eigh(np.median(squares, axis=0))
    slant = axes * np.sqrt(values / np.sqrt(values.prod())) @ axes.T
    return np.asarray(slant * np.median([side_of(pose) for pose in poses]))
