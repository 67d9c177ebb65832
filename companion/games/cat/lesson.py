"""Learns the house from a photo of it empty, and the pieces from a photo with all of them on it."""

import cv2
import numpy as np

from calibration.cutting import cut_out
from calibration.errors import BadInput
from calibration.images import Array, Image, is_grey
from calibration.lessons import ANSWERS, Lesson
from companion.games.cat.house import Figure, House, Plan, Token
from companion.games.cat.reader.figures import learn_figure, things
from companion.games.cat.reader.fires import Matcher
from companion.games.cat.reader.house_reader import BEYOND_DOUBT, HouseReader, scene_of
from companion.games.cat.reader.light import CHANGE_LEVELS, Lighting, Scene
from companion.games.cat.rules import FIRES, SPOTS, TRUCK, Size
from companion.vision.aligning import side_of
from companion.vision.finding import Finder, Flat, Views, learn_to_find
from companion.vision.finding.views import carry, enlarging, shifting
from companion.vision.sight import Progress
from companion.words import _

TABLE, HOUSE, PIECES = "table", "house", "pieces"
LESSON_FIRES: dict[int, Size] = {spot: "large" if spot <= FIRES["large"] else "small" for spot in SPOTS}
PLAN_PIXELS = 340  # the root of the house's area, at which a small token is about twenty pixels wide
BRIGHT_LEVELS = 215  # the plan's light parts, so that a threshold in levels means the same in every lesson
LEAST_THING_PIXELS = 40
UNPROVEN_WEIGHT = 0.2
RIM_PIXELS = 1.6  # of blur around a token
LEAST_TAP_GAP = 0.02  # of the house's size: two taps nearer than that are one place tapped twice


def learn_house(lesson: Lesson, progress: Progress) -> House:
    from companion.games.cat.answers import Answers  # pydantic is slow to import, and reading never needs it

    answers = lesson.answers(Answers)
    taps = lesson.taps(HOUSE, [answers.truck, *answers.spaces, *answers.spots])
    _check_taps(taps)
    photo, pieces = coloured_photo(lesson, HOUSE), coloured_photo(lesson, PIECES)
    progress.step(_("Learning the house"))
    table = lesson.photo(TABLE) if lesson.has(TABLE) else None
    flat, corner = _flat(photo, table, taps)
    plan, to_plan = _plan(flat, taps - corner)
    findable = learn_to_find([flat], max(photo.shape), [] if table is None else [table])
    progress.step(_("Learning the pieces"))
    views = Views(pieces)
    poses = Finder(findable, BEYOND_DOUBT).find(views, 1)
    if not poses:
        raise lesson.retake(PIECES, _("I can't see the house."))
    scene = scene_of(Lighting(plan), plan, views, poses[0].to_photo @ np.linalg.inv(to_plan))
    fires, firefighter, cat = _sorted_things(lesson, plan, scene)
    tokens, nearness = _tokens(scene, plan, fires)
    floors = tuple(answers.space_floors), tuple(answers.spot_floors)
    house = House(plan, findable, to_plan, tokens, nearness, firefighter, cat, *floors)
    _rehearse(lesson, house, photo, pieces)
    return house


def coloured_photo(lesson: Lesson, name: str) -> Image:
    photo = lesson.photo(name)
    if is_grey(photo):
        raise lesson.retake(name, _("This photo is grey, and I need to see the colours."))
    return photo


def _check_taps(taps: Array) -> None:
    names = ["truck", *(f"spaces.{n}" for n in range(1, len(taps) - len(SPOTS))), *(f"spots.{n}" for n in SPOTS)]
    apart = np.linalg.norm(taps[:, None] - taps, axis=2)
    close = np.argwhere(np.triu(apart <= LEAST_TAP_GAP * apart.max(), 1))
    if len(close):
        raise BadInput(f"{ANSWERS}: {names[close[0, 0]]} and {names[close[0, 1]]} are the same place. Tap them again.")
    if cv2.contourArea(cv2.convexHull(taps.astype(np.float32))) < max(0.05 * apart.max() ** 2, 100**2):
        raise BadInput(
            f"{ANSWERS}: the taps cover too little of {HOUSE}.jpg. Tap them again, or bring the camera nearer."
        )


def _flat(photo: Image, table: Image | None, taps: Array) -> tuple[Flat, Array]:
    """The house cut from its photo, and where that picture's corner lies."""
    hull = cv2.convexHull(np.rint(taps).astype(np.int32))
    size = float(np.sqrt(cv2.contourArea(hull)))
    around = cv2.fillConvexPoly(np.zeros(photo.shape[:2], np.uint8), hull, 1)
    cv2.polylines(around, [hull], True, 1, round(size * 0.16))
    solid, outlined = around, False
    for thing in [] if table is None else cut_out(photo, table)[:3]:
        outline = np.rint(thing.outline).astype(np.int32)
        inside = sum(cv2.pointPolygonTest(outline, (x, y), False) > 0 for x, y in taps.tolist())
        if inside == len(taps) and cv2.contourArea(outline) < 3 * size**2:
            solid, outlined = cv2.fillPoly(np.zeros_like(around), [outline], 1), True
    # Without an outline, the rim of what is cut is no edge of the house.
    steady = np.ones_like(solid) if outlined else cv2.erode(solid, np.ones((round(size * 0.05) | 1,) * 2, np.uint8))
    for x, y in taps[-len(SPOTS) :]:
        cv2.circle(steady, (round(x), round(y)), round(size * 0.055), 0, -1)
    x, y, wide, high = cv2.boundingRect(cv2.dilate(solid, np.ones((round(size * 0.06) | 1,) * 2, np.uint8)))
    box = np.s_[y : y + high, x : x + wide]
    return Flat(photo[box].copy(), solid[box] > 0, steady[box] > 0), np.array([x, y])


def _plan(flat: Flat, taps: Array) -> tuple[Plan, Array]:
    scale = PLAN_PIXELS / float(np.sqrt(flat.solid.size))
    size = (round(flat.size[0] * scale / 4) * 4, round(flat.size[1] * scale / 4) * 4)
    to_plan = enlarging(scale)
    picture = Views(flat.picture).upright(np.linalg.inv(to_plan), size)
    solid = Views(flat.solid.astype(np.uint8) * 255).upright(np.linalg.inv(to_plan), size) > 200
    bright = BRIGHT_LEVELS / max(float(np.percentile(picture[solid].max(axis=1), 90)), 1)
    places = carry(to_plan, taps)
    return Plan(picture * np.float32(bright), solid, places[: -len(SPOTS)], places[-len(SPOTS) :]), to_plan


def _sorted_things(lesson: Lesson, plan: Plan, scene: Scene) -> tuple[list[Array], Figure, Figure | None]:
    """For each spot, the pixels that its token changes; and the two figures."""
    places = np.vstack([plan.spots, plan.spaces])
    reaches = np.sort(np.linalg.norm(places[:, None] - places, axis=2), axis=1)[:, 1] * 0.6
    touched = list(things(scene, scene.touched & scene.shown, 3))
    fires, rest = [], scene.changed & scene.shown
    for spot, at, reach in zip(SPOTS, plan.spots, reaches, strict=False):
        parts = [thing.places for thing in touched if np.linalg.norm(thing.centre - at) < reach]
        if sum(map(len, parts)) < LEAST_THING_PIXELS / 2:
            raise lesson.retake(PIECES, _("I can't see what is on spot {spot}.").format(spot=spot))
        fires.append(np.vstack([part for part in parts if len(part) > max(map(len, parts)) / 12]))
        rest[fires[-1][:, 1], fires[-1][:, 0]] = 0
    left = sorted(things(scene, rest, LEAST_THING_PIXELS), key=lambda thing: -len(thing.places))
    on_truck = [np.linalg.norm(thing.centre - plan.spaces[TRUCK]) < reaches[len(SPOTS)] for thing in left]
    if not any(on_truck):
        raise lesson.retake(PIECES, _("Put the firefighter on the truck."))
    firefighter = left.pop(on_truck.index(True))
    cat = max(left, key=lambda thing: len(thing.places), default=None)
    return fires, learn_figure(firefighter), learn_figure(cat) if cat else None


def _tokens(scene: Scene, plan: Plan, fires: list[Array]) -> tuple[dict[Size, Token], Array]:
    tokens, growths = {}, np.zeros(len(SPOTS))
    kinds = np.array([[LESSON_FIRES[spot] == size for size in FIRES] for spot in SPOTS])
    for size, members in zip(FIRES, kinds.T, strict=True):
        tokens[size], growths[members] = _token(scene, [fire for fire, own in zip(fires, members, strict=True) if own])
    # Tokens of a kind are alike, so any trend in their sizes is perspective. It is held back where they say little.
    places = (plan.spots - plan.spots.mean(axis=0)) / PLAN_PIXELS
    terms = np.hstack([kinds, places])
    *usual, across, down = np.linalg.solve(terms.T @ terms + np.diag([0, 0, 0.01, 0.01]), terms.T @ growths)
    tokens = {size: _resized(tokens[size], float(np.exp(own))) for size, own in zip(FIRES, usual, strict=True)}
    return tokens, np.exp(places @ (across, down))


def _token(scene: Scene, fires: list[Array]) -> tuple[Token, Array]:
    """What the tokens of a kind have in common, and the logarithm of each one's size beside that."""
    hulls = [cv2.convexHull(fire.astype(np.int32)) for fire in fires]
    shapes = [cv2.fillConvexPoly(np.zeros(scene.changed.shape, np.float32), hull, 1) for hull in hulls]
    # Part of a token may be just like what it lies on, so one that shows much of itself is the best start.
    first = sorted(range(len(fires)), key=lambda number: shapes[number].sum())[-2]
    (x, y), radius = cv2.minEnclosingCircle(hulls[first])
    side = (2 * round(radius) + 6,) * 2
    token = Token(cv2.getRectSubPix(scene.picture, side, (x, y)), cv2.getRectSubPix(shapes[first], side, (x, y)))
    for _round in range(3):
        matcher = Matcher(token)
        poses = [matcher.match(scene, fire.mean(axis=0), tries=3).pose for fire in fires]
        pictures = np.array([matcher.cut(scene.picture, pose) for pose in poses])
        covered = np.mean([matcher.cut(shape, pose) for shape, pose in zip(shapes, poses, strict=True)], axis=0)
        # The rim is half house, and holds the shadow, which does not turn with the token.
        depth = cv2.distanceTransform(np.pad(covered > 0.3, 1).astype(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
        inside = np.clip((depth - RIM_PIXELS) / 1.5, 0, 1)
        # In the bays between a flame's tips each one shows something else.
        mask = inside / (1 + np.square(pictures.var(axis=0).sum(axis=2) / CHANGE_LEVELS**2))
        # Or each shows the same print there. What never differs from the house may not be token at all.
        differs = np.mean([matcher.cut(scene.touched.astype(np.float32), pose) for pose in poses], axis=0)
        mask *= np.clip(UNPROVEN_WEIGHT + 2 * differs, 0, 1)
        token = Token(np.median(pictures, axis=0), mask if mask.sum() > 1 else token.mask)
    return token, np.log([side_of(pose) for pose in poses])


def _resized(token: Token, factor: float) -> Token:
    side = len(token.picture)
    wanted = round(side * factor)
    move = shifting((wanted - 1) / 2, (wanted - 1) / 2) @ np.diag([factor, factor, 1]) @ shifting(*[(1 - side) / 2] * 2)
    picture = cv2.warpAffine(token.picture, move[:2], (wanted, wanted), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    return Token(picture, cv2.warpAffine(token.mask, move[:2], (wanted, wanted)))


def _rehearse(lesson: Lesson, house: House, empty: Image, pieces: Image) -> None:
    """A lesson whose own photos do not read right would not do in a game."""
    reader = HouseReader(house)
    reading = reader.read(pieces)
    if reading.fires != LESSON_FIRES or house.tokens["large"].mask.sum() < 0.9 * house.tokens["small"].mask.sum():
        raise lesson.retake(PIECES, _("Put large fires on spots 1 to 4, and small fires on spots 5 to 9."))
    if reading.firefighter != TRUCK:
        raise lesson.retake(PIECES, _("Put the firefighter on the truck."))
    reading = reader.read(empty)
    if reading.fires or reading.unclear or not reading.found:
        raise lesson.retake(HOUSE, _("Take everything off the house."))
