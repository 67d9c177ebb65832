"""Random families at the turn-based games. They play by the rules' legal actions, and show the session the table."""

from contextlib import suppress
from random import Random

import pytest

from companion.engine.rules import Roll, Setup
from companion.games import game_named
from companion.games.ambulance import rules as ambulance
from companion.games.cat import rules as cat
from companion.session import commands
from companion.session.match import Match
from tests.evenings import Evening
from tests.games.worlds import Ambulance, Cat

MOST_STEPS = 3000


class Family(Evening):
    def __init__(self, world, seed):
        super().__init__(Match.begin(game_named(world.name), Setup(2 + seed % 3, world.taught)))
        self.world, self.chance, self.truth, self.face = world, Random(seed), self.state, None
        self.show()

    @property
    def is_over(self):
        return self.world.rules.is_over(self.truth)

    def show(self, **more):
        face, self.face = self.face, None
        return self.look(self.world.shown(self.truth), face, **more)

    def move(self):
        """Nobody can see a card that is not turned up, or a fire that is moved about for ever."""
        legal = self.world.rules.legal_actions(self.truth)
        hidden = ambulance.Miss | cat.MoveFire | cat.ChooseStep
        actions = [action for action in legal if not isinstance(action, hidden)]
        # They remember where the house is, or a game would take thousands of turns.
        sought = [
            a
            for a in actions
            if isinstance(a, ambulance.TurnUp) and a.card == self.truth.emergency and self.truth.fits(a.card)
        ]
        action = self.chance.choice(sought or actions)
        self.truth = self.world.rules.apply(self.truth, action).state
        self.face = action.face if isinstance(action, Roll) else self.face
        return action

    def move_in_view(self):
        """A choice that the table cannot show is told with a button."""
        action = self.move()
        if isinstance(action, cat.TakeBucket | ambulance.PassDie | ambulance.GiveRepair):
            self.answer(action)
        return self.show()

    def answer(self, action):
        for number, choice in enumerate(self.session.asked.question.choices if self.session.asked else ()):
            if choice.actions == (action,):
                return self.obey(commands.Answer(self.session.asked.number, (number,)))
        return None

    def play_unseen(self, turns):
        """Returns who delivered a patient meanwhile, and the questions asked when the table is seen again."""
        delivered = []
        while turns and not self.is_over:
            before = self.truth
            if self.move() == ambulance.Drive(0):
                delivered.append(before.turn)
            turns -= self.truth.turn != before.turn
        said = self.show(how="found", gap=True)
        return delivered, said.count("either") + said.count("offer")

    def say_who(self, seat):
        with suppress(ValueError, AttributeError):
            self.choose("player", seat=seat)
        self.show()


WORLDS = pytest.mark.parametrize("world", [Cat, Ambulance])


@WORLDS
def test_after_three_unseen_turns_it_is_back_in_step_with_at_most_one_question_and_no_fault(world):
    for seed in range(40):
        family = Family(world, seed)
        for _ in range(family.chance.randrange(1, 60)):
            if not family.is_over:
                family.move_in_view()
        if family.is_over:
            continue
        delivered, questions = family.play_unseen(3)
        asked = family.session.asked and family.session.asked.question.event.name
        family.say_who(delivered[-1] if asked == "who_delivered" else family.truth.turn)
        assert (questions <= 1, family.faults) == (True, []), seed
        assert world.on_the_table(family.state) == world.on_the_table(family.truth), seed
        assert family.state.turn == family.truth.turn or delivered or family.is_over, seed


@WORLDS
def test_random_overrules_take_backs_and_unseen_turns_always_play_on_to_an_end(world):
    happened = set()
    for seed in range(6):
        family = Family(world, seed)
        for _ in range(MOST_STEPS):
            if family.session.match.is_over:
                break
            luck, faults = family.chance.random(), len(family.faults)
            if luck < 0.04:
                family.truth = world.slip(family.truth, family.chance)
                family.show()
                family.obey(commands.Overrule() if family.session.memory.standing else commands.FromTheTable())
                family.show()
                family.truth = family.state
            elif luck < 0.07:
                family.press("back")
                family.truth = family.state
                family.show()
            elif luck < 0.09:
                family.play_unseen(family.chance.randint(1, 3))
                family.say_who(family.truth.turn)
                family.truth = family.state
            else:
                family.move_in_view()
                assert family.faults[faults:] == [], seed
                assert world.on_the_table(family.state) == world.on_the_table(family.truth), seed
                family.truth = family.state
            family.show()
        assert family.session.match.is_over, seed
        happened |= {heard.event.name for heard in family.heard}
    assert {"overruled", "taken_back", "caught_up"} <= happened
