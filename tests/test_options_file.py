"""A task's vlp-asp.toml."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from tests.written import CAKE_NO_DOG, ROOT, party
from vlp_asp import PerceptionSettings, VlpError, check, solve
from vlp_asp.learning.options import Options
from vlp_asp.learning.options_file import options_for


def task_with(text):
    Path("task").mkdir(exist_ok=True)
    Path("task/vlp-asp.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return party("task/task.jsonl")


def test_the_file_steers_and_flags_win(cli):
    task = task_with('forbid = ["dog"]\nanalysis = false\n')
    assert "dog" not in cli("solve", task, "--json").json["program"]
    result = cli("solve", task, "--forbid", "kite", "--json")
    assert result.json["program"] == CAKE_NO_DOG
    assert "with --forbid kite, and without --forbid dog" in result.stderr
    assert Path("task/vlp-asp.toml").read_text() == 'forbid = ["dog"]\nanalysis = false\n'
    assert not list(Path("runs").rglob("*.toml"))


def test_a_flag_wins_even_at_its_default():
    task = task_with('model = "absent/model"\nperception = "listing"\nseed = 3\npresolve = false')
    options = options_for(task, {"presolve": True, "model": {"strategy": "auto", "seed": 4}}, Options)
    assert (options.presolve, options.settings) == (True, PerceptionSettings("absent/model", seed=4))
    assert (
        options_for(task, {"model": PerceptionSettings().model}, Options).settings.model == PerceptionSettings().model
    )


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("fast = true", {"paper": True}),
        ("fast = true", {"model": "absent/model"}),
        ('describe = "wet"', {"paper": True}),
        ('model = "absent/model"', {"fast": True}),
        ('model = "absent/model"\nrevision = "abc"', {"model": "absent/other"}),
    ],
)
def test_what_cannot_go_with_a_flag_gives_way(text, flags):
    options, expected = options_for(task_with(text), flags, Options), Options(**flags)
    assert (replace(options, model=None), options.settings) == (replace(expected, model=None), expected.settings)


def test_paths_are_relative_to_the_file():
    task = task_with('constraints = "mine.lp"\ntime-limit = 5')
    Path("task/mine.lp").write_text(':- uses("cake").')
    assert "cake" not in solve(task, analyse=False).program


def test_check_leaves_out_the_options_of_the_search():
    task = task_with('time_limit = 5\nrequire = "kite"\nprior = "uniform"')
    assert check(task, CAKE_NO_DOG).log_prob == check(party(), CAKE_NO_DOG, prior="uniform").log_prob
    assert check(task, CAKE_NO_DOG).log_prob != check(party(), CAKE_NO_DOG).log_prob


def test_a_file_as_notepad_saves_it():
    task = task_with('\ufeffdescribe = "café, at night"\r\nforbid = "dog, cat"\r\n')
    options = options_for(task, {}, Options)
    assert (options.describe, options.forbid) == (["café, at night"], ["dog", "cat"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('server = "http://127.0.0.1:1/v1"', "only be given in the command"),
        ("trust-remote-code = true", "only be given in the command"),
        ('out = "elsewhere"', "only be given in the command"),
        ('primitives = ["os.system"]', "unknown option 'primitives'"),
        ('[model]\nserver = "http://127.0.0.1:1/v1"', "'model': Expected `str`"),
        ('forbidd = "dog"', "Did you mean 'forbid'"),
        ('time-limit = "long"', "'time-limit': Expected `float`"),
        ("time-limit = -1", "--time-limit must be from"),
        ("time-limit = 1\ntime_limit = 2", "stands twice"),
        ('perception = "guessing"', "Unknown perception"),
        ("forbid = dog", "this is not TOML"),
        ("forbid = " + "[" * 5000, "this is not TOML"),
        ('forbid = "dog"'.encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_the_file(text, message):
    with pytest.raises(VlpError, match=rf"vlp-asp\.toml.*{message}"):
        solve(task_with(text))


@pytest.mark.parametrize("named", ["mirror/mirror.vlp", "outer.vlp"])
def test_it_runs_no_python(named):
    task = task_with(f'grammar = "{named}"')
    shutil.copytree(ROOT / "examples/mirror", "task/mirror")
    Path("task/outer.vlp").write_text('include "mirror/mirror.vlp"')
    for code in Path("task/mirror").glob("*.py"):
        code.write_text("open('ran', 'w').close()")
    with pytest.raises(VlpError, match="its grammar runs Python"):
        solve(task)
    assert solve(task, grammar="default", analyse=False).program == CAKE_NO_DOG
    assert not Path("ran").exists()


@pytest.mark.parametrize("text", ['model = "absent/model"', 'revision = "main"'])
def test_it_cannot_choose_the_code_that_the_user_trusts(text):
    with pytest.raises(VlpError, match="run code of its own"):
        solve(task_with(text), model=PerceptionSettings(trust_remote_code=True))


def test_the_example_in_the_manual():
    (text,) = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/tasks.md").read_text(), re.DOTALL)
    options = options_for(task_with(text), {}, Options)
    assert (options.describe, options.time_limit, options.constraints) == (["taken indoors"], 30, Path("task/mine.lp"))
