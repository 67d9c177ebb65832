"""From a lesson to a reader."""
