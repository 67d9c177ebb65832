"""Which edges of pieces meet, what is on each, and whether they match: hoses, roads, or any other game's edges."""
