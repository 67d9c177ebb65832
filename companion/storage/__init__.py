"""The box, and how its files are read and written. Knows no game."""
