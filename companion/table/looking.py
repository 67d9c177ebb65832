"""What a session makes of a look: it asks the referee, and decides when to believe the ruling."""

from companion.engine.answers import which_player
from companion.engine.rules import GiveTurn, Roll, event
from companion.engine.rulings import Fault, Moves, Question, Remark, Ruling, SecondThrow, Throw, Unsure, View
from companion.table.draft import Draft, roll_is_due
from companion.table.state import AGREEING_LOOKS, PATIENT_LOOKS, UNSURE_LOOKS, Circumstances, Hush, Seen

MOST_MOVES = 30  # that one look can explain
MOST_THROWS = 8  # waiting for the table to show their moves


def look(draft: Draft, seen: Seen) -> None:
    now = seen.circumstances
    if now.glimpse:
        _glimpse(draft, seen)
        return
    draft.change(reading=seen.reading)
    looks = 1 if now.fresh or not now.still else draft.memory.looks + 1
    draft.note(looks=looks, settled=not seen.die_in_doubt, witnessed=now.still, lapse=draft.memory.lapse or now.lapse)
    if not _camera_is_sound(draft, seen):
        return
    if isinstance(seen.die, Throw):
        thrown = [throw for throw in draft.memory.throws if throw.is_roll]
        # A die that is pushed after it was set down may still have been rolled before that.
        waiting = draft.memory.throws if seen.die.how == "pushed" else thrown
        draft.note(throws=(*waiting, seen.die)[-MOST_THROWS:])
    if not _is_put_back(draft, seen):
        return
    moves = draft.match.moves
    ruling, doubt = _play_what_is_shown(draft, seen)
    prompt = draft.match.moves != moves
    if ruling is None and now.still:
        prompt |= _all_is_well(draft, seen)
    elif ruling is not None:
        _consider(draft, ruling, now)
    if doubt and not draft.match.is_over and not isinstance(ruling, Question):  # one question, and that one cannot wait
        draft.note(lapse=draft.memory.lapse and isinstance(ruling, Moves))
        draft.ask(doubt[1], "doubt", doubt[0])
        draft.look_again()
    elif prompt and not draft.memory.standing and not (doubt and ruling):
        draft.prompt()
    if isinstance(seen.die, str) and not draft.memory.standing and roll_is_due(draft.match):
        draft.do(event(seen.die))
        if seen.die == "die_unreadable":
            draft.ask_by_hand("hand")


def may_have_played_on(draft: Draft) -> bool:
    """While nothing was seen. A fault that stood before is not excused by that."""
    return draft.memory.lapse or not isinstance(draft.memory.standing, Fault)


def sight_changes(draft: Draft) -> None:
    mode = "paused" if draft.memory.mode == "paused" else "playing"
    draft.note(standing=None, witnessed=False, lapse=may_have_played_on(draft), mode=mode)
    if draft.session.is_watching:
        draft.prompt()


def whose_turn(draft: Draft) -> Question | None:
    """A doubt about the last move: each choice is that move, and then the turn given to somebody."""
    match = draft.match
    seating = match.game.seating(match.state)
    if seating.turn is None or match.is_over:
        return None
    return which_player(event("whose_turn"), seating.playing, lambda seat: (*match.actions, GiveTurn(seat)))


def _glimpse(draft: Draft, seen: Seen) -> None:
    ruling = draft.memory.referee.judge(draft.match.state, View(seen.reading, still=False, glimpse=True))
    if draft.memory.mode == "playing" and isinstance(ruling, Moves) and draft.play(ruling.actions):
        draft.prompt()


def _camera_is_sound(draft: Draft, seen: Seen) -> bool:
    """A flaw takes two looks: one dark frame is only a sleeve."""
    memory = draft.memory
    draft.note(suspected=seen.flaws)
    if seen.flaws != memory.flaws:
        if seen.flaws and seen.flaws != memory.suspected:
            draft.note(settled=False)
        else:
            draft.note(flaws=seen.flaws)
            draft.do(event("camera_odd", flaws=sorted(seen.flaws)) if seen.flaws else event("camera_back"))
            sight_changes(draft)
    return not seen.flaws


def _is_put_back(draft: Draft, seen: Seen) -> bool:
    memory, now = draft.memory, seen.circumstances
    if memory.mode == "playing" or not now.still:
        return memory.mode == "playing"
    if memory.mode == "putting_back" and memory.referee.agrees(draft.match.state, seen.reading):
        draft.note(throws=(), mode="put_back", lapse=False)
        # Where only buckets or medals go back, the camera cannot tell when that is done: Go or the next move does.
        if now.fresh and not draft.session.asked:
            draft.prompt()
    elif memory.mode == "put_back" and (now.fresh or memory.called):
        draft.note(mode="playing")
    return draft.memory.mode == "playing"


def _play_what_is_shown(draft: Draft, seen: Seen) -> tuple[Ruling | None, tuple[int, Question] | None]:
    """Returns the ruling that is left; and the one question about what had to be guessed, with its move."""
    now, ruling = seen.circumstances, None
    doubt: tuple[int, Question] | None = None
    behind, told = draft.memory.behind or (now.lapse and draft.match.moves > 0), False
    for _ in range(MOST_MOVES):
        memory, state = draft.memory, draft.match.state
        view = View(seen.reading, memory.throws, now.still, memory.called, now.covered, memory.lapse, memory.guessed)
        referee = memory.referee.noting(state, view)
        ruling = referee.judge(state, view)
        agreeing = memory.agreeing + 1 if _is_the_same(ruling, memory.seen) else 1
        draft.note(referee=referee, seen=ruling, agreeing=agreeing)
        if not isinstance(ruling, Moves) or (ruling.harsh and agreeing < AGREEING_LOOKS and not told):
            break
        if ruling.guessed and not (now.still and not now.hidden):  # half a table would give a wrong guess
            break
        if ruling.guessed and not told:
            draft.do(Hush(), event("caught_up"))
            told = True
        played = draft.play(ruling.actions, quietly=ruling.guessed)
        draft.note(throws=memory.throws[ruling.throws :], guessed=memory.guessed or ruling.guessed)
        behind |= ruling.guessed or (memory.lapse and any(isinstance(action, Roll) for action in ruling.actions))
        doubt = (draft.match.moves, ruling.doubt) if ruling.doubt and played else doubt
        if not played or draft.match.is_over:
            return None, None
    behind &= not (draft.session.asked and draft.session.asked.why == "doubt" and not now.lapse)
    draft.note(behind=behind and isinstance(ruling, Moves) and not doubt)
    if behind and not doubt and not isinstance(ruling, Moves | Question) and (question := whose_turn(draft)):
        draft.note(guessed=True)
        doubt = draft.match.moves, question
    return ruling, doubt


def _is_the_same(one: Ruling | None, other: Ruling | None) -> bool:
    return one == other or (isinstance(one, Unsure) and isinstance(other, Unsure))


def _all_is_well(draft: Draft, seen: Seen) -> bool:
    """Returns whether somebody is waiting to hear what comes next."""
    memory = draft.memory
    if seen.circumstances.hidden and not memory.called:
        return False
    # What was only pushed or set down waits for the move that would make it a roll.
    waiting = tuple(throw for throw in memory.throws if not throw.is_roll) if roll_is_due(draft.match) else ()
    draft.note(called=False, standing=None, throws=waiting, lapse=False)
    if isinstance(memory.standing, Fault):
        draft.do(Hush(), event("mended"))
    return memory.called or memory.standing is not None


def _looks_needed(ruling: Ruling, now: Circumstances) -> int:
    if isinstance(ruling, Unsure):
        return PATIENT_LOOKS if now.covered else UNSURE_LOOKS
    if isinstance(ruling, Question) and ruling.event.name == "was_it_a_roll":
        return PATIENT_LOOKS  # the move that follows may yet tell
    return AGREEING_LOOKS + bool(now.covered)


def _consider(draft: Draft, ruling: Ruling, now: Circumstances) -> None:
    memory = draft.memory
    under_a_hand = now.hidden and isinstance(ruling, Unsure | SecondThrow | Remark) and not memory.called
    if not isinstance(ruling, Moves) and (under_a_hand or not now.still):
        draft.note(agreeing=0)
        return
    if isinstance(ruling, Moves) or memory.agreeing < _looks_needed(ruling, now):
        draft.note(settled=False)
        return
    draft.note(called=False)
    if isinstance(ruling, SecondThrow):
        draft.note(throws=(), seen=None, standing=None)
        draft.do(Hush(), event("second_throw"))
        draft.prompt()
        return
    if _is_the_same(ruling, memory.standing) and not memory.called:
        return
    if memory.standing or memory.called:
        draft.do(Hush())
    nothing_in_view = isinstance(ruling, Unsure) and not (draft.session.reading and draft.session.reading.detections)
    draft.note(standing=ruling, lapse=nothing_in_view or (memory.lapse and not isinstance(ruling, Fault)))
    if (asked := draft.session.asked) and (asked.why != "hand" or not isinstance(ruling, Remark)):
        draft.close()
    if isinstance(ruling, Question):
        draft.ask(ruling, "ruling")
        return
    draft.do(ruling.event)
    if isinstance(ruling, Unsure):
        draft.ask_by_hand("ruling")
