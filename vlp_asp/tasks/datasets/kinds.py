"""The data sets that can be imported."""

from typing import NamedTuple


class Kind(NamedTuple):
    module: str
    """Its `drafts` reads the data set."""
    shots: int
    """The paper's, on each side."""
    options: tuple[str, ...] = ()
    """Those that apply, besides the shots and the seed."""


KINDS = {
    "bongard-hoi": Kind("bongard_hoi", 6, ("split", "images", "no-crop")),
    "bongard-ow": Kind("bongard_ow", 6, ("split", "images")),
    "bongard-rwr": Kind("bongard_rwr", 6),
    "cocologic": Kind("cocologic", 10, ("split", "images", "scenes")),
    "clevr-hans3": Kind("clevr_hans", 10, ("split", "scenes")),
}
