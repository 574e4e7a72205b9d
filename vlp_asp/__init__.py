"""Learn a readable rule from a few images.

    solution = vlp_asp.solve(vlp_asp.load_task("task/"))
    solution.rule.predict("more-images/")

Names are imported on first use, so that importing one part of the package does not load the others.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vlp_asp.errors import VlpError as VlpError
    from vlp_asp.experiments.report.benchmark import Benchmark as Benchmark
    from vlp_asp.experiments.running import benchmark as benchmark
    from vlp_asp.learning.checking import check as check
    from vlp_asp.learning.classes import ClassSolutions as ClassSolutions
    from vlp_asp.learning.classes import solve_classes as solve_classes
    from vlp_asp.learning.estimator import RuleClassifier as RuleClassifier
    from vlp_asp.learning.solving import solve as solve
    from vlp_asp.perception.settings import PerceptionSettings as PerceptionSettings
    from vlp_asp.rules.collection import predict_collection as predict_collection
    from vlp_asp.rules.distributed import predict_on_ray as predict_on_ray
    from vlp_asp.rules.prediction import Prediction as Prediction
    from vlp_asp.rules.rule import Rule as Rule
    from vlp_asp.rules.rule_set import RuleSet as RuleSet
    from vlp_asp.rules.rule_set import load_rule as load_rule
    from vlp_asp.runs.folder import default_folder as default_folder
    from vlp_asp.runs.solution import Solution as Solution
    from vlp_asp.scenes import Row as Row
    from vlp_asp.scenes import Scene as Scene
    from vlp_asp.scenes import Vocabulary as Vocabulary
    from vlp_asp.tasks import Example as Example
    from vlp_asp.tasks import Task as Task
    from vlp_asp.tasks import has_classes as has_classes
    from vlp_asp.tasks import load_task as load_task
    from vlp_asp.tasks.datasets.importing import Imported as Imported
    from vlp_asp.tasks.datasets.importing import import_dataset as import_dataset
    from vlp_asp.tasks.inputs import make_task as make_task
    from vlp_asp.teach.server import teaching_server as teaching_server
    from vlp_asp.teach.teaching import Teaching as Teaching
    from vlp_asp.things import Thing as Thing

_MODULES = {
    "errors": ("VlpError",),
    "experiments.report.benchmark": ("Benchmark",),
    "experiments.running": ("benchmark",),
    "learning.checking": ("check",),
    "learning.classes": ("ClassSolutions", "solve_classes"),
    "learning.estimator": ("RuleClassifier",),
    "learning.solving": ("solve",),
    "perception.settings": ("PerceptionSettings",),
    "rules.collection": ("predict_collection",),
    "rules.distributed": ("predict_on_ray",),
    "rules.prediction": ("Prediction",),
    "rules.rule": ("Rule",),
    "rules.rule_set": ("RuleSet", "load_rule"),
    "runs.folder": ("default_folder",),
    "runs.solution": ("Solution",),
    "scenes": ("Row", "Scene", "Vocabulary"),
    "tasks": ("Example", "Task", "has_classes", "load_task"),
    "tasks.datasets.importing": ("Imported", "import_dataset"),
    "tasks.inputs": ("make_task",),
    "teach.server": ("teaching_server",),
    "teach.teaching": ("Teaching",),
    "things": ("Thing",),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES.keys() - {"RuleClassifier"})  # which needs an extra

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted(_HOMES)
