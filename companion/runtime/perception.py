"""The readers of one game, which go on learning from the family's answers."""

import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from calibration.errors import BadInput
from calibration.images import Image
from companion.runtime.die_tracker import Area, DieTracker
from companion.runtime.keyframes import Keyframe
from companion.session import commands
from companion.session.state import Entered, LoseDie, Observation, Unlearn
from companion.storage.box import Box
from companion.teaching import model_store
from companion.teaching.examples import Example
from companion.teaching.subjects import die_of
from companion.vision.dice.reader import DieReader

ReaderEffect = Entered | Unlearn | LoseDie | commands.Forget  # the effects of a session that concern its readers

log = logging.getLogger(__name__)


class Perception:
    """For one thread at a time. With `keeps` false, the box is left as it is."""

    def __init__(self, box: Box, game: str, rolling_area: Area | None, journal: str = "", keeps: bool = True) -> None:
        self._box, self._game, self._die = box, game, die_of(game)
        self.journal = journal  # the name of this game's, which tells its examples from those of other games
        self._lessons, self.model = self._newest_lessons(), model_store.model_of(box, game)
        self._learners = {game: model_store.learner_of(box, game, self.model, keeps)}
        try:
            if model_store.is_taught(box, self._die):
                model = model_store.model_of(box, self._die)
                self._learners[self._die] = model_store.learner_of(box, self._die, model, keeps)
        except BadInput as error:
            if not box.forgiving:
                raise
            log.info("Rolls are told by hand: %s", error)
        self.reader, self.die = model_store.checked(game, self._learners[game].reader), self._tracker(rolling_area)
        self._picture: Image | None = None  # of the last keyframe
        self.changed_at = 0.0  # the seconds of the last keyframe that showed something new

    def observe(self, keyframe: Keyframe, roll_is_due: bool = True) -> Observation:
        now = keyframe.circumstances
        if now.mid_reach:
            return Observation(self.reader.read(keyframe.image), now)
        self._picture, self.changed_at = keyframe.image, now.seconds if now.fresh else self.changed_at
        reading = self.reader.follow(keyframe.image)
        if self.reader.flaws or not self.die:
            return Observation(reading, now, self.reader.flaws)
        news = self.die.update(keyframe.image, now, roll_is_due)
        return Observation(reading, now, self.reader.flaws, news.throws, news.late, news.trouble, self.die.wants_look)

    def heed(self, effect: ReaderEffect, seen_at: float) -> None:
        """`seen_at` are the seconds of the last keyframe that the session had seen."""
        match effect:
            case Entered(move, answer, face, True) if self._picture is not None and self.changed_at <= seen_at:
                if answer is not None:
                    self._learners[self._game].learn(self._picture, answer, self.journal, move)
                if face and self.die:
                    self._learners[self._die].learn(self.die.rolling_area(self._picture), face, self.journal, move)
            case Unlearn(move):
                for subject in self._learners:
                    self._unlearn(subject, lambda example: example.journal == self.journal and example.move >= move)
            case LoseDie() if self.die:
                self.die.lose()
            case commands.Forget(subject) if subject in self._learners:
                self._unlearn(subject, lambda example: True)

    def is_outdated(self) -> bool:
        """Whether the box has been taught anew."""
        return self._newest_lessons() != self._lessons

    def examples(self) -> Mapping[str, Sequence[Example]]:
        """By subject."""
        return {subject: learner.examples for subject, learner in self._learners.items()}

    def _newest_lessons(self) -> list[Path | None]:
        return [self._box.lesson_folder(subject) for subject in (self._game, self._die)]

    def _unlearn(self, subject: str, wrong: Callable[[Example], bool]) -> None:
        learner, before = self._learners[subject], self._learners[subject].reader
        learner.unlearn(wrong)
        if learner.reader is before:
            return
        if subject == self._game:
            self.reader = model_store.checked(subject, learner.reader)
        elif self.die:
            self.die = self._tracker(self.die.area)

    def _tracker(self, area: Area | None) -> DieTracker | None:
        reader = self._learners[self._die].reader if self._die in self._learners else None
        return DieTracker(reader, area) if isinstance(reader, DieReader) else None
