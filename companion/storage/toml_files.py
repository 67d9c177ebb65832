"""Reads the TOML files that people edit, and names what is wrong with them."""

import codecs
import difflib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import tomlkit
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from tomlkit.exceptions import TOMLKitError

from calibration.errors import BadInput

MOST_BYTES = 100_000
HINTS = "taps"  # the table of any lesson that holds taps on what was not found unaided
NOT_TOML = (TOMLKitError, RecursionError, ValueError)
# Comments and sound strings stay as they are. Others are in the quotes that a word processor puts in.
CURLED_DOUBLE, CURLED_SINGLE = "\u201c\u201d\u201e\xab\xbb", "\u2018\u2019\u201a"
VALUE_END = r"(?=\s*(?:[,=\]}#]|$))"
QUOTED = re.compile(
    rf"""#.*|"(?:[^"\\\n]|\\.)*"{VALUE_END}|'[^'\n]*'{VALUE_END}"""
    rf"""|(?P<curled>["{CURLED_DOUBLE}].*?["{CURLED_DOUBLE}]|['{CURLED_SINGLE}].*?['{CURLED_SINGLE}]){VALUE_END}""",
    re.MULTILINE,
)


def tidy(word: Any) -> Any:
    """A key or a keyword, without the case and spaces that people add."""
    return word.strip().lower() if isinstance(word, str) else word


def one_of(word: Any, valid: Iterable[str]) -> str:
    """The valid word that was meant. For validators: otherwise a ValueError that names the nearest."""
    spellings = {plain(option): option for option in valid}
    if (meant := plain(str(word))) in spellings:
        return spellings[meant]
    nearest = difflib.get_close_matches(meant, spellings, n=1, cutoff=0.3)
    hint = f"did you mean {spellings[nearest[0]]!r}?" if nearest else f"use one of {', '.join(spellings.values())}"
    raise ValueError(f"{word!r} is not known; {hint}")


def keyword(*valid: str) -> BeforeValidator:
    """For `Annotated[str, keyword("red", "blue")]`, as a value or as a table's key."""
    return BeforeValidator(lambda word: one_of(word, valid))


def plain(word: str) -> str:
    return re.sub(r"[\s_-]+", "-", tidy(word))


Pixel = Annotated[float, Field(ge=0, le=100_000)]
Tap = tuple[Pixel, Pixel]


class Form(BaseModel):
    """A table of a TOML file. It forgives the case of its keys, and refuses keys it does not know."""

    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        known = {one_of(key, cls.model_fields): value for key, value in table.items()}
        if len(known) < len(table):
            raise ValueError("a key is there twice, in two spellings; keep one")
        return known


F = TypeVar("F", bound=Form)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{path} cannot be opened: {error.strerror}. Check that it is there.") from None
    if len(raw) > MOST_BYTES:
        raise BadInput(f"{path} is larger than {MOST_BYTES // 1000} kB. Check that it is the right file.")
    if raw and not raw.strip(b"\0"):
        raise BadInput(f"{path} holds only zeros, as after a loss of power. Write it again, or restore a backup.")
    return _text(raw)


def read_document(path: Path) -> tomlkit.TOMLDocument:
    try:
        return parse(read_text(path))
    except NOT_TOML as error:
        raise BadInput(f"{path} is not valid TOML: {error}. Mend that line.") from None


def parse(text: str) -> tomlkit.TOMLDocument:
    """Raises one of NOT_TOML."""
    try:
        return tomlkit.parse(text)
    except NOT_TOML:
        return tomlkit.parse(QUOTED.sub(_straightened, text))


def _straightened(quoted: re.Match[str]) -> str:
    curled = quoted["curled"]
    return f'"{curled[1:-1]}"' if curled else quoted[0]


class _Hints(Form):
    taps: dict[str, list[Tap]] = {}


def read_lesson_form(path: Path, form: type[F]) -> F:
    table = read_document(path).unwrap()
    return fill_form({key: value for key, value in table.items() if plain(key) != HINTS}, form, str(path))


def holds_only_hints(path: Path) -> bool:
    return {plain(key) for key in read_document(path)} == {HINTS}


def read_hints(path: Path) -> dict[str, list[Tap]]:
    """By the photo's name, in lower case and without its suffix."""
    table = {key: value for key, value in read_document(path).unwrap().items() if plain(key) == HINTS}
    taps = fill_form(table, _Hints, str(path)).taps
    return {re.sub(r"\.[a-z]{3,4}$", "", tidy(name).replace("\\", "/")): points for name, points in taps.items()}


def fill_form(table: Any, form: type[F], source: str) -> F:
    try:
        return form.model_validate(table)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"] if part != "[key]")
        if first["type"] == "missing":
            raise BadInput(f"{source}: {where} is missing. Add it.") from None
        problem = first["msg"].removeprefix("Value error, ")
        if first["type"] != "value_error":
            problem = f"{problem[0].lower()}{problem[1:]}, not {first['input']!r:.60}"
        raise BadInput(f"{source}: {where + ': ' if where else ''}{problem}") from None


def _text(raw: bytes) -> str:
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = raw.decode("utf-16", errors="replace")
    elif b"\0" in raw[:2]:
        text = raw.decode("utf-16-be" if raw[0] == 0 else "utf-16-le", errors="replace")
    else:
        try:
            text = raw.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = raw.decode("cp1252", errors="replace")
    return re.sub(r"\r\n?", "\n", text).replace("\N{NO-BREAK SPACE}", " ").rstrip("\x1a\0")
