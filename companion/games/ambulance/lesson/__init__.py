"""From the family's three photos to the model of their box."""
