"""The gettext catalogues, which are model-written, and the list of messages that they must cover."""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir

TEXTS = {"_": 1, "ngettext": 2}  # how many of each function's arguments are messages


def messages() -> Catalog:
    found = Catalog(project="tabletop-companion")
    sources = [("**.py", f"{__name__}:{in_python.__name__}"), ("**.html", "jinja2.ext:babel_extract")]
    for file, _line, message, _comments, _context in extract_from_dir(Path(__file__).parents[1], sources):
        found.add(message, locations=[(file, 0)])
    return found


def in_python(file: IO[bytes], *keywords: Any, **options: Any) -> Iterator[tuple[int, str, tuple[str, ...], list[str]]]:
    """An extractor for Babel. Its own does not look inside f-strings before Python 3.12."""
    for node in ast.walk(ast.parse(file.read())):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in TEXTS:
            yield node.lineno, node.func.id, tuple(map(ast.literal_eval, node.args[: TEXTS[node.func.id]])), []
