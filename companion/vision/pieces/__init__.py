"""Finds and names flat pieces of any game."""
