"""A tune and a light for each cue, so that a game can be followed with no voice."""

from dataclasses import dataclass, replace

from companion.engine.saying import Cue, Saying

GREEN, AMBER, RED = ("green",), ("amber",), ("red",)
# A piezo is loudest high up, so these are the notes of the sixth octave and the C above, in hertz.
C, D, E, F, G, A, HIGH_C = 1047, 1175, 1319, 1397, 1568, 1760, 2093
LOW = 392
BEEP_SECONDS, BEEP_GAP_SECONDS = 0.18, 0.3  # slow enough for a four-year-old to count along
TICK_SECONDS = 0.05
FACES = ((C, GREEN), (D, AMBER), (E, RED), (G, GREEN + AMBER), (A, AMBER + RED), (HIGH_C, GREEN + RED))


@dataclass(frozen=True)
class Note:
    hertz: int  # 0 is a rest
    seconds: float
    lights: tuple[str, ...] = ()
    signal: str = ""  # spoken as it begins


@dataclass(frozen=True)
class Tune:
    notes: tuple[Note, ...]
    afterglow: tuple[str, ...] = ()  # stays lit until the next tune


def _play(lights: tuple[str, ...], seconds: float, *pitches: int, gap: float = 0.02) -> tuple[Note, ...]:
    return tuple(note for pitch in pitches for note in (Note(pitch, seconds, lights), Note(0, gap)))


TUNES = {
    Cue.READY: Tune(_play(GREEN, 0.12, C, G)),
    Cue.START: Tune(_play(RED, 0.25, C, gap=0.5) + _play(AMBER, 0.25, C, gap=0.5) + _play(GREEN, 0.6, HIGH_C)),
    Cue.STOP: Tune(_play(AMBER, 0.1, HIGH_C, G, HIGH_C, G), AMBER),
    Cue.RIGHT: Tune(_play(GREEN, 0.1, E, HIGH_C), GREEN),
    Cue.PITY: Tune(_play(AMBER, 0.16, E, C)),
    Cue.FAULT: Tune(_play(RED, 0.6, LOW), RED),
    Cue.ASK: Tune(_play(AMBER, 0.07, D, A), AMBER),
    Cue.TURN: Tune(_play(GREEN, 0.05, G)),
    Cue.ROLL: Tune(_play((), 0.02, A, F, G, E)),
    Cue.WARNING: Tune(_play(RED + AMBER, 0.2, A, E, A, E), AMBER),
    Cue.FANFARE: Tune(_play(GREEN, 0.12, C, E, G) + _play(GREEN, 0.5, HIGH_C), GREEN),
    Cue.WIN: Tune(_play(GREEN + AMBER, 0.14, G, G, G, HIGH_C, G, A) + _play(GREEN, 0.9, HIGH_C), GREEN),
    Cue.LOSS: Tune(_play(RED, 0.35, F, E, D) + _play(RED, 0.8, C), RED),
}
COUNTED_IN = {Cue.FAULT: (C, RED), Cue.ASK: (A, AMBER), Cue.TURN: (G, GREEN)}


def tune_for(saying: Saying) -> Tune | None:
    tune = TUNES.get(saying.cue)
    if tune is None or not saying.count:
        return tune and _signalling(tune, saying.signal)
    pitch, lights = COUNTED_IN.get(saying.cue) or FACES[(saying.count - 1) % len(FACES)]
    beeps = _play(lights, BEEP_SECONDS, *[pitch] * saying.count, gap=BEEP_GAP_SECONDS)
    return Tune((*tune.notes, Note(0, BEEP_GAP_SECONDS), *beeps), tune.afterglow)


def head_start(seconds: int, first: str, second: str) -> Tune:
    """Two starts, so many seconds apart, with a tick for each second between them."""
    one, other = (_signalling(TUNES[Cue.START], signal).notes for signal in (first, second))
    ticks, rest = divmod(max(0, seconds - sum(note.seconds for note in one)), 1)
    return Tune((*one, Note(0, rest), *_play(AMBER, TICK_SECONDS, *[G] * int(ticks), gap=1 - TICK_SECONDS), *other))


def _signalling(tune: Tune, signal: str) -> Tune:
    *before, last, rest = tune.notes
    return replace(tune, notes=(*before, replace(last, signal=signal), rest))
