"""Keeps the journal on the likeliest of the referee's histories, and asks where they cannot be told apart."""

from companion.engine.answers import what_was_rolled, which_player
from companion.engine.histories import (
    CLOSE_COST,
    Histories,
    Move,
    beam,
    continued,
    turn_is_in_doubt,
    with_any_turn,
)
from companion.engine.rules import GiveTurn, Roll, event
from companion.engine.rulings import Moves, Question
from companion.session.match import Match
from companion.session.transition import Transition

WHOSE_TURN = "whose_turn"
# Of what only might have happened unseen: another answer to a doubt, and another player's turn.
OTHER_ANSWER_COST, OTHER_TURN_COST = 0.2, 0.5
UNSHOWN_COST = CLOSE_COST + 0.5  # the next move tells, so it is worth no question
WARY_TURNS = 3  # after a gap, so many have to go as expected before a child is blamed


def changes_mind(change: Transition, moves: Moves) -> bool:
    """Whether those moves rest on a step that was not seen, now or earlier."""
    return moves.assumed > 0 or any(best.moves[:-1] != change.histories[0].moves for best in moves.histories[:1])


def follow(change: Transition, moves: Moves) -> bool:
    """Plays what the referee has seen. Returns False if the rules refuse it."""
    memory, rules, histories = change.memory, change.match.game.rules, moves.histories
    turn, is_a_guess = rules.seating(change.match.state).turn, moves.guessed or changes_mind(change, moves)
    if moves.doubt and not histories:
        best, answers = change.histories[:1], (choice.actions for choice in moves.doubt.choices)
        histories = beam([best[0].then(rules, moves.actions), *continued(rules, best, answers, OTHER_ANSWER_COST)])
    if not change.play(moves.actions, len(moves.actions) if moves.guessed else moves.assumed, histories):
        return False
    went_on = (
        any(isinstance(action, Roll) for action in moves.actions) or turn != rules.seating(change.match.state).turn
    )
    change.note(
        throws=memory.throws[moves.throws :],
        guessed=memory.guessed or is_a_guess,
        gap=memory.gap or moves.guessed,
        behind=memory.gap or moves.guessed,
        wary=max(0, memory.wary - (went_on and not is_a_guess)),
        missed=0 if went_on else memory.missed,
    )
    return True


def close_gap(change: Transition, die_has_moved: bool) -> None:
    """The game agrees with the table again. But any number of turns may have passed, even if nothing shows it."""
    has_changed = change.memory.behind or die_has_moved
    change.note(gap=False, behind=False, missed=0)
    if change.match.moves:
        _doubt_the_unshown(change, has_changed)


def doubt_a_dropped_step(change: Transition) -> None:
    """The table shows nothing of it, so it may have been a turn's end. Arms that are known will tell."""
    rules, histories = change.match.game.rules, change.histories
    if (seating := rules.seating(change.match.state)).turn is not None:
        are_known = {seat for seat, _side in histories[0].arms} >= set(seating.playing)
        passed = continued(rules, histories[:1], [(GiveTurn(seating.next),)], CLOSE_COST + (0.1 if are_known else -0.1))
        change.note(histories=beam([*histories, *passed]))


def go_on_unanswered(change: Transition, question: Question) -> None:
    """The family has rolled on, so the likeliest answer holds."""
    if change.play(actions := question.choices[0].actions, untold=len(actions)):
        change.note(throws=change.memory.throws[-1:], blamed="", undecided=True)
        _doubt_the_unshown(change, has_changed=True, cost=CLOSE_COST / 2)


def carry_on_from_the_table(change: Transition) -> None:
    """As it lies in the keyframe that has just come. Then it asks what the table cannot show."""
    memory, before = change.memory, change.match.state
    change.note(accepting=False)
    actions = memory.referee.as_it_lies(before, change.session.reading, after_gap=True)
    if not change.accept_the_table(actions):
        return
    change.note(throws=())
    _doubt_the_unshown(change, has_changed=True)
    if doubt := one_doubt(change, None, again=True):
        change.ask(doubt[1], "doubt", doubt[0])
        change.note(asks_unshown=change.match.state != before)
        change.look_again()
    else:
        change.prompt()


def one_doubt(
    change: Transition, doubt: tuple[int, Question] | None, again: bool = False
) -> tuple[int, Question] | None:
    """That one; or else whose turn it is, once for each time that the histories come to disagree on it."""
    match, memory, asked = change.match, change.memory, change.session.asked
    if match.is_over:
        return None
    if memory.gap:  # the histories are not complete yet
        change.note(undecided=memory.undecided or doubt is not None)
        return doubt
    undecided = turn_is_in_doubt(match.game.rules, change.histories)
    change.note(undecided=undecided or (memory.undecided and memory.wary > 0))
    if asked and asked.question.event.name == WHOSE_TURN and asked.why == "doubt" and not undecided:
        change.update(asked=None)
    if doubt or not undecided or (memory.undecided and not again):
        return doubt
    seats = match.game.rules.seating(match.state).playing
    return match.moves, which_player(WHOSE_TURN, seats, lambda seat: (GiveTurn(seat),))


def settle_turn(change: Transition, seat: int) -> None:
    """The family says whose turn it is now, however many moves have been made since it was asked."""
    rules, histories = change.match.game.rules, change.histories
    agreeing = [one for one in histories if rules.seating(one.state).turn == seat]
    given = continued(rules, histories, [(GiveTurn(seat),)], 2 * CLOSE_COST)
    _settle(change, beam([*agreeing, *given]))


def settle_move(change: Transition, actions: Move) -> bool:
    """The family has answered a doubt. Returns whether any history has that answer."""
    agreeing = beam(one for one in change.histories if actions in one.moves)
    if agreeing:
        _settle(change, agreeing)
    return bool(agreeing)


def doubt_the_last_roll(change: Transition) -> tuple[int, Question] | None:
    """The family throws on and on where a move seems due, so the die may have been misread."""
    rolled: Match | None = change.match
    while rolled and not any(isinstance(action, Roll) for action in rolled.actions):
        rolled = rolled.earlier
    if rolled is None or rolled.earlier is None:
        return None
    upto = max(number for number, action in enumerate(rolled.actions) if isinstance(action, Roll))
    state = rolled.earlier.after(before := rolled.actions[:upto]).state
    seat, rolls = rolled.game.rules.seating(state).turn or 0, rolled.game.rolls(state)
    change.note(wary=WARY_TURNS, undecided=True)
    return rolled.moves, what_was_rolled(seat, rolls, {rolled.actions[upto]: rolled.actions[: upto + 1]}, None, before)


def _settle(change: Transition, histories: Histories) -> None:
    if histories:
        change.go_on_with(change.rewritten(histories[0].moves), event("noted"), histories=histories)
        change.note(missed=0)


def _doubt_the_unshown(change: Transition, has_changed: bool, cost: float = OTHER_TURN_COST) -> None:
    match, histories = change.match, change.histories
    if match.is_over or match.game.rules.seating(match.state).turn is None:
        return
    if has_changed and (question := change.memory.referee.unshown(match.state)):
        answers = (choice.actions for choice in question.choices)
        histories = beam([*histories, *continued(match.game.rules, histories[:1], answers, UNSHOWN_COST)])
    is_likely = has_changed and change.memory.referee.hides_turns(match.state)
    change.note(histories=with_any_turn(match.game.rules, histories, cost if is_likely else CLOSE_COST))
    if has_changed:
        change.note(guessed=True, wary=WARY_TURNS)
