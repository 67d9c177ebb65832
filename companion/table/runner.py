"""Feeds a session, and carries out those of its effects that play and a replay share."""

from collections.abc import Callable

from calibration.images import Image
from companion.announce.announcer import Announcer
from companion.engine.rules import Action, Event
from companion.table import orders
from companion.table.draft import roll_is_due
from companion.table.eyes import Eyes, Look
from companion.table.match import Match
from companion.table.session import step
from companion.table.state import Entered, Hush, Input, Keep, LoseDie, OfferGames, Session, Unlearn

FOR_THE_EYES = (Entered, Unlearn, LoseDie, orders.Forget)


class Runner:
    def __init__(self, announcer: Announcer, keep: Callable[[Match], None] = lambda match: None) -> None:
        self._announcer, self._keep = announcer, keep
        self.session = Session()
        self.eyes: Eyes | None = None
        self._picture: Image | None = None  # of the last look

    def look(self, look: Look) -> None:
        assert self.eyes and self.session.match
        self._picture = self._picture if look.circumstances.glimpse else look.image
        self.feed(self.eyes.see(look, roll_is_due(self.session.match)))

    def feed(self, given: Input) -> list[Action | OfferGames]:
        """Returns the effects that concern the box or the devices."""
        self.session, effects = step(self.session, given)
        left: list[Action | OfferGames] = []
        # The readers are told last: should one fail, the move has been kept and announced.
        for effect in sorted(effects, key=lambda effect: isinstance(effect, FOR_THE_EYES)):
            match effect:
                case Event():
                    self._announcer.say(effect)
                case Hush():
                    self._announcer.hush()
                case orders.Repeat():
                    self._announcer.repeat(self.session.ruling)
                case Keep(match):
                    self._keep(match)
                case Entered() | Unlearn() | LoseDie() | orders.Forget():
                    if self.eyes:
                        self._tell(self.eyes, effect)
                case _:
                    left.append(effect)
        return left

    def _tell(self, eyes: Eyes, effect: Entered | Unlearn | LoseDie | orders.Forget) -> None:
        match effect:
            case Entered(move, answer, face, witnessed):
                if eyes.rolls:
                    eyes.rolls.entered = face
                if witnessed and self._picture is not None:
                    eyes.learn(self._picture, move, answer, face)
            case Unlearn(move):
                eyes.take_back(move)
            case LoseDie() if eyes.rolls:
                eyes.rolls.lose()
            case orders.Forget(subject):
                eyes.forget(subject)
