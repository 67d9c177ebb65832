"""Compares a face with the photo pixel by pixel, in their colours: slower than textures, and blind to no thin line."""

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.aligning import FINE, Fit, Grid, Pyramid, within
from companion.vision.comparing import energy, smoothed, tones

# In square sides: the leg of an R, or a pip, is larger.
MOST_MISPRINT = 0.012
# An edge of the print may be this many fine pixels out of place.
_SLACK = np.ones((3, 3), np.uint8)
# Print differs by this share of the face's own contrast; light, focus and wear by less.
PRINT_SHARE = 0.3
# In logarithms: what is fainter is noise, however pale the face.
LEAST_CONTRAST = 0.1
# Haze and glare leave at least this much of the contrast. With less, bare table would pass for any face.
LEAST_GAIN = 0.35
# A colour on less of the face than this is only the blur between two others.
INK_SHARE = 0.01
# A patch with this share of foreign colours is a thing on the piece, with its shadow and its blurred outline.
FOREIGN_SHARE = 0.25
# A pixel is explained by a face when it is nearer to it than this share of what counts as other print.
EXPLAINED_SHARE = 0.7
# What pokes into a crop from outside is no print.
RIM_PIXELS = 5


class Print:
    """A taught picture and what is seen of it, as tones in one light. `clear` is 0 where something lies on it."""

    def __init__(self, taught: Image, seen: Image, clear: Array) -> None:
        self.expected, self.found = (cv2.GaussianBlur(tones(picture), (0, 0), 1) for picture in (taught, seen))
        weights, plain = clear, self.expected
        for _ in range(3):
            self.expected = _relit(plain, self.found, weights)
            spread = np.percentile(self.expected[::2, ::2].reshape(-1, 3), (2, 98), axis=0)
            self.limit = max(LEAST_CONTRAST, PRINT_SHARE * float(np.linalg.norm(spread[1] - spread[0])))
            weights = clear * (energy(self.found - self.expected) < self.limit**2)

    def off(self) -> Array:
        """For each pixel: above 1 where the photo shows something else than the face."""
        return _apart(self.found, self.expected) / self.limit

    def foreign(self) -> Array:
        """Where the photo has a colour that the face has nowhere: a figure, a finger or glare."""
        inks = self.expected[2::4, 2::4].reshape(-1, 3)
        seen = self.found.reshape(-1, 3)
        apart = np.square(seen).sum(axis=1)[:, None] - 2 * seen @ inks.T + np.square(inks).sum(axis=1)
        return np.asarray((apart < self.limit**2).mean(axis=1) < INK_SHARE).reshape(self.found.shape[:2])


def _relit(expected: Array, found: Array, weights: Array) -> Array:
    shares = weights.ravel() / (weights.sum() + 1e-6)
    one, other = (values.reshape(-1, 3) - shares @ values.reshape(-1, 3) for values in (expected, found))
    gains = np.sqrt((shares @ np.square(other) + 1e-3) / (shares @ np.square(one) + 1e-3)).clip(LEAST_GAIN, None)
    gained = (one * gains).reshape(found.shape)
    # Cameras differ in their focus, and in how they bend the brightest and the darkest tones.
    bent = np.square(one[:, :1].clip(-1, 1))
    ways = np.array([(cv2.GaussianBlur(gained, (0, 0), 2) - gained).reshape(-1, 3), (bent - shares @ bent) * [1, 0, 0]])
    weighted = (ways * shares[:, None]).reshape(2, -1)
    pull = weighted @ ways.reshape(2, -1).T + 1e-4 * np.eye(2)
    amounts = np.linalg.solve(pull, weighted @ (other.ravel() - gained.ravel())).clip(-1, 1)
    gained = (gained + np.tensordot(amounts, ways, 1).reshape(found.shape)).astype(np.float32)
    rest, spread = found - gained, cv2.merge([weights] * 3)
    overall = 0.05 * (shares @ rest.reshape(-1, 3))  # for where nothing nearby is clear
    light = (smoothed(rest * spread, FINE / 2) + overall) / (smoothed(spread, FINE / 2) + 0.05)
    return np.asarray(gained + light, np.float32)


def _apart(one: Array, other: Array) -> Array:
    """How far two pictures' tones are from each other, if an edge may be a little out of place."""
    outside = (
        energy(values - np.clip(values, cv2.erode(near, _SLACK), cv2.dilate(near, _SLACK)))
        for values, near in ((one, other), (other, one))
    )
    return np.asarray(np.sqrt(np.maximum(*outside)))


def _on_piece(grid: Grid) -> Array:
    whole = np.ones(grid.size[::-1], np.float32) if grid.mask is None else grid.mask.round()
    rim = np.ones((2 * RIM_PIXELS + 1,) * 2, np.uint8)
    return np.asarray(cv2.erode(whole, rim, borderType=cv2.BORDER_CONSTANT, borderValue=0))


def _clear(fit: Fit, grid: Grid) -> Array:
    return _on_piece(grid) * (1 if fit.covered is None else 1 - cv2.resize(fit.covered, grid.size))


def misprint(photo: Pyramid, fit: Fit) -> float:
    """In square sides: how much of the piece shows other print than its face. What lies on it is excused."""
    grid = fit.face.grid(FINE)
    compared = Print(grid.taught, grid.picture(photo, fit.pose), _clear(fit, grid))
    off = (compared.off() * _on_piece(grid) > 1).astype(np.uint8)
    count, patches = cv2.connectedComponents(cv2.dilate(off, _SLACK))
    areas, foreign = (np.bincount(patches.ravel(), at.ravel(), count) for at in (off, off * compared.foreign()))
    return float(areas[foreign < FOREIGN_SHARE * areas].max(initial=0)) / FINE**2


def votes(photo: Pyramid, first: Fit, second: Fit) -> tuple[float, ...]:
    """In square sides: how much of the piece only the first face explains, only the second, and how much differs."""
    grid = first.face.grid(FINE)
    first_on_second = within(cv2.invertAffineTransform(second.pose), first.pose)
    other = grid.picture(second.face.pyramid, within(second.face.pose, first_on_second))
    seen, clear = grid.picture(photo, first.pose), _clear(first, grid)
    ours, theirs = (Print(taught, seen, clear) for taught in (grid.taught, other))
    limit = min(ours.limit, theirs.limit)
    one, two = (np.sqrt(energy(each.found - each.expected)) / limit for each in (ours, theirs))
    marks = _apart(ours.expected, theirs.expected) * _on_piece(grid) > limit
    ayes, noes = (marks & (near < EXPLAINED_SHARE) & (far > 1) for near, far in ((one, two), (two, one)))
    return tuple(float(pixels.sum()) / FINE**2 for pixels in (ayes, noes, marks))
