"""From a photo to a reading: find the boards, read each place on each, and rule on its hose."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from calibration.images import Image
from companion.games.flash.model import (
    EMPTY,
    MOST_BOARDS,
    NOZZLE,
    POSITIONS,
    START,
    TILE,
    Model,
    faces_of,
)
from companion.games.flash.places import SURE_KIND, TAUGHT_CORRELATION, RowReader, SeenRow, end_of
from companion.games.flash.reading import CROSSWISE, BoardReading, Reading, first_bad_joint
from companion.vision.board.api import Detection, Pyramid, Template, is_dark, too_dark_words
from companion.vision.board.tracker import Tracked, Tracker
from companion.vision.joints.ends import TILE_ROWS
from companion.words import _

SURE_NOZZLE = 0.7
LEAST_BEHIND = 0.3  # that a place behind the starting tile is empty: the hydrant leans over it
START_PRIOR = 3  # the first thing on a track is so much likelier to be the starting tile than made-up views have it
LEAST_BARE_CORRELATION = 0.45  # of a board on which no tile is seen: a checked cloth can be nearly as like a frame
STRANGE_CORRELATION, STRANGE_SHARE = 0.55, 0.72  # a tile below both, the second of its hose's best, is not trusted
HIDDEN_START_CORRELATION = 0.3  # with less, the hydrant leans over the end, and may pass for it
EXACT_CORRELATION = 0.62  # a board with less may lie askew, and then so much is asked of a tile
LEAST_GAP_POSITIONS = 0.5  # between two ends that do not join
LEAST_ALLOWED = 0.002  # below this chance, the picture contradicts what the family says of an end
LEAST_TILE_CHANCE = 0.1  # and below this, it shows a hand or a stranger
EXAMPLE_SLACK_PIXELS = 2  # in its width: a lesson that is learnt again may be measured a little differently


class FlashReader:
    def __init__(self, model: Model) -> None:
        self._model, self._row, self.rows = model, model.row, RowReader(model)
        self._tracker = Tracker(
            model.boards,
            MOST_BOARDS,
            self.read_board,
            doubts=lambda board: (
                len(board.hidden) + (board.start is None) + (board.nozzle is None) + bool(board.first_wrong)
            ),
            # A claim or a doubt is always read anew, so that two frames that agree are two witnesses.
            lasts=lambda board: board.verdict != "unsure" and not board.nozzle,
        )

    def read(self, photo: Image) -> Reading:
        return self.unsure(too_dark_words()) if is_dark(photo) else self._reading(self._tracker.read(Pyramid(photo)))

    def follow(self, frame: Image) -> Reading:
        return self.read(frame) if is_dark(frame) else self._reading(self._tracker.follow(Pyramid(frame)))

    def unsure(self, reason: str) -> Reading:
        return Reading(reason=reason)

    def read_board(self, photo: Pyramid, board: Detection) -> BoardReading:
        row, seen = self._row, self.rows.read(photo, board)
        first, start = self._start(seen)
        hose = range(first + 1, row.places)
        tiles = {place: ends for place in hose if (ends := seen.tile_in(place))}
        # The nozzle is laid at the fire, or where a hose stops short.
        after = max(tiles, default=first) + 1
        free = [seen.chances[place, EMPTY] + seen.chances[place, NOZZLE] * (place == after) for place in hose]
        hidden = [place for place, chance in zip(hose, free, strict=True) if place not in tiles and chance < SURE_KIND]
        nozzle = bool(seen.chances[[after, -1], NOZZLE].max() >= SURE_NOZZLE)
        left, right = (seen.in_photo(x, row.top) for x in row.outline[:2, 0])
        reading = BoardReading(
            centre=seen.in_photo(*row.outline.mean(axis=0)),
            angle=math.degrees(math.atan2(right[1] - left[1], right[0] - left[0])) % 360,
            start=start,
            places=len(hose) if start else None,
            tiles=tuple(tiles.get(place) for place in hose),
            nozzle=nozzle if nozzle or seen.chances[-1, EMPTY] >= SURE_KIND else None,
            unseen=hidden[0] - first if hidden else None,
            hidden=tuple(place - first for place in hidden),
            outline=tuple(seen.in_photo(*corner) for corner in row.outline),
            tile_centres=tuple(seen.in_photo(*row.middle_of(place)) for place in hose),
        )
        return self._ruled(reading, seen, first)

    def examples_from(self, frame: Image, board: BoardReading) -> list[Template]:
        """The family says that this board's hose is right. That gives the ends of a tile that could not be read."""
        last = [one for one in self._tracker.last if math.dist(one.reading.centre, board.centre) < one.board.side / 2]
        return self.examples_on(Pyramid(frame), last[0].board, board) if last else []

    def examples_on(self, photo: Pyramid, found: Detection, board: BoardReading) -> list[Template]:
        seen, examples = self.rows.read(photo, found), []
        known = [(0, board.start or 0), *(tile or (0, 0) for tile in board.tiles), (0, 0)]
        for number, tile in enumerate(board.tiles if board.start and not seen.grey else (), 1):
            place = self._row.places - len(board.tiles) - 1 + number
            chances, told = seen.tiles.ends[place, TILE], (known[number - 1][1], known[number + 1][0])
            left, right = (end or end_of(side) for end, side in zip(told, chances, strict=True))
            new = number in board.hidden or (tile and seen.tiles.correlations[place].max() < TAUGHT_CORRELATION)
            allowed = left and right and min(chances[0, left - 1], chances[1, right - 1]) > LEAST_ALLOWED
            if new and allowed and seen.chances[place, TILE] > LEAST_TILE_CHANCE:
                examples.append(Template(f"{left}-{right}", seen.tiles.pictures[place]))
        return examples

    def add_example(self, example: Template) -> None:
        """Its label is its two positions, such as 2-4. One that is no tile of this box is passed over."""
        left, right = map(int, example.label.split("-"))
        width, (rows, columns) = self._row.tile_width, example.picture.shape[:2]
        if (
            rows == TILE_ROWS
            and abs(columns - width) <= EXAMPLE_SLACK_PIXELS
            and {left, right} <= {*range(1, POSITIONS + 1)}
        ):
            picture = example.picture[:, np.rint(np.linspace(0, columns - 1, width)).astype(int)]
            faces = (*self.rows.model.faces, *faces_of(np.ascontiguousarray(picture), (left, right)))
            self.rows = RowReader(replace(self._model, faces=faces))

    def _start(self, seen: SeenRow) -> tuple[int, int | None]:
        """The starting tile's place and position. The track behind it is bare, or a hand may hide the true one."""
        for place in range(self._model.hydrant_spaces):
            start = START_PRIOR * seen.chances[place, START]
            if start >= SURE_KIND * (start + 1 - seen.chances[place, START]) and (
                end := end_of(seen.tiles.ends[place, START, 1])
            ):
                return place, end
            if seen.chances[place, [EMPTY, NOZZLE]].sum() < LEAST_BEHIND:
                break
        return 0, None

    def _ruled(self, board: BoardReading, seen: SeenRow, first: int) -> BoardReading:
        if board.start is None:
            return replace(board, reason=_("I can't see a starting tile."))
        if board.unseen:
            return replace(board, reason=_("I can't see tile {number}.").format(number=board.unseen))
        if board.nozzle is None:
            return replace(board, reason=_("I can't see whether the nozzle is on."))
        wrong = first_bad_joint(board.start, board.tiles)
        if wrong is None:
            return replace(board, verdict="complete" if all(board.tiles) else "short")
        if doubted := self._doubted(board, seen, first, wrong):
            tiles = tuple(None if number == doubted else tile for number, tile in enumerate(board.tiles, 1))
            reason = _("I can't see tile {number}.").format(number=doubted)
            return replace(board, tiles=tiles, unseen=doubted, hidden=(doubted,), reason=reason)
        ends = board.tiles[wrong - 1]
        level = self._model.ends.levels[ends[0] - 1] if ends and ends[0] else 0
        joint = seen.in_photo(self._row.left_of(first + wrong), self._row.top + (level + 0.5) * TILE_ROWS)
        return replace(board, verdict="broken", first_wrong=wrong, bad_joint=joint)

    def _doubted(self, board: BoardReading, seen: SeenRow, first: int, wrong: int) -> int | None:
        """A tile beside the bad joint on whose word nobody is to be blamed. The board may only lie askew."""
        tiles = {number: tile for number, tile in enumerate(board.tiles, 1) if tile and tile != CROSSWISE}
        before = board.start if wrong == 1 else tiles.get(wrong - 1, CROSSWISE)[1]
        if not before or wrong not in tiles:
            return None
        alike = {number: seen.tiles.correlations[first + number].max() for number in tiles}
        least = min(STRANGE_CORRELATION, STRANGE_SHARE * max(alike.values()))
        least = least if seen.board.correlation >= EXACT_CORRELATION else EXACT_CORRELATION
        if strange := [number for number in (wrong - 1, wrong) if alike.get(number, 1) < least]:
            return strange[0]
        hidden_below = min(HIDDEN_START_CORRELATION, STRANGE_SHARE * self._model.start_correlation)
        if wrong == 1 and seen.tiles.correlations[first, START] < hidden_below:
            return wrong
        # A printed road that the lesson could not tell from the hose may pass for it now.
        for number, side in ((wrong - 1, 1), (wrong, 0)):
            if number in tiles and seen.tiles.untaught[first + number, side]:
                return number
        # Each end is read where its tile was matched. The two have to lie apart in the photo as well.
        levels, drops = TILE_ROWS * self._model.ends.levels, seen.tiles.drops[first + wrong - 1 :]
        gap = levels[before - 1] + drops[0] - levels[tiles[wrong][0] - 1] - drops[1]
        return wrong if abs(gap) < LEAST_GAP_POSITIONS * np.diff(levels).mean() else None

    def _reading(self, found: Sequence[Tracked[BoardReading]]) -> Reading:
        seen = [
            one
            for one in found
            if one.board.correlation >= LEAST_BARE_CORRELATION or one.reading.start or any(one.reading.tiles)
        ]
        if not seen:
            return self.unsure(_("I can't see any board."))
        return Reading(
            tuple(sorted((one.reading for one in seen), key=lambda board: board.centre[::-1])),
            detections=tuple(one.board for one in seen),
        )
