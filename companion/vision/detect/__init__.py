"""Proposes where things lie in a photo."""
