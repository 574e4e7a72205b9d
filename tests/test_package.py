"""Installs, and which part may import which."""

import ast
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.written import CAKE_NO_DOG, ROOT, party

BELOW = {
    "tasks": set(),
    "language": set(),
    "perception": {"tasks"},
    "synthesis": {"language", "tasks"},
    "explain": {"language", "synthesis", "tasks"},
    "api": {"explain", "language", "perception", "synthesis", "tasks"},
    "bench": {"api", "language", "perception", "tasks"},
    "cli": {"perception"},  # for the model's settings; all else goes through the public names
}
NEVER = {"perception": {"clingo"}, **{part: {"torch", "transformers"} for part in BELOW.keys() - {"perception"}}}


def imports(node):
    """Those that run, so not the ones for type checking."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield node.module
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


@pytest.mark.parametrize("part", BELOW)
def test_imports_point_one_way(part):
    files = list((ROOT / "vlp_asp" / part).rglob("*.py"))
    modules = {module for file in files for module in imports(ast.parse(file.read_text()))}
    parts = {module.split(".")[1] for module in modules if module.startswith("vlp_asp.")}
    assert files
    assert parts & BELOW.keys() <= BELOW[part] | {part}
    assert not {module.split(".")[0] for module in modules} & NEVER[part]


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
