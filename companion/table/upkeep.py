"""Orders that concern the companion's own state, and never reach a session."""

from collections.abc import Callable
from dataclasses import dataclass

from companion.engine.rules import Event, event
from companion.table.eyes import LearningEyes
from companion.table.orders import Device, Order
from hardware.errors import DeviceError


@dataclass(frozen=True)
class Trouble(Order):
    """It is announced once, and stands on the page until the same key comes with no news."""

    key: str
    news: Event | None = None


@dataclass(frozen=True)
class Announce(Order):
    news: Event


@dataclass(frozen=True)
class Learning(Order):
    """How far a stored lesson has been learnt again. With no game, nothing is being learnt."""

    game: str = ""
    doing: str = ""


@dataclass(frozen=True, eq=False)
class Wish:
    """For a game's readers. Unless a game goes on meanwhile, the family is waiting."""

    game: str
    make: Callable[[], LearningEyes]
    use: Callable[[LearningEyes], None]
    meanwhile: bool = False


@dataclass(frozen=True)
class Granted(Order):
    wish: Wish
    eyes: LearningEyes | None  # None where they could not be made


def health(device: Device, error: DeviceError | None) -> Trouble:
    return Trouble(device, event(f"{device}_lost", why=str(error), kind=error.kind) if error else None)
