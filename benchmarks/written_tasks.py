"""Fresh written tasks, drawn from the COCO annotators' labels or generated like CLEVR-Hans3."""

import json
import lzma
import random
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from vlp_asp.scenes import Row, Scene
from vlp_asp.tasks import Example, Task

Concept = Callable[[set[str]], bool]

FARM = {"cow", "horse", "sheep"}
COCOLOGIC: dict[str, tuple[set[str], Concept]] = {
    "ambiguous-pairs": (
        {"cat", "dog", "bicycle", "motorcycle"},
        lambda s: len(s & {"cat", "dog"}) == 1 == len(s & {"bicycle", "motorcycle"}),
    ),
    "pair-of-pets": ({"cat", "dog", "bird"}, lambda s: len(s & {"cat", "dog", "bird"}) == 2),
    "rural-animal-scene": (FARM | {"person"}, lambda s: bool(s & FARM) and "person" not in s),
    "conflicted-companions": ({"dog", "car"}, lambda s: ("dog" in s) != ("car" in s)),
    "animal-meets-traffic": (
        FARM | {"car", "bus", "traffic light"},
        lambda s: bool(s & FARM and s & {"car", "bus", "traffic light"}),
    ),
    "occupied-interior": ({"couch", "chair", "person"}, lambda s: bool(s & {"couch", "chair"}) and "person" in s),
    "empty-seat": ({"couch", "chair", "person"}, lambda s: bool(s & {"couch", "chair"}) and "person" not in s),
    "odd-ride-out": (
        {"bicycle", "motorcycle", "car", "bus"},
        lambda s: len(s & {"bicycle", "motorcycle", "car", "bus"}) == 1,
    ),
    "personal-transport": ({"person", "bicycle", "car"}, lambda s: "person" in s and ("bicycle" in s) != ("car" in s)),
    "breakfast-guests": (FARM | {"bowl", "cat", "dog"}, lambda s: "bowl" in s and bool(s & (FARM | {"cat", "dog"}))),
}
CLEVR_CLASSES = (
    ({"cube", "large"}, {"cylinder", "large"}),
    ({"cube", "small", "metal"}, {"sphere", "small"}),
    ({"sphere", "large", "blue"}, {"sphere", "small", "yellow"}),
)
CLEVR_WORDS = (
    ("cube", "cylinder", "sphere"),
    ("small", "large"),
    ("blue", "brown", "cyan", "gray", "green", "purple", "red", "yellow"),
    ("metal", "rubber"),
)
QUERIES = 100


def coco_scenes(data: Path) -> list[Scene]:
    """Objects with words for their size, place and shape, and the V-COCO actions."""
    with lzma.open(data / "vcoco-actions.json.xz") as file:
        actions = json.load(file)
    with lzma.open(data / "coco-train-labels.jsonl.xz") as file:
        return [
            Scene(
                tuple(Row(name, _tags(*box)) for name, *box in image["objects"]),
                tuple(Row(action, ("person",)) for action in actions.get(str(image["id"]), ())),
            )
            for image in map(json.loads, file)
        ]


def _tags(x: float, y: float, width: float, height: float) -> tuple[str, ...]:
    words = {
        "small": width * height < 0.02,
        "large": width * height > 0.2,
        "left": x < 1 / 3,
        "right": x > 2 / 3,
        "top": y < 1 / 3,
        "bottom": y > 2 / 3,
        "tall": height > 1.5 * width,
        "wide": width > 1.5 * height,
    }
    return tuple(word for word, holds in words.items() if holds)


def heads(scene: Scene) -> set[str]:
    return {row.head for row in scene.objects}


def task_of(name: str, positives: list[Scene], negatives: list[Scene], size: int) -> Task:
    """The first `size` / 2 scenes of each class are the support, and the rest the queries."""
    support, query = [], []
    for label, scenes in ((True, positives), (False, negatives)):
        for number, scene in enumerate(scenes):
            (support if number < size // 2 else query).append(Example(f"{label}-{number}", None, label, scene))
    return Task(name, tuple(support), tuple(query))


def fresh_tasks(scenes: list[Scene], count: int, noise: float, seed: int, size: int = 20) -> Iterator[tuple[str, Task]]:
    """Grammars and tasks: the ten COCOLogic classes and the three of CLEVR-Hans3 in turn.

    `noise` is the chance of missing a kind of object in an image, or a tag. An object is invented a quarter as often.
    """
    rng = random.Random(seed)
    classes: dict[str, list[Scene]] = {name: [] for name in COCOLOGIC}
    for scene in scenes:
        found = heads(scene)
        names = [name for name, (_, concept) in COCOLOGIC.items() if concept(found)]
        if len(names) == 1:
            classes[names[0]].append(Scene(scene.objects))
    each = (size + QUERIES) // 2
    for number in range(count):
        kind = number % (len(COCOLOGIC) + len(CLEVR_CLASSES))
        if kind < len(COCOLOGIC):
            grammar, name = "cocologic", list(COCOLOGIC)[kind]
            others = [pool for other, pool in classes.items() if other != name]
            positives = rng.sample(classes[name], min(each, len(classes[name])))
            negatives = [rng.choice(rng.choice(others)) for _ in range(each)]
            common = Counter(word for scene in positives + negatives for word in sorted(heads(scene))).most_common()
            words = list(dict.fromkeys(sorted(COCOLOGIC[name][0]) + [word for word, _ in common]))[:10]
        else:
            target = kind - len(COCOLOGIC)
            grammar, name, words = "clevr-hans3", f"class-{target}", list(CLEVR_WORDS[0])
            positives = [_clevr_scene(rng, target) for _ in range(each)]
            negatives = [_clevr_scene(rng, (target + rng.choice((1, 2))) % 3) for _ in range(each)]
        seen = [[_misread(scene, words, noise, rng) for scene in side] for side in (positives, negatives)]
        yield grammar, task_of(f"{name}-{number}", *seen, size)


def _clevr_scene(rng: random.Random, target: int) -> Scene:
    while True:
        things = [[rng.choice(words) for words in CLEVR_WORDS] for _ in range(rng.randint(3, 10))]
        for thing, wanted in zip(things, CLEVR_CLASSES[target], strict=False):
            thing[:] = [
                min(wanted.intersection(words), default=old) for words, old in zip(CLEVR_WORDS, thing, strict=True)
            ]
        if sum(all(any(part <= set(thing) for thing in things) for part in rule) for rule in CLEVR_CLASSES) == 1:
            return Scene(tuple(Row(head, tuple(tags)) for head, *tags in things))


def _misread(scene: Scene, words: list[str], noise: float, rng: random.Random) -> Scene:
    noticed = {word for word in words if rng.random() >= noise}
    rows = [
        Row(row.head, tuple(tag for tag in row.tags if rng.random() >= noise))
        for row in scene.objects
        if row.head in noticed
    ]
    return Scene(tuple(rows + [Row(word) for word in words if rng.random() < noise / 4]))
