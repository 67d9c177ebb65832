"""Turns the scripts of recordings in formats 1 and 2 into today's."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

from pydantic import BaseModel

from calibration.aim import Flaw
from companion.engine.game import Game
from companion.engine.rulings import Throw
from companion.session.state import Memory
from companion.storage.serialising import from_tagged, tagged

Line = dict[str, Any]

KEYFRAME_SECONDS = 0.2  # they counted keyframes, and kept no time


class _FirstMemory(BaseModel):
    """All that format 1 kept of a session, in its head."""

    seed: int
    blind: bool
    called: bool
    roll: str | None
    flaws: frozenset[Flaw] = frozenset()


def upgraded(
    head: Line, steps: list[Line], game: Game[Any, Any, Any], kind_named: Callable[[str], type]
) -> tuple[Line, list[Line]]:
    memory = _first_memory(head, game) if head["format"] == 1 else _second_memory(head, game, kind_named)
    traces = {name: head.get(name, ()) for name in ("tumbles", "handled")}
    renamed = [{"gap": step.get("lapse", False), "mid_reach": step.get("glimpse", False), **step} for step in steps]
    for number, step in enumerate((step for step in renamed if "look" in step), 1):
        step["seconds"] = number * KEYFRAME_SECONDS
    return {**head, "memory": tagged(memory, attrgetter("__name__")), "traces": traces}, renamed


def _first_memory(head: Line, game: Game[Any, Any, Any]) -> Memory:
    old = _FirstMemory.model_validate(head)
    throws = (Throw(old.roll),) if old.roll else ()
    return Memory(game.referee(), old.seed, blind=old.blind, flaws=old.flaws, called=old.called, throws=throws)


def _second_memory(head: Line, game: Game[Any, Any, Any], kind_named: Callable[[str], type]) -> Memory:
    def kind(name: str) -> Callable[..., Any]:
        return dict if name in ("Memory", game.referee.__name__) else kind_named(name)

    old = from_tagged(head["memory"], kind)
    agreeing, looks = old.pop("agreeing"), old.pop("looks")
    return Memory(
        game.referee.from_format_2(old.pop("referee")),
        gap=old.pop("lapse"),
        entered=head.get("entered"),
        seen_at=(1 - agreeing) * KEYFRAME_SECONDS,
        changed_at=(1 - looks) * KEYFRAME_SECONDS if looks else None,
        **old,
    )
