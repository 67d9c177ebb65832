"""In a Flash Firefighters."""
