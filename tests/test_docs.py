"""The manual's commands and code really run."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.written import ROOT, manifest, party
from vlp_asp import Rule, check, load_task, solve
from vlp_asp.cli import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)
    assert found
    return found


@pytest.fixture(autouse=True)
def examples():
    Path("examples").symlink_to(ROOT / "examples")


@pytest.mark.parametrize("page", ["tutorial.md", "spatial.md", "plugins.md", "trust.md"])
def test_the_commands_and_their_output(cli, page):
    """Each line under a command is in its output, apart from spacing. Three dots stand for what is left out."""
    for block in blocks(page, "console"):
        command, *lines = block.splitlines()
        output = " ".join(cli(*shlex.split(command.removeprefix("$ vlp-asp "))).stdout.split())
        for piece in (piece for line in lines for piece in line.split("...")):
            assert " ".join(piece.split()) in output


def test_the_api():
    scope = {}
    exec("\n".join(blocks("api.md", "python")), scope)
    assert scope["classifier"].rule_.program == scope["solution"].program


def test_teaching():
    for side in ("positive", "negative"):
        shutil.copytree(f"examples/shapes/query/{side}", f"photos/with-{side}")
    exec(blocks("teach.md", "python")[0], {"input": lambda name: "y" if "positive" in name else "n"})
    assert Path("stars/answers.csv").read_text().count(",user,") == 4


def test_the_constraints():
    Path("mine.lp").write_text(blocks("steering.md", "prolog")[0])
    assert solve(party(), constraints="mine.lp").english == "there is a cake and no dog"


def test_the_formulas_and_their_english():
    rows = re.findall(r"^\| `(\(\w+ S .*)` \| (.*) \|$", (ROOT / "docs/spatial.md").read_text(), re.MULTILINE)
    task = manifest({"image": n, "label": n, "objects": [{"name": "cup", "box": [0, 0, 1, 1]}]} for n in (0, 1))
    assert len(rows) >= 5
    for program, said in rows:
        assert check(task, program.replace(" S ", " (get_objects IMG) "), grammar="spatial").english == said


def test_the_condition_of_ones_own():
    Path("resting.lp").write_text(blocks("spatial.md", "prolog")[0])
    Path("resting.vlp").write_text(blocks("spatial.md", "text")[0])
    table = {"name": "table", "box": [0.1, 0.5, 0.9, 0.9]}
    cups = [{"name": "cup", "box": [0.4, top, 0.5, top + 0.1]} for top in (0.4, 0.2, 0.85)]
    task = manifest({"image": n, "label": n == 0, "objects": [table, cup]} for n, cup in enumerate(cups))
    checked = check(task, "(exists (get_objects IMG) (is A cup) (resting_on A B))", grammar="resting.vlp")
    assert (checked.english, checked.errors) == ("there is a cup resting on another thing", 0)


def test_the_grammar_files():
    program, smallest, longer = blocks("language.md", "text")
    assert check(party(), program).english == "there is a cake and no dining table"
    assert solve(party(), grammar=smallest, analyse=False).english == "there is a cake"
    Path("primitives.py").write_text("mostly = lambda image, colour: True")
    assert Rule.parse('(mostly IMG "sky blue")', grammar=longer).english == "the image is mostly sky blue"
    for look in re.findall(r"^\| `(\(.*\))` ", (ROOT / "docs/language.md").read_text(), re.MULTILINE):
        assert Rule.parse(look).program == look


def test_the_plug_ins():
    Path("primitives.py").write_text(blocks("plugins.md", "python")[0])
    measured, asked = blocks("plugins.md", "text")
    assert "brightness" in solve("examples/quality", grammar=measured, analyse=False).english
    assert Rule.parse("(is_small IMG cup)", grammar=asked).vocabulary.objects == ("cup",)
    Path("relations.lp").write_text(asp := blocks("plugins.md", "prolog")[0])
    grammar = "\n".join(['asp "relations.lp"', *re.findall("% (.*)", asp)])
    cake = {"name": "cake", "box": [0, 0, 0.6, 0.2]}
    for program in ("(twice (get_objects IMG) cake)", "(exists (get_objects IMG) (has_more A aspect 2.9))"):
        assert Rule.parse(program, grammar=grammar).predict([{"objects": [cake] * 2}, {"objects": []}]) == [True, False]


def test_the_written_rows():
    cropped, written, row = map(json.loads, blocks("tasks.md", "json"))
    task = load_task(manifest([cropped, written, {"image": "b.jpg", "label": False, "objects": [row]}]))
    assert [example.name for example in task.support] == ["street.jpg[120,40,480,400]", "a.jpg", "b.jpg"]
    assert task.support[2].scene.objects[0].box == (0.1, 0.4, 0.5, 0.9)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_is_one_that_the_program_takes(page):
    """Also those that need a data set, a server or a cluster to run."""
    text = page.read_text().replace("\\\n", "")
    for line in re.findall(r"^(?:\$ )?vlp-asp (?!predict RUN INPUT\.\.\. \[)(.*)$", text, re.MULTILINE):
        name, *words = shlex.split(line, comments=True)
        assert app.commands[name].make_context(name, words).params


def test_the_worked_example():
    scenes = [["cake"], ["cake", "cat"], ["cake", "dog"], ["cat"]]
    rows = ({"image": n, "label": n < 2, "objects": [[head] for head in heads]} for n, heads in enumerate(scenes))
    Path("deep.vlp").write_text('include "bongard-hoi"\ndepth 5')
    assert solve(manifest(rows), grammar="deep.vlp", out="run").english == "there is a cake and no dog"
    written = "".join(file.read_text() for file in Path("run").glob("*.lp"))
    for block in blocks("search.md", "prolog")[:2]:
        for line in block.splitlines():
            assert line.split("%")[0].strip() in written


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_loop_is_shown_as_it_is():
    assert blocks("architecture.md", "python")[0] in (ROOT / "vlp_asp/learning/loop.py").read_text()
