"""Places on a board, and what is in each."""
