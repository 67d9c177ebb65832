"""A drawn table with pretend players."""
