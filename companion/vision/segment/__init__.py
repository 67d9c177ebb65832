"""The separate things in a lesson's photo, from that photo alone."""
