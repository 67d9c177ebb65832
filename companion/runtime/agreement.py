"""Holds what the companion makes of a report today against what the family said was right."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from calibration.errors import BadInput
from companion.announce.announcer import Announcer
from companion.engine.rules import Refusal
from companion.runtime.replay import Replay, checked_subject, read_checked_photo, recordings_at
from companion.runtime.reports import FILE, FamilyWord
from companion.session.match import Match
from companion.storage.serialising import DAMAGE
from companion.vision.spec.parts import answer_in


def disagreements(folder: Path, announcer: Announcer) -> Iterator[str]:
    for report in recordings_at(folder):
        if not (word := FamilyWord.of(report)).corrects:
            raise BadInput(f"{report} does not say what was right. Replay it without --corrected.")
        found = _of_a_photo(report, word) if checked_subject(report) else _of_a_game(report, word, announcer)
        yield from (f"{report}: {difference}" for difference in found)


def _of_a_photo(report: Path, word: FamilyWord) -> Iterator[str]:
    told = read_checked_photo(report).as_json(lambda point: [])
    for where, right in word.answers or ():
        if (now := answer_in(told, where)) != right:
            yield f"{'.'.join(map(str, where))} is {json.dumps(now)}, and the family said {json.dumps(right)}"
    if word.not_this is not None and _without_words(told) == _without_words(word.not_this):
        yield "it reads as it did, and the family said that was wrong"


def _without_words(told: Any) -> Any:
    """They depend on the language."""
    if isinstance(told, dict):
        return {key: _without_words(value) for key, value in told.items() if key != "reason"}
    return [*map(_without_words, told)] if isinstance(told, list | tuple) else told


def _of_a_game(report: Path, word: FamilyWord, announcer: Announcer) -> Iterator[str]:
    replay = Replay(report, announcer)
    list(replay.differences())  # from what was said then, which is what the family went against
    replay.look_on()
    snapshot = replay.table.snapshot
    if snapshot.fault and (word.journal or snapshot.fault.name == word.no_fault):
        yield f"it calls the fault {snapshot.fault.name}, and the family said there was none"
    if word.journal and snapshot.session.match:
        try:
            right = Match.from_lines(word.journal)
        except (Refusal, *DAMAGE):
            raise BadInput(f"{report / FILE} is damaged. Copy the report again.") from None
        now = snapshot.session.match
        if _as_shown(now, snapshot.model) != _as_shown(replace(now, state=right.state), snapshot.model):
            yield f"the game stands at {now.state}, and the family said {right.state}"


def _as_shown(match: Match, model: Any) -> object:
    """All that the family could see of it. The way that led there may differ."""
    game, state = match.game, match.state
    return game.scoreboard(state), game.questions.prompt(state).event, game.artist.draw(state, model, None)
