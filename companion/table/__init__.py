"""The loop that owns a game, and its journal."""
