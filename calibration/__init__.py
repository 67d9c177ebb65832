"""From raw photos to what is known of this table and this box. Knows no game."""
