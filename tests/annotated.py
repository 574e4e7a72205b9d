"""COCO and CLEVR files for the tests."""

import json
from pathlib import Path

import numpy as np
from PIL import Image


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(content))
    return Path(path)


def picture(path, colour="white", size=(8, 8)):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size, colour).save(path)


def rows(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def coco(images):
    """Images of 200 x 100. Each object is a name, or a name, a bbox and whether it is a crowd."""
    things = [
        (number, *((thing, [20, 10, 40, 30], 0) if isinstance(thing, str) else thing))
        for number, objects in enumerate(images.values())
        for thing in objects
    ]
    ids = {name: 3 * number for number, name in enumerate(sorted({thing[1] for thing in things}))}
    return {
        "images": [{"id": n, "file_name": name, "width": 200, "height": 100} for n, name in enumerate(images)],
        "annotations": [
            {"image_id": image, "category_id": ids[name], "bbox": box, "iscrowd": crowd, "segmentation": [[1, 2]]}
            for image, name, box, crowd in things
        ],
        "categories": [{"id": number, "name": name} for name, number in ids.items()],
    }


def project(points, camera=(7.48, -6.51, 5.34)):
    """Column, row and depth of points in CLEVR's world, through a camera that looks at the origin."""
    forward = -np.array(camera) / np.linalg.norm(camera)
    right = np.cross(forward, (0, 0, 1))
    right /= np.linalg.norm(right)
    x, y, depth = np.array([right, np.cross(right, forward), forward]) @ (np.array(points) - camera).T
    return 240 + 525 * x / depth, 160 - 525 * y / depth, depth


def solid(shape="cube", colour="red", position=(0, 0, 0.7), rotation=0.0, **camera):
    column, row, depth = map(float, project(position, **camera))
    return {
        "shape": shape,
        "color": colour,
        "size": "large" if position[2] > 0.5 else "small",
        "material": "metal",
        "3d_coords": position,
        "pixel_coords": [round(column), round(row), depth],
        "rotation": rotation,
    }


def clevr(images):
    return {"info": {}, "scenes": [{"image_filename": name, "objects": objects} for name, objects in images.items()]}
