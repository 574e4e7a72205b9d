"""An annotation file, in either format."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from vlp_asp.errors import TaskError
from vlp_asp.tasks.annotations import clevr, coco
from vlp_asp.tasks.json_file import read_json_file

_WHAT = "a COCO annotation file or a CLEVR scene file"


class _Either(Struct):
    images: list[coco.Image] | None = None
    annotations: list[coco.Annotation] | None = None
    categories: list[coco.Category] | None = None
    scenes: list[clevr.Render] | None = None


def read_entries(file: Path) -> Sequence[coco.CocoEntry] | Sequence[clevr.ClevrEntry]:
    content = read_json_file(file, _Either, _WHAT)
    if content.scenes is not None:
        return clevr.clevr_entries(content.scenes, file)
    if content.images is None or content.annotations is None or content.categories is None:
        raise TaskError(f"{file}: this is not {_WHAT}: it needs 'images', 'annotations' and 'categories', or 'scenes'.")
    return coco.coco_entries(content.images, content.annotations, content.categories, file)
