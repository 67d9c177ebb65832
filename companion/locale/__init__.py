"""The gettext catalogues, which are model-written, and the list of messages that they must cover."""

from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir

SOURCES = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]


def messages() -> Catalog:
    found = Catalog(project="tabletop-companion")
    for file, _line, message, _comments, _context in extract_from_dir(Path(__file__).parents[1], SOURCES):
        found.add(message, locations=[(file, 0)])
    return found
