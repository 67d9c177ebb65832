"""Reads one board and rules on its hose."""

from collections.abc import Iterator
from dataclasses import replace
from math import atan2, degrees

from calibration.images import Array
from companion.games.flash.model import Model
from companion.games.flash.reading import BoardReading, Ends, first_bad_joint
from companion.vision.core.geometry import Pose, centre_of, filled, shifting, stretching
from companion.vision.core.templates import Template
from companion.vision.register.refine import SURELY_EXACT
from companion.vision.rows.floor import Floor
from companion.vision.rows.marker import MarkerReader
from companion.vision.rows.row import TILE_ROWS
from companion.vision.rows.strip import Strip
from companion.vision.rows.teaching import greyed
from companion.vision.rows.tiles import BEYOND_DOUBT, SURE_UNNAMED, Tile, TileReader, offset_of
from companion.words import _

# A hydrant leans over the place behind it, and casts a shadow there.
MOST_STRANGE_BEHIND_SHARE = 0.45
# With a starting tile. With less than the first, a faint end may be the next tile's, poking in. With the second, what
# looks like a hose's left end is the hydrant.
HIDDEN_CORRELATION, HYDRANT_CORRELATION = 0.35, 0.45
LINE_LOG_ODDS = 2.5  # what the neighbours' ends reach where they poke into an empty place
# Something that hides this share of a nozzle-sized patch of the fire might be hiding the nozzle.
HIDING_SHARE = 0.4
LEAST_NOZZLE_SHARE = 0.08  # a nozzle changes more of such a patch, even one that is printed like the board
NOZZLE_OVERHANG = 0.2  # of its width. One that lies further off the board is a spare.


class BoardReader:
    """For photos in colour, or for grey ones."""

    def __init__(self, model: Model, grey: bool) -> None:
        self._model, self._row = model, model.row
        self._tiles = TileReader(model.grey_tiles if grey else model.tiles)
        self._nozzle = MarkerReader(
            replace(model.nozzle, template=greyed(model.nozzle.template)) if grey else model.nozzle
        )

    def read(self, strip: Strip) -> BoardReading:
        row, floor = self._row, Floor(strip, self._tiles.palette)
        seen, empty, first, start = self._places(strip, floor)
        hose = range(first + 1, row.places)
        for place in (place for place in hose if start and place in seen and not seen[place].found.sure):
            if (again := self._tiles.tile_at(strip, place, shifting(0, 0), thorough=True)).plain:
                seen[place] = again
        tiles = {place: tile.ends for place, tile in seen.items() if place in hose and _is_clear(floor, place, tile)}
        nozzle = self._nozzle_at_the_fire(strip)
        hidden = [place for place in hose if place not in tiles and place not in empty]
        after = max(tiles, default=first) + 1
        if not nozzle and after in hidden and (covered := self._nozzle_in_the_track(strip, after)) is not None:
            nozzle = True
            hidden = [place for place in hidden if place not in seen or not floor.is_empty(place, excused=covered)]
        left, right = (strip.in_photo(x, row.top) for x in row.outline[:2, 0])
        reading = BoardReading(
            centre=strip.in_photo(*row.outline.mean(axis=0)),
            angle=degrees(atan2(right[1] - left[1], right[0] - left[0])) % 360,
            start=start,
            places=len(hose) if start else None,
            tiles=tuple(tiles.get(place) for place in hose),
            nozzle=nozzle,
            unseen=hidden[0] - first if hidden else None,
            hidden=tuple(place - first for place in hidden),
            outline=tuple(strip.in_photo(*corner) for corner in row.outline),
            tile_centres=tuple(strip.in_photo(*centre_of(row.pose_of(place))) for place in hose),
        )
        return self._ruled(reading, strip, first)

    def examples(self, strip: Strip, board: BoardReading) -> Iterator[Template]:
        """Of the tiles that could not be read or are like none that were taught, given that the hose is right."""
        known = [(0, board.start or 0), *(tile or (0, 0) for tile in board.tiles), (0, 0)]
        first = self._row.places - len(board.tiles) - 1
        for number, ends in enumerate(board.tiles if board.start else (), 1):
            new = ends and not self._tiles.tile_at(strip, first + number, shifting(0, 0)).plain
            if number not in board.hidden and not new:
                continue
            if example := self._tiles.example_at(strip, first + number, (known[number - 1][1], known[number + 1][0])):
                yield example

    def _places(self, strip: Strip, floor: Floor) -> tuple[dict[int, Tile], set[int], int, int | None]:
        """What lies in each place, the empty ones, and the starting tile's place and position."""
        row, seen, empty, nudges, nudge = self._row, dict[int, Tile](), set[int](), dict[int, Pose](), shifting(0, 0)
        hints, plain = self._tiles.glance(strip)
        # From the fire backwards, for the board lies most exactly there.
        for place in reversed(range(row.places)):
            nudges[place] = nudge
            if not strip.in_view(row.rows, row.columns(place)):
                continue
            if not hints[place] and floor.is_plainly_empty(place):
                empty.add(place)
                continue
            seen[place] = tile = plain.get(place) or self._tiles.tile_at(strip, place, nudge)
            if self._is_bare(floor, place, tile):
                empty.add(place)
            elif tile.evident and tile.found.sure:
                nudge = shifting(*offset_of(tile.found, row.pose_of(place)) * (0.7, 0.5))
        first, start = self._start(strip, floor, seen, empty, nudges)
        return {place: seen[place] for place in seen.keys() - empty}, empty, first, start

    def _start(
        self, strip: Strip, floor: Floor, seen: dict[int, Tile], empty: set[int], nudges: dict[int, Pose]
    ) -> tuple[int, int | None]:
        """The starting tile's place and position. `seen` also has the empty places in which a tile was looked for."""
        # Half a hose tile looks much like a starting tile, so the track behind one has to be bare.
        behind = []
        for place in range(self._model.hydrant_spaces):
            if place in seen:
                behind.append(place)
            if place not in empty and (
                place not in seen or seen[place].evident or floor.strange_share(place) > MOST_STRANGE_BEHIND_SHARE
            ):
                break
        # One that is printed like the floor changes little of it, and may have passed for an empty place.
        likely = [place for place in behind if floor.is_touched(place) or seen[place].right_end > LINE_LOG_ODDS]
        for place in sorted(likely, key=lambda place: (place in empty, -place if place in empty else place)):
            abutting = place + 1 in seen and seen[place + 1].evident
            start = self._tiles.start_at(strip, place, nudges[place], abutting)
            # A hand may have the table's colour, and hide the true start. A hydrant reaches only into the next place.
            covered = [one for one in range(place - start.evident) if one not in empty and floor.is_reached_into(one)]
            if not covered and _is_start(strip, start, seen[place], abutting, bare=place in empty):
                return place, start.ends[1]
        return 0, None

    def _is_bare(self, floor: Floor, place: int, tile: Tile) -> bool:
        lined = tile.line > LINE_LOG_ODDS
        if tile.evident or (lined and not floor.explains_a_line(place, self._tiles.least_detail)):
            return False
        return floor.is_empty(place, suspect=tile.found.sure, lineless=tile.line < -2 * LINE_LOG_ODDS)

    def _nozzle_at_the_fire(self, strip: Strip) -> bool | None:
        row, (width, height) = self._row, self._model.nozzle.template.pyramid.size
        end, overhang = row.left_of(row.places), NOZZLE_OVERHANG * min(width, height)
        window = (
            end - 2,
            row.outline[0, 1] - overhang,
            max(row.outline[1, 0], end + max(width, height) * 0.7),
            row.outline[2, 1] + overhang,
        )
        fire = slice(row.rows.start - 3, row.rows.stop + 3), slice(end + 2, round(row.outline[1, 0]) - 1)
        if fire[1].stop - fire[1].start < width / 2:  # the nozzle lies off the board's end, where nothing is known
            return self._nozzle.find(strip, window) is not None
        board = slice(round(row.outline[0, 1]), round(row.outline[2, 1])), fire[1]
        if strip.most_hidden(board, (width, height)) > LEAST_NOZZLE_SHARE and self._nozzle.find(strip, window):
            return True
        hidden = strip.most_hidden(fire, (width, height), shaded=not strip.grey) > HIDING_SHARE
        return None if hidden or not strip.in_view(*fire) else False

    def _nozzle_in_the_track(self, strip: Strip, place: int) -> Array | None:
        """The pixels that it covers, where it lies at the end of a hose that stops before that place."""
        row, reach = self._row, max(self._model.nozzle.template.pyramid.size)
        found = self._nozzle.find(
            strip, (row.left_of(place), row.rows.start, row.left_of(place) + reach, row.rows.stop)
        )
        return (
            None if found is None else filled(found.template.corners(found.pose @ stretching(1.4, 1.7)), row.size) > 0
        )

    def _ruled(self, seen: BoardReading, strip: Strip, first: int) -> BoardReading:
        if seen.start is None:
            return replace(seen, reason=_("I can't see a starting tile."))
        if seen.unseen:
            return replace(seen, reason=_("I can't see tile {number}.").format(number=seen.unseen))
        if seen.nozzle is None:
            return replace(seen, reason=_("I can't see whether the nozzle is on."))
        wrong = first_bad_joint(seen.start, seen.tiles)
        if wrong is None:
            return replace(seen, verdict="complete" if all(seen.tiles) else "short")
        ends: Ends | None = seen.tiles[wrong - 1]
        level = self._model.levels[ends[0] - 1] if ends and ends[0] else 0
        joint = strip.in_photo(self._row.left_of(first + wrong), self._row.top + (level + 0.5) * TILE_ROWS)
        return replace(seen, verdict="broken", first_wrong=wrong, bad_joint=joint)


def _is_start(strip: Strip, start: Tile, tile: Tile, abutting: bool, bare: bool) -> bool:
    """`tile` is the hose tile that the place is most like, and `bare` says that it could as well be empty."""
    likelier = start.found.correlation > tile.found.correlation
    if start.evident:
        return start.found.sure and (likelier or not tile.evident)
    # A hydrant may hide nearly all of its hose. Its end alone will do, where the board is known to lie exactly.
    exact = abutting or (strip.found.correlation > SURELY_EXACT and not bare)
    if tile.found.sure or (tile.evident and tile.ends[0]):
        alike = start.found.correlation > max(HYDRANT_CORRELATION, tile.found.correlation)
    else:
        alike = start.found.correlation > HIDDEN_CORRELATION or start.found.confidence > SURE_UNNAMED
    return start.found.confidence > BEYOND_DOUBT and exact and alike


def _is_clear(floor: Floor, place: int, tile: Tile) -> bool:
    """A finger over a joint, or a tile that has slipped by a position, came across the board."""
    return tile.found.sure and (tile.uncovered or not floor.is_reached_into(place))
