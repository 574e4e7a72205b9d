"""Learn a readable rule from a few images."""
