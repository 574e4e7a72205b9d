"""From pixels to scenes: the vocabulary and the VLM functions."""

from dataclasses import replace

from vlp_asp.errors import PerceptionError
from vlp_asp.perception.interface import Needs, Perception
from vlp_asp.perception.settings import DEFAULT_MODEL, PerceptionSettings

__all__ = ["DEFAULT_MODEL", "Needs", "Perception", "PerceptionSettings", "open_perception", "restore_perception"]

# The functions import what they need, because every command imports this package and most need no model.


def open_perception(settings: PerceptionSettings) -> Perception:
    """A model is loaded, or a server contacted, only when an answer is not in the cache."""
    from vlp_asp.perception.probing.calibration import MEASURED, SECOND_OPINIONS
    from vlp_asp.perception.prompting import Prompts
    from vlp_asp.perception.record import FINDERS
    from vlp_asp.perception.viewer import Viewer

    opinion = None if settings.server else SECOND_OPINIONS.get(settings.model)  # With a server, nothing runs here.
    finders = FINDERS if settings.boxes else None
    return Viewer(settings, Prompts.read(settings.prompts), MEASURED.get(settings.model, {}), opinion, finders)


def restore_perception(record: object, settings: PerceptionSettings) -> Perception:
    """See as the recorded perception did. `settings` say only where and how fast the model runs."""
    from vlp_asp.perception.prompting import Prompts
    from vlp_asp.perception.record import Record
    from vlp_asp.perception.viewer import Viewer

    known = Record.from_json(record)
    if known.served and not settings.server:
        raise PerceptionError(f"This rule was learnt with {known.model} on a server. Name it again with --server URL.")
    same = {name: getattr(known, name) for name in ("model", "revision", "strategy", "seed", "effort")}
    return Viewer(
        replace(settings, **same), Prompts(known.prompts), known.calibration, known.second_opinion, known.boxes
    )
