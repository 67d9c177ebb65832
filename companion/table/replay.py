"""Plays a recording through today's readers and referee."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from calibration.aim import Flaw
from calibration.errors import BadInput
from calibration.images import Point
from calibration.photos import load_photo
from companion.announce.announcer import Announcer, Wording
from companion.engine.rules import Refusal
from companion.engine.rulings import Outline, Throw
from companion.storage.box import Box, check_format
from companion.table import orders, snapshots
from companion.table.eyes import LearningEyes, Look
from companion.table.journal import MOST_BYTES
from companion.table.lines import DAMAGE, action_from_json, line
from companion.table.match import Match
from companion.table.recording import FORMAT, SCRIPT, frame_name, recordings_in
from companion.table.rolls import Area
from companion.table.runner import Runner
from companion.table.state import Circumstances, Memory, Seated, Session


class _Head(BaseModel):
    format: int
    journal: list[dict[str, Any]]
    questions: int
    rolling_area: Area | None
    journal_name: str = ""
    memory: Any = None
    asked: Any = None
    tumbles: tuple[Point, ...] = ()
    handled: tuple[Outline, ...] = ()
    entered: str | None = None


class _FirstMemory(BaseModel):
    """All that format 1 kept of a session, in its head."""

    seed: int
    blind: bool
    called: bool
    roll: str | None
    flaws: frozenset[Flaw] = frozenset()


class _Step(BaseModel):
    prime: int | None = None
    look: int | None = None
    order: Any = None
    circumstances: Circumstances
    said: list[dict[str, Any]] = []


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
        stored = json.loads(first)
        check_format(stored["format"], FORMAT, path)
        head = _Head.model_validate(stored)
        match = Match.from_head(head.journal[0])
        for move in head.journal[1:]:
            match = match.replayed(move)
        memory = _migrated(stored, match) if head.format == 1 else snapshots.from_json(head.memory, match.game)
        session = Session(match, memory, None, snapshots.from_json(head.asked, match.game), head.questions)
        # What follows the last line's end is nothing, or a line torn by a pulled plug.
        steps = [_Step.model_validate({**step, "circumstances": step}) for step in map(json.loads, rest[:-1])]
        for step in steps:
            if step.prime is None and step.look is None:
                step.order = action_from_json(step.order, orders.IN_GAME)
    except (OSError, Refusal, *DAMAGE):
        raise _damaged(path) from None
    return head, session, steps


def _damaged(path: Path) -> BadInput:
    return BadInput(f"{path} is damaged. Copy the recording again.")


def _migrated(stored: object, match: Match) -> Memory:
    old = _FirstMemory.model_validate(stored)
    throws = (Throw(old.roll),) if old.roll else ()
    return Memory(match.game.referee(), old.seed, blind=old.blind, flaws=old.flaws, called=old.called, throws=throws)


def _replay_one(folder: Path, announcer: Announcer) -> Iterator[str]:
    head, session, steps = read_script(folder / SCRIPT)
    if not session.match or not isinstance(session.memory, Memory):
        raise _damaged(folder / SCRIPT)
    game, runner = session.match.game, Runner(announcer)
    eyes = LearningEyes(Box(folder / "box"), game.name, head.rolling_area, head.journal_name, keeps=False)
    announcer.wording, runner.eyes, runner.session = Wording(game), eyes, session
    if head.format == 1:  # it kept no question, but began with the prompt
        with announcer.batch():
            runner.feed(Seated(session.match, replace(session.memory, sees_die=eyes.rolls is not None)))
    for number, step in enumerate(steps, 2):
        with announcer.batch() as said:
            if step.prime is not None:
                seen = eyes.see(Look(load_photo(folder / frame_name(step.prime)).image))
                runner.session = replace(runner.session, reading=seen.reading)
                if eyes.rolls:
                    eyes.rolls.tumbles, eyes.rolls.handled, eyes.rolls.entered = (
                        head.tumbles,
                        head.handled,
                        head.entered,
                    )
            elif step.look is not None:
                runner.look(Look(load_photo(folder / frame_name(step.look)).image, step.circumstances))
            else:
                runner.feed(step.order)
        if (now := json.loads(line(said))) != step.said:
            yield f"{folder / SCRIPT}, line {number}: then {json.dumps(step.said)}, now {json.dumps(now)}"
