"""One step in the making: the next session, and the effects so far. It lives only within `session.step`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from random import Random
from typing import Any

from companion.engine.histories import Histories, History, Move, beam, continued, shared_moves, without_shared_past
from companion.engine.rules import Action, Event, Refusal, Roll, event
from companion.engine.rulings import Question, RollForUs
from companion.session import dialogue, menus
from companion.session.match import Match
from companion.session.state import Asked, Effect, Hush, Keep, Memory, Session, Why

DOUBT_MOVES = 6  # for so many moves a guess can still be put right


class Transition:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.effects: list[Effect] = []
        self._verdict: tuple[Event, ...] = ()  # of all the moves of this step

    @property
    def match(self) -> Match:
        assert self.session.match
        return self.session.match

    @property
    def memory(self) -> Memory:
        assert self.session.memory
        return self.session.memory

    @property
    def must_be_told(self) -> bool:
        """The camera cannot see the next move."""
        memory = self.memory
        return bool(memory.blind or memory.flaws or (not memory.sees_die and self.match.roll_is_due))

    @property
    def histories(self) -> Histories:
        kept = self.memory.histories
        return kept if kept and kept[0].state == self.match.state else (History(self.match.state),)

    def update(self, **changes: Any) -> None:
        self.session = replace(self.session, **changes)

    def note(self, **changes: Any) -> None:
        self.update(memory=replace(self.memory, **changes))

    def do(self, *effects: Effect) -> None:
        self.effects += effects

    def ask(self, question: Question, why: Why, move: int = 0) -> None:
        self.put(Asked(question, why, 0, move=move))

    def put(self, asked: Asked, aloud: bool = True) -> None:
        """Under a new number, so that a late answer to another question does nothing."""
        number = self.session.questions + 1
        self.update(asked=replace(asked, number=number) if asked.question.choices else None, questions=number)
        if aloud:
            self.do(asked.question.event, *([dialogue.offer(asked)] if asked.question.choices else []))

    def close(self) -> None:
        """A doubt about a guess stays open for a while, since play does not wait for it."""
        asked = self.session.asked
        if self.match.is_over:  # `game_over` is a game's last event, so this question has none
            self.put(Asked(menus.PLAY_AGAIN, "menu", 0), aloud=False)
        elif not asked or asked.why != "doubt" or self.match.moves > asked.move + DOUBT_MOVES:
            self.update(asked=None)

    def prompt(self) -> None:
        """Says what to do now."""
        match, memory = self.match, self.memory
        self.look_again()
        self.close()
        if match.is_over:
            return
        if memory.mode == "putting_back":
            self.do(event("go_when_put_back"))
            return
        prompt = match.game.questions.prompt(match.state)
        if self.must_be_told:
            by_hand = match.game.by_hand(match.state)
            if by_hand.event != prompt.event and not prompt.choices:
                self.do(prompt.unseen or prompt.event)
            self.ask(by_hand, "prompt")
        elif self.session.asked and not prompt.choices:
            self.do(prompt.event)
        elif not memory.referee.races(match.state):
            self.ask(prompt, "prompt")

    def ask_by_hand(self, why: Why) -> None:
        self.ask(self.match.game.by_hand(self.match.state), why)

    def play(self, actions: Iterable[Action], untold: int = 0, histories: Histories = ()) -> bool:
        """As one move; after the past of the first of those histories, if there are any.

        Of the first `untold` actions only the game's end is said: a guess is not told as if it had been seen.
        """
        move = tuple(self._roll() if isinstance(action, RollForUs) else action for action in actions)
        before = self.rewritten(histories[0].moves[:-1]) if histories else self.match
        try:
            match = before.after(move)
        except Refusal as refusal:
            self.do(refusal.reason)
            return False
        guessed = len(before.after(move[:untold]).events)
        events = tuple(told for n, told in enumerate(match.events) if n >= guessed or told.name == "game_over")
        if not histories and match.game.rules.seating(match.state).turn is not None:
            best, *rivals = self.histories
            played = History(match.state, (*best.moves, move), arms=best.arms)
            histories = beam([played, *continued(match.game.rules, tuple(rivals), [move])])
        self.go_on_with(match, *events, histories=histories)
        if not all(action.follows_up for action in move):
            self._verdict += events
            self.note(verdict=self._verdict)
        return True

    def rewritten(self, moves: Sequence[Move]) -> Match:
        """The match as another history has it. Its journal takes back what differs."""
        match, own = self.match, self.histories[0].moves
        shared = shared_moves(own, moves)
        for _ in own[shared:]:
            match = match.taken_back()
        for move in moves[shared:]:
            match = match.after(move)
        if match is not self.match and self.session.asked and self.session.asked.why == "doubt":
            self.update(asked=None)  # its choices were for the other past
        return match

    def go_on_with(self, match: Match, *events: Event, histories: Histories = ()) -> None:
        """With no histories, this is the only one. What is known of the players' arms stays."""
        histories = without_shared_past(histories or (History(match.state, arms=self.histories[0].arms),))
        self.update(match=match)
        self.do(Hush(), Keep(match), *events)
        blamed = "" if self.memory.blamed == "second_throw" else self.memory.blamed
        self.note(standing=None, seen=None, called=False, histories=histories, blamed=blamed)
        self.close()

    def accept_the_table(self, actions: Move) -> bool:
        """The family says that it is right as it lies. With no actions, too little of it is in view."""
        if not actions:
            self.do(event("cannot_see_table"))
            self.ask_by_hand("hand")
            return False
        self.update(asked=None)
        self.do(event("overruled"))
        self.play(actions)
        self.believe()
        self.note(mode="playing", gap=False, behind=False, corrections=self.memory.corrections + 1)
        return True

    def believe(self) -> None:
        """The table is as the game has it, whatever it reads like."""
        self.note(blamed="")
        if self.session.reading is not None:
            self.note(referee=self.memory.referee.believing(self.match.state, self.session.reading))

    def look_again(self) -> None:
        self.note(settled=False, changed_at=None)

    def _roll(self) -> Roll:
        chance, faces = Random(self.memory.seed), list(self.match.game.faces())
        self.note(draws=self.memory.draws + 1)
        return Roll([chance.choice(faces) for _ in range(self.memory.draws)][-1])
