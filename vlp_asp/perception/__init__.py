"""From pixels to scenes: the vocabulary and the VLM functions."""

from vlp_asp.perception.interface import Needs, Perception
from vlp_asp.perception.settings import DEFAULT_MODEL, PerceptionSettings
from vlp_asp.perception.viewer import open_perception, restore_perception

__all__ = ["DEFAULT_MODEL", "Needs", "Perception", "PerceptionSettings", "open_perception", "restore_perception"]
