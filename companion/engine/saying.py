"""An event in words and sound."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Literal

from companion.engine.rules import Event


class Cue(Enum):
    """Each has its own tune and light."""

    NONE = "none"  # words only
    READY = "ready"  # the companion is awake
    START = "start"  # "Ready! Go!"
    STOP = "stop"  # hands off
    RIGHT = "right"
    PITY = "pity"  # bad luck, but nobody's mistake
    FAULT = "fault"  # then `count` beeps
    ASK = "ask"  # then `count` beeps
    TURN = "turn"  # then `count` beeps: whose turn, from 1
    ROLL = "roll"  # `count` is the face's number, from 1; each has its own pitch, beeps and light
    WARNING = "warning"
    FANFARE = "fanfare"
    WIN = "win"
    LOSS = "loss"


SoundEffect = Literal["siren", "splash", "miaow", "cheer"]
LEVELS = ("guide", "quiet")  # of the voice
PLAYER_LEVELS = ("little", "child", "grown-up")
# always: spoken at both levels of the voice. guide: at that level only. lesson and once: there too, only until the
# family knows it. choice: a lesson that is a question, and that the table can answer as well as a button.
Need = Literal["always", "guide", "lesson", "once", "choice"]


@dataclass(frozen=True)
class Saying:
    text: str
    cue: Cue = Cue.NONE
    count: int = 0
    signal: str = ""  # the end of the text, to be spoken on the last note of the tune
    need: Need = "always"
    brief: str = ""  # spoken where the text is not needed
    effect: SoundEffect | None = None  # heard before the words
    others: tuple[str, ...] = ()  # wordings of the text and of the brief, which the voice takes in turn
    other_briefs: tuple[str, ...] = ()
    again: str = ""  # spoken where the text has only just been
    is_for_beginners: bool = False  # a child gathers it from the table, so a player of the level "child" is spared it


def called(*names: str) -> str:
    """Each name is a sentence of its own, since "Player 2" is a number too, and a small child can hold only one."""
    return " ".join(f"{name}!" for name in names)


Name = Callable[[int], str]  # from a seat to what its player is called
Phrases = Mapping[str, Callable[[Event, Name], Saying]]  # by the event's name
