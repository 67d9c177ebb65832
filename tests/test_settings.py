import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibration.errors import BadInput
from companion.settings import Settings, change_settings, load_settings
from companion.storage.box import Box

CLEAN = 'language = "de"\nnames = ["Zoë"]\n\n[panel]\nactive_buzzer = true\n'


def load(folder, content):
    (folder / "settings.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_settings(Box(folder))


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        ' Language = " DE "  \nNAMES=[" Zoë "]\n[ Panel ]\nActive-Buzzer = true',
        CLEAN.replace('"de"', "„de“").replace('"Zoë"', "“Zoë”"),
        CLEAN.replace('"de"', '"de” # "ours"').replace('"Zoë"', "\u2018Zoë\u2019"),
        f'Format = "1"\n{CLEAN}',
    ],
)
def test_a_file_as_people_save_it(tmp_path, saved):
    settings = load(tmp_path, saved)
    assert (settings.language, settings.names, settings.panel.active_buzzer) == ("de", ("Zoë",), True)


def test_numbers_may_be_in_quotes(tmp_path):
    settings = load(tmp_path, 'volume = "30"\n[camera]\nmains_hertz = "60"')
    assert (settings.volume, settings.camera.mains_hertz) == (30, 60)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("volum = 3", "'volum' is not known; did you mean 'volume'"),
        ('language = "deu"', "language: 'deu' is not known; did you mean 'de'"),
        ("[panel]\nred = 40", "panel.red: .* 27, not 40"),
        ("[panel]\nred = 5", "pin 5 is given to both go and red"),
        (f'names = ["{"x" * 31}"]', "at most 30"),
        ("volume = ", "not valid TOML"),
        ("format = 2", "newer companion"),
        ("Format = 2", "newer companion"),
        ('" FORMAT" = "2"', "newer companion"),
        ("\0" * 40, "only zeros"),
        ("mute = true\nMute = false", "twice"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, content, said):
    with pytest.raises(BadInput, match=f"settings.toml.*{said}"):
        load(tmp_path, content)


def test_curly_quotes_within_a_name_stay(tmp_path):
    assert load(tmp_path, 'language = “fr”\nnames = ["“Bo”", “D’Arcy”]').names == ("“Bo”", "D’Arcy")


@pytest.mark.parametrize("slip", ["volum = 60", "volume = ", "volume = 600", "[camera\nsource = 3", "volume 60"])
def test_one_slip_costs_nothing_else_and_the_file_is_kept_when_it_is_mended(tmp_path, slip):
    content = f'language = "de"\nnames = [\n"Zoë",\n]\n{slip}\n[panel]\ngo = 6\nother = 5\nrde = 4\n'
    (tmp_path / "settings.toml").write_text(content)
    box = Box(tmp_path, forgiving=True)
    kept = Settings(language="de", names=["Zoë"], panel={"go": 6, "other": 5})
    assert load_settings(box) == kept
    assert change_settings(box, {}) == load_settings(Box(tmp_path)) == kept
    assert (tmp_path / "settings.toml.damaged-1").read_text() == content


@pytest.mark.parametrize("forgiving", [False, True])
def test_newer_settings_are_never_rewritten(tmp_path, forgiving):
    (tmp_path / "settings.toml").write_text("Format = 2")
    with pytest.raises(BadInput, match="newer"):
        change_settings(Box(tmp_path, forgiving), {"volume": 30})
    assert [path.read_text() for path in tmp_path.glob("settings*")] == ["Format = 2"]


def test_a_change_keeps_comments_and_a_bad_one_changes_nothing(tmp_path):
    load(tmp_path, "# ours\nVolume = 10\n[panel]\ngo = 4\n")
    change_settings(Box(tmp_path), {"volume": 30, "mute": True, "camera": {"mains_hertz": 60}})
    with pytest.raises(BadInput):
        change_settings(Box(tmp_path), {"volume": 300})
    settings = load_settings(Box(tmp_path))
    assert (settings.volume, settings.mute, settings.panel.go, settings.camera.mains_hertz) == (30, True, 4, 60)
    assert "# ours" in (tmp_path / "settings.toml").read_text()


@given(st.text(max_size=30))
def test_any_name_is_stored_as_it_is_shown(tmp_path, name):
    assert change_settings(Box(tmp_path), {"names": [name]}).names == load_settings(Box(tmp_path)).names


@given(st.integers(0, len(CLEAN)), st.binary(max_size=6) | st.text('[]="\n.{}01', max_size=6).map(str.encode))
def test_damage_is_read_or_refused(tmp_path, at, damage):
    try:
        assert isinstance(load(tmp_path, CLEAN.encode()[:at] + damage + CLEAN.encode()[at:]), Settings)
    except BadInput as error:
        assert "settings.toml" in str(error)
    assert isinstance(load_settings(Box(tmp_path, forgiving=True)), Settings)
