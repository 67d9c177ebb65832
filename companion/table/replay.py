"""Plays a recording through today's readers and referee."""

import json
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

from pydantic import BaseModel

from calibration.aim import Flaw
from calibration.box import Box, check_format
from calibration.errors import BadInput
from calibration.photos import load_photo
from companion.announce.announcer import Announcer, Wording
from companion.engine.rules import Refusal
from companion.table import orders
from companion.table.dialogue import Dialogue
from companion.table.eyes import LearningEyes
from companion.table.journal import MOST_BYTES
from companion.table.lines import DAMAGE, action_from_json, line
from companion.table.match import Match
from companion.table.recording import FORMAT, SCRIPT, frame_name, recordings_in
from companion.table.rolls import Area
from companion.table.sitting import Look, Sitting


class _Head(BaseModel):
    journal: list[dict[str, Any]]
    seed: int
    questions: int
    blind: bool
    called: bool
    roll: str | None
    rolling_area: Area | None
    flaws: frozenset[Flaw] = frozenset()
    journal_name: str = ""


class _Step(BaseModel):
    prime: int | None = None
    look: int | None = None
    still: bool = True
    fresh: bool = False
    order: Any = None
    said: list[dict[str, Any]] = []


def replay(folder: Path, announcer: Announcer) -> Iterator[str]:
    """Announces the rulings again, and yields each difference from what was announced then."""
    recordings = [folder] if (folder / SCRIPT).is_file() else recordings_in(folder)
    if not recordings:
        raise BadInput(f"{folder} holds no recording. Give the folder of play --record, or an unzipped report.")
    for recording in recordings:
        yield from _replay_one(recording, announcer)


def read_script(path: Path) -> tuple[_Head, Match, list[_Step]]:
    try:
        with path.open("rb") as file:
            first, *rest = file.read(MOST_BYTES).split(b"\n")
        stored = json.loads(first)
        check_format(stored["format"], FORMAT, path)
        head = _Head.model_validate(stored)
        match = Match.from_head(head.journal[0])
        for move in head.journal[1:]:
            match.replay(move)
        # What follows the last line's end is nothing, or a line torn by a pulled plug.
        steps = [_Step.model_validate_json(step) for step in rest[:-1]]
        for step in steps:
            if step.prime is None and step.look is None:
                step.order = action_from_json(step.order, orders.IN_GAME)
    except (OSError, Refusal, *DAMAGE):
        raise BadInput(f"{path} is damaged. Copy the recording again.") from None
    return head, match, steps


def _replay_one(folder: Path, announcer: Announcer) -> Iterator[str]:
    head, match, steps = read_script(folder / SCRIPT)
    eyes = LearningEyes(Box(folder / "box"), match.game.name, head.rolling_area, head.journal_name, keeps=False)
    announcer.wording = Wording(match.game)
    sitting = Sitting(match, eyes, announcer, Dialogue(announcer, head.questions), Random(head.seed))
    sitting.blind, sitting.flaws = head.blind, head.flaws
    with announcer.breath():
        sitting.prompt()
    sitting.called = head.called
    if eyes.rolls:
        eyes.rolls.pending = head.roll
    for number, step in enumerate(steps, 2):
        with announcer.breath() as said:
            if step.prime is not None:
                sitting.prime(load_photo(folder / frame_name(step.prime)).image)
            elif step.look is not None:
                sitting.look(Look(load_photo(folder / frame_name(step.look)).image, step.still, step.fresh))
            else:
                sitting.obey(step.order)
        if (now := json.loads(line(said))) != step.said:
            yield f"{folder / SCRIPT}, line {number}: then {json.dumps(step.said)}, now {json.dumps(now)}"
