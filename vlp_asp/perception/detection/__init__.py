"""Perception that finds each object, with its box, and then names it."""
