"""Reads the tile in a place. Its line runs from a position on its left side to one on its right."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from calibration.images import Array, Image
from companion.vision.classify.catalogue import COPY_SHORTFALL, LISTED_CORRELATION, Catalogue
from companion.vision.classify.confidence import Separation
from companion.vision.core.geometry import (
    Pose,
    anisotropy_of,
    degrees_of,
    inverse,
    pose_at,
    shifting,
    side_of,
    transform,
)
from companion.vision.core.photometry import Palette, energy, log_opponent
from companion.vision.core.templates import MEDIUM, SURE, Detection, Template
from companion.vision.joints.edges import MOST_LOOK, EdgeModel, EdgeReader, Kinds
from companion.vision.register.aligner import align, occlusion_masked
from companion.vision.rows.floor import Floor, detail_of
from companion.vision.rows.row import TILE_ROWS
from companion.vision.rows.strip import Strip

NO_END = "none"  # it sorts after the positions, and so is the last kind
PIXELS = 22  # across a tile, when it is aligned
# In sides. A tile has some play along its row, and a board's pose is least exact that way.
NUDGES = [shifting(x, y) for x, y in ((0, 0), (-0.12, 0), (0.12, 0), (0, -0.08), (0, 0.08))]
GLANCE_NUDGES = [shifting(x, 0) for x in (-0.05, 0, 0.05)]
GLANCE_CORRELATION = 0.8  # unaligned. A tile that lies askew, or has slipped, reaches less with another.
START_NUDGES = [*NUDGES, shifting(-0.26, 0), shifting(0.26, 0)]  # it lies farthest from the board's print
FURTHER_NUDGES = [shifting(x, y) for x in (-0.2, -0.07, 0.07, 0.2) for y in (-0.14, -0.05, 0.05, 0.14)]
SLIPS, SKEWS = (-0.33, -0.17, 0.17, 0.33), (-25, -14, 14, 25)  # in heights of a tile, and in degrees
SLIPPED_CORRELATION, SLIP_LEAD = 0.78, 0.03  # that a taught tile has there, and by which that beats its place
MOST_ALIGNED = 4
IN_PLACE_CORRELATION = 0.85  # unaligned: it lies where it was looked for
# A tile lies this near to its place: in sides along the row, in a tile's heights across it, and as a factor of size.
MOST_ALONG, MOST_ACROSS, MOST_GROWTH = 0.3, 0.09, 1.14
MOST_ASKEW_DEGREES = 8
MOST_OVERLAP = 0.15  # in sides: no more than the two poses may be off
BEYOND_DOUBT = 0.97  # a confidence at which no further template is tried
# A tile that is like none that were taught needs this confidence in both ends. Any print has a faint line somewhere.
SURE_UNNAMED = 0.985
LEAST_START_CORRELATION = 0.52  # what stands on it hides much of its little print
PLAIN_START_CORRELATION = 0.7  # with its own end plain too, no other need be tried
LEAST_ALLOWED = -3.0  # log odds: below these, the picture contradicts what the family says of an end
RARE_SHARE, MOST_FOREIGN_SHARE = 1e-5, 0.1  # of the taught tiles' pixels, and of an example's
START_LEAD = 0.04  # in correlation over the next likest starting tile, for each unit of log odds

Positions = tuple[int, int]  # left and right, counted from 1 at the top; 0 for no end


@dataclass(frozen=True)
class Tiles:
    """What was taught of a box's tiles, in colour or in grey. Their pictures are at a strip's scale."""

    templates: list[Template]  # each tile, and its mirror image, which its back may be
    starts: list[Template]  # tiles with one end, on the right; by position
    edges: dict[str, Kinds]
    edge_model: EdgeModel
    positions: int
    likeness: Separation  # the correlation of a tile's own template, against unrelated print


@dataclass(frozen=True)
class Tile:
    """What a place is most like."""

    found: Detection  # in the strip; its confidence is that of the ends
    ends: Positions
    crosswise: bool = False  # it is square, and its line runs across the row
    evident: bool = False  # it is too like a taught tile to be floor, even if its ends cannot be read
    plain: bool = False  # it is a taught tile in full view
    looks: Array | None = None  # see `EdgeReader.look`
    uncovered: bool = False  # it is a taught tile, and both its ends show

    @property
    def right_end(self) -> float:
        """The log odds of an end on its right, by that edge alone."""
        return 0 if self.looks is None else float(self.looks[1, :-1].max())

    @property
    def line(self) -> float:
        """The log odds of a line across it, either way, by its edges alone."""
        top, right, bottom, left = (0, 0, 0, 0) if self.looks is None else self.looks[:, :-1].max(axis=1)
        square = self.found.template.extent.max() == 1
        return float(max(left + right, top + bottom if square else -math.inf)) / 2


def kinds_of(ends: Positions, positions: int) -> Kinds:
    """An edge counts its positions clockwise, so that they are the same however the tile is turned."""
    left, right = ends
    return NO_END, str(right) if right else NO_END, NO_END, str(positions + 1 - left) if left else NO_END


def both_sides(label: str, picture: Image, ends: Positions, positions: int) -> dict[Template, Kinds]:
    return {
        Template(f"{label}:front", picture): kinds_of(ends, positions),
        Template(f"{label}:back", picture[:, ::-1].copy()): kinds_of(ends[::-1], positions),
    }


def with_example(tiles: Tiles, example: Template) -> Tiles | None:
    """Its label is its two positions, such as 2-4. None where it is no tile of this box."""
    ends = [int(end) for end in example.label.split("-") if end in tiles.edge_model.kinds[:-1]]
    if len(ends) != 2 or example.picture.shape != tiles.templates[0].picture.shape:
        return None
    faces = both_sides(f"example-{len(tiles.templates)}", example.picture, (ends[0], ends[1]), tiles.positions)
    edges = {face.label: kinds for face, kinds in faces.items()}
    return replace(tiles, templates=[*tiles.templates, *faces], edges=tiles.edges | edges)


class TileReader:
    def __init__(self, tiles: Tiles) -> None:
        self.tiles, self._positions = tiles, tiles.positions
        self._catalogue, self._edges = Catalogue(tiles.templates), EdgeReader(tiles.edge_model, tiles.edges)
        self._shape = tiles.templates[0]
        self._slips = [shifting(0, by * self._shape.extent[1]) for by in SLIPS]
        self._skews = [pose_at((0, 0), 1, by) for by in SKEWS]

    @cached_property
    def palette(self) -> Palette:
        return Palette(log_opponent(np.vstack([tile.picture[2:-2:2, 2:-2:2] for tile in self.tiles.templates[::2]])))

    @cached_property
    def least_detail(self) -> float:
        """The energy of the plainer tiles' print."""
        return float(np.quantile([energy(detail_of(tile.picture)).mean() for tile in self.tiles.templates[::2]], 0.1))

    @cached_property
    def _starts(self) -> Catalogue:
        return Catalogue(self.tiles.starts)

    def tile_at(self, strip: Strip, place: int, nudge: Pose, thorough: bool = False) -> Tile:
        """`nudge` says how its neighbour lay off its place."""
        expected, least = strip.row.pose_of(place) @ nudge, self.tiles.likeness.wrong
        listed = self._catalogue.shortlist(strip.pyramid, self._shape, [expected], MOST_ALIGNED)
        if not listed or listed[0][0] < IN_PLACE_CORRELATION:
            poses = [expected @ by for by in (FURTHER_NUDGES if thorough else NUDGES)]
            listed = self._catalogue.shortlist(strip.pyramid, self._shape, poses, MOST_ALIGNED)
        tile = None
        for alike, template, pose in listed:
            if alike < max(least * (1 if tile else 0.5), listed[0][0] - LISTED_CORRELATION):
                break
            match = align(strip.pyramid, template, pose, PIXELS, 2 if alike > IN_PLACE_CORRELATION else 3)
            if _in_place(match, expected) and match.correlation > (tile.found.correlation if tile else least):
                tile = self._named(strip, match, expected)
            if tile and tile.plain:
                break
        if not (tile and tile.evident):
            unnamed = self._unnamed(strip, expected)
            tile = tile if tile and tile.found.confidence > unnamed.found.confidence else unnamed
        if tile.found.sure and not tile.plain:
            # A tile that has slipped by a position, or lies askew, looks like another that lies straight.
            ways = self._skews if Floor(strip, self.palette).is_filled(place) else self._slips + self._skews
            astray = self._catalogue.shortlist(strip.pyramid, self._shape, [expected @ by for by in ways], 1)
            if astray and astray[0][0] > max(
                SLIPPED_CORRELATION, max((alike for alike, *_ in listed), default=0) + SLIP_LEAD
            ):
                return _doubted(tile, 1)
        return tile

    def glance(self, strip: Strip) -> tuple[Array, dict[int, Tile]]:
        """For each place, whether a line's end shows; and the tiles that need no aligning.

        Those are a taught tile's very picture, and their edges say the same.
        """
        poses = [strip.row.pose_of(place) for place in range(strip.row.places)]
        looks = self._edges.look_all([(strip.pyramid, pose) for pose in poses], self._shape)
        ends = looks[..., :-1].max(axis=2)
        places, plain = np.flatnonzero(ends[:, 1::2].min(axis=1) > MOST_LOOK / 2).tolist(), dict[int, Tile]()
        tried = [[poses[place] @ by for by in GLANCE_NUDGES] for place in places]
        for place, listed in zip(places, self._catalogue.shortlists(strip.pyramid, self._shape, tried, 1), strict=True):
            for alike, template, pose in listed:
                match = Detection(template, pose, alike)
                if alike >= max(GLANCE_CORRELATION, self.tiles.edge_model.naming.right):
                    tile = self._with_ends(match, looks[place], plain=True)
                    plain |= {place: tile} if tile.plain and self._ends_show(tile) else {}
        return (ends[:, 1] > 0) | (ends[:, 3] > 0) | (ends[:, ::2].min(axis=1) > 0), plain

    def example_at(self, strip: Strip, place: int, ends: Positions) -> Template | None:
        """The tile in that place, if the picture allows those ends. An end that is 0 has to be plain in it."""
        pose = strip.row.pose_of(place)
        looks = self._edges.look(strip.pyramid, self._shape, pose)[:, :-1]
        sides = looks[3, ::-1], looks[1]
        left, right = (
            end or (int(side.argmax()) + 1) * bool(side.max() > MOST_LOOK / 2)
            for end, side in zip(ends, sides, strict=True)
        )
        if not (left and right) or min(sides[0][left - 1], sides[1][right - 1]) < LEAST_ALLOWED:
            return None
        picture = strip.pyramid.sample(Detection(self._shape, pose).from_picture, self._shape.pyramid.size)
        # A hand or a stranger has colours that no tile has.
        if (self.palette.share(log_opponent(picture[2:-2, 2:-2])) < RARE_SHARE).mean() > MOST_FOREIGN_SHARE:
            return None
        return Template(f"{left}-{right}", picture)

    def start_at(self, strip: Strip, place: int, nudge: Pose, abutting: bool) -> Tile:
        """Something may stand on it. Where it is `abutting` a tile, it cannot lie any further that way."""
        expected, reach = strip.row.pose_of(place), MOST_OVERLAP if abutting else 2 * MOST_ALONG
        poses = [expected @ nudge @ by for by in START_NUDGES if by[0, 2] <= reach]
        listed = self._starts.shortlist(strip.pyramid, self.tiles.starts[0], poses, 20)
        likely = [
            Detection(template, pose) for _, template, pose in listed if abs(math.remainder(degrees_of(pose), 360)) < 45
        ]
        looks = self._edges.look(strip.pyramid, self._shape, expected @ nudge)
        by_end = self.tiles.edge_model.kinds[int(looks[1].argmax())]
        likely[2:] = [one for one in likely[2:] if self.tiles.edges[one.label][1] == by_end]
        if len(likely) < 2:
            likely = [Detection(start, expected @ nudge) for start in self.tiles.starts]
        matches, plain_end = [], looks[1, :-1].max() > MOST_LOOK
        for one in likely:
            aligned = align(strip.pyramid, one.template, one.pose, MEDIUM, 2)
            masked = occlusion_masked(
                strip.pyramid,
                aligned if _in_place(aligned, one.pose) else align(strip.pyramid, one.template, one.pose, MEDIUM, 0),
            )
            matches.append(masked if _in_place(masked, one.pose) else aligned)
            if (
                plain_end
                and self.tiles.edges[one.label][1] == by_end
                and matches[-1].correlation > PLAIN_START_CORRELATION
            ):
                break
        best, *others = sorted(matches, key=lambda one: -one.score)
        evident = best.correlation >= LEAST_START_CORRELATION and offset_of(best, expected @ nudge)[0] < reach
        if evident:
            # The aligner can slide one starting tile onto the next position, so it is hardly followed across the row.
            along, across = offset_of(best, expected @ nudge)
            looks = self._edges.look(strip.pyramid, self._shape, expected @ nudge @ shifting(along, across / 3))
            looks[1, -1] = -MOST_LOOK  # it has an end, though its line may run into it too steeply to look like one
        # There are only these, so its lead over the next says as much as its own correlation does.
        lead = (best.score - others[0].score) / START_LEAD * evident if others else 0
        kind, confidence = self._edges.read(looks, best, lead)[1]
        ends = 0, 0 if kind == NO_END else int(kind)
        if not evident and kind != self.tiles.edges[best.label][1]:
            best = replace(best, correlation=0)
        return Tile(replace(best, confidence=confidence * bool(ends[1])), ends, evident=evident, looks=looks)

    def _named(self, strip: Strip, match: Detection, expected: Pose) -> Tile:
        # The aligner bends a tile that was never taught into one that was, so its ends are looked at unbent.
        along, across = offset_of(match, expected)
        plain = match.correlation >= self.tiles.edge_model.naming.right
        pose = expected @ shifting(along, across if plain else across / 2)
        return self._with_ends(match, self._edges.look(strip.pyramid, self._shape, pose), plain)

    def _with_ends(self, match: Detection, looks: Array, plain: bool) -> Tile:
        quarters, naming = round(match.degrees / 90) % 4, self.tiles.edge_model.naming
        turned = looks[np.arange(quarters, quarters + 4) % 4]
        kinds = self.tiles.edges[match.label]
        others = max(turned[side, :-1].max() - turned[side, int(kinds[side]) - 1] for side in (1, 3))
        # A tile that was never taught can have another's hose but for one end. The very picture alone overrules an end.
        contradicted = others > MOST_LOOK / 2
        alike = match.correlation - COPY_SHORTFALL * contradicted
        sides = self._edges.read(turned, match, naming.log_odds(alike))
        evident = self.tiles.likeness.confidence(match.correlation) >= SURE
        tile = self._tile(match, sides[-quarters:] + sides[:-quarters], looks, evident)
        if plain and any(sides[side][0] != kinds[side] for side in (1, 3)):
            return _doubted(tile, 1)  # nor does an end overrule a good match: a seam can look like one
        if not evident or (contradicted and tile.found.confidence <= SURE_UNNAMED):
            return _doubted(tile)
        plain = plain and tile.found.confidence > BEYOND_DOUBT
        return replace(tile, plain=plain, uncovered=plain or self._ends_show(tile))

    def _ends_show(self, tile: Tile) -> bool:
        (left, right), looks = tile.ends, tile.looks
        return looks is not None and bool(min(looks[3, self._positions - left], looks[1, right - 1]) > MOST_LOOK / 2)

    def _unnamed(self, strip: Strip, expected: Pose) -> Tile:
        """Only where it should lie: a little to one side, its neighbour's end would pass for its own."""
        looks, found = self._edges.look(strip.pyramid, self._shape, expected), Detection(self._shape, expected)
        return _doubted(self._tile(found, self._edges.read(looks, found, 0), looks, False))

    def _tile(self, found: Detection, sides: Sequence[tuple[str, float]], looks: Array, evident: bool) -> Tile:
        """`sides` run clockwise from the strip's top."""
        top, right, bottom, left = (0 if kind == NO_END else int(kind) for kind, _ in sides)
        if self._shape.extent.max() == 1 and top and bottom and not (left or right):
            return Tile(
                replace(found, confidence=min(confidence for _, confidence in sides)),
                (0, 0),
                True,
                evident,
                looks=looks,
            )
        confidence = min(sides[1][1], sides[3][1]) if left and right else 0
        return Tile(
            replace(found, confidence=confidence),
            (left and self._positions + 1 - left, right),
            False,
            evident,
            looks=looks,
        )


def _doubted(tile: Tile, unless: float = SURE_UNNAMED) -> Tile:
    confidence = tile.found.confidence
    return tile if confidence > unless else replace(tile, found=replace(tile.found, confidence=min(confidence, 0.5)))


def offset_of(found: Detection, expected: Pose) -> Array:
    """From its place, in sides."""
    return np.asarray(transform(inverse(expected), found.centre)[0])


def _in_place(found: Detection, expected: Pose) -> bool:
    along, across = np.abs(offset_of(found, expected))
    height = TILE_ROWS / side_of(expected)
    sized = abs(math.log(found.side / side_of(expected))) < math.log(MOST_GROWTH) > math.log(anisotropy_of(found.pose))
    straight = abs(math.remainder(found.degrees, 90)) < MOST_ASKEW_DEGREES
    return bool(sized and straight and along < MOST_ALONG and across < MOST_ACROSS * height)
