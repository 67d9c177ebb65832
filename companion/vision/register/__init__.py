"""Lays what was taught exactly over a photo: a piece, or a whole board."""
