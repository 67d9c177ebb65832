"""From a photo to the fires and the firefighter: find the house, even out the light, and explain what changed."""
