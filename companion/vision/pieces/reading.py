"""What a photo shows of loose pieces, and of their joints."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from calibration.images import Point
from companion.vision.core.templates import Detection
from companion.vision.joints.meeting import Joint, Verdict
from companion.vision.spec.marks import Mark, Tone
from companion.vision.spec.sight import Locate
from companion.words import _, listed, ngettext


@dataclass(frozen=True)
class Piece:
    name: str | None  # None for something seen and not recognised
    centre: Point
    angle: float  # degrees clockwise
    corners: tuple[Point, ...]
    confidence: float
    maybe: tuple[str, ...] = ()  # what an unrecognised piece may be
    edges: tuple[str | None, ...] = ()  # from its own top, clockwise, where the lesson gives edges

    def as_json(self, locate: Locate) -> dict[str, Any]:
        told = {"piece": self.name, "centre": locate(self.centre), "angle": round(self.angle) % 360}
        more = {"maybe": list(self.maybe), "edges": list(self.edges)}
        return told | {"confidence": round(self.confidence, 2)} | {key: value for key, value in more.items() if value}


@dataclass(frozen=True)
class Pieces:
    pieces: tuple[Piece, ...] = ()
    joints: tuple[Joint, ...] | None = None  # None where the lesson gives no edges
    trouble: str = ""  # why the photo cannot be judged at all
    detections: tuple[Detection, ...] = field(default=(), compare=False)

    def joints_that_are(self, verdict: Verdict) -> list[Joint]:
        return [joint for joint in self.joints or () if joint.verdict == verdict]

    @property
    def reason(self) -> str:
        """Why there is no verdict. One joint that cannot be seen is enough: it may be a bad one."""
        if self.trouble or self.joints is None:
            return self.trouble
        if not self.pieces:
            return _("I see none of the pieces that I know.")
        count = len(self.joints_that_are("unsure"))
        words = ngettext("I can't make out {count} joint.", "I can't make out {count} joints.", count)
        return words.format(count=count) if count else ""

    def as_json(self, locate: Locate) -> dict[str, Any]:
        told: dict[str, Any] = {"pieces": [piece.as_json(locate) for piece in self.pieces]}
        if self.joints is not None:
            bad, unclear = (
                [locate(joint.middle) for joint in self.joints_that_are(way)] for way in ("wrong", "unsure")
            )
            told |= {"verdict": "wrong" if bad else "fits", "bad_joints": bad, "unclear_joints": unclear}
        return told | ({"verdict": "unsure", "reason": self.reason} if self.reason else {})

    def words(self) -> str:
        if not self.pieces:
            return self.reason or _("I see none of the pieces that I know.")
        names, count = listed(sorted(piece.name or "?" for piece in self.pieces)), len(self.pieces)
        said = [ngettext("{count} piece: {names}.", "{count} pieces: {names}.", count).format(count=count, names=names)]
        for joint in self.joints_that_are("wrong"):
            said.append(_("A joint is wrong: {one} meets {other}.").format(one=joint.one.kind, other=joint.other.kind))
        if self.reason or (self.joints and len(said) == 1):
            said.append(self.reason or _("Every joint fits."))
        return " ".join(said)

    def marks(self) -> Sequence[Mark]:
        named: Tone = "plain" if self.joints_that_are("wrong") else "right"
        marks = [Mark(piece.corners, named if piece.name else "unsure", piece.name or "?") for piece in self.pieces]
        for joint in self.joints or ():
            if joint.verdict != "fits":
                marks.append(
                    Mark((joint.middle,), "fault" if joint.verdict == "wrong" else "unsure", "", joint.one.length / 3)
                )
        return marks
