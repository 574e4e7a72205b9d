"""Images as the models get them: named by their content, and of a size that every model accepts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from vlp_asp.cache import Cache, key
from vlp_asp.digests import file_digests
from vlp_asp.progress import track
from vlp_asp.tasks.task import Example

if TYPE_CHECKING:
    from PIL.Image import Image

LONGEST_SIDE = 1024
SHORTEST_SIDE = 32
KEPT_DECODED = 64
"""The first images of a call stay in memory once decoded. The others are decoded again when a model needs them."""


@dataclass(frozen=True)
class Picture:
    """Two pictures are equal when their pixels are."""

    digest: str
    example: Example = field(compare=False)
    decoded: "Image | None" = field(default=None, compare=False)

    def pixels(self) -> "Image":
        return self.decoded or _decode(self.example)


def has_pixels(example: Example) -> bool:
    """A written scene need not. Any other example must, so its missing file is an error when it is read."""
    return example.scene is None or example.file is not None or not isinstance(example.image, Path | None)


def identify(examples: Sequence[Example], cache: Cache) -> list[Picture]:
    """Read every image, so that an unreadable one is reported before any model is loaded."""
    return [
        _identify(example, cache, keep=index < KEPT_DECODED)
        for index, example in enumerate(track(examples, "Reading images"))
    ]


def _identify(example: Example, cache: Cache, keep: bool) -> Picture:
    """A file that was decoded before is known by its bytes, which takes a fraction of the time."""
    from vlp_asp.tasks.images import digest, has_deep_samples

    names = []
    if isinstance(example.image, Path) and (content := file_digests([example.image], cache)[0]):
        # Caches may hold such files under "pixels" as they once were decoded, with their range taken as full.
        kind = "scaled pixels" if has_deep_samples(example.image) else "pixels"
        names.append(key(kind, content, *example.crop or ()))
    if known := cache.get(names):
        return Picture(known[names[0]], example)

    image = _decode(example)
    picture = Picture(digest(image), example, image if keep else None)
    cache.put(dict.fromkeys(names, picture.digest))
    return picture


def _decode(example: Example) -> "Image":
    image = example.open()
    scale = min(1, LONGEST_SIDE / max(image.size))
    width, height = (max(SHORTEST_SIDE, round(side * scale)) for side in image.size)
    return image.resize((width, height), reducing_gap=2)
