"""Save the cat on the practice table."""
