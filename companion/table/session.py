"""The session, as one pure step. It knows no clock, camera or disk, so the same inputs always give the same effects."""

from dataclasses import replace

from companion.engine.rules import Action, Refusal, Relearn, Roll, event
from companion.engine.rulings import Choice, Fault, Question, RollForUs, Unsure
from companion.table import corrections, dialogue, looking, menus, orders
from companion.table.draft import Draft
from companion.table.state import (
    Asked,
    Effect,
    Entered,
    Hush,
    Input,
    Keep,
    LoseDie,
    Offered,
    OfferGames,
    Retaught,
    Seated,
    Seen,
    Session,
    Unlearn,
)


def step(session: Session, given: Input) -> tuple[Session, list[Effect]]:
    draft = Draft(session)
    _dispatch(draft, given)
    return draft.session, draft.effects


def _dispatch(draft: Draft, given: Input) -> None:
    playing, asked = draft.session.match is not None, draft.session.asked
    match given:
        case Seated(match, memory, opening):
            draft.session = Session(match, memory, questions=draft.session.questions)
            draft.do(*opening)
            draft.prompt()
        case Offered(question):
            draft.session = Session(questions=draft.session.questions)
            draft.ask(question, "menu")
        case orders.Press("go" | "other" as button, False) if asked:
            draft.do(Hush())
            _answered(draft, asked, dialogue.pressed(asked, button == "go"))
        case orders.Press("back", False) if asked and asked.before:
            draft.do(Hush())
            draft.put(asked.before)
        case orders.Answer(number, path):
            if asked and (choice := dialogue.tapped(asked, number, path)):
                draft.do(Hush())
                _answered(draft, asked, choice)
        case orders.Press(button, held):
            (_press_in_a_game if playing else _press_between_games)(draft, button, held)
        case orders.Say(name):
            draft.do(event(name))
        case orders.LeaveGame():
            draft.do(Hush(), OfferGames(resume=False))
        case orders.Pair() | orders.SwitchOff():
            draft.do(Hush(), given)
        case orders.AskToSwitchOff():
            _pause(draft, menus.SWITCH_OFF)
        case orders.CarryOn() if not playing and not asked:
            draft.do(OfferGames())
        case orders.Begin() | orders.Resume() | orders.Refresh() | orders.Repeat() | orders.Forget():
            draft.do(given)
        case _ if not playing:
            pass
        case Seen():
            looking.look(draft, given)
        case Retaught():
            _use_new_lesson(draft, given)
        case orders.Health("camera", trouble):
            draft.note(blind=trouble is not None)
            looking.sight_changes(draft)
        case orders.StartOver():
            draft.do(orders.Begin(draft.match.game.name, draft.match.setup.players))
        case orders.Rematch():
            _rematch(draft)
        case orders.Touch(place):
            _touch(draft, place)
        case orders.TakeBack():
            _take_back(draft)
        case orders.Overrule():
            _overrule(draft)
        case orders.Pause():
            _pause(draft, menus.pause(draft.match, draft.memory.blind))
        case orders.CarryOn() if draft.match.is_over:
            _unpause(draft)
            draft.ask(menus.PLAY_AGAIN, "menu")
        case orders.CarryOn():
            _unpause(draft)
            draft.prompt()
        case orders.FromTheTable() | orders.Tell() | orders.Players() if draft.match.is_over:
            draft.do(Hush(), event("game_is_over"))
        case orders.FromTheTable():
            _unpause(draft)
            _accept_the_table(draft, ask_whose_turn=True)
        case orders.Tell():
            _unpause(draft)
            draft.ask_by_hand("hand")
        case orders.Players():
            _unpause(draft)
            draft.ask(menus.players(draft.match), "hand")


def _press_between_games(draft: Draft, button: str, held: bool) -> None:
    if held and button in ("go", "back"):
        _dispatch(draft, orders.Pair() if button == "go" else orders.AskToSwitchOff())
    elif button in ("go", "other", "back"):
        draft.do(Hush(), OfferGames())


def _press_in_a_game(draft: Draft, button: str, held: bool) -> None:
    match, memory = draft.match, draft.memory
    if held:
        _dispatch(draft, {"go": orders.Overrule(), "other": orders.Tell()}.get(button, orders.Pause()))
    elif button == "back":
        _back(draft)
    elif button == "other":
        _dispatch(draft, orders.Repeat())
    elif match.is_over:
        if button == "go":
            _rematch(draft)
    elif memory.mode == "putting_back" and button == "go":
        _believe(draft)
        draft.note(mode="playing")
        _dispatch(draft, orders.CarryOn())
    elif button == "go" or match.game.races(match.state):
        draft.note(called=draft.session.is_watching)
        draft.look_again()


def _back(draft: Draft) -> None:
    """Out of a question that the family opened; otherwise, back one move."""
    asked, match = draft.session.asked, draft.match
    is_due_anyway = asked and draft.must_be_told and asked.question == match.game.by_hand(match.state)
    if draft.memory.mode == "paused":
        _dispatch(draft, orders.CarryOn())
    elif asked and asked.why == "hand" and not is_due_anyway:
        draft.do(Hush())
        _drop_question(draft)
    else:
        _take_back(draft)


def _drop_question(draft: Draft) -> None:
    if isinstance(draft.memory.standing, Unsure | Question):  # the one that it pushed aside is to be asked again
        draft.note(standing=None)
    draft.prompt()


def _rematch(draft: Draft) -> None:
    game = draft.match.game
    last_seat = max(game.seating(draft.match.state).playing, default=0)
    draft.do(orders.Begin(game.name, max(last_seat + 1, game.players[0])))


def _touch(draft: Draft, place: str) -> None:
    if draft.memory.mode != "paused" and (found := corrections.question_at(draft.match, place)):
        draft.do(Hush())
        draft.put(Asked(found[0], "hand", 0, move=found[1], corrects=place))


def _correct(draft: Draft, move: int, actions: tuple[Action, ...]) -> None:
    try:
        match, events = corrections.corrected(draft.match, move, actions)
    except Refusal as refusal:
        draft.do(refusal.reason)
        return
    if move:
        draft.do(Unlearn(move))
    draft.change(asked=None)
    draft.go_on_with(match, event("noted"), *events)
    _believe(draft)
    draft.note(mode="playing", verdict=events, throws=(), witnessed=False, corrections=draft.memory.corrections + 1)


def _answered(draft: Draft, asked: Asked, answer: Choice | Asked) -> None:
    if isinstance(answer, Asked):
        draft.change(asked=answer)
        draft.do(dialogue.offer(answer))
        return
    if answer.then:
        choices = asked.question.choices
        # Back comes to the choice that was taken. Of two, Go always takes the first.
        taken = choices.index(answer) if answer in choices and len(choices) != 2 else 0
        draft.put(replace(asked, question=answer.then, offered=0, before=replace(asked, offered=taken)))
        return
    draft.change(asked=None)
    if draft.session.match is None or any(isinstance(action, orders.Order) for action in answer.actions):
        for order in answer.actions:
            _dispatch(draft, order)
        return
    if asked.corrects and not answer.actions:
        _drop_question(draft)
        return
    if asked.corrects:
        _correct(draft, asked.move, answer.actions)
    elif asked.why == "doubt":
        _revise(draft, asked.move, answer.actions)
    elif answer.actions:
        _enter(draft, answer.actions)
    else:
        draft.note(throws=tuple(throw for throw in draft.memory.throws if throw.is_roll))
    draft.prompt()


def _enter(draft: Draft, actions: tuple[Action, ...]) -> None:
    before, memory, reading = draft.match, draft.memory, draft.session.reading
    if not draft.play(actions):
        return
    face = next((told.face for told in actions if isinstance(told, Roll)), None)
    # A picture bears out one answer. The next may be about what happened since.
    witnessed = memory.witnessed and not memory.suspected
    answer = before.game.settled(before.state, reading, actions) if witnessed else None
    draft.do(Entered(draft.match.moves, answer, face, witnessed))
    rolled = any(isinstance(action, Roll | RollForUs) for action in actions)
    draft.note(mode="playing", witnessed=False, throws=() if rolled else memory.throws)


def _revise(draft: Draft, move: int, actions: tuple[Action, ...]) -> None:
    try:
        match = draft.match.revised(move, actions)
    except Refusal as refusal:
        draft.do(refusal.reason)
        return
    draft.note(lapse=draft.memory.lapse or match.moves < draft.match.moves)  # moves were dropped: the table is ahead
    ending = tuple(told for told in match.events if told.name == "game_over")
    draft.go_on_with(match, event("noted"), *ending)
    draft.note(verdict=ending)


def _use_new_lesson(draft: Draft, lesson: Retaught) -> None:
    draft.change(reading=None)
    draft.note(sees_die=lesson.sees_die, standing=None, witnessed=False, throws=())
    draft.look_again()
    match = draft.match
    if not match.is_over and match.game.apply(match.state, Relearn(lesson.taught)).state != match.state:
        draft.change(match=match.after([Relearn(lesson.taught)]))
        draft.do(Keep(draft.match))


def _take_back(draft: Draft, quietly: bool = False) -> bool:
    later, memory = draft.match, draft.memory
    if not later.moves:
        draft.do(Hush(), event("nothing_to_take_back"))
        return False
    draft.change(asked=None)
    draft.do(Unlearn(later.moves))
    draft.go_on_with(later.taken_back(), event("taken_back"))
    steps = later.game.put_back(later.state, draft.match.state)
    mode = "playing" if memory.blind or memory.flaws else "putting_back" if steps or quietly else "put_back"
    draft.note(mode=mode, verdict=(), throws=(), witnessed=False, corrections=memory.corrections + 1)
    if not quietly:
        draft.do(*steps)
        draft.prompt()
    return True


def _overrule(draft: Draft) -> None:
    """The standing fault is none; or, with no fault, the last move was wrong."""
    standing = draft.memory.standing
    _unpause(draft)
    if isinstance(standing, Fault):
        _accept_the_table(draft, ask_whose_turn=False)
    elif isinstance(standing, Unsure | Question) or _take_back(draft, quietly=True):
        draft.ask_by_hand("hand")


def _accept_the_table(draft: Draft, ask_whose_turn: bool) -> None:
    memory, reading = draft.memory, draft.session.reading
    blind = reading is None or memory.blind or memory.flaws
    actions = () if blind else memory.referee.as_it_lies(draft.match.state, reading)
    if not actions:
        draft.do(event("cannot_see_table"))
        draft.ask_by_hand("hand")
        return
    draft.change(asked=None)
    draft.do(event("overruled"))
    played = draft.play(actions)
    _believe(draft)
    draft.note(mode="playing", lapse=False, corrections=memory.corrections + 1)
    if ask_whose_turn:  # any number of turns may have passed
        draft.note(throws=(), guessed=True)
    if played and ask_whose_turn and (question := looking.whose_turn(draft)):
        draft.ask(question, "doubt", draft.match.moves)
        draft.look_again()
    else:
        draft.prompt()


def _believe(draft: Draft) -> None:
    if draft.session.reading is not None:
        draft.note(referee=draft.memory.referee.believing(draft.match.state, draft.session.reading))


def _pause(draft: Draft, menu: Question) -> None:
    if draft.session.match and draft.memory.mode != "paused":
        draft.note(mode_before_pause=draft.memory.mode, mode="paused")
    draft.do(Hush())
    draft.ask(menu, "menu")


def _unpause(draft: Draft) -> None:
    draft.do(Hush())
    if draft.memory.mode == "paused":
        draft.note(mode=draft.memory.mode_before_pause, standing=None, lapse=looking.may_have_played_on(draft))
        draft.change(asked=None)
        draft.do(LoseDie())
