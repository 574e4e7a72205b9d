"""From pixels to scenes: the vocabulary and the VLM functions."""
