"""The error for anything a family can mend, and a way to go on in spite of an error."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger(__name__)


class BadInput(Exception):
    """Its message names the cause and the mend, and is shown as it is."""


class Retake(BadInput):
    """One photo of a lesson has to be taken again."""

    def __init__(self, photo: str, why: str) -> None:
        super().__init__(f"Take {photo} again: {why}")
        self.photo = photo
        self.why = why


class NeedsTap(Retake):
    """Something in a photo cannot be found unaided. A tap on it will do as well as another photo."""

    def __str__(self) -> str:
        return (
            f"{super().__str__()}\nOr tap what I missed: add its pixel in that photo to the end of lesson.toml, "
            f'as\n[taps]\n"{self.photo}" = [[x, y]]'
        )


@contextmanager
def tolerating(*errors: type[Exception], then: str) -> Iterator[None]:
    """Like `suppress`, but the log has the error, and what follows from it."""
    try:
        yield
    except errors as error:
        log.info("%s: %r", then, error)
