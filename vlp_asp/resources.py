"""The data folders that ship with the package."""

from pathlib import Path
from typing import Literal


def data_folder(name: Literal["encodings", "grammars"]) -> Path:
    """A wheel has the folder inside the package, and a checkout beside it."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name
