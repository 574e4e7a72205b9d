"""Finding an image in annotation files by its name."""

import filecmp
import os
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from vlp_asp.errors import TaskError
from vlp_asp.tasks.annotations.clevr import ClevrEntry
from vlp_asp.tasks.annotations.entry import Entry, scene_of
from vlp_asp.tasks.annotations.reading import read_entries
from vlp_asp.tasks.task import AnnotationFiles, Example
from vlp_asp.text import plural, some

_SPLIT = re.compile(r"(?<![a-z])(train|val|test)(?:id|idation|ing)?(?![a-z])")
_NUMBER = re.compile(r"\d+")
_NOISE = 8
"""How far, of 255, saving an image again may move a pixel of its thumbnail."""


class _Listing(NamedTuple):
    entry: Entry
    file: Path


class Annotations:
    def __init__(self, files: AnnotationFiles) -> None:
        given = [files] if isinstance(files, str | Path) else files or ()
        self.files = list({os.path.realpath(file): Path(file) for file in given}.values())
        self._by_stem: dict[str, list[_Listing]] = {}
        self._folders: dict[Path, set[str]] = {file: set() for file in self.files}
        for file in self.files:
            for entry in read_entries(file):
                self._folders[file].update(_parts(entry.file_name)[:-1])
                self._by_stem.setdefault(_stem(entry.file_name), []).append(_Listing(entry, file))
        self._homes = {file: file.resolve().parent for file in self.files}
        self._splits = {file: split_in(file.stem) or split_in(home.name) for file, home in self._homes.items()}

    def check(self, examples: Iterable[Example]) -> list[str]:
        """That each of the images has one entry. Returns a note if some of their annotations are left out."""
        lacking, emptied = [], []
        for example in examples:
            if (listing := self._find(example)) is None:
                lacking.append(example.name)
            elif listing.entry.empty_boxes:
                emptied.append(example.name)
        if lacking:
            raise self._lacking(lacking)
        if not emptied:
            return []
        images = plural(len(emptied), "image")
        return [f"Dropped annotations whose box has no area in the image, in {images}: {some(emptied)}."]

    def describe(self, example: Example) -> Example:
        """With the annotated objects in place of any written ones."""
        listing = self._find(example)
        if listing is None:
            raise self._lacking([example.name])
        scene = scene_of(*listing, example.crop)
        return replace(example, scene=replace(scene, actions=example.scene.actions) if example.scene else scene)

    def _lacking(self, names: list[str]) -> TaskError:
        return TaskError(
            f"{', '.join(map(str, self.files))}: no entry for {plural(len(names), 'image')}: {some(names)}. "
            "Give --annotations once for each file that the images need, such as one for each split."
        )

    def _find(self, example: Example) -> _Listing | None:
        path = example.image if isinstance(example.image, Path) else Path(example.name)
        listings = self._named(path)
        if len(listings) == 1 and not isinstance(listings[0].entry, ClevrEntry):
            return listings[0]
        if isinstance(example.image, Path):
            target = Path(os.path.realpath(path))  # a task's folder may link to a data set's images
            path, listings = (target, found) if (found := self._named(target)) else (path, listings)
        home = path.parent.parent if path.parent.name == "images" else path.parent
        split = split_in(home.name)
        if split and home != path.parent:
            listings = [listing for listing in listings if not self._of_another_split(listing, split)]

        def fit(listing: _Listing) -> tuple[int, bool, bool, bool]:
            *folders, name = _parts(listing.entry.file_name)
            same_folders = len(list(takewhile(bool, map(eq, folders[::-1], _parts(str(path))[-2::-1]))))
            same_split = split is not None and self._splits[listing.file] == split
            return same_folders, self._homes[listing.file] == home, same_split, name == _parts(path.name)[-1]

        if len(listings) > 1:
            best = max(map(fit, listings))
            listings = [listing for listing in listings if fit(listing) == best]
        if len(listings) > 1 and len({scene_of(*listing) for listing in listings}) > 1:
            places = [f"{listing.entry.file_name} in {listing.file}" for listing in listings]
            raise TaskError(
                f"{example.name}: the name is ambiguous. It may be {some(places)}. Give only the file that "
                "describes it, or keep the image in the data set's own folders, or link to it there."
            )
        return listings[0] if listings else None

    def _named(self, path: Path) -> list[_Listing]:
        """The entries with the image's name, without those that are of another file."""
        return [listing for listing in self._by_stem.get(_stem(path.name), []) if not self._is_namesake(listing, path)]

    def _is_namesake(self, listing: _Listing, path: Path) -> bool:
        """Images are often copied to other folders, so another folder alone does not make it another image."""
        image, name = Path(os.path.realpath(path)), listing.entry.file_name
        if _differing_folders(name, path.absolute()) and (differing := _differing_folders(name, image)):
            theirs, ours = differing
            numbered_alike = _NUMBER.sub("0", theirs) == _NUMBER.sub("0", ours)
            other_split = len({split_in(theirs), split_in(ours)} - {None}) == 2
            if numbered_alike or other_split or ours in self._folders[listing.file]:
                return True
        own = _own_file(listing, self._homes[listing.file], image)
        return own is not None and not _same_picture(own, image)

    def _of_another_split(self, listing: _Listing, split: str) -> bool:
        """CLEVR-Hans uses the same names again in each split."""
        entry, file = listing
        return (
            isinstance(entry, ClevrEntry) and not split_in(entry.file_name) and self._splits[file] not in (None, split)
        )


def _own_file(listing: _Listing, home: Path, image: Path) -> Path | None:
    """Where the image that an entry describes lies, if it is near the annotation file or near this image."""
    parts = _parts(listing.entry.file_name)
    beside = image.parents[len(parts) - 1 : len(parts)]
    places = (root.joinpath(*parts) for root in (home, home / "images", *beside))
    return next(filter(os.path.isfile, places), None)


def _same_picture(first: Path, second: Path) -> bool:
    """Also after a change of size or format. An image that cannot be read gives no reason for doubt."""
    try:
        if first.samefile(second) or filecmp.cmp(first, second, shallow=False):
            return True
        from vlp_asp.tasks.images import load_image

        small = [np.asarray(load_image(file, 256).resize((16, 16)), float) for file in (first, second)]
    except (OSError, TaskError):
        return True
    return bool(np.abs(small[0] - small[1]).max() <= _NOISE)


def _differing_folders(listed: str, image: Path) -> tuple[str, str] | None:
    """The innermost pair of folders in which the two paths differ."""
    pairs = zip(_parts(listed)[-2::-1], _parts(str(image))[-2::-1], strict=False)
    return next(((theirs, ours) for theirs, ours in pairs if theirs != ours), None)


def split_in(name: str) -> str | None:
    """The split that a file's or a folder's name speaks of."""
    found = _SPLIT.findall(name.lower())
    return found[-1] if found else None


def _parts(path: str) -> list[str]:
    return normalize("NFC", path).replace("\\", "/").split("/")


def _stem(path: str) -> str:
    """Images are often converted to another format after they are annotated."""
    name = _parts(path)[-1]
    return name.rpartition(".")[0] or name
