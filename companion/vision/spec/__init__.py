"""What a reader gives to the rest of the product, and what its lesson asks of the family."""
