"""Learns a board from a photo of it empty, and its pieces from one with a token on every slot."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from calibration.images import Array, Image, Point
from companion.storage.lessons import Lesson
from companion.vision.core.geometry import Pyramid, inverse, transform
from companion.vision.core.quality import check_sharp, lesson_photo
from companion.vision.core.templates import Detection
from companion.vision.slots.calibration import calibrate
from companion.vision.slots.congealing import learn_token
from companion.vision.slots.figures import Figure, learn_figure
from companion.vision.slots.lighting import Scene
from companion.vision.slots.plan import (
    HULL_PIXELS,
    PIECE_RADIUS,
    Locator,
    Plan,
    View,
    draw_plan,
    size_within,
)
from companion.vision.slots.reader import Occupancy, SlotModel, SlotReader, unexplained
from companion.vision.slots.slant import falloff, printed_alike, rectifying
from companion.vision.slots.things import joined, thing_near, unshadowed
from companion.vision.slots.tokens import Pictures, Token

LEAST_THING_PIXELS = 30  # of the plan; less is noise
REACH = 0.6  # of the way to the next place: what lies farther off is not on this one
MOST_BLUR_PIXELS = 1.6  # of the plan, as a sigma: a small token's print is gone


@dataclass(frozen=True)
class SetOut:
    """What a game declares: the lesson's two photos, and what the second has on the board."""

    empty: str
    full: str
    slots: Array  # (n, 2): taps in the first
    stands: Array
    tokens: Sequence[str]  # the label of the one on each slot
    figure: str  # the label of the one on the first stand


class NotSeen(Exception):
    """What the photo with the pieces does not show, for the game to put into words."""

    def __init__(self, what: Literal["board", "whole board", "token", "figure"], slot: int = 0) -> None:
        super().__init__(what)
        self.what, self.slot = what, slot


def sharp_photo(lesson: Lesson, name: str, places: Array | Sequence[Point] | None = None) -> Image:
    """The photo, unless it is dark, grey, or blurred among those places."""
    photo = lesson_photo(lesson, name, coloured=True)
    # A board fills about half of a photo's height.
    part, size = photo, min(photo.shape[:2]) / 2
    if places is not None:
        shown = np.clip(places, 0, photo.shape[1::-1]).astype(np.float32)
        x, y, wide, high = cv2.boundingRect(shown)
        part, size = photo[y : y + high, x : x + wide], size_within(shown)
    if size > HULL_PIXELS / 4:
        check_sharp(lesson, name, part, MOST_BLUR_PIXELS * max(1, size / HULL_PIXELS))
    return photo


def learn_slots(lesson: Lesson, set_out: SetOut) -> tuple[SlotModel, Occupancy]:
    """Also gives what the model reads in the photo with the pieces."""
    taps, count = np.vstack([set_out.slots, set_out.stands]), len(set_out.slots)
    empty, full = sharp_photo(lesson, set_out.empty, taps), Pyramid(lesson_photo(lesson, set_out.full, coloured=True))
    # The tokens show the slant and the lamp, and are learnt again once those are gone.
    plan = draw_plan(empty, taps, np.eye(3), np.zeros(len(taps)))
    view = board_view(lesson, set_out.full, full, plan)
    hints = lesson.hints(set_out.full)
    _, lying = _tokens(plan, view, set_out.tokens, hints)
    kinds = [[one.pose for one in lying if one.label == label] for label in dict.fromkeys(set_out.tokens)]
    printed = [printed_alike(plan.empty, places, PIECE_RADIUS) for places in np.split(plan.places, [count])]
    to_full = view.board.from_picture
    rectify = rectifying([[to_full @ pose for pose in poses] for poses in kinds + printed], full.size)
    light = plan.places @ falloff([(view.scene.picture, kinds), (view.scene.empty, printed)])
    plan = draw_plan(empty, taps, rectify @ to_full @ cv2.findHomography(taps, plan.places)[0], light)
    view = board_view(lesson, set_out.full, full, plan)
    tokens, lying = _tokens(plan, view, set_out.tokens, hints)
    figure, *others = _figures(plan, view, set_out, unexplained(view.scene, lying), hints)
    slots, stands = plan.places[:count], plan.places[count:]
    calibrations = calibrate(plan, slots, stands, tokens, [figure, *others])
    model = SlotModel(plan, slots, stands, tokens, figure, tuple(others), *calibrations)
    return model, SlotReader(model).occupancy(view)


def board_view(lesson: Lesson, name: str, photo: Pyramid, plan: Plan) -> View:
    view = Locator(plan).locate(photo)
    places = None if view is None else transform(view.board.from_picture, plan.places)
    sharp_photo(lesson, name, places)
    if view is None or places is None:
        raise NotSeen("board")
    if not photo.shows(places).all():
        raise NotSeen("whole board")
    return view


def _tokens(plan: Plan, view: View, labels: Sequence[str], hints: Array) -> tuple[tuple[Token, ...], list[Detection]]:
    scene, things = view.scene, []
    for slot in range(len(labels)):
        thing = _thing(plan, scene, scene.touched & scene.shown, slot, _tap(plan, view, hints, range(slot, slot + 1)))
        if thing is None:
            raise NotSeen("token", slot)
        things.append(thing)
    tokens, lying = [], []
    for label in dict.fromkeys(labels):
        own = [thing for thing, its in zip(things, labels, strict=True) if its == label]
        token, poses = learn_token(label, Pictures(scene), own)
        tokens.append(token)
        lying += [Detection(token.template, pose, confidence=1) for pose in poses]
    return tuple(tokens), lying


def _figures(plan: Plan, view: View, set_out: SetOut, rest: Array, hints: Array) -> list[Figure]:
    """The one on the first stand, and then the largest other thing, if there is one."""
    scene, stands = view.scene, range(len(set_out.slots), len(plan.places))
    mask = _thing(plan, scene, rest, stands[0], _tap(plan, view, hints, stands))
    if mask is None:
        raise NotSeen("figure")
    figures = [learn_figure(set_out.figure, scene, _filled(mask))]
    left = joined(unshadowed(scene, rest & scene.changed & (1 - cv2.dilate(mask, None, iterations=3))))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(left)
    # Thick, and of a figure's size: no edge out of place, and no stretch of another tablecloth.
    areas = np.bincount(labels[cv2.erode(left, None) > 0], minlength=len(stats))
    areas[stats[:, 2:4].max(axis=1) > 4 * figures[0].side] = 0
    if areas.max() > LEAST_THING_PIXELS:
        figures.append(learn_figure("", scene, _filled((labels == areas.argmax()).view(np.uint8))))
    return figures


def _tap(plan: Plan, view: View, hints: Array, places: range) -> Array | None:
    """On the plan: the family's last tap whose nearest place is one of those."""
    taps = transform(inverse(view.board.from_picture), hints)[::-1] if len(hints) else hints
    return next((tap for tap in taps if np.linalg.norm(plan.places - tap, axis=1).argmin() in places), None)


def _thing(plan: Plan, scene: Scene, changed: Array, place: int, tap: Array | None) -> Array | None:
    """The mask of what is on that place, or where the family tapped it."""
    at = plan.places[place]
    reach = REACH * np.sort(np.linalg.norm(plan.places - at, axis=1))[1]
    at = at if tap is None else tap
    near = cv2.circle(np.zeros_like(changed), np.rint(at).astype(int), round(min(reach, 2.5 * PIECE_RADIUS)), 1, -1)
    thing = thing_near(unshadowed(scene, changed & near), at, min(reach, 1.7 * PIECE_RADIUS))
    if thing.sum() >= LEAST_THING_PIXELS:
        return thing
    # It is like what it lies on, or like a shadow on that.
    if (thing := thing_near(changed & near, at, PIECE_RADIUS)).sum() >= 2 * LEAST_THING_PIXELS:
        return thing
    return (
        np.asarray(cv2.circle(0 * near, np.rint(at).astype(int), PIECE_RADIUS // 2, 1, -1)) if tap is not None else None
    )


def _filled(mask: Array) -> Array:
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return np.asarray(cv2.drawContours(np.zeros_like(mask), outlines, -1, 1, -1))
