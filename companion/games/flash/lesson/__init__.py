"""From a lesson's photos to the model of a box."""
