"""The ambulance game's practice table."""
