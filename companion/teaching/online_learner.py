"""One subject's reader, which goes on learning from the family's answers."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from calibration.errors import tolerating
from calibration.images import Image
from companion.teaching.examples import Example, ExampleFolder, fits
from companion.vision.core.templates import Template
from companion.vision.spec.sight import Learner, Reader

# Every example is one more comparison at each reading. Beyond these, the oldest makes room.
MOST_OF_A_LABEL, MOST_EXAMPLES = 6, 120


class OnlineLearner:
    """With `keeps` false, what it learns and forgets stays in memory."""

    def __init__(self, new_reader: Callable[[], Reader[Any]], folder: ExampleFolder, keeps: bool = True) -> None:
        self._new_reader, self._folder, self._keeps = new_reader, folder, keeps
        self.examples: Sequence[Example] = _newest(folder.load())
        self._number = folder.last_number()
        self.reader = self._taught(new_reader(), self.examples)

    def learn(self, frame: Image, answer: object, journal: str, move: int) -> None:
        """From the frame that its reader last followed."""
        added = []
        for seen in self.reader.examples_from(frame, answer) if isinstance(self.reader, Learner) else ():
            if fits(seen.picture.shape[:2]):
                self._number += 1
                added.append(Example(self._number, seen.label, seen.picture, journal, move))
        self._taught(self.reader, self._change_to(_newest([*self.examples, *added])))

    def unlearn(self, wrong: Callable[[Example], bool]) -> None:
        """A reader cannot unlearn, so `reader` is a new one if any example goes."""
        if any(map(wrong, self.examples)):
            self._change_to([example for example in self.examples if not wrong(example)])
            self.reader = self._taught(self._new_reader(), self.examples)

    def _change_to(self, examples: list[Example]) -> list[Example]:
        """Returns those that are new."""
        dropped = [example for example in self.examples if example not in examples]
        added = [example for example in examples if example not in self.examples]
        self.examples = examples
        if self._keeps and (dropped or added):
            self._folder.change_soon(dropped, added)
        return added

    @staticmethod
    def _taught(reader: Reader[Any], examples: Sequence[Example]) -> Reader[Any]:
        if isinstance(reader, Learner):
            for example in examples:
                with tolerating(
                    ValueError, LookupError, then="An example is left out"
                ):  # a label that this lesson does not have
                    reader.add_example(Template(example.label, example.picture))
        return reader


def _newest(examples: list[Example]) -> list[Example]:
    counts, kept = Counter[str](), []
    for example in reversed(examples):
        counts[example.label] += 1
        if counts[example.label] <= MOST_OF_A_LABEL:
            kept.append(example)
    return kept[:MOST_EXAMPLES][::-1]
