import io
from string import Formatter

import pytest
from babel.messages import pofile

from companion.locale import in_python, messages
from companion.words import CATALOGUES, LANGUAGES, listed, ngettext, speak_in


def forms(text):
    return list(text) if isinstance(text, tuple | list) else [text]


def fields(text):
    return {field for _, field, _, _ in Formatter().parse(text) if field}


@pytest.mark.parametrize("language", [code for code in LANGUAGES if code != "en"])
def test_no_message_is_missing_or_left_over(language):
    with (CATALOGUES / f"{language}.po").open("rb") as file:
        catalogue = pofile.read_po(file)
    assert {m.id for m in catalogue if m.id} == {m.id for m in messages() if m.id}
    for message in (m for m in catalogue if m.id):
        assert not message.fuzzy
        assert len(forms(message.string)) == len(forms(message.id))
        assert all(forms(message.string)), message.id
        # A singular may spell its number out.
        assert fields(forms(message.string)[-1]) == fields(forms(message.id)[-1]), message.id
        assert fields(forms(message.string)[0]) <= fields(forms(message.id)[-1]), message.id


def test_plurals_follow_the_language():
    speak_in("fr")
    assert [ngettext("{count} medal", "{count} medals", count).endswith("s") for count in (0, 1, 2)] == [
        False,
        False,
        True,
    ]
    speak_in("de")
    assert [ngettext("{count} medal", "{count} medals", count).endswith("n") for count in (0, 1, 2)] == [
        True,
        False,
        True,
    ]


def test_lists():
    assert [listed(list("abc"[:count])) for count in range(4)] == ["", "a", "a and b", "a, b and c"]


def test_a_message_inside_an_f_string_is_found():
    source = io.BytesIO(b"""f"{_('Hello')} {ngettext('hose', 'hoses', 2)}" """)
    assert [found[2] for found in in_python(source)] == [("Hello",), ("hose", "hoses")]
