"""The background, the hands, and what has changed."""
