"""The session, as one pure step. It knows no clock, camera or disk, so the same inputs always give the same effects."""

from dataclasses import replace

from companion.engine.rules import Action, GiveTurn, Refusal, Relearn, Roll, event
from companion.engine.rulings import Choice, Fault, Question, RollForUs, Unsure
from companion.session import belief, commands, corrections, debounce, dialogue, menus
from companion.session.state import (
    Asked,
    Effect,
    Entered,
    Hush,
    Input,
    Keep,
    LoseDie,
    Observation,
    Offered,
    OfferGames,
    Retaught,
    Seated,
    Session,
    Unlearn,
)
from companion.session.transition import Transition


def step(session: Session, given: Input) -> tuple[Session, list[Effect]]:
    change = Transition(session)
    _dispatch(change, given)
    return change.session, change.effects


def _dispatch(change: Transition, given: Input) -> None:
    playing, asked = change.session.match is not None, change.session.asked
    match given:
        case Seated(match, memory, opening):
            change.session = Session(match, memory, questions=change.session.questions)
            change.do(*opening)
            change.prompt()
        case Offered(question):
            change.session = Session(questions=change.session.questions)
            change.ask(question, "menu")
        case commands.Press("go" | "other" as button, False) if asked:
            change.do(Hush())
            _answered(change, asked, dialogue.pressed(asked, button == "go"))
        case commands.Press("back", False) if asked and asked.before:
            change.do(Hush())
            change.put(asked.before)
        case commands.Answer(number, path):
            if asked and (choice := dialogue.tapped(asked, number, path)):
                change.do(Hush())
                _answered(change, asked, choice)
        case commands.Press(button, held):
            (_press_in_a_game if playing else _press_between_games)(change, button, held)
        case commands.Say(name):
            change.do(event(name))
        case commands.LeaveGame():
            change.do(Hush(), OfferGames(resume=False))
        case commands.Pair() | commands.SwitchOff():
            change.do(Hush(), given)
        case commands.AskToSwitchOff():
            _pause(change, menus.SWITCH_OFF)
        case commands.CarryOn() if not playing and not asked:
            change.do(OfferGames())
        case commands.Begin() | commands.Resume() | commands.Refresh() | commands.Repeat() | commands.Forget():
            change.do(given)
        case _ if not playing:
            pass
        case Observation():
            debounce.observe(change, given)
        case Retaught():
            _use_new_lesson(change, given)
        case commands.Health("camera", trouble):
            change.note(blind=trouble is not None or change.memory.untaught)
            if not change.memory.untaught:
                debounce.sight_changes(change)
        case commands.Hold(seats):
            change.note(held=frozenset(seats))
        case commands.StartOver() | commands.Rematch():
            _play_again(change)
        case commands.Touch(place):
            _touch(change, place)
        case commands.TakeBack():
            _take_back(change)
        case commands.Overrule():
            _overrule(change)
        case commands.Pause():
            _pause(change, menus.pause(change.match, change.memory.blind))
        case commands.CarryOn() if change.match.is_over:
            _unpause(change)
            change.ask(menus.PLAY_AGAIN, "menu")
        case commands.CarryOn():
            _unpause(change)
            change.prompt()
        case commands.FromTheTable() | commands.Tell() | commands.Players() if change.match.is_over:
            change.do(Hush(), event("game_is_over"))
        case commands.FromTheTable():
            _unpause(change)
            _carry_on_from_the_table(change)
        case commands.Tell():
            _unpause(change)
            change.ask_by_hand("hand")
        case commands.Players():
            _unpause(change)
            change.ask(menus.players(change.match), "hand")


def _press_between_games(change: Transition, button: str, held: bool) -> None:
    if held and button in ("go", "back"):
        _dispatch(change, commands.Pair() if button == "go" else commands.AskToSwitchOff())
    elif button in ("go", "other", "back"):
        change.do(Hush(), OfferGames())


def _press_in_a_game(change: Transition, button: str, held: bool) -> None:
    match, memory = change.match, change.memory
    if held:
        _dispatch(change, {"go": commands.Overrule(), "other": commands.Tell()}.get(button, commands.Pause()))
    elif button == "back":
        _back(change)
    elif button == "other":
        _dispatch(change, commands.Repeat())
    elif match.is_over:
        if button == "go":
            _play_again(change)
    elif memory.mode == "putting_back" and button == "go":
        change.believe()
        change.note(mode="playing")
        _dispatch(change, commands.CarryOn())
    elif button == "go" or memory.referee.races(match.state):
        change.note(called=change.session.is_watching)
        change.look_again()


def _back(change: Transition) -> None:
    """Out of a question that the family opened; otherwise, back one move."""
    asked, match = change.session.asked, change.match
    is_due_anyway = asked and change.must_be_told and asked.question == match.game.by_hand(match.state)
    if change.memory.mode == "paused":
        _dispatch(change, commands.CarryOn())
    elif asked and asked.why == "hand" and not is_due_anyway:
        change.do(Hush())
        _drop_question(change)
    else:
        _take_back(change)


def _drop_question(change: Transition) -> None:
    if isinstance(change.memory.standing, Unsure | Question):  # the one that it pushed aside is to be asked again
        change.note(standing=None)
    change.prompt()


def _play_again(change: Transition) -> None:
    """With those who play now, each in their seat."""
    match = change.match
    seating = match.game.rules.seating(match.state)
    seats = max(seating.playing, default=match.setup.players - 1) + 1
    away = () if match.game.referee.counts_players else tuple(seat for seat in sorted(seating.away) if seat < seats)
    change.do(commands.Begin(match.game.name, seats, away))


def _touch(change: Transition, place: str) -> None:
    if change.memory.mode != "paused" and (found := corrections.question_at(change.match, place)):
        change.do(Hush())
        change.put(Asked(found[0], "hand", 0, move=found[1], corrects=place))


def _correct(change: Transition, move: int, actions: tuple[Action, ...]) -> None:
    try:
        match, events = corrections.corrected(change.match, move, actions)
    except Refusal as refusal:
        change.do(refusal.reason)
        return
    if move:
        change.do(Unlearn(move))
    change.update(asked=None)
    change.go_on_with(match, event("noted"), *events)
    change.believe()
    change.note(mode="playing", verdict=events, throws=(), witnessed=False, corrections=change.memory.corrections + 1)


def _answered(change: Transition, asked: Asked, answer: Choice | Asked) -> None:
    if isinstance(answer, Asked):
        change.update(asked=answer)
        change.do(dialogue.offer(answer))
        return
    if answer.then:
        if isinstance(standing := change.session.memory and change.session.memory.standing, Question):
            change.note(standing=replace(standing, goes_on=False))  # it has had its answer
        choices = asked.question.choices
        # Back comes to the choice that was taken. Of two, Go always takes the first.
        taken = choices.index(answer) if answer in choices and len(choices) != 2 else 0
        change.put(replace(asked, question=answer.then, offered=0, before=replace(asked, offered=taken)))
        return
    change.update(asked=None)
    if change.session.match is None or any(isinstance(action, commands.Command) for action in answer.actions):
        for order in answer.actions:
            _dispatch(change, order)
        return
    if asked.corrects and not answer.actions:
        _drop_question(change)
        return
    if asked.corrects:
        _correct(change, asked.move, answer.actions)
    elif asked.why == "doubt":
        _settle_doubt(change, asked, answer.actions)
        return
    elif answer.actions:
        _enter(change, answer.actions)
    else:
        change.note(throws=tuple(throw for throw in change.memory.throws if throw.is_roll))
    change.prompt()


def _enter(change: Transition, actions: tuple[Action, ...]) -> None:
    before, memory, reading = change.match, change.memory, change.session.reading
    if not change.play(actions):
        return
    face = next((told.face for told in actions if isinstance(told, Roll)), None)
    # A picture bears out one answer. The next may be about what happened since.
    witnessed = memory.witnessed and not memory.suspected
    answer = memory.referee.settled(before.state, reading, actions) if witnessed else None
    change.do(Entered(change.match.moves, answer, face, witnessed))
    rolled = any(isinstance(action, Roll | RollForUs) for action in actions)
    change.note(mode="playing", witnessed=False, throws=() if rolled else memory.throws, entered=face, blamed="")


def _settle_doubt(change: Transition, asked: Asked, actions: tuple[Action, ...]) -> None:
    memory = change.memory
    if asked.question.event.name == belief.WHOSE_TURN and isinstance(given := actions[-1], GiveTurn):
        belief.settle_turn(change, given.seat)
    elif not belief.settle_move(change, actions):
        _revise(change, asked.move, actions)
    change.note(asks_unshown=False)
    if memory.asks_unshown and (question := memory.referee.unshown(change.match.state)):
        change.ask(question, "hand")
    else:
        change.prompt()


def _revise(change: Transition, move: int, actions: tuple[Action, ...]) -> None:
    try:
        match = change.match.revised(move, actions)
    except Refusal as refusal:
        change.do(refusal.reason)
        return
    change.note(gap=change.memory.gap or match.moves < change.match.moves)  # moves were dropped: the table is ahead
    ending = tuple(told for told in match.events if told.name == "game_over")
    change.go_on_with(match, event("noted"), *ending)
    change.note(verdict=ending)


def _use_new_lesson(change: Transition, lesson: Retaught) -> None:
    change.update(reading=None)
    change.note(sees_die=lesson.sees_die, standing=None, witnessed=False, throws=())
    change.look_again()
    match = change.match
    if not match.is_over and match.game.rules.apply(match.state, Relearn(lesson.taught)).state != match.state:
        change.update(match=match.after([Relearn(lesson.taught)]))
        change.do(Keep(change.match))
    if change.memory.untaught:
        change.note(untaught=False, blind=lesson.is_blind)
        debounce.sight_changes(change)


def _take_back(change: Transition, quietly: bool = False) -> bool:
    later, memory = change.match, change.memory
    if not later.moves:
        change.do(Hush(), event("nothing_to_take_back"))
        return False
    change.update(asked=None)
    change.do(Unlearn(later.moves))
    change.go_on_with(later.taken_back(), event("taken_back"))
    steps = later.game.questions.put_back(later.state, change.match.state)
    mode = "playing" if memory.blind or memory.flaws else "putting_back" if steps or quietly else "put_back"
    change.note(mode=mode, verdict=(), throws=(), witnessed=False, blamed="", corrections=memory.corrections + 1)
    if not quietly:
        change.do(*steps)
        change.prompt()
    return True


def _overrule(change: Transition) -> None:
    """The standing fault is none; or, with no fault, the last move was wrong."""
    standing = change.memory.standing
    _unpause(change)
    if isinstance(standing, Fault):
        if change.accept_the_table(_as_it_lies(change)):
            change.prompt()
    elif isinstance(standing, Unsure | Question) or _take_back(change, quietly=True):
        change.ask_by_hand("hand")


def _as_it_lies(change: Transition) -> tuple[Action, ...]:
    memory, reading = change.memory, change.session.reading
    blind = reading is None or memory.blind or memory.flaws
    return () if blind else memory.referee.as_it_lies(change.match.state, reading)


def _carry_on_from_the_table(change: Transition) -> None:
    """The last keyframe may be from before a pause, so it takes the next."""
    if change.memory.blind or change.memory.flaws:
        change.accept_the_table(())
    else:
        change.update(asked=None)
        change.note(accepting=True, standing=None)


def _pause(change: Transition, menu: Question) -> None:
    if change.session.match and change.memory.mode != "paused":
        change.note(mode_before_pause=change.memory.mode, mode="paused")
    change.do(Hush())
    change.ask(menu, "menu")


def _unpause(change: Transition) -> None:
    change.do(Hush())
    if change.memory.mode == "paused":
        change.note(mode=change.memory.mode_before_pause, standing=None, gap=debounce.may_have_played_on(change))
        change.update(asked=None)
        change.do(LoseDie())
