"""Reads one board and rules on its hose."""

from dataclasses import replace
from functools import cached_property
from math import atan2, degrees

from calibration.images import Array
from companion.games.flash.ends import tones
from companion.games.flash.model import TILE_ROWS, Model
from companion.games.flash.reader.floor import MOST_STRANGE_SHARE, Floor, palette
from companion.games.flash.reader.nozzles import NozzleSpotter
from companion.games.flash.reader.strips import Strip
from companion.games.flash.reader.tiles import Guess, TileSpotter
from companion.games.flash.reading import BoardReading, Ends
from companion.games.flash.rules import first_bad_joint
from companion.words import _

# A hydrant leans over the place behind it, and casts a shadow there.
MOST_STRANGE_BEHIND_SHARE = 0.45
LEAST_VIVID_CONTRAST = 0.4  # against the lesson's
START_HANDICAP = 0.04  # in likeness
FINGER_COLUMNS = 4  # of one tile: half a finger's width
USUAL_LIKENESS = 0.93  # nine in ten tiles that lie straight have more


class BoardReader:
    """For photos in colour, or for grey ones."""

    def __init__(self, model: Model, grey: bool) -> None:
        self._model, self._grey = model, grey
        self._tiles = TileSpotter(model, model.grey_eye if grey else model.colour_eye)
        self._nozzles = NozzleSpotter(model.nozzle)

    def read(self, strip: Strip) -> BoardReading:
        floor, places = Floor(strip, self._tile_palette), range(strip.track.places)
        shown = [place for place in places if strip.in_view(strip.rows, strip.columns(place))]
        guesses = self._guesses(strip, shown)
        first, start = self._start(strip, floor, guesses)
        hose = places[first + 1 :]
        tiles = {p: guess.ends for p, guess in guesses.items() if p in hose and self._is_clear(strip, floor, p, guess)}
        bare = [place for place in hose if place in shown and place not in tiles]
        empty = {
            place for place in bare if not guesses[place].evident and floor.is_empty(place, guesses[place].plausible)
        }
        nozzle = self._nozzles.at_the_fire(strip)
        hidden = [place for place in hose if place not in tiles and place not in empty]
        if not nozzle and (covered := self._nozzle_in_track(strip, hose, tiles, empty)) is not None:
            nozzle = True
            hidden = [place for place in hidden if place not in bare or not floor.is_empty(place, excused=covered)]
        left, right = (strip.in_photo(x, strip.track.top) for x in strip.track.outline[:2, 0])
        middle = strip.track.top + TILE_ROWS / 2
        seen = BoardReading(
            centre=strip.in_photo(*strip.track.outline.mean(axis=0)),
            angle=degrees(atan2(right[1] - left[1], right[0] - left[0])) % 360,
            start=start,
            places=len(hose) if start else None,
            tiles=tuple(tiles.get(place) for place in hose),
            nozzle=nozzle,
            unseen=hidden[0] - first if hidden else None,
            hidden=tuple(place - first for place in hidden),
            outline=tuple(strip.in_photo(*corner) for corner in strip.track.outline),
            tile_centres=tuple(
                strip.in_photo(strip.track.left_of(p) + strip.track.tile_width / 2, middle) for p in hose
            ),
        )
        return self._ruled(seen, strip, first)

    def _guesses(self, strip: Strip, shown: list[int]) -> dict[int, Guess]:
        """From the fire backwards, for the board lies most exactly there."""
        guesses, nudge = {}, (0, 0)
        for place in reversed(shown):
            guess = self._tiles.tile_at(strip, place)
            if max(map(abs, nudge)) > 1 and not (guess.sure and guess.evident):
                guess = max(guess, self._tiles.tile_at(strip, place, nudge), key=lambda guess: guess.likeness)
            guesses[place], nudge = guess, guess.nudge
        return guesses

    def _is_clear(self, strip: Strip, floor: Floor, place: int, guess: Guess) -> bool:
        if not guess.sure or (self._model.faces.lacks_tiles and guess.strained):
            return False
        # A finger over a joint came across the board. What it leaves of the tile may be just like another tile.
        if not guess.ends_show and floor.on_the_rails(place).sum(axis=1).max() > FINGER_COLUMNS:
            return False
        if guess.likeness >= USUAL_LIKENESS:
            return True
        # A tile that has slipped up or down by one position looks like another that lies straight.
        pitch = round(self._model.rows[3] - self._model.rows[2])
        return not floor.on_the_rails(place).all(axis=1).any() and all(
            self._tiles.likeness_at(strip, place, (0, by)) < guess.likeness for by in (-pitch, pitch)
        )

    def _start(self, strip: Strip, floor: Floor, guesses: dict[int, Guess]) -> tuple[int, int | None]:
        """Its place and position. Half a hose tile looks much like one, so the track behind it has to be bare."""
        for place in range(self._model.hydrant_spaces):
            if place not in guesses:
                break
            start, tile = self._tiles.start_at(strip, place), guesses[place]
            if not start.sure and place + 1 in guesses and any(nudge := guesses[place + 1].nudge):
                start = self._tiles.start_at(strip, place, nudge)
            # Less is compared of a starting tile, so it fits a straight hose tile as well as that tile's own face does.
            likelier = start.likeness > tile.likeness + (START_HANDICAP if tile.certain else 0)
            # A bare track is faintly like one too, with the hydrant's hole in it and a tile's rim beside it.
            strange = floor.strange_share(place)
            vivid = start.certain and start.contrast > LEAST_VIVID_CONTRAST
            if start.sure and likelier and (vivid or strange > MOST_STRANGE_SHARE):
                return place, start.ends[1]
            if tile.evident or strange > MOST_STRANGE_BEHIND_SHARE:
                break
        return 0, None

    def _nozzle_in_track(self, strip: Strip, hose: range, tiles: dict[int, Ends], empty: set[int]) -> Array | None:
        after = max(tiles, default=hose[0] - 1) + 1
        return self._nozzles.in_the_track(strip, after) if after in hose and after not in empty else None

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
        ends = seen.tiles[wrong - 1]
        row = self._model.rows[ends[0] - 1] if ends and ends[0] else TILE_ROWS / 2
        joint = strip.in_photo(strip.track.left_of(first + wrong), strip.track.top + row)
        return replace(seen, verdict="broken", first_wrong=wrong, bad_joint=joint)

    @cached_property
    def _tile_palette(self) -> Array:
        pictures = self._model.faces.pictures[::4, 2:-2:2, 2:-2:2]
        return palette(tones(pictures.reshape(len(pictures), -1, 3)) * (1, not self._grey, not self._grey))
