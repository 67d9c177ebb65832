"""Cameras, the panel and the voice. Knows no game."""
