"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

BoxOption = Annotated[Path | None, typer.Option("--box", help="The folder of what was taught and played.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
