"""Sorting images into folders of symbolic links, one folder for each answer."""

import os
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from vlp_asp.errors import RunError
from vlp_asp.files import encoded, reported_write, write_atomically
from vlp_asp.rules.prediction import Prediction
from vlp_asp.tasks.crop import mark
from vlp_asp.tasks.listing import entries

OWNER_FILE = ".vlp-asp-rule"
"""Has a hash of the rule that made the links."""


class Links:
    """A folder holds one rule's sort. Nothing but that rule's link to the same image is ever removed."""

    def __init__(self, root: Path, identity: str, names: Mapping[bool | str, str]) -> None:
        """`identity` is that of the rule, and `names` has the folder for each answer."""
        self._root, self._owner = root, sha256(encoded(identity)).hexdigest()
        self._folders = {answer: root / name for answer, name in names.items()}
        self._real = {os.path.realpath(folder) for folder in self._folders.values()}
        with reported_write(root):
            self._claimed = (root / OWNER_FILE).is_file() and (root / OWNER_FILE).read_bytes() == self._owner.encode()
            folders = list(entries(root)) if (root / OWNER_FILE).is_file() else self._folders.values()
            held = (entry for folder in folders if folder.is_dir() for entry in entries(folder))
            if not self._claimed and any(entry.is_symlink() for entry in held):
                raise RunError(f"{root}: it holds links that this rule did not make. Choose another --link-into.")

    def made(self, file: Path) -> bool:
        """Whether the file is one of these links."""
        return file.is_symlink() and os.path.realpath(file.parent) in self._real

    def add(self, answer: Prediction) -> None:
        """An image that can no longer be read loses its link."""
        if (file := answer.example.file) is None:
            return
        target = file.resolve()
        ending = mark(answer.example.crop) + file.suffix
        plain, unique = file.stem + ending, f"{file.stem[:60]}-{sha256(encoded(str(target))).hexdigest()[:12]}{ending}"
        folder = None if answer.prediction is None else self._folders[answer.prediction]
        with reported_write(folder or self._root):
            places = (other / name for other in self._folders.values() for name in (plain, unique))
            # On Windows, readlink spells a path in another way than resolve does.
            ours = [link for link in places if link.is_symlink() and Path(os.path.realpath(link)) == target]
            if folder and not any(link.parent == folder for link in ours) and folder.resolve() not in target.parents:
                self._link(folder / (unique if os.path.lexists(folder / plain) else plain), target)
            for link in ours:
                if link.parent != folder:
                    link.unlink()

    def _link(self, link: Path, target: Path) -> None:
        if not self._claimed:
            write_atomically({self._root / OWNER_FILE: self._owner})
            self._claimed = True
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(target)
