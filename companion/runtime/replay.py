"""Plays a recording through today's readers and referee."""

import json
from collections.abc import Iterator
from dataclasses import is_dataclass, replace
from importlib import import_module
from pathlib import Path
from random import Random
from typing import Any

from pydantic import BaseModel

from calibration.errors import BadInput
from calibration.photos import load_photo
from companion.announce.announcer import Announcement, Announcer
from companion.engine import histories, rules, rulings
from companion.engine.game import Game
from companion.engine.rules import Event, Refusal, event
from companion.runtime import older_recordings
from companion.runtime.die_tracker import Area, Traces
from companion.runtime.keyframes import Keyframe
from companion.runtime.perception import Perception
from companion.runtime.recording import FORMAT, SCRIPT, frame_name, recordings_in
from companion.runtime.system_events import Wake
from companion.runtime.table import FRAME_SECONDS, Table
from companion.session import commands, state
from companion.session.journal import MOST_BYTES
from companion.session.match import Match
from companion.session.state import Circumstances, Memory, Seated, Session
from companion.storage.box import Box, check_format
from companion.storage.serialising import DAMAGE, from_named, from_tagged, line
from companion.teaching.model_store import reader_of
from companion.teaching.subjects import subject_named
from companion.vision.spec.sight import Reading

MOST_EXTRA_LOOKS = 16


class _Head(BaseModel):
    format: int
    journal: list[dict[str, Any]]
    questions: int
    rolling_area: Area | None
    journal_name: str = ""
    traces: Traces = Traces()


class _Step(BaseModel):
    prime: int | None = None
    look: int | None = None
    order: Any = None
    circumstances: Circumstances
    said: list[dict[str, Any]] = []


class _Transcript(list[Event]):
    def hear(self, announcement: Announcement) -> None:
        if not announcement.is_aside:
            self.append(announcement.event)

    def hush(self) -> None:
        pass


def replay(folder: Path, announcer: Announcer) -> Iterator[str]:
    """Announces the rulings again, and yields each difference from what was announced then."""
    for recording in recordings_at(folder):
        if checked_subject(recording):
            announcer.say(event("photo_checked", words=read_checked_photo(recording).words()))
        else:
            yield from Replay(recording, announcer).differences()


def recordings_at(folder: Path) -> list[Path]:
    recordings = [folder] if (folder / SCRIPT).is_file() else recordings_in(folder)
    if not recordings:
        raise BadInput(f"{folder} holds no recording. Give the folder of play --record, or an unzipped report.")
    return recordings


def checked_subject(folder: Path) -> str | None:
    """Of a report that is one photo from Check."""
    try:
        with (folder / SCRIPT).open("rb") as file:
            head = json.loads(file.readline(MOST_BYTES))
        check_format(head["format"], FORMAT, folder / SCRIPT)
        return subject_named(head["check"]) if "check" in head else None
    except (OSError, *DAMAGE):
        raise BadInput(f"{folder / SCRIPT} is damaged. Copy the recording again.") from None


def read_checked_photo(folder: Path) -> Reading:
    reader = reader_of(Box(folder / "box"), checked_subject(folder) or "")
    reading: Reading = reader.read(load_photo(folder / frame_name(1)).image)
    return reading


def read_script(path: Path) -> tuple[_Head, Session, list[_Step]]:
    try:
        with path.open("rb") as file:
            first, *rest = file.read(MOST_BYTES).split(b"\n")
        # What follows the last line's end is nothing, or a line torn by a pulled plug.
        stored, lines = json.loads(first), [json.loads(step) for step in rest[:-1]]
        check_format(stored["format"], FORMAT, path)
        match = Match.from_lines(stored["journal"])
        kinds = kinds_in(match.game)
        if stored["format"] < FORMAT:
            stored, lines = older_recordings.upgraded(stored, lines, match.game, kinds.__getitem__)
        memory, asked = (from_tagged(stored.get(name), kinds.__getitem__) for name in ("memory", "asked"))
        head, steps = (
            _Head.model_validate(stored),
            [_Step.model_validate({**one, "circumstances": one}) for one in lines],
        )
        for step in steps:
            if step.prime is None and step.look is None:
                step.order = from_named(step.order, commands.IN_GAME)
        if not isinstance(memory, Memory):
            raise TypeError("it holds no memory")
    except (OSError, Refusal, *DAMAGE):
        raise BadInput(f"{path} is damaged. Copy the recording again.") from None
    return head, Session(match, memory, None, asked, head.questions), steps


def kinds_in(game: Game[Any, Any, Any]) -> dict[str, type]:
    """By name: all that a session of that game can remember."""
    modules = histories, rules, rulings, commands, state, import_module(game.referee.__module__), game.rules
    found = (kind for module in modules for kind in vars(module).values())
    return {kind.__name__: kind for kind in found if isinstance(kind, type) and is_dataclass(kind)}


class Replay:
    def __init__(self, folder: Path, listening: Announcer) -> None:
        self._folder, (self._head, session, self._steps) = folder, read_script(folder / SCRIPT)
        assert session.match and session.memory
        box, head, self._said = Box(folder / "box"), self._head, _Transcript()
        perception = Perception(box, session.match.game.name, head.rolling_area, head.journal_name, keeps=False)
        self.table = Table(box, Announcer(*listening.listeners, self._said), Random(0), keeps=False)
        self._pipeline, self._last = self.table.resume_at(session, perception), list[Keyframe]()
        if head.format == 1:  # it kept no question, but began with the prompt
            self.table.feed(Seated(session.match, replace(session.memory, sees_die=perception.die is not None)))

    def differences(self) -> Iterator[str]:
        for number, step in enumerate(self._steps, 2):
            self._said.clear()
            if step.prime is not None:
                self._prime(self._keyframe(step.prime, Circumstances()))
            elif step.look is not None:
                self._look(self._keyframe(step.look, step.circumstances))
            else:
                self.table.follow_recorded(step.order)
            if not _holds(now := json.loads(line(self._said)), step.said):
                yield f"{self._folder / SCRIPT}, line {number}: then {json.dumps(step.said)}, now {json.dumps(now)}"

    def look_on(self) -> None:
        """At the last table, as long as the referee wants to. Today's may need a look that the recorded one did not."""
        while self._last and self.table.session.wants_look and len(self._last) < MOST_EXTRA_LOOKS:
            then = self._last[-1].circumstances
            now = Circumstances(then.seconds + FRAME_SECONDS, then.still, hidden=then.hidden, covered=then.covered)
            self._last.append(keyframe := Keyframe(self._last[-1].image, now))
            self._pipeline.queue.put(keyframe)
            self.table.obey(Wake())

    def _keyframe(self, frame: int, circumstances: Circumstances) -> Keyframe:
        return Keyframe(load_photo(self._folder / frame_name(frame)).image, circumstances)

    def _prime(self, keyframe: Keyframe) -> None:
        perception = self._pipeline.perception
        self.table.session = replace(self.table.session, reading=perception.observe(keyframe).reading)
        if perception.die:
            perception.die.traces = self._head.traces

    def _look(self, keyframe: Keyframe) -> None:
        self._last = self._last if keyframe.circumstances.mid_reach else [keyframe]
        self._pipeline.queue.put(keyframe)
        self.table.obey(Wake())


def _holds(now: Any, then: Any) -> bool:
    """Whether all that was said then is said now. A later release may add facts to an event."""
    if isinstance(now, dict) and isinstance(then, dict):
        return all(key in now and _holds(now[key], fact) for key, fact in then.items())
    if isinstance(now, list) and isinstance(then, list):
        return len(now) == len(then) and all(map(_holds, now, then))
    return bool(now == then)
