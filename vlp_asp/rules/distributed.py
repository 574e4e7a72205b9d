"""Applying a rule on a Ray cluster."""

import json
import logging
import os
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vlp_asp.errors import RunError, VlpError
from vlp_asp.perception.settings import KEY_VARIABLE, PerceptionSettings
from vlp_asp.rules.collection import collection
from vlp_asp.rules.rule import Rule
from vlp_asp.rules.rule_set import RuleSet, load_rule
from vlp_asp.rules.tally import Tally
from vlp_asp.tasks.inputs import in_chunks
from vlp_asp.tasks.task import AnnotationFiles, Example
from vlp_asp.text import printable

if TYPE_CHECKING:
    import pyarrow

IMAGES_A_TASK, SCENES_A_TASK = 32, 1000
CPUS_AN_ACTOR = 0.5
"""What an actor reserves. With a whole core each, a small cluster would have none left to write the output."""

SECRETS = (KEY_VARIABLE, "HF_TOKEN")
"""Workers inherit no variables, so actors get these as arguments. Ray's dashboard would show them in a runtime_env."""


def predict_on_ray(
    run: str | Path,
    inputs: Sequence[str | Path],
    output: str | Path,
    address: str,
    *,
    grammar: str | Path | None = None,
    model: PerceptionSettings | None = None,
    annotations: AnnotationFiles = None,
    tally: Tally | None = None,
) -> int:
    """Writes the rows of `predict` as Parquet, in no fixed order, and returns their number.

    Joins the cluster at `address`, and never starts one. Its workers must see the same files at the same paths.
    """
    output = Path(output).absolute()
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise RunError(f"{output}: it is not an empty folder, and nothing is overwritten. Choose another --output.")
    if address.strip() in ("", "local"):
        raise VlpError("--ray needs the address of a running cluster, such as 127.0.0.1:6379.")
    rule = load_rule(run, grammar=grammar, model=model)  # so that a mistake is reported here, and once
    tally = tally or Tally()
    examples = collection(inputs, annotations, tally)
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import pyarrow.parquet
        import ray
        import ray.data
    except ImportError:
        raise VlpError("--ray needs Ray: pip install 'ray[data]'") from None

    joined = not ray.is_initialized()
    try:
        if joined:
            ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise VlpError(f"--ray {address}: cannot join the cluster: {str(error).splitlines()[0]}") from None
    try:
        sizes, blocks = zip(*((len(block), ray.put(block)) for block in _blocks(examples)), strict=True)
        resources = ray.cluster_resources()
        actors = max(1, min(len(blocks), int(resources.get("GPU") or resources.get("CPU", 1))))
        named = Path(grammar).absolute() if grammar and Path(grammar).exists() else grammar
        secrets = {name: os.environ[name] for name in SECRETS if name in os.environ}
        ray.data.from_arrow_refs(list(blocks)).map_batches(
            _Actor,
            fn_constructor_args=(Path(run).absolute(), named, model, secrets),
            batch_size=None,
            batch_format="pyarrow",
            compute=ray.data.ActorPoolStrategy(size=actors),
            num_cpus=CPUS_AN_ACTOR,
            num_gpus=1 if resources.get("GPU") else 0,
        ).write_parquet(str(output))
        tally.answers.update(dict.fromkeys(rule.folders, 0))
        for file in output.glob("*.parquet"):
            tally.answers.update(pyarrow.parquet.read_table(file, columns=["prediction"])["prediction"].to_pylist())
        return sum(sizes)
    except ray.exceptions.RayError as error:
        raise VlpError(f"--ray {address}: a worker failed: {str(error).strip().splitlines()[-1]}") from None
    finally:
        if joined:
            ray.shutdown()


def _blocks(given: Iterator[Example]) -> Iterator["pyarrow.Table"]:
    import pyarrow

    examples = (
        replace(example, image=example.image.absolute()) if isinstance(example.image, Path) else example
        for example in given
    )
    for chunk in in_chunks(examples, IMAGES_A_TASK, SCENES_A_TASK):
        yield pyarrow.table({"example": list(map(pickle.dumps, chunk))})


class _Actor:
    """Holds one copy of the model."""

    def __init__(
        self, run: Path, grammar: str | Path | None, model: PerceptionSettings | None, secrets: dict[str, str]
    ) -> None:
        os.environ.update(secrets)
        self.rule: Rule | RuleSet = load_rule(run, grammar=grammar, model=model)

    def __call__(self, block: "pyarrow.Table") -> "pyarrow.Table":
        import pyarrow

        examples: list[Example] = [pickle.loads(data) for data in block["example"].to_pylist()]
        answers = list(self.rule.classify(examples))
        answer_type = pyarrow.bool_() if isinstance(self.rule, Rule) else pyarrow.string()
        columns: dict[str, Any] = {
            "image": pyarrow.array([printable(answer.image) for answer in answers], pyarrow.string()),
            "prediction": pyarrow.array([answer.prediction for answer in answers], answer_type),
            "confidence": pyarrow.array([answer.confidence for answer in answers], pyarrow.float64()),
            **{test: pyarrow.array([a.tests.get(test) for a in answers], pyarrow.bool_()) for test in self.rule.tests},
            "error": pyarrow.array([answer.error and printable(answer.error) for answer in answers], pyarrow.string()),
        }
        if self.rule.has_values:
            columns["values"] = pyarrow.array([json.dumps(answer.values) for answer in answers], pyarrow.string())
        return pyarrow.table(columns)
