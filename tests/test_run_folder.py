import json
import shutil
from pathlib import Path

import pytest

from tests.written import CAKE_NO_DOG, ROOT, cake_no_dog, draw, manifest, party
from vlp_asp import Rule, VlpError, check, load_rule, solve, solve_classes
from vlp_asp.runs.folder import OWN_FILES

FILES = {"facts.lp", "grammar.lp", "dsl.lp", "search.lp", "presolve.lp", "rule.json", "scenes.jsonl", "report.html"}
FILES |= {"looks.lp"} | {f"search_{concern}.lp" for concern in ("input", "operators", "costs", "bounds", "names")}


def edit(path, old, new):
    path = Path(path)
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def content(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


@pytest.fixture
def run():
    return solve(party(), grammar="bongard-hoi", out="run").folder


@pytest.fixture
def deep_run():
    Path("deep.vlp").write_text('include "bongard-hoi"\ndepth 5')
    return solve(party(), grammar="deep.vlp", out="run")


def test_a_second_run_replaces_only_its_own_files():
    solve(party(), out="run", require=["cake"])
    Path("run/notes.txt").write_text("mine")
    solve(party(), out="run")
    assert content("run").keys() == FILES | {".vlp-asp.json", "notes.txt"}


def test_an_edited_or_foreign_file_is_never_overwritten(cli):
    cli("solve", party())
    edit("runs/task/scenes.jsonl", "cake", "pie")
    before = content("runs/task")
    assert "runs/task/scenes.jsonl: you have edited" in cli("solve", "task.jsonl", "--out", "runs/task", code=2).stderr
    assert cli("solve", "task.jsonl", "--json").json["run"] == "runs/task-2"
    assert content("runs/task") == before
    Path("site").mkdir()
    Path("site/report.html").write_text("mine")
    cli("solve", "task.jsonl", "--out", "site", code=2)
    assert content("site") == {"report.html": b"mine"}


def test_a_failed_write_leaves_the_earlier_result_whole(run, monkeypatch):
    before, write = content(run), Path.write_bytes

    def fill_the_disk(path, data):
        if "report" in path.name:
            raise OSError(28, "No space left on device")
        write(path, data)

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(VlpError, match=r"report.html: cannot write: No space left"):
        solve(party(), out=run, forbid=["kite"])
    assert content(run) == before


def test_corrected_scenes_are_solved_again(deep_run, cli):
    edit("run/scenes.jsonl", "cake", "pie")
    result = cli("solve", "run/scenes.jsonl", "--json").json
    assert (result["english"], result["run"]) == ("there is a pie and no dog", "runs/run-corrected")
    assert result["query"]["balanced_accuracy"] == 1


def test_an_unedited_run_solves_to_the_same(deep_run):
    again = solve("run")
    assert (again.program, again.errors, again.optimal) == (deep_run.program, 0, True)
    assert again.log_prob == pytest.approx(deep_run.log_prob, abs=1e-4)


def test_edited_facts_are_solved_without_the_stale_presolve(deep_run, cli):
    edit("run/facts.lp", '"dog"', '"swap"')
    edit("run/facts.lp", '"kite"', '"dog"')
    edit("run/facts.lp", '"swap"', '"kite"')
    edited = Path("run/facts.lp").read_text()
    result = cli("solve", "run", "--json").json
    assert ("kite" in result["program"], result["errors"], result["optimal"]) == (True, 0, True)
    assert Path("run/facts.lp").read_text() == edited
    assert not Path("run/presolve.lp").exists()
    assert Rule.load("run").program == result["program"]
    cli("solve", "task.jsonl", "--out", "run", code=2)


def test_a_users_own_file_in_the_run_counts(run):
    Path("run/mine.lp").write_text(':- uses("cake").')
    solution = solve("run", out="copy")
    assert "cake" not in solution.program
    assert Path("copy/mine.lp").exists()


def test_an_edited_meaning_stays_with_the_rule(deep_run):
    edit(
        "run/dsl.lp",
        "holds(not_(false)).",
        'holds(not_(false)).\nholds(exists_object(S, "cake"), I) :- head(I, S, _, "pie").',
    )
    solve("run", out="run")
    assert Rule.load("run").explain({"objects": [["pie"]]}).tests["(exists_object (get_objects IMG) cake)"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("oops(", r"run/mine.lp:\d+:.*syntax error"), (":- open(root).", "admit no rule"), ("a(1..10**9).", "in time")],
)
def test_mistakes_in_an_edited_run(run, text, message):
    Path("run/mine.lp").write_text(text)
    with pytest.raises(VlpError, match=message):
        solve("run", time_limit=2)


def test_format_version_1_opens():
    shutil.copytree(ROOT / "tests/stored/1", "old")
    rows = draw(cake_no_dog, split="query")
    assert load_rule("old").predict(manifest(rows)) == [row["label"] for row in rows]
    assert solve("old/scenes.jsonl").program == CAKE_NO_DOG
    assert load_rule("old/spatial.json").predict(ROOT / "examples/above/query") == [False] * 3 + [True] * 3


def test_a_newer_format_is_refused(run):
    Path("new.json").write_text(json.dumps(json.loads(Path("run/rule.json").read_text()) | {"format_version": 2}))
    with pytest.raises(VlpError, match="format version 2"):
        Rule.load("new.json")


def test_a_stored_rule_cannot_run_code(run):
    Path("evil.py").write_text("open('ran', 'w')")
    edit("run/rule.json", '"declarations": [', '"declarations": ["python \\"evil.py\\"",')
    with pytest.raises(VlpError, match="only declares"):
        Rule.load("run")
    assert not Path("ran").exists()


def test_two_tasks_of_one_name_get_two_folders(cli):
    Path("other").mkdir()
    runs = [
        cli("solve", party(path), "--json").json["run"] for path in ("task.jsonl", "other/task.jsonl", "task.jsonl")
    ]
    assert runs == ["runs/task", "runs/task-2", "runs/task"]


def test_edits_that_solving_a_run_would_miss_are_named(run):
    edit("run/scenes.jsonl", "cake", "pie")
    with pytest.raises(VlpError, match=r"For those, solve run/scenes\.jsonl"):
        solve("run")
    Path("run/mine.lp").write_text(":- uses(cake).")
    with pytest.raises(VlpError, match='Write "cake"'):
        solve("run")


def test_a_password_in_the_command_is_not_written(cli):
    cli("solve", party(), "--out", "run", "--server", "http://me:secret@127.0.0.1:1/v1")
    assert not any(b"secret" in data for data in content("run").values())


def test_solving_a_runs_scenes_gives_away_no_path():
    solve(ROOT / "examples/mirror", grammar=ROOT / "examples/mirror/mirror.vlp", out="run", analyse=False)
    Path("mirror").symlink_to(ROOT / "examples/mirror")
    for task in ("run/scenes.jsonl", "run"):
        again = solve(task, grammar="mirror/mirror.vlp", out="again", analyse=False)
        assert again.task.support[0].name == "positive/1.png"
        assert str(ROOT) not in Path("again/report.html").read_text() + Path("again/facts.lp").read_text()


def test_absolute_paths_that_the_user_gave_stay_out_of_what_is_passed_on():
    mirror = ROOT / "examples/mirror"
    rows = [{"image": str(file), "label": file.parent.name} for file in mirror.glob("*tive/*.png")]
    solve(manifest(rows), grammar=mirror / "mirror.vlp", out="run", analyse=False)
    assert [file for file in Path("run").glob("*.[lh]*") if str(ROOT) in file.read_text()] == []


@pytest.mark.parametrize("name", ["report.html", "Facts.lp", "rule.json", "..", "a/b"])
def test_a_class_may_have_the_name_of_a_runs_file(name):
    rows = [{"image": label, "label": label, "objects": [[thing]]} for label, thing in ((name, "cat"), ("b", "dog"))]
    solve_classes(manifest(rows), out="run", grammar="bongard-hoi", analyse=False)
    assert load_rule("run").predict("task.jsonl") == [name, "b"]


def test_solving_again_keeps_the_earlier_rule_and_says_what_changed():
    solve(party(), out="run", analyse=False, time_limit=20, forbid=[])
    assert solve(party(), out="run", analyse=False, time_limit=20).notes == []
    assert solve(party(), out="run", analyse=False, forbid=["cake"]).notes[-2:] == [
        "Unlike the earlier run in this folder, this one is with --forbid cake, and without --time-limit 20.",
        "The rule in run has changed. It was: there is a cake and no dog. That one is kept as earlier-rule-1.json.",
    ]
    check(party(), CAKE_NO_DOG, out="run")
    assert Rule.load("run/earlier-rule-1.json").program == CAKE_NO_DOG
    assert "cake" not in Rule.load("run/earlier-rule-2.json").program


def test_a_class_that_is_solved_again_counts_in_the_run_of_all():
    scenes = {"cat": ["cat", "milk"], "dog": ["dog"], "owl": ["owl"]}
    rows = [
        {"image": f"{name}{number}", "label": name, "objects": [[thing] for thing in things[: 2 - number]]}
        for name, things in scenes.items()
        for number in (0, 1)
    ]
    options = {"grammar": "bongard-hoi", "analyse": False}
    solve_classes(manifest(rows), out="run", **options)
    assert "--out run/cat" in solve("run/cat/scenes.jsonl", out="elsewhere", **options).notes[-1]
    again = check("run/cat", "(not (exists_object (get_objects IMG) owl))", out="run/cat")
    rules = load_rule("run/rule.json")
    assert rules.rules["cat"].program == again.program
    assert rules.predict([{"objects": [["dog"]]}, {"objects": [["lamp"]]}]) == ["dog", "cat"]
    Path("run/dog/mine.lp").write_text(':- uses("dog").')
    assert solve("run/dog", out="run/dog").program == load_rule("run").rules["dog"].program
    assert "dog" not in load_rule("run").rules["dog"].program


def test_check_writes_a_run_that_predict_applies(cli):
    cli("check", party(), CAKE_NO_DOG, "--out", "run")
    labels = [json.loads(line)["label"] for line in party().read_text().splitlines()]
    assert [row["prediction"] for row in cli("predict", "run", party(), "--json").json] == labels
    assert cli("check", "run", CAKE_NO_DOG, "--json").json["errors"] == 0
    assert cli("solve", "run", "--out", "solved", "--json").json["program"] == CAKE_NO_DOG


def test_every_encoding_is_one_of_a_runs_own_files():
    assert {file.name for file in (ROOT / "encodings").glob("*.lp")} <= set(OWN_FILES)
