"""What a session makes of a keyframe: it asks the referee, and decides when to believe the ruling."""

from dataclasses import replace

from companion.engine.answers import lost_track
from companion.engine.rules import event
from companion.engine.rulings import Fault, Moves, Question, Remark, Ruling, SecondThrow, Throw, Unsure, View
from companion.session import belief
from companion.session.state import Circumstances, Hush, Observation, side_of_all
from companion.session.transition import Transition

# How long a ruling has to hold, in the frames' own time. It takes two keyframes at least.
AGREEING_SECONDS = 0.1  # for a fault, a question, a remark, or a move that goes against a player
COVERED_SECONDS = 0.35  # for the same while a hand is about; and before a doubt becomes a question
PATIENT_SECONDS = 1.35  # for a doubt while a hand is about, and may be holding what is missing
MOST_MOVES = 30  # that one keyframe can explain
MOST_THROWS = 8  # waiting for the table to show their moves
SECOND_THROW = "second_throw"

Doubt = tuple[int, Question]  # about what had to be guessed, with its move


def observe(change: Transition, seen: Observation) -> None:
    """A press is about the table as it was then, so it means nothing to a keyframe from before it."""
    if not change.session.is_watching:
        return
    called, moves = change.memory.called, change.match.moves
    if seen.circumstances.mid_reach:
        _judge_mid_reach(change, seen)
    elif seen.circumstances.early:
        change.note(called=False)
        _judge(change, seen)
        change.note(called=called and change.match.moves == moves)
        change.look_again()
    else:
        _judge(change, seen)
        change.note(entered=None)


def may_have_played_on(change: Transition) -> bool:
    """While nothing was seen. A fault that stood before is not excused by that."""
    return change.memory.gap or not isinstance(change.memory.standing, Fault)


def sight_changes(change: Transition) -> None:
    mode = "paused" if change.memory.mode == "paused" else "playing"
    change.note(standing=None, witnessed=False, gap=may_have_played_on(change), mode=mode, accepting=False)
    if change.session.is_watching:
        change.prompt()


def _judge(change: Transition, seen: Observation) -> None:
    now = seen.circumstances
    _note_circumstances(change, seen)
    if not _camera_is_sound(change, seen):
        return
    has_rolled = _note_throws(change, seen)
    if change.memory.accepting:
        if now.still and not now.early:
            belief.carry_on_from_the_table(change)
        return
    if not _is_put_back(change, seen):
        return
    match, standing = change.match, change.memory.standing
    if has_rolled and isinstance(standing, Question) and standing.goes_on:
        belief.go_on_unanswered(change, standing)
    elif has_rolled and isinstance(standing, Fault):  # they play on, so it is to be said again
        change.note(standing=None)
    ruling, doubt = _play_what_is_shown(change, seen) if change.session.is_watching else (None, None)
    is_whole = now.still and not now.hidden and not now.early
    if change.memory.gap and is_whole and not isinstance(ruling, Moves | Question | Unsure):
        belief.close_gap(change, die_has_moved=bool(change.memory.throws))
    elif now.dropped and ruling is None and change.match is match and not change.memory.throws:
        belief.doubt_a_dropped_step(change)
    prompt = change.match is not match
    if ruling is None and now.still:
        prompt |= _all_is_well(change, seen)
    elif ruling is not None:
        _consider(change, ruling, now)
    doubt = belief.one_doubt(change, doubt)
    if doubt and not isinstance(ruling, Question):  # that one cannot wait
        change.ask(doubt[1], "doubt", doubt[0])
        change.look_again()
    elif prompt and not change.memory.standing and not (doubt and ruling):
        change.prompt()
    if seen.die == "second_die":
        change.do(event(seen.die))
    elif seen.die and not change.memory.standing and change.match.roll_is_due:
        change.do(event(seen.die))
        if seen.die == "die_unreadable":
            change.ask_by_hand("hand")


def _note_circumstances(change: Transition, seen: Observation) -> None:
    now, memory = seen.circumstances, change.memory
    is_new = now.fresh or not now.still or memory.changed_at is None
    change.update(reading=seen.reading)
    change.note(
        now=now.seconds,
        changed_at=now.seconds if is_new else memory.changed_at,
        settled=not seen.die_in_doubt,
        witnessed=now.still,
        gap=memory.gap or now.gap,
        behind=memory.behind or (now.gap and not change.match.roll_is_due),  # not every turn moves the die
        missed=memory.missed + len(now.dropped),
        side=side_of_all(now.arms) if now.arms else memory.side,
    )


def _note_throws(change: Transition, seen: Observation) -> bool:
    """Returns whether the die has been rolled."""
    memory, throws, has_rolled = change.memory, list(change.memory.throws), False
    for throw in seen.throws:
        if seen.late and throw is seen.throws[-1]:
            if not throws or throws[-1].how != "unread":  # its move has told its face already
                continue
            side, throws = throws[-1].side if throw.side is None else throw.side, throws[:-1]
            throw = Throw(throw.face, "thrown" if throw.how == "set_down" else throw.how, side)
        if throw.face == memory.entered:
            continue
        if memory.gap and throw.how != "thrown":
            throw = Throw(throw.face, "lying")
        # A die that is pushed after it was set down may still have been rolled before that.
        throws = [one for one in throws if one.how != "pushed" and (one.how, throw.how) != ("set_down",) * 2] + [throw]
        has_rolled |= throw.is_roll
    change.note(throws=tuple(throws[-MOST_THROWS:]))
    return has_rolled


def _judge_mid_reach(change: Transition, seen: Observation) -> None:
    ruling = change.memory.referee.judge(change.match.state, View(seen.reading, still=False, mid_reach=True))
    if change.memory.mode == "playing" and isinstance(ruling, Moves) and change.play(ruling.actions):
        change.prompt()


def _camera_is_sound(change: Transition, seen: Observation) -> bool:
    """A flaw takes two keyframes: one dark frame is only a sleeve."""
    memory = change.memory
    change.note(suspected=seen.flaws)
    if seen.flaws != memory.flaws:
        if seen.flaws and seen.flaws != memory.suspected:
            change.look_again()
        else:
            change.note(flaws=seen.flaws)
            change.do(event("camera_odd", flaws=sorted(seen.flaws)) if seen.flaws else event("camera_back"))
            sight_changes(change)
    return not seen.flaws


def _is_put_back(change: Transition, seen: Observation) -> bool:
    memory, now = change.memory, seen.circumstances
    if memory.mode == "playing" or not now.still or now.early:
        return memory.mode == "playing"
    if memory.mode == "putting_back" and memory.referee.agrees(change.match.state, seen.reading):
        change.note(throws=(), mode="put_back", gap=False)
        # Where only buckets or medals go back, the camera cannot tell when that is done: Go or the next move does.
        if now.fresh and not change.session.asked:
            change.prompt()
    elif memory.mode == "put_back" and (now.fresh or memory.called):
        change.note(mode="playing")
    return change.memory.mode == "playing"


def _play_what_is_shown(change: Transition, seen: Observation) -> tuple[Ruling | None, Doubt | None]:
    """Returns the ruling that is left, and the last doubt."""
    now, ruling, doubt, told = seen.circumstances, None, None, False
    for _ in range(MOST_MOVES):
        memory, state = change.memory, change.match.state
        view = View(seen.reading, memory.throws, now.still, memory.called, now.covered, memory.gap, memory.guessed)
        view = replace(
            view, wary=memory.gap or memory.wary > 0, missed=memory.missed, side=memory.side, histories=change.histories
        )
        view = replace(view, held=frozenset() if now.early else memory.held)
        referee = memory.referee.noting(state, view)
        ruling = referee.judge(state, view)
        since = memory.seen_at if _is_the_same(ruling, memory.seen) else now.seconds
        change.note(referee=referee, seen=ruling, seen_at=since)
        if not isinstance(ruling, Moves) or (ruling.harsh and now.seconds - since < AGREEING_SECONDS and not told):
            break
        if (ruling.guessed or ruling.assumed) and (now.hidden or not now.still):  # half a table gives a wrong guess
            break
        if ruling.harsh and now.poor:
            break
        if not told and (ruling.guessed or belief.changes_mind(change, ruling)):
            change.do(Hush(), event("caught_up" if ruling.guessed else "changed_mind"))
            told = True
        if not belief.follow(change, ruling) or change.match.is_over:
            return None, None
        doubt = (change.match.moves, ruling.doubt) if ruling.doubt else doubt
    return ruling, doubt


def _is_the_same(one: Ruling | None, other: Ruling | None) -> bool:
    return one == other or (isinstance(one, Unsure) and isinstance(other, Unsure))


def _all_is_well(change: Transition, seen: Observation) -> bool:
    """Returns whether somebody is waiting to hear what comes next."""
    memory = change.memory
    if seen.circumstances.hidden and not memory.called:
        return False
    # What was only pushed or set down waits for the move that would make it a roll.
    is_due = bool(memory.throws) and change.match.roll_is_due
    waiting = tuple(throw for throw in memory.throws if throw.how == "unread" or (is_due and not throw.is_roll))
    blamed = memory.blamed if memory.blamed == SECOND_THROW else ""  # its mend is the move
    change.note(called=False, standing=None, throws=waiting, blamed=blamed)
    if isinstance(memory.standing, Fault) or memory.blamed != blamed:
        change.do(Hush(), event("mended"))
    return memory.called or memory.standing is not None


def _patience(ruling: Ruling, now: Circumstances) -> float:
    if isinstance(ruling, Unsure):
        return PATIENT_SECONDS if now.covered else COVERED_SECONDS
    if isinstance(ruling, Question) and ruling.can_wait:
        return PATIENT_SECONDS
    return COVERED_SECONDS if now.covered else AGREEING_SECONDS


def _consider(change: Transition, ruling: Ruling, now: Circumstances) -> None:
    memory = change.memory
    under_a_hand = now.hidden and isinstance(ruling, Unsure | SecondThrow | Remark) and not memory.called
    if not isinstance(ruling, Moves) and (under_a_hand or not now.still or now.poor):
        change.note(seen=None)
        return
    if isinstance(ruling, Moves) or now.seconds - memory.seen_at < _patience(ruling, now):
        change.note(settled=False)
        return
    change.note(called=False)
    if isinstance(ruling, SecondThrow):
        _second_throw(change)
    elif memory.called or not _is_the_same(ruling, memory.standing):
        _say(change, _self_doubt(change, ruling) if isinstance(ruling, Fault) else ruling, memory.called)


def _second_throw(change: Transition) -> None:
    memory = change.memory
    change.note(throws=(), seen=None, standing=None, blamed=SECOND_THROW)
    if memory.wary:  # the roll that seems to be waiting may be the referee's own mistake
        return
    change.do(Hush())
    if memory.blamed == SECOND_THROW and (doubt := belief.doubt_the_last_roll(change)):
        change.ask(doubt[1], "doubt", doubt[0])
    else:
        change.do(event(SECOND_THROW))
        change.prompt()


def _self_doubt(change: Transition, fault: Fault) -> Ruling:
    """The same fault twice running, with no mend in between, may be the referee's own."""
    memory, reading = change.memory, change.session.reading
    change.note(blamed=fault.event.name)
    as_it_lies = memory.referee.as_it_lies(change.match.state, reading)
    if fault.event.name != memory.blamed or memory.called or not as_it_lies:
        return fault
    return lost_track(as_it_lies, fault)


def _say(change: Transition, ruling: Ruling, called: bool) -> None:
    standing, reading = change.memory.standing, change.session.reading
    if ruling == standing and not called:
        return
    if standing or called:
        change.do(Hush())
    nothing_in_view = isinstance(ruling, Unsure) and not (reading and reading.detections)
    change.note(standing=ruling, gap=nothing_in_view or change.memory.gap)
    if (asked := change.session.asked) and (asked.why != "hand" or not isinstance(ruling, Remark)):
        change.close()
    if isinstance(ruling, Question):
        change.ask(ruling, "ruling")
    elif isinstance(ruling, Fault | Remark | Unsure):
        change.do(ruling.event)
    if isinstance(ruling, Unsure):
        change.ask_by_hand("ruling")
