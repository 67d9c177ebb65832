"""From a photo to the cards on the table."""
