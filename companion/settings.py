"""The family's settings: `settings.toml` in the box."""

import threading
import unicodedata
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

import tomlkit
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from calibration.errors import BadInput
from companion import games
from companion.engine.saying import LEVELS, PLAYER_LEVELS
from companion.storage.box import Box, check_formats, save_over
from companion.storage.salvage import salvage
from companion.storage.toml_files import Form, fill_form, keyword, one_of, plain, read_document
from companion.words import LANGUAGES
from hardware.panel import Pins

FORMAT = 1
FILE = "settings.toml"
LONGEST_NAME = 30
MOST_PLAYERS = 6
DEFAULT_PINS = Pins()

_CHANGING = threading.Lock()  # the page and the camera's thread both write


def _name(text: str) -> str:
    shown = "".join(" " if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in text)
    if len(name := " ".join(shown.split())) > LONGEST_NAME:
        raise ValueError(f"a name may have at most {LONGEST_NAME} letters")
    return name


def _number(text: Any) -> Any:
    return int(text) if isinstance(text, str) and text.strip().isdecimal() else text


def _level(name: str) -> str:
    return name.strip() and one_of(name, PLAYER_LEVELS)


def _house_rule(name: str) -> str:
    return one_of(name, house_rules())


def house_rules() -> dict[str, str]:
    every = map(games.game_named, games.NAMES)
    return {rule: f"{game.title()}: {words}" for game in every for rule, words in game.house_rules().items()}


Pin = Annotated[int, Field(ge=2, le=27)]
Share = Annotated[float, Field(ge=0, le=1)]


class PanelSettings(Form):
    go: Pin = DEFAULT_PINS.go
    other: Pin = DEFAULT_PINS.other
    back: Pin = DEFAULT_PINS.back
    green: Pin = DEFAULT_PINS.green
    amber: Pin = DEFAULT_PINS.amber
    red: Pin = DEFAULT_PINS.red
    buzzer: Pin = DEFAULT_PINS.buzzer
    seats: Annotated[tuple[Pin, ...], Field(max_length=MOST_PLAYERS)] = DEFAULT_PINS.seats
    active_buzzer: bool = False

    @model_validator(mode="after")
    def _each_pin_once(self) -> Self:
        pins, users = self.pins(), dict[int, str]()
        for name, pin in {**pins.buttons(), **pins.lights(), "buzzer": pins.buzzer}.items():
            if users.setdefault(pin, name) != name:
                raise ValueError(f"pin {pin} is given to both {users[pin]} and {name}; give each its own")
        return self

    def pins(self) -> Pins:
        return Pins(**self.model_dump())


class CameraSettings(Form):
    source: str = "pi"
    mains_hertz: Annotated[Literal[50, 60], BeforeValidator(_number)] = 50
    lens_position: Annotated[float, Field(ge=0, le=32)] | None = None
    rolling_area: tuple[Share, Share, Share, Share] | None = None  # left, top, right, bottom

    @model_validator(mode="after")
    def _area_has_room(self) -> Self:
        left, top, right, bottom = self.rolling_area or (0, 0, 1, 1)
        if min(right - left, bottom - top) < 0.05:
            raise ValueError("rolling_area is left, top, right, bottom, and must span at least 0.05 each way")
        return self


class Settings(Form):
    format: int = FORMAT
    language: Annotated[str, keyword(*LANGUAGES)] = "en"
    volume: Annotated[int, Field(ge=0, le=100)] = 80
    mute: bool = False
    speaker: Annotated[str, Field(max_length=32)] = ""  # an ALSA card's id; otherwise the likeliest
    voice: Annotated[str, keyword(*LEVELS)] = "guide"
    head_start_player: Annotated[int, Field(ge=0, le=MOST_PLAYERS)] = 0  # from 1; 0 is nobody
    head_start_seconds: Annotated[int, Field(ge=1, le=60)] = 10
    names: Annotated[tuple[Annotated[str, AfterValidator(_name)], ...], Field(max_length=MOST_PLAYERS)] = ()
    levels: Annotated[tuple[Annotated[str, AfterValidator(_level)], ...], Field(max_length=MOST_PLAYERS)] = ()
    help_in_races: bool = False  # for little players
    record: bool = False  # whole games, into the box
    house_rules: tuple[Annotated[str, AfterValidator(_house_rule)], ...] = ()
    panel: PanelSettings = PanelSettings()
    camera: CameraSettings = CameraSettings()

    def level_of(self, seat: int) -> str:
        """Empty where none is set."""
        return "".join(self.levels[seat : seat + 1])


def player_key(names: Sequence[str], seat: int) -> str:
    """What a player is stored under."""
    return "".join(names[seat : seat + 1]) or f"#{seat + 1}"


def load_settings(box: Box) -> Settings:
    """From a forgiving box, all that can be read of a damaged file."""
    try:
        return stored_settings(box)
    except BadInput:
        if not box.forgiving:
            raise
        return Settings.model_validate(salvage(box.folder / FILE, Settings).table)


def stored_settings(box: Box) -> Settings:
    path = box.folder / FILE
    if not path.exists():
        return Settings()
    table = read_document(path).unwrap()
    check_formats(table, FORMAT, path, default=FORMAT)
    return fill_form(table, Settings, str(path))


def change_settings(box: Box, changes: dict[str, Any]) -> Settings:
    """Writes only what changes, and keeps the family's comments. None takes a key out.

    In a forgiving box a damaged file is set aside, and what could be read of it goes into the new one.
    """
    path, document = box.folder / FILE, tomlkit.document()
    with _CHANGING:
        try:
            stored_settings(box)
            document = read_document(path) if path.exists() else document
        except BadInput:
            if not box.forgiving:
                raise
            document.update(salvage(path, Settings).table)
        _merge(document, {"format": FORMAT, **changes})
        settings = fill_form(document.unwrap(), Settings, "The settings")
        box.create()
        save_over(path, tomlkit.dumps(document).encode(errors="replace"), lambda: stored_settings(box))
    return settings


def _merge(table: Any, changes: dict[str, Any]) -> None:
    for name, value in changes.items():
        key = next((key for key in table if plain(key) == plain(name)), name)
        if value is None:
            table.pop(key, None)
        elif isinstance(value, dict):
            _merge(table.setdefault(key, tomlkit.table()), value)
        else:
            table[key] = value
