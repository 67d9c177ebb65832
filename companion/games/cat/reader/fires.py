"""Which token explains what lies on a spot better than the bare house does."""

from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array
from companion.games.cat.house import Token
from companion.games.cat.reader.light import CHANGE_LEVELS, Lights, Scene, distances
from companion.vision.aligning import Pose, pose_at, side_of, within

ROUGH_PIXELS = 14  # across a token's picture, when every turn and place is tried
REACH_PIXELS = 6  # of those: a token may lie nearly half off its spot
TURNS = range(0, 360, 15)
# Beyond this many levels a colour is just wrong, and how wrong says nothing more.
WRONG_LEVELS = 2 * CHANGE_LEVELS
MOST_GROWTH = 1.09  # less than half the way from a small token to a large one
MOST_STEPS, SETTLED_PIXELS = 8, 0.15


@dataclass(frozen=True)
class Match:
    pose: Pose  # from the token's pixels, counted from its middle
    gain: float  # how many pixels it explains that the bare house does not
    misfit: float  # 0 where every pixel of the token is right, and 1 where none is
    pattern: float  # the correlation of their pictures; skin has a flame's colours, but not its pattern


def _window(picture: Array, pose: Pose, pixels: int) -> Array:
    corner = within(pose, pose_at(((1 - pixels) / 2,) * 2, 1))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    window: Array = cv2.warpAffine(picture, corner, (pixels, pixels), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return window


def _wrongness(one: Array, other: Array) -> Array:
    apart = distances(one, other)
    return np.asarray(apart / (apart + WRONG_LEVELS**2 / 2))


class Matcher:
    def __init__(self, token: Token) -> None:
        self.token, self.pixels = token, len(token.picture)
        self._step = self.pixels / ROUGH_PIXELS
        # A token that is cut to its picture's shape has the mirror image on its back.
        self._ways = [pose_at((0, 0), 1, turn) * (flip, 1, 1) for flip in (1, -1) for turn in TURNS]
        middle = pose_at(((self.pixels - 1) / 2,) * 2, 1)
        soft = cv2.GaussianBlur(np.dstack([token.picture, token.mask]), (0, 0), 0.4 * self._step)
        views = np.array(
            [
                _window(soft, within(middle, cv2.invertAffineTransform(way / self._step)), ROUGH_PIXELS)
                for way in self._ways
            ]
        )
        colours, masks = views[..., :3], np.square(views[..., 3:])
        self._bank = np.concatenate([2 * masks * colours, masks], axis=3).reshape(len(views), -1).T.copy()
        self._constants = (masks * np.square(colours)).sum(axis=(1, 2, 3))
        down, right = np.gradient(token.picture, axis=(0, 1))
        y, x = np.indices(token.mask.shape, np.float32)[..., None] - (self.pixels - 1) / 2
        moves = [right, down, right * x + down * y, down * x - right * y]
        slopes = np.array(moves, np.float32).reshape(4, -1)
        pulls = slopes * np.repeat(token.mask.ravel(), 3)
        stiffness = pulls @ slopes.T
        self._solver = 1.3 * np.linalg.solve(stiffness + np.diag(stiffness.diagonal() * 0.02 + 1), pulls)
        self._lights = Lights(token.picture, token.mask)
        self._pattern = self._detail(token.picture)

    def match(self, scene: Scene, at: Array, nearness: float = 1, tries: int = 1) -> Match:
        """The best of that many turns for each side up."""
        poses = self._rough(scene, at, nearness, tries)
        return max((self._match(scene, pose) for pose in poses), key=lambda one: one.gain)

    def _match(self, scene: Scene, rough: Pose) -> Match:
        pose, misfit = self._settled(scene, rough)
        seen, mask = self.cut(scene.picture, pose), self.token.mask
        bare = _wrongness(seen, Lights(self.cut(scene.empty, pose), mask).like(seen))
        detail = self._detail(seen)
        pattern = float(detail @ self._pattern / (np.linalg.norm(detail) * np.linalg.norm(self._pattern) + 1))
        return Match(pose, float((mask * (bare - misfit)).sum()) * side_of(pose) ** 2, misfit, pattern)

    def _detail(self, picture: Array) -> Array:
        weights, rows = self.token.mask.reshape(-1, 1), picture.reshape(-1, 3)
        return np.asarray(((rows - weights.T @ rows / weights.sum()) * weights).ravel())

    def cut(self, picture: Array, pose: Pose) -> Array:
        return _window(picture, pose, self.pixels)

    def _rough(self, scene: Scene, at: Array, nearness: float, tries: int) -> list[Pose]:
        wide, around = ROUGH_PIXELS + 2 * REACH_PIXELS, pose_at((at[0], at[1]), nearness * self._step / 2)
        seen, empty = (
            cv2.resize(_window(picture, around, 2 * wide), (wide, wide), interpolation=cv2.INTER_AREA)
            for picture in (scene.picture, scene.empty)
        )
        # Summed under a mask, this is the squared error of the bare house less that of the token.
        planes = np.dstack([seen, distances(seen, empty) - distances(seen, np.zeros(3, np.float32))])
        windows = np.lib.stride_tricks.sliding_window_view(planes, (ROUGH_PIXELS, ROUGH_PIXELS, 4))
        gains = windows.reshape(-1, len(self._bank)) @ self._bank - self._constants
        poses = []
        for first in (0, len(TURNS)):
            by_turn = gains[:, first : first + len(TURNS)].max(axis=0)
            for _try in range(tries):
                turn = int(by_turn.argmax())
                offset = np.array(divmod(gains[:, first + turn].argmax(), 2 * REACH_PIXELS + 1))[::-1] - REACH_PIXELS
                x, y = at + offset * self._step * nearness
                poses.append(within(pose_at((x, y), nearness), self._ways[first + turn]))
                by_turn[np.arange(turn - 1, turn + 2) % len(TURNS)] = -np.inf
        return poses

    def _settled(self, scene: Scene, pose: Pose) -> tuple[Pose, float]:
        """Gauss–Newton steps. Also gives the misfit."""
        mask, size, misfit = self.token.mask, side_of(pose), 1.0
        for _step in range(MOST_STEPS):
            seen = self.cut(scene.picture, pose)
            lit = self._lights.like(seen)
            misfit = float((mask * _wrongness(seen, lit)).sum() / mask.sum())
            x, y, grow, turn = step = self._solver @ (seen - lit).ravel()
            pose = within(pose, cv2.invertAffineTransform(np.array([[1 + grow, -turn, x], [turn, 1 + grow, y]])))
            grown = max(side_of(pose) / size, 1e-3)
            pose[:, :2] *= min(max(grown, 1 / MOST_GROWTH), MOST_GROWTH) / grown
            if max(abs(step[:2]).max(), abs(step[2:]).max() * self.pixels / 2) < SETTLED_PIXELS:
                break
        return pose, misfit

    def covers(self, match: Match, shape: tuple[int, ...]) -> Array:
        """1 where the token lies, with its edge and shadow, in a picture of that shape."""
        corner = within(match.pose, pose_at(((1 - self.pixels) / 2,) * 2, 1))
        laid = cv2.warpAffine((self.token.mask > 0.5).astype(np.uint8), corner, (shape[1], shape[0]))
        return np.asarray(cv2.dilate(laid, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (11, 11))))
