"""The manual's commands and code really run."""

import re
import shlex
from pathlib import Path

import pytest

from tests.written import ROOT, manifest, party
from vlp_asp import solve


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)
    assert found
    return found


@pytest.fixture(autouse=True)
def examples():
    Path("examples").symlink_to(ROOT / "examples")


def test_the_tutorial(cli):
    """Each line under a command is in its output, apart from spacing. Three dots stand for what is left out."""
    for block in blocks("tutorial.md", "console"):
        command, *lines = block.splitlines()
        output = " ".join(cli(*shlex.split(command.removeprefix("$ vlp-asp "))).stdout.split())
        for piece in (piece for line in lines for piece in line.split("...")):
            assert " ".join(piece.split()) in output


def test_the_api():
    scope = {}
    exec("\n".join(blocks("api.md", "python")), scope)
    assert scope["classifier"].rule_.program == scope["solution"].program


def test_the_constraints():
    Path("mine.lp").write_text(blocks("steering.md", "prolog")[0])
    assert solve(party(), constraints="mine.lp").english == "there is a cake and no dog"


def test_the_worked_example():
    scenes = [["cake"], ["cake", "cat"], ["cake", "dog"], ["cat"]]
    rows = ({"image": n, "label": n < 2, "objects": [[head] for head in heads]} for n, heads in enumerate(scenes))
    Path("deep.vlp").write_text('include "bongard-hoi"\ndepth 5')
    assert solve(manifest(rows), grammar="deep.vlp", out="run").english == "there is a cake and no dog"
    written = "".join(file.read_text() for file in Path("run").glob("*.lp"))
    for block in blocks("search.md", "prolog")[:2]:
        for line in block.splitlines():
            assert line.split("%")[0].strip() in written


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
