"""The practice table at play: its pretend family behind a camera, and a whole game with no hardware."""
