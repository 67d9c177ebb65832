"""From raw photos to what is known of this camera and this table. Knows no game."""
