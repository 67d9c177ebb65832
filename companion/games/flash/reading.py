"""What one photo shows of the boards."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import dist
from typing import Any, Literal

from calibration.images import Point
from companion.vision.board.api import Detection
from companion.vision.joints.meeting import verdict_on
from companion.vision.spec.marks import Mark, Tone
from companion.vision.spec.parts import Answer, Part, Statement
from companion.vision.spec.sight import Locate
from companion.words import _

Verdict = Literal["complete", "broken", "short", "unsure"]
Ends = tuple[int, int]  # left and right, 1 to 5 from the top
CROSSWISE: Ends = (0, 0)
TONES: dict[Verdict, Tone] = {"complete": "right", "broken": "fault", "short": "plain", "unsure": "unsure"}


def first_bad_joint(start: int, tiles: Sequence[Ends | None]) -> int | None:
    """The number of the first tile that does not join the one before it. One after a gap joins nothing."""
    open_end: int | None = start
    for number, tile in enumerate(tiles, 1):
        if tile is not None and (not open_end or verdict_on(open_end, tile[0]) == "wrong"):
            return number
        open_end = tile[1] if tile else None
    return None


@dataclass(frozen=True)
class BoardReading:
    centre: Point
    angle: float  # degrees clockwise; 0 has the hydrant on the left and the fire on the right
    start: int | None = None  # None where no starting tile is seen
    places: int | None = None  # between the starting tile and the fire
    # One for each place. None is an empty place, or one whose number is in `hidden`.
    # With no starting tile, there is one for each place of the longest hose.
    tiles: tuple[Ends | None, ...] = ()
    nozzle: bool | None = None  # None where it cannot be seen
    verdict: Verdict = "unsure"
    first_wrong: int | None = None
    reason: str = ""  # why it is unsure
    unseen: int | None = None  # the number of the first tile that could not be read
    hidden: tuple[int, ...] = ()  # the numbers of all such tiles
    outline: tuple[Point, ...] = ()
    tile_centres: tuple[Point, ...] = ()
    bad_joint: Point | None = None

    def as_json(self, locate: Locate) -> dict[str, Any]:
        return {
            "centre": locate(self.centre),
            "angle": round(self.angle),
            "start": self.start,
            "places": self.places,
            "tiles": [list(tile) if tile else None for tile in self.tiles],
            "nozzle": self.nozzle,
            "verdict": self.verdict,
            "first_wrong": self.first_wrong,
            "reason": self.reason,
            "unseen": self.unseen,
        }

    def words(self) -> str:
        if self.verdict == "unsure":
            return self.reason
        if self.verdict == "broken":
            ruling = _("Tile {number} doesn't join.").format(number=self.first_wrong)
        else:
            ruling = _("The hose reaches the fire.") if self.verdict == "complete" else _("The hose is too short.")
        return f"{ruling} {_('The nozzle is on.')}" if self.nozzle else ruling

    def marks(self) -> Iterator[Mark]:
        if self.outline:
            yield Mark(self.outline, TONES[self.verdict])
        for number, (tile, centre) in enumerate(zip(self.tiles, self.tile_centres, strict=False), 1):
            if number in self.hidden:
                yield Mark((centre,), "unsure", "?")
            elif tile:
                yield Mark((centre,), "fault" if number == self.first_wrong else "plain", str(number))
        if self.bad_joint and self.outline:
            yield Mark((self.bad_joint,), "fault", radius=dist(self.outline[0], self.outline[-1]) / 4)


@dataclass(frozen=True)
class Reading:
    boards: tuple[BoardReading, ...] = ()
    reason: str = ""  # why there are none
    detections: tuple[Detection, ...] = field(default=(), compare=False)

    def as_json(self, locate: Locate) -> dict[str, Any]:
        if not self.boards:
            return {"boards": [], "verdict": "unsure", "reason": self.reason}
        return {"boards": [board.as_json(locate) for board in self.boards]}

    def words(self) -> str:
        rulings = (
            _("Board {number}: {ruling}").format(number=number, ruling=board.words())
            for number, board in enumerate(self.boards, 1)
        )
        return " ".join(rulings) or self.reason

    def statements(self) -> Sequence[Statement]:
        verdicts: dict[Answer, str] = {
            "complete": _("The hose reaches the fire."),
            "short": _("The hose is too short."),
        }
        verdicts["broken"] = _("A tile doesn't join.")
        return [
            Statement(("boards", at, "verdict"), _("Board {number}").format(number=at + 1), verdicts)
            for at in range(len(self.boards))
        ]

    def parts(self) -> Sequence[Part]:
        return [
            Part(board.words(), TONES[board.verdict], board.outline or (board.centre,), tuple(board.marks()))
            for board in self.boards
        ]

    def marks(self) -> Sequence[Mark]:
        return [mark for board in self.boards for mark in board.marks()]
