"""Follows any taught board, with no rules: what is placed, moved and removed."""

from dataclasses import dataclass

from calibration.images import Image
from companion.engine.rules import Event, event
from companion.runtime.motion_gate import Interest, MotionGate
from companion.vision.board.reading import Position
from companion.vision.spec.sight import Reader

# A piece that has gone may be in a hand, and one that has come may have left a place that a hand still hides. So half
# of a move waits this long on a clear board, and the longer time while any place is in doubt.
HALF_MOVE_SECONDS, DOUBT_SECONDS = 1.0, 4.0


@dataclass(frozen=True)
class _Change:
    kind: str  # on the place now; "" for nothing
    since: float
    sure: bool  # or only likely, which will do where the other half of the move is sure
    confirmed: bool = False  # by a second look


class Moves:
    """From one position after another to events. What stands there at first is no news."""

    def __init__(self) -> None:
        self._on: dict[str, str | None] | None = None  # as announced; None for a place that has never been seen
        self._changes: dict[str, _Change] = {}
        self._clear_since = self._still_since = 0.0

    @property
    def pending(self) -> bool:
        return any(change.sure or not change.confirmed for change in self._changes.values())

    def update(self, position: Position, now: float) -> list[Event]:
        on = position.on
        if self._on is None:
            self._on = dict(on)
            return []
        for place in [*self._on, *on, *self._changes]:
            self._note(
                self._on, place, position.likely.get(place, on.get(place, "")), place not in position.likely, now
            )
        self._clear_since = self._clear_since if None not in on.values() else now
        events = self._whole_moves(self._on)
        for place, change in list(self._changes.items()):
            clear, calm = (now - max(change.since, since) for since in (self._clear_since, self._still_since))
            if change.confirmed and change.sure and (clear >= HALF_MOVE_SECONDS or calm >= DOUBT_SECONDS):
                events += self._half_move(self._on, place)
        return events

    def wait(self, now: float) -> None:
        """A hand is at work, or the board is not to be seen."""
        self._still_since = self._clear_since = now

    def finish(self) -> list[Event]:
        """Nothing more will be seen, so nothing waits for its other half."""
        confirmed = [place for place, change in self._changes.items() if change.confirmed and change.sure]
        return [told for place in confirmed for told in self._half_move(self._on or {}, place)]

    def _note(self, known: dict[str, str | None], place: str, kind: str | None, sure: bool, now: float) -> None:
        change = self._changes.get(place)
        if kind is None or (not sure and known.get(place, "") is None):
            return
        if known.get(place, "") in (None, kind):
            known[place] = kind
            self._changes.pop(place, None)
        elif change is None or change.kind != kind:
            self._changes[place] = _Change(kind, now, sure)
        elif change.since < now:
            self._changes[place] = _Change(kind, change.since, sure or change.sure, confirmed=True)

    def _whole_moves(self, known: dict[str, str | None]) -> list[Event]:
        """A kind that has left one place and come to another has moved. Of several, those nearest in time pair up."""
        events = []
        while pairs := [
            (abs(left.since - came.since), came.since, source, target)
            for source, left in self._changes.items()
            for target, came in self._changes.items()
            if left.confirmed
            and came.confirmed
            and (left.sure or came.sure)
            and known.get(source) == came.kind != ""
            # What left a place that is taken again moves first, unless the two have changed places.
            and not self._leaves_for_elsewhere(known, target, source)
        ]:
            *_, source, target = min(pairs)
            kind, taken = self._changes.pop(target).kind, known.get(target)
            moved = [event("piece_moved", kind=kind, **{"from": source, "to": target})]
            known[source], known[target] = "", kind
            if taken and self._changes[source].kind == taken:
                moved.append(event("piece_moved", kind=taken, **{"from": target, "to": source}))
                known[source] = taken
            elif taken:
                moved.insert(0, event("piece_removed", kind=taken, place=target))
            if self._changes[source].kind == known[source]:
                del self._changes[source]
            events += moved
        return events

    def _leaves_for_elsewhere(self, known: dict[str, str | None], place: str, but: str) -> bool:
        arrivals = (other for other, change in self._changes.items() if change.kind == known.get(place) != "")
        return any(other != but and not known.get(other) for other in arrivals)

    def _half_move(self, known: dict[str, str | None], place: str) -> list[Event]:
        before, known[place] = known.get(place), self._changes.pop(place).kind
        told = (("piece_removed", before), ("piece_placed", known[place]))
        return [event(name, kind=kind, place=place) for name, kind in told if kind]


class BoardFollower:
    """Reads the frames that the games' own motion detection picks."""

    def __init__(self, reader: Reader[Position]) -> None:
        self._reader, self._gate, self.moves = reader, MotionGate(), Moves()
        self.judged: tuple[Image, Position] | None = None  # the last picture that showed the board

    def watch(self, frame: Image, now: float) -> list[Event]:
        self._gate.interest = Interest([self.judged[1].outline] if self.judged else [], another_look=self.moves.pending)
        keyframe = self._gate.watch(frame, now)
        if keyframe is None or (keyframe.is_repeat and not self.moves.pending):
            return []
        if not keyframe.circumstances.still or (position := self._reader.follow(keyframe.image)).reason:
            self.moves.wait(now)
            return []
        self.judged = keyframe.image, position
        return self.moves.update(position, now)
