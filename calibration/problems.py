"""Bad input that the page can meet, of a kind that the companion puts into the family's language."""

from typing import Literal

from calibration.errors import BadInput

Kind = Literal[
    "disk_full",
    "read_only",
    "disk_fault",
    "newer_format",
    "busy",
    "photo_too_large",
    "photo_too_small",
    "photo_damaged",
    "no_backup",
    "zip_damaged",
    "zip_too_large",
    "view_of_another_size",
    "enough_views",
    "sheet_not_seen",
    "view_too_similar",
    "too_few_views",
    "no_lens_fits",
]


class Problem(BadInput):
    """Its message is for a terminal."""

    def __init__(self, message: str, kind: Kind) -> None:
        super().__init__(message)
        self.kind = kind


def is_too_new(error: BadInput) -> bool:
    return isinstance(error, Problem) and error.kind == "newer_format"
