"""A camera referee for children's board games."""
