"""From a photo to a reading: find the boards, then read each place on each."""

from companion.games.flash.reader.table import FlashReader

__all__ = ["FlashReader"]
