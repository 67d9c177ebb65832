"""The cards of the box, by name."""

from collections.abc import Mapping

COLOURS = ("red", "yellow", "blue", "purple")
HOUSES = tuple(f"{colour}-{number}" for colour in COLOURS for number in (1, 2, 3))
BILLBOARDS = ("billboard-1", "billboard-2")
STREETS = HOUSES + BILLBOARDS
HOSPITAL = "hospital"
SIDES = ("top", "right", "bottom", "left")  # clockwise, as a card lay when it was taught

# For each street card and the hospital: the sides where its road leaves it, and the colour of the houses there.
Ends = Mapping[str, Mapping[str, str]]
