"""The everyday nouns that are tried on an object which no finder has named."""

from pathlib import Path

_LINES = (Path(__file__).parent / "kinds.txt").read_text(encoding="utf-8").splitlines()

KINDS = tuple(word for line in _LINES if line and not line.startswith("#") for word in line.split(", "))

OTHER_KINDS = {
    "circle": ("dot", "disc", "disk", "ball"),
    "ellipse": ("oval",),
    "square": ("box", "block"),
    "rectangle": ("bar", "box", "block"),
    "diamond": ("rhombus",),
    "cross": ("plus",),
    "crescent": ("moon",),
    "cube": ("box", "block"),
    "sphere": ("ball",),
    "torus": ("ring",),
}
"""A user's word among these takes the place of ours."""
