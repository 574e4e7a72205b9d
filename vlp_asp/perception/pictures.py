"""Images as the models get them: named by their content, and of a size that every model accepts."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from vlp_asp.cache import Cache, key
from vlp_asp.digests import file_digests, file_stamps
from vlp_asp.progress import track
from vlp_asp.tasks.task import Example
from vlp_asp.threads import in_threads

if TYPE_CHECKING:
    from PIL.Image import Image

LONGEST_SIDE = 1024
SHORTEST_SIDE = 32
DRAFT_SIDE = 1000
"""A large JPEG is decoded at a half, a quarter or an eighth of its size, if its longer side is then at least this."""
DECODERS = min(8, os.cpu_count() or 1)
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
    digests, shortcuts = _known(examples, cache)
    pictures = {at: Picture(digest, examples[at]) for at, digest in digests.items()}
    if missing := [at for at in range(len(examples)) if at not in pictures]:
        # One image in memory may be given twice, and two threads must not load it at once.
        workers = DECODERS if all(isinstance(examples[at].image, Path) for at in missing) else 1
        read = track(in_threads(_read, [examples[at] for at in missing], workers), "Reading images", len(missing))
        try:
            for number, (at, picture) in enumerate(zip(missing, read, strict=True)):
                pictures[at] = picture if number < KEPT_DECODED else replace(picture, decoded=None)
        finally:
            cache.put({name: pictures[at].digest for at in missing if at in pictures for name in shortcuts.get(at, ())})
    return [pictures[at] for at in range(len(examples))]


def known_digests(examples: Sequence[Example], cache: Cache) -> dict[int, str]:
    """By position, those of the files that were decoded before."""
    return _known(examples, cache)[0]


def _known(examples: Sequence[Example], cache: Cache) -> tuple[dict[int, str], dict[int, list[str]]]:
    """A file is known by its stamp, or else by its bytes. Also gives the keys under which the others will be."""
    files = {at: example.image for at, example in enumerate(examples) if isinstance(example.image, Path)}
    stamps = zip(files, file_stamps(list(files.values())), strict=True)
    by_stamp = {at: f"pixels of {stamp} {examples[at].crop}" for at, stamp in stamps if stamp}
    digests = _looked_up(by_stamp, cache)
    if not (others := {at: file for at, file in files.items() if at not in digests}):
        return digests, {}
    from vlp_asp.tasks.images import has_deep_samples

    by_bytes = {}
    for (at, file), content in zip(others.items(), file_digests(list(others.values()), cache), strict=True):
        if content:
            # Caches may hold such files under "pixels" as they once were decoded, with their range taken as full.
            kind = "scaled pixels" if has_deep_samples(file) else "pixels"
            by_bytes[at] = key(kind, content, *examples[at].crop or ())
    found = _looked_up(by_bytes, cache)
    cache.put({by_stamp[at]: digest for at, digest in found.items() if at in by_stamp})
    return digests | found, {at: [names[at] for names in (by_stamp, by_bytes) if at in names] for at in others}


def _looked_up(names: dict[int, str], cache: Cache) -> dict[int, str]:
    known = cache.get(list(names.values()))
    return {at: known[name] for at, name in names.items() if name in known}


def _read(example: Example) -> Picture:
    from vlp_asp.tasks.images import digest

    image = _decode(example)
    return Picture(digest(image), example, image)


def _decode(example: Example) -> "Image":
    image = example.open(DRAFT_SIDE)
    scale = min(1, LONGEST_SIDE / max(image.size))
    width, height = (max(SHORTEST_SIDE, round(side * scale)) for side in image.size)
    return image.resize((width, height), reducing_gap=2)
