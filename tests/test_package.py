"""Installs, and which part may import which."""

import ast
import json
import os
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from tests.written import CAKE_NO_DOG, ROOT, party

PARTS = [
    *("tasks", "language", "perception", "synthesis", "analysis", "rules", "views", "runs", "learning"),
    *("teach", "experiments", "cli"),
]
"""Each may import only those before it."""


def imported(file):
    """Also the modules that are imported inside functions, or only for type checking."""
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                module = f"{node.module}.{alias.name}"
                yield module if ROOT.joinpath(*module.split(".")).with_suffix(".py").exists() else node.module


@pytest.mark.parametrize("part", PARTS)
def test_imports_point_one_way(part):
    modules = {module for file in (ROOT / "vlp_asp" / part).rglob("*.py") for module in imported(file)}
    parts = {module.split(".")[1] for module in modules if module.startswith("vlp_asp.")}
    assert not parts & set(PARTS[PARTS.index(part) + 1 :])
    libraries = {module.split(".")[0] for module in modules}
    assert not libraries & ({"clingo"} if part == "perception" else {"torch", "transformers"})


def test_no_modules_import_each_other_in_a_circle():
    files = (ROOT / "vlp_asp").rglob("*.py")
    names = {".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file for file in files}
    del names["vlp_asp"]  # It lists the public names, and loads none of them.
    graph = {name: set(imported(file)) & names.keys() for name, file in names.items()}
    assert set(TopologicalSorter(graph).static_order()) == names.keys()


@pytest.mark.parametrize(
    "arguments",
    [
        ["--help"],
        ["solve", "task.jsonl"],
        ["solve", ROOT / "examples/mirror", "--grammar", ROOT / "examples/mirror/mirror.vlp"],
    ],
)
def test_without_a_model_torch_is_never_imported(arguments):
    party()
    command = [sys.executable, "-X", "importtime", "-m", "vlp_asp", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    modules = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "click" in modules
    assert not modules & {"torch", "transformers"}


def wheel():
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", ROOT], check=True)
    return next(Path("dist").glob("*.whl"))


def git_url():
    if not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_install_solves_a_task_outside_the_checkout(source):
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--target", "site", source()]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    assert {path.name for path in Path("site").iterdir() if "dist-info" not in path.name} == {"bin", "vlp_asp"}
    Path("site/vlp_asp/encodings/dsl.lp").write_text("% installed\n" + (ROOT / "encodings/dsl.lp").read_text())
    environment = os.environ | {"PYTHONPATH": "site"}
    output = subprocess.check_output([sys.executable, "site/bin/vlp-asp", "solve", party(), "--json"], env=environment)
    assert json.loads(output)["program"] == CAKE_NO_DOG
    assert Path("runs/task/dsl.lp").read_text().startswith("% installed")
