"""The steps of a reading, in their order."""

import cv2
import numpy as np

from calibration.images import Array, Image, is_grey
from companion.games.cat.house import House, Plan
from companion.games.cat.reader.figures import find_firefighter
from companion.games.cat.reader.light import Lighting, Scene
from companion.games.cat.reader.spots import Sighting, Spots
from companion.games.cat.reading import HouseReading
from companion.games.cat.rules import SPOTS
from companion.vision.finding import Finder, Pose, Views, carry
from companion.vision.finding.views import enlarging
from companion.vision.marks import Mark
from companion.words import _

MOST_CHANGED = 0.5  # of the house in view. Nine fires and the figures change a tenth of it, and an arm a third.
BEYOND_DOUBT = 0.7  # in likeness: floors look alike, so a house one floor off or upside down has up to 0.6
DARK_LEVELS = 20  # a covered lens, or a dark room
DARKEST_GAIN = 0.12  # beside the lesson; below it, noise looks like things
# Mean levels around a spot: two frames of the same thing differ by less.
SAME_LOOK_LEVELS = 12
PATCH_PIXELS = 4  # of the house's plan: finer than what a spot is remembered by


def scene_of(lighting: Lighting, plan: Plan, views: Views, to_photo: Array) -> Scene:
    size = plan.picture.shape[1], plan.picture.shape[0]
    in_view = np.zeros(plan.solid.shape, np.uint8)
    frame = np.array([(0, 0), (views.size[0], 0), views.size, (0, views.size[1])], np.float32)
    outline = carry(to_photo, [(0, 0), (size[0], 0), size, (0, size[1])]).astype(np.float32)
    area, seen = cv2.intersectConvexConvex(frame, outline)
    if area > 0:
        cv2.fillConvexPoly(in_view, np.rint(carry(np.linalg.inv(to_photo), seen)).astype(np.int32), 1)
    return lighting.scene(views.upright(to_photo, size), in_view > 0)


def _changed_share(scene: Scene) -> float:
    return float((np.count_nonzero(scene.changed & scene.shown) + 1) / (np.count_nonzero(scene.shown) + 1))


class HouseReader:
    def __init__(self, house: House) -> None:
        self._house = house
        self._finder, self._lighting, self._spots = (
            Finder(house.findable, BEYOND_DOUBT),
            Lighting(house.plan),
            Spots(house),
        )
        self._from_plan = np.linalg.inv(house.to_plan)
        self._pose: Pose | None = None
        self._remembered: dict[int, tuple[Array, Sighting]] = {}
        self._last: HouseReading | None = None
        self._agreed: tuple[Array, HouseReading] | None = None  # the look of a house that two frames read alike

    def read(self, photo: Image) -> HouseReading:
        return self._read(Views(photo), None, {})[0]

    def follow(self, frame: Image) -> HouseReading:
        views = Views(frame)
        if self._agreed and self._pose and _looks_the_same(self._look(views, self._pose), self._agreed[0]):
            return self._agreed[1]
        reading, pose = self._read(views, self._pose, self._remembered)
        self._agreed = (
            (self._look(views, pose), reading) if pose and reading == self._last and not reading.reason else None
        )
        self._pose, self._last = pose or self._pose, reading
        return reading

    def _look(self, views: Views, pose: Pose) -> Array:
        high, wide = (side // PATCH_PIXELS for side in self._house.plan.solid.shape)
        return views.upright(pose.to_photo @ self._from_plan @ enlarging(PATCH_PIXELS), (wide, high))

    def _read(
        self, views: Views, last: Pose | None, remembered: dict[int, tuple[Array, Sighting]]
    ) -> tuple[HouseReading, Pose | None]:
        photo = views.halved(0)
        found = None if _is_dark(photo) or is_grey(photo) else self._find(views, last)
        if found is None or found[1].gain < DARKEST_GAIN:
            return HouseReading(reason=_why_not_found(photo), found=False), None
        pose, scene = found
        sightings = [self._sighting(scene, index, remembered) for index in range(len(SPOTS))]
        rest = scene.changed & scene.shown
        for sighting in sightings:
            if sighting.covers is not None:
                rest = rest & ~sighting.covers
        firefighter = find_firefighter(self._house, scene, rest)
        space = firefighter[0] if firefighter else None
        fires = {spot: one.size for spot, one in zip(SPOTS, sightings, strict=True) if one.clear and one.size}
        unclear = frozenset(spot for spot, one in zip(SPOTS, sightings, strict=True) if not one.clear)
        reason = ""
        if unclear:
            reason = _("I can't see what is on spot {spot}.").format(spot=min(unclear))
        elif space is None:
            reason = _("I can't see which space the firefighter is on.")
        return HouseReading(fires, space, unclear, reason, drawn=self._marks(pose, sightings, space)), pose

    def _find(self, views: Views, last: Pose | None) -> tuple[Pose, Scene] | None:
        def laid(pose: Pose) -> tuple[Pose, Scene]:
            return pose, scene_of(self._lighting, self._house.plan, views, pose.to_photo @ self._from_plan)

        if last and (again := self._finder.refind(views, last)):
            found = laid(again)
            if _changed_share(found[1]) < MOST_CHANGED and again.likeness > 0.7 * last.likeness:
                return found
        poses = self._finder.find(views, 1)
        if not poses:
            return None
        found = laid(poses[0])
        return found if _changed_share(found[1]) < MOST_CHANGED else None

    def _sighting(self, scene: Scene, index: int, remembered: dict[int, tuple[Array, Sighting]]) -> Sighting:
        """A spot that looks as it did when it was last clear is not judged again."""
        x, y = self._house.plan.spots[index]
        around = cv2.getRectSubPix(scene.picture, (self._spots.reach,) * 2, (x, y))
        look = cv2.resize(around, (8, 8), interpolation=cv2.INTER_AREA)
        if index in remembered and _looks_the_same(look, remembered[index][0]):
            return remembered[index][1]
        sighting = self._spots.judge(scene, index)
        if sighting.clear:
            remembered[index] = look, sighting
        return sighting

    def _marks(self, pose: Pose, sightings: list[Sighting], space: int | None) -> list[Mark]:
        plan, to_photo = self._house.plan, pose.to_photo @ self._from_plan

        def ring(at: Array, radius: float) -> tuple[tuple[tuple[float, float]], float]:
            middle, rim = carry(to_photo, [at, at + np.array([radius, 0])])
            return ((float(middle[0]), float(middle[1])),), float(np.linalg.norm(rim - middle))

        marks = [Mark(tuple((x, y) for x, y in self._finder.outline(pose).tolist()))]
        for at, sighting in zip(plan.spots, sightings, strict=True):
            points, radius = ring(at, self._spots.reach * (0.65 if sighting.size == "large" else 0.45))
            if not sighting.clear:
                marks.append(Mark(points, "unsure", "?", radius))
            elif sighting.size:
                marks.append(Mark(points, "right", "", radius))
        if space is not None:
            points, radius = ring(plan.spaces[space], self._spots.reach * 0.6)
            marks.append(Mark(points, "plain", str(space), radius))
        return marks


def _looks_the_same(look: Array, before: Array) -> bool:
    return bool(cv2.absdiff(look, before).max() < SAME_LOOK_LEVELS)


def _is_dark(photo: Image) -> bool:
    return bool(np.quantile(photo[::16, ::16], 0.99) < DARK_LEVELS)


def _why_not_found(photo: Image) -> str:
    if photo[::16, ::16].mean() < DARK_LEVELS:
        return _("It is too dark to see. Is the camera covered?")
    return _("This photo is grey, and I need to see the colours.") if is_grey(photo) else _("I can't see the house.")
