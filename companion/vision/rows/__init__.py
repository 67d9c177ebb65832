"""A row of places on a long board, with a tile in each or none: what lies there, and where its line ends."""
