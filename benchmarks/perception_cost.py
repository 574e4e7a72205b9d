"""Time and memory of perception, from an empty cache: python -m benchmarks.perception_cost DATA"""

import json
import os
import sys
from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from statistics import fmean
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import vlp_asp
from benchmarks.common import command, header, python, row, run_parts
from vlp_asp.perception.prompting import Prompts
from vlp_asp.perception.settings import DEFAULT_MODEL

TASKS = ("horse-or-dog", "skis-or-surfboard", "car-xor-bus")
LISTED_IMAGES = 4
LIST_TOKENS = 256

spent: defaultdict[str, list[float]] = defaultdict(list)


def timed(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def run(*arguments: Any, **options: Any) -> Any:
        start = perf_counter()
        result = function(*arguments, **options)
        spent[name].append(perf_counter() - start)
        return result

    return run


def measure(path: str, step: str) -> None:
    """In a process of its own: prints the seconds of each step, without those that load models."""
    from transformers import SmolVLMModel
    from vlp_asp.perception.viewer import Viewer

    from vlp_asp.perception.models import loading

    SmolVLMModel.get_image_features = timed("encoder", SmolVLMModel.get_image_features)
    loading.load = timed("loading", loading.load)
    Viewer.extend = timed("extend", Viewer.extend)

    def seconds(work: Callable[[], Any]) -> tuple[Any, float]:
        spent["loading"].clear()
        start = perf_counter()
        return work(), perf_counter() - start - sum(spent["loading"])

    task = vlp_asp.load_task(path)
    support = task.support + task.query[:1] * (step == "more")
    solution, solving = seconds(lambda: vlp_asp.solve(replace(task, support=support, query=()), analyse=False))
    result = {"encoder": fmean(spent["encoder"]), "solve": solving, "added": "extend" in spent}
    if step == "first":
        spent["encoder"].clear()
        _, predicting = seconds(lambda: solution.rule.apply(task.query[1:]))
        result |= {"predict": predicting / sum(spent["encoder"]), "tests": len(solution.rule.tests)}
    print(json.dumps(result | {"images": len(support)}))


def ours(arguments: Namespace) -> None:
    """V is one pass of the vision encoder, timed in the same run. Support is all that `solve` does for 20 images."""
    header(
        "Task",
        "V, s",
        "Support, V an image",
        "Words added",
        "Predict, V (tests)",
        "One more image, V",
        "Peak, MB",
        "Repeat, s",
    )
    for name in TASKS:
        path = arguments.data / f"photos/{name}.jsonl"
        with TemporaryDirectory() as folder:
            os.environ["VLP_ASP_CACHE"] = folder
            run, more = (python("-m", __spec__.name, "--measure", path, step) for step in ("first", "more"))
            _, repeat = (command("solve", path, "--json", "--out", f"{folder}/run") for _ in range(2))
        got = run.json
        support, one = got["solve"] / got["images"] / got["encoder"], more.json["solve"] / got["encoder"]
        predict = f"{got['predict']:.2f} ({got['tests']})"
        row(name, got["encoder"], support, got["added"], predict, one, round(run.megabytes), repeat.seconds)


def paper(arguments: Namespace) -> None:
    """The paper's procedure by plain `generate`, with the same model, precision and resolution, for 20 images."""
    from transformers import AutoModelForImageTextToText

    from vlp_asp.perception.models.loading import load
    from vlp_asp.perception.models.source import locate

    model, processor = load(AutoModelForImageTextToText, locate(DEFAULT_MODEL), "cpu")
    model.model.get_image_features = timed("encoder", model.model.get_image_features)
    images = [example.open() for example in vlp_asp.load_task(arguments.data / f"photos/{TASKS[0]}.jsonl").support]
    blanks = {
        "objects": "horse, dog, person, bench, car, tree, fence, hat, chair, building",
        "properties": "red, brown, white, black, green, small, large, wooden, wet, old",
        "actions": "riding, sitting, running",
    }

    def generate(shown: Sequence[Any], prompt: str) -> None:
        text = Prompts({}).fill(prompt, positives=10, negatives=10, count=10, **blanks)
        chat = [{"role": "user", "content": [*[{"type": "image"}] * len(shown), {"type": "text", "text": text}]}]
        inputs = processor(
            text=processor.apply_chat_template(chat, add_generation_prompt=True),
            images=[shown],
            do_image_splitting=False,
            size={"longest_edge": 512},
            return_tensors="pt",
        )
        model.generate(**inputs, max_new_tokens=LIST_TOKENS, do_sample=False, use_cache=True)

    for role in blanks:
        timed("grounding", generate)(images, f"ground_{role}")
    spent["encoder"].clear()
    for image in images[:LISTED_IMAGES]:
        for role in ("objects", "actions"):
            timed("listing", generate)([image], f"list_{role}")
    grounding, listing = sum(spent["grounding"]) / len(images), sum(spent["listing"]) / LISTED_IMAGES
    header("V, s", "Grounding, s an image", "Lists, s an image", "In all, V an image")
    row(fmean(spent["encoder"]), grounding, listing, (grounding + listing) / fmean(spent["encoder"]))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(*sys.argv[2:])
    else:
        run_parts(__doc__, [ours, paper])
