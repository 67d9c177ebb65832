"""The reader of any printed board: it finds the board, crops each place, and names what is on it."""
