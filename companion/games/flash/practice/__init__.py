"""Flash on the practice table."""
