"""Says which thing it is, which way it is turned, and how sure that is."""
