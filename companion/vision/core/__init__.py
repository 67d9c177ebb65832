"""Geometry, colour, templates and photo checks: what every stage uses."""
