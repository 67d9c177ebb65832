"""The language that the companion speaks."""

import gettext
import io
from functools import cache
from pathlib import Path

LANGUAGES = {"en": "English", "de": "Deutsch", "fr": "Français", "nl": "Nederlands", "es": "Español", "it": "Italiano"}
CATALOGUES = Path(__file__).parent / "locale"

# One table, one language: every thread and every phone follows it.
_language = "en"


def speak_in(language: str) -> None:
    global _language
    _language = language


def language() -> str:
    return _language


def _(message: str) -> str:
    return _catalogue(_language).gettext(message)


def ngettext(one: str, many: str, count: int) -> str:
    return _catalogue(_language).ngettext(one, many, count)


def listed(items: list[str]) -> str:
    """As one says a list: "Ada, Ben and Cleo"."""
    if len(items) < 2:
        return "".join(items)
    return _("{most} and {last}").format(most=", ".join(items[:-1]), last=items[-1])


def other_calls(name: str) -> tuple[str, ...]:
    """Of whose turn it is, which is said very often. Most calls are the bare name."""
    bare = f"{name}!"
    return bare, _("Now {name}!").format(name=name), bare, bare, _("You, {name}!").format(name=name)


@cache
def _catalogue(language: str) -> gettext.NullTranslations:
    if language == "en":
        return gettext.NullTranslations()
    from babel.messages import mofile, pofile

    compiled = io.BytesIO()
    with (CATALOGUES / f"{language}.po").open("rb") as file:
        mofile.write_mo(compiled, pofile.read_po(file))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)
