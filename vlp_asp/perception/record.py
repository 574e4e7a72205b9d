"""What a stored rule must remember of its perception to see new images in the same way."""

from typing import Annotated, Any

import msgspec

from vlp_asp.errors import RunError
from vlp_asp.perception.probing.calibration import Calibrations, DetectorOpinion, SecondOpinion
from vlp_asp.perception.settings import THINKING_TOKENS, Method

Name = Annotated[str, msgspec.Meta(pattern=r"^[^\x00-\x1f\x7f]+\Z")]
Revision = Annotated[str, msgspec.Meta(pattern=r"^\w+\Z")] | None

Finders = dict[str, tuple[Name, Revision]]
"""The name and revision of each model that helps to find objects, by its role."""

FINDERS: Finders = {
    "detector": ("facebook/detr-resnet-50", None),
    "proposer": ("google/owlvit-base-patch32", None),
    "outliner": ("facebook/sam2.1-hiera-tiny", None),
    "namer": ("google/siglip2-base-patch16-224", None),
}

DETECTOR_SIDE, FULL_SIDE = 448, 800
"""The pixels of a photo's shorter side, as the detector gets it; and as its makers tested it, at 3 times the cost."""


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    """It never holds a server's address, a key, or leave to run a model's own code: the user names those each time.

    A default is what a field means where a stored rule lacks it. A revision is None for a model that was not used.
    """

    model: Name
    revision: Revision
    strategy: Method
    served: bool
    seed: int | None
    effort: str | None
    prompts: dict[str, str]
    calibration: Calibrations
    second_opinion: SecondOpinion | None
    boxes: Finders | None = None
    """None if the scenes have no boxes."""
    detector_opinion: DetectorOpinion | None = None
    detector_side: Annotated[int, msgspec.Meta(ge=224, le=1333)] = FULL_SIDE
    embedder: Revision = None
    """The commit of the model that looks compare images with words by."""

    def __post_init__(self) -> None:
        if self.effort not in (None, *THINKING_TOKENS):
            raise ValueError("Unknown effort")
        if self.boxes is not None and self.boxes.keys() != FINDERS.keys():
            raise ValueError(f"`boxes` must have {', '.join(FINDERS)}")

    def to_json(self) -> dict[str, Any]:
        return dict(msgspec.json.decode(msgspec.json.encode(self)))

    @classmethod
    def from_json(cls, stored: object) -> "Record":
        try:
            return msgspec.convert(stored, cls)
        except msgspec.ValidationError as error:
            raise RunError(f"The rule's record of its model is damaged: {error}. Solve the task again.") from None
