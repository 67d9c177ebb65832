import re
import tomllib
from pathlib import Path

import typer

from companion.cli.main import app
from companion.settings import Settings

ROOT = Path(__file__).parents[1]
REFERENCE = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")


def commands(group, path="companion"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", {flag for option in command.params for flag in option.opts if flag.startswith("--")}


def test_the_reference_lists_just_the_commands_and_flags_that_there_are():
    rows = re.findall(r"^\| `(companion[a-z ]*[a-z])\b[^|]*\|([^|]*)\|", REFERENCE, re.MULTILINE)
    listed = {command: set(re.findall(r"--[a-z]+", flags)) for command, flags in rows}
    assert listed == dict(commands(typer.main.get_command(app)))


def test_the_reference_shows_the_default_settings():
    (shown,) = re.findall(r"```toml\n(.*?)```", REFERENCE, re.DOTALL)
    assert Settings.model_validate(tomllib.loads(shown)) == Settings()


def test_no_link_is_dead():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for link in re.findall(r'(?:\]\(|src=")([^)"#]+)', page.read_text(encoding="utf-8")):
            assert (page.parent / link).exists(), (page.name, link)
