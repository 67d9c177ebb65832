"""Cards of a known pack and size, lying anywhere on the table, and a figure that stands on them."""
