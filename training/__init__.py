"""Trains the vision core's small networks, on pictures that are made up here."""
