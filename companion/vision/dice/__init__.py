"""Reads the top face of a picture die."""
