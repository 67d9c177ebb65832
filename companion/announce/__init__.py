"""From events to tones, lights and speech."""
