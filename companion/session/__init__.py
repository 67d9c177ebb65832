"""A game in progress, as a pure step from inputs to effects; and its journal."""
