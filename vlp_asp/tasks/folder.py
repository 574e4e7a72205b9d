"""Tasks laid out as folders."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from vlp_asp.errors import TaskError, suggestion
from vlp_asp.scenes import folded
from vlp_asp.tasks.listing import entries, files_under, is_image, subfolder
from vlp_asp.tasks.task import Example, Labelled
from vlp_asp.text import plural, some

CLASS_NAMES = (("positive", "negative"), ("pos", "neg"), ("true", "false"), ("left", "right"), ("yes", "no"))
POSITIVE, NEGATIVE = zip(*CLASS_NAMES, strict=True)
SUPPORT = ("support", "train", "training")
QUERY = ("query", "test", "val", "valid", "validation", "testing")
RUNS = "runs"
"""Where run folders go, which may be inside a task."""
LEDGER = ".vlp-asp.json"
"""In a run folder, the record of what was written there."""

Names = dict[bool | str, tuple[str, ...]]
"""Those that each class's folder may have."""


def folder_has_classes(root: Path) -> bool:
    """Whether it has one subfolder for each of several classes, and not a positive and a negative one."""
    return not _is_run(root) and are_classes(folder.name for folder in _layout(root)[1])


def are_classes(names: Iterable[str]) -> bool:
    """Whether these folders or labels name several classes, and not the two sides of one."""
    distinct = set(map(folded, names))
    has_positive, has_negative = (not distinct.isdisjoint(side) for side in (POSITIVE, NEGATIVE))
    if has_positive and has_negative:
        return False
    return len(distinct) >= (3 if has_positive or has_negative else 2)


def has_sides(root: Path) -> bool:
    """Whether it has a positive or a negative folder."""
    return any(subfolder(subfolder(root, SUPPORT) or root, names) for names in (POSITIVE, NEGATIVE))


def read_folder(root: Path) -> Labelled:
    home, folders, queries = _layout(root)
    classes: Names = {folder.name: (folded(folder.name),) for folder in folders}
    if not folder_has_classes(root):
        classes = {True: POSITIVE, False: NEGATIVE}
        _check_sides(root, home, folders)
    others: list[Path] = []

    def examples(folder: Path, besides: Iterable[Path] = ()) -> Iterator[Example]:
        for file in files_under(folder, besides):
            if is_image(file):
                yield Example(file.relative_to(root).as_posix(), file)
            else:
                others.append(file)

    def shown(path: Path) -> str:
        """A note goes into the report, which should not tell where the task lies."""
        return str(path.relative_to(root.parent))

    read = Labelled([], [], [])
    taught = _class_folders(home, classes)
    for label, folder in taught.items():
        if not (images := [(label, example) for example in examples(folder)]):
            raise TaskError(f"{folder}: the folder has no images. A rule needs at least one of each class.")
        read.support.extend(images)
    if queries:
        labelled = _class_folders(queries, classes)
        for label, folder in labelled.items():
            read.query.extend((label, example) for example in examples(folder))
        read.query.extend((None, example) for example in examples(queries, labelled.values()))
        if unknown := _unknown_classes(queries, classes, labelled):
            read.notes.append(
                f"No class is called {some(unknown)}, so those images of {shown(queries)} are not scored."
            )

    used = {home, queries, *taught.values()}
    rest = sorted(entry for parent in {root, home} for entry in entries(parent) if entry not in used)
    if unused := [f"The folder {shown(entry)} is not used." for entry in rest if _may_be_class(entry)]:
        if True in classes:
            unused[-1] += " For a rule for each folder, give none of them a name that means positive or negative."
        read.notes.extend(unused)
    if loose := [entry for entry in rest if is_image(entry)]:
        read.notes.append(f"Skipped {plural(len(loose), 'image')} in no class's folder, such as {shown(loose[0])}.")
    if others:
        count = plural(len(others), "file")
        read.notes.append(f"Skipped {count} without an image's extension, such as {shown(others[0])}.")
    return read


def _layout(root: Path) -> tuple[Path, list[Path], Path | None]:
    """The folder of the support images, the folders in it that may be classes, and the folder of the queries."""
    split = subfolder(root, SUPPORT)
    if split and (stray := subfolder(root, POSITIVE) or subfolder(root, NEGATIVE)):
        raise TaskError(f"{root}: both {split.name}/ and {stray.name}/ could hold the support images. Keep one.")
    candidates = [found for name in QUERY if (found := subfolder(root, (name,)))]
    queries = candidates[0] if candidates else None
    beside = [folder for folder in _subfolders(root) if folder not in (split, *candidates)]
    if split and (inside := _subfolders(split)):
        if not queries and any(map(_has_images, beside)) and are_classes(folder.name for folder in inside):
            raise TaskError(
                f"{split}: this could be a class beside {beside[0].name}/, or the folder of the classes. "
                "For a class, rename it. Otherwise move the other folders away."
            )
        return split, inside, queries
    # Beside bus/ and car/, a train/ without subfolders is a class, and so is such a test/ if others have the queries.
    flat = [folder for folder in candidates if folded(folder.name) != "query" and not _subfolders(folder)]
    folders = sorted(folder for folder in (*beside, split, *filter(_has_images, flat)) if folder)
    if not are_classes(folder.name for folder in folders) or has_sides(root):
        return root, beside, queries
    queries = next((folder for folder in candidates if folder not in flat), None)
    if not queries and (doubtful := next((folder for folder in flat if folder in folders), None)):
        raise TaskError(
            f"{doubtful}: this could be a class, or queries without labels. For a class, move the folders of all "
            "the classes into support/. For queries, rename it to query/."
        )
    return root, folders, queries


def _check_sides(root: Path, home: Path, folders: list[Path]) -> None:
    if _is_run(root):
        raise TaskError(f"{root}: this is a run folder that cannot be solved as a whole. Give its task, or a class.")
    if not folders and any(map(is_image, entries(root))):
        raise TaskError(
            f"{root}: its images have no labels. Label a few with `vlp-asp teach {root}`, or sort some into "
            "positive/ and negative/."
        )
    for names in (POSITIVE, NEGATIVE):
        if subfolder(home, names) is None:
            pairs = ", ".join("/".join(pair) for pair in CLASS_NAMES[1:])
            raise TaskError(
                f"{home}: there is no {names[0]}/ folder. A task has positive/ and negative/ (or {pairs}). "
                "To label a pile of images, use `vlp-asp teach`."
            )


def _class_folders(parent: Path, classes: Names) -> dict[bool | str, Path]:
    return {label: folder for label, names in classes.items() if (folder := subfolder(parent, names))}


def _unknown_classes(queries: Path, classes: Names, labelled: dict[bool | str, Path]) -> list[str]:
    """The names of the other folders among the queries. One that seems to be meant as a class is refused."""
    unknown = [folder for folder in _subfolders(queries) if folder not in labelled.values() and _has_images(folder)]
    lacking = [names for label, names in classes.items() if label not in labelled]
    for folder in unknown:
        hint = suggestion(folded(folder.name), [name for names in classes.values() for name in names])
        if hint or (labelled and lacking):
            known = some([names[0] for names in classes.values()], 10)
            raise TaskError(
                f"{folder}: no class has this name; they are {known}.{hint} Images without a label go directly into "
                f"{queries.name}/."
            )
    return [folder.name for folder in unknown]


def _subfolders(parent: Path) -> list[Path]:
    return list(filter(_may_be_class, entries(parent)))


def _may_be_class(entry: Path) -> bool:
    """Any folder but those that hold results."""
    if not entry.is_dir() or _is_run(entry):
        return False
    return _has_images(entry) or not (entry.name == RUNS or any(map(_is_run, entries(entry))))


def _has_images(folder: Path) -> bool:
    return any(map(is_image, files_under(folder)))


def _is_run(folder: Path) -> bool:
    return (folder / "rule.json").is_file() and (folder / LEDGER).is_file()
