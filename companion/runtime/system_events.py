"""Commands that concern the companion's own state, and never reach a session."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from typing import Any, TypeVar

from companion.engine.rules import Action, Event, event
from companion.session.commands import Command, Device
from hardware.errors import DeviceError

T = TypeVar("T")


@dataclass(frozen=True)
class Trouble(Command):
    """It is announced once, and stands on the page until the same key comes with no news."""

    key: str
    news: Event | None = None


@dataclass(frozen=True)
class Announce(Command):
    news: Event


@dataclass(frozen=True)
class Learning(Command):
    """How far a stored lesson has been learnt again. With no game, nothing is being learnt."""

    game: str = ""
    doing: str = ""


@dataclass(frozen=True)
class Wake(Command):
    """The motion gate has a keyframe, or another trouble."""


@dataclass(frozen=True, eq=False)
class Done(Command):
    """A worker has finished, and the loop's thread is to go on with its result."""

    future: Future[Any]
    then: Callable[[Any], None]
    is_judging: bool = False  # should it fail, the game is played by hand


Post = Callable[[Action], None]


def submit(
    worker: Executor, post: Post, work: Callable[[], T], then: Callable[[T], None], is_judging: bool = False
) -> None:
    worker.submit(work).add_done_callback(lambda future: post(Done(future, then, is_judging)))


class InlineExecutor(Executor):
    """Works at once, on the caller's thread: films, demos and replays have to come out the same each time."""

    def submit(self, work: Callable[..., T], /, *arguments: Any, **options: Any) -> Future[T]:
        future = Future[T]()
        try:
            future.set_result(work(*arguments, **options))
        except Exception as error:  # whoever takes the result gets it
            future.set_exception(error)
        return future


def health(device: Device, error: DeviceError | None) -> Trouble:
    return Trouble(device, event(f"{device}_lost", why=str(error), kind=error.kind) if error else None)
