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
from companion.engine.rules import Event, Refusal
from companion.runtime import older_recordings
from companion.runtime.die_tracker import Area, Traces
from companion.runtime.keyframes import Keyframe
from companion.runtime.perception import Perception
from companion.runtime.recording import FORMAT, SCRIPT, frame_name, recordings_in
from companion.runtime.system_events import Wake
from companion.runtime.table import Table
from companion.session import commands, state
from companion.session.journal import MOST_BYTES
from companion.session.match import Match
from companion.session.state import Circumstances, Memory, Seated, Session
from companion.storage.box import Box, check_format
from companion.storage.serialising import DAMAGE, from_named, from_tagged, line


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
        self.append(announcement.event)

    def hush(self) -> None:
        pass


def replay(folder: Path, announcer: Announcer) -> Iterator[str]:
    """Announces the rulings again, and yields each difference from what was announced then."""
    recordings = [folder] if (folder / SCRIPT).is_file() else recordings_in(folder)
    if not recordings:
        raise BadInput(f"{folder} holds no recording. Give the folder of play --record, or an unzipped report.")
    for recording in recordings:
        yield from _replay_one(recording, announcer)


def read_script(path: Path) -> tuple[_Head, Session, list[_Step]]:
    try:
        with path.open("rb") as file:
            first, *rest = file.read(MOST_BYTES).split(b"\n")
        # What follows the last line's end is nothing, or a line torn by a pulled plug.
        stored, lines = json.loads(first), [json.loads(step) for step in rest[:-1]]
        check_format(stored["format"], FORMAT, path)
        match = Match.from_head(stored["journal"][0])
        for move in stored["journal"][1:]:
            match = match.replayed(move)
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


def _replay_one(folder: Path, listening: Announcer) -> Iterator[str]:
    head, session, steps = read_script(folder / SCRIPT)
    assert session.match and session.memory
    box, said = Box(folder / "box"), _Transcript()
    perception = Perception(box, session.match.game.name, head.rolling_area, head.journal_name, keeps=False)
    table = Table(box, Announcer(*listening.listeners, said), Random(0), keeps=False)
    pipeline = table.resume_at(session, perception)
    if head.format == 1:  # it kept no question, but began with the prompt
        table.feed(Seated(session.match, replace(session.memory, sees_die=perception.die is not None)))
    for number, step in enumerate(steps, 2):
        said.clear()
        if step.prime is not None:
            seen = perception.observe(Keyframe(load_photo(folder / frame_name(step.prime)).image))
            table.session = replace(table.session, reading=seen.reading)
            if perception.die:
                perception.die.traces = head.traces
        elif step.look is not None:
            pipeline.queue.put(Keyframe(load_photo(folder / frame_name(step.look)).image, step.circumstances))
            table.obey(Wake())
        else:
            table.follow_recorded(step.order)
        if (now := json.loads(line(said))) != step.said:
            yield f"{folder / SCRIPT}, line {number}: then {json.dumps(step.said)}, now {json.dumps(now)}"
