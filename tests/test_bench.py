"""`bench` on written scenes, and its arithmetic."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.test_docs import blocks
from tests.written import CAKE_NO_DOG, ROOT, cake_no_dog, draw, manifest, party
from vlp_asp import Example, Task, VlpError, benchmark, load_task, solve
from vlp_asp.experiments import cells
from vlp_asp.experiments.deals import deal
from vlp_asp.experiments.prompting import read_answer
from vlp_asp.experiments.report.estimates import estimate
from vlp_asp.experiments.report.hits import hits
from vlp_asp.synthesis.presolve.search import Search

QUICK = {"methods": "ours", "parts": "accuracy", "seeds": 1}


@pytest.fixture
def suite():
    Path("parties").mkdir()
    party("parties/cake.jsonl")
    rows = [row for split in ("support", "query") for row in draw(lambda seen: "kite" in seen, split=split)]
    manifest(rows, "parties/kites.jsonl")
    Path("parties/concepts.json").write_text(json.dumps({"cake": ["cakes without a poodle", "the rest"]}))
    return "parties"


@pytest.fixture
def ran(monkeypatch):
    """The names of the tasks on which a method was really run."""
    names, attempt = [], cells.attempt

    def noted(method, task, *rest):
        names.append(task.name)
        return attempt(method, task, *rest)

    monkeypatch.setattr(cells, "attempt", noted)
    return names


def test_the_command_writes_tables_json_and_plots(cli, suite):
    output = cli("bench", suite, "--methods", "ours,direct", "--sizes", "4,20", "--forbid", "kite", "--seeds", 2).stdout
    folder = Path("runs/bench")
    result = json.loads((folder / "results.json").read_text())
    means = {
        (name, row[0]): [value and value["mean"] for value in row[1:]]
        for name in ("accuracy", "weights", "symbols", "support", "edits")
        for row in result["tables"][name]["rows"]
    }
    assert "| ours | 100.0 (100.0 to 100.0) |" in output
    assert {cell["method"] for cell in result["cells"]} == {"ours"}  # There are no images to show.
    assert result["cells"][0]["program"] == CAKE_NO_DOG
    assert means["weights", "ours, lead of weighted"] == [0]
    assert means["symbols", "parties: ours"] == [75, None, None, 75]
    assert means["support", "parties: ours"][0] < means["support", "parties: ours"][1]
    assert means["edits", "ours, symbols removed"] < means["edits", "ours, plain"]
    for name in ("accuracy", "symbols", "support", "edits"):
        assert f"]({name}.png)" in (folder / "results.md").read_text()
        assert (folder / f"{name}.png").read_bytes().startswith(b"\x89PNG")


def test_written_tasks_are_set_against_heap_search_and_name_no_model(suite):
    report = benchmark(suite, seeds=1, grammar="bongard-hoi")
    programs = {
        (result.cell.entry.task.name, result.cell.method): result.outcome.attempt.program
        for result in report.results
        if result.cell.condition == "plain"
    }
    assert programs["kites", "heap"] == programs["kites", "ours"] == "(exists_object (get_objects IMG) kite)"
    assert [row[1:3] for row in report.tables["time"].rows] == [["ours", 2], ["heap", 2]]
    assert not {"tokens", "parsing", "decoding"} & report.tables.keys()
    assert "Model" not in report.markdown()


def test_a_cell_scores_as_solve_does():
    rows = draw(cake_no_dog, 4) + draw(cake_no_dog, 21, split="query")
    task = manifest(rows + [row | {"split": "query"} for row in rows[:2]])
    report = benchmark(task, **QUICK)
    expected = solve(task).query.balanced_accuracy
    assert expected < 1
    assert report.results[0].balanced_accuracy == pytest.approx(expected)
    assert report.tables["accuracy"].rows[0][1].mean == pytest.approx(100 * expected)


def test_only_what_changed_runs_again(suite, ran):
    first = benchmark(suite, **QUICK | {"seeds": 3})
    assert ran == ["cake", "kites"]
    shutil.copytree(suite, "elsewhere/parties")
    assert benchmark("elsewhere/parties", **QUICK | {"seeds": 3}).to_json() == first.to_json()
    assert len(ran) == 2

    file = Path("parties/kites.jsonl")
    file.write_text(file.read_text().replace("true", "false", 1))
    benchmark(suite, **QUICK)
    assert ran[2:] == ["kites"]
    for depth in (3, 4):
        Path("mine.vlp").write_text(f'include "bongard-hoi"\ndepth {depth}')
        benchmark(suite, grammar={"cake": "mine.vlp"}, **QUICK)
    assert ran[3:] == ["cake", "cake"]


def test_an_interrupted_search_is_not_stored_and_finished_cells_are(suite, ran, monkeypatch):
    prove = Search._prove

    def interrupted(search, effort):
        if ran[-1] == "kites":
            raise KeyboardInterrupt
        prove(search, effort)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Search, "_prove", interrupted)
        benchmark(suite, out="out", **QUICK)
    assert "Incomplete: 1 of 2 cells." in Path("out/results.md").read_text()
    assert benchmark(suite, **QUICK).to_json()["complete"]
    assert ran == ["cake", "kites", "kites"]


def test_failures_are_recorded_and_tried_again(suite, ran):
    shutil.copytree(ROOT / "examples/shapes", "parties/broken")
    Path("parties/broken/negative/2.png").write_text("broken")
    Path("bad.py").write_text("def bad(scene):\n    raise ValueError('no luck')")
    Path("bad.vlp").write_text('include "cocologic"\npython "bad.py"\nbad : Scene -> Bool')
    for _ in range(2):
        report = benchmark(suite, grammar={"cake": "bad.vlp"}, **QUICK)
    broken, cake, kites = (result.outcome.failure for result in report.results)
    assert ("2.png" in broken, "no luck" in cake, kites) == (True, True, None)
    assert ran == ["cake", "kites", "cake"]
    assert report.tables["accuracy"].rows[0][1].mean == 75
    assert "Failed cells: 2." in report.markdown()
    with pytest.raises(VlpError, match=r"Every cell failed\. The first: .*2\.png"):
        benchmark("parties/broken", **QUICK)


def test_suites_are_averaged_alike_and_thinned(suite):
    Path("other").mkdir()
    flipped = [row | {"label": not row["label"]} for row in draw(cake_no_dog, split="query")]
    manifest(draw(cake_no_dog, 30) + flipped, "other/wrong.jsonl")
    table = benchmark([suite, "other", "parties/cake.jsonl"], **QUICK).tables["accuracy"]
    assert table.header == ["Method", "parties", "other", "Average"]
    assert [(value.mean, value.tasks) for value in table.rows[0][1:]] == [(100, 2), (0, 1), (50, 3)]
    thinned = benchmark([suite, "other"], every=2, **QUICK)
    assert [result.cell.entry.task.name for result in thinned.results] == ["cake", "wrong"]


def test_names_stay_text():
    task = replace(load_task(party()), name="<b>|[a](b)\x1b", path=Path("$\\frac$_/task"))
    benchmark(task, out="out", **QUICK)
    assert r"| \$\\frac\$\_ | \<b\>\|\[a\](b)\\x1b | 100.0 |" in Path("out/results.md").read_text()


def test_an_edited_report_is_kept(suite):
    Path("out").mkdir()
    Path("out/results.md").write_text("mine")
    with pytest.raises(VlpError, match="you have edited this file"):
        benchmark(suite, out="out", **QUICK)
    assert Path("out/results.md").read_text() == "mine"


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"methods": "our"}, "Did you mean 'ours'"),
        ({"parts": "table 1"}, "--parts: 'table 1' is not one of"),
        ({"seeds": 0}, "--seeds must be from 1"),
        ({"every": 0}, "--every must be at least 1"),
        ({"sizes": [5]}, "--sizes must be even"),
        ({"time_limit": -1}, "--time-limit must be"),
        ({"seed": 1}, "Unknown option 'seed'"),
        ({"grammar": {"partys": "default"}}, "Did you mean 'parties'"),
        ({"grammar": "cocologik"}, "Did you mean 'cocologic'"),
        ({"concepts": "parties/cake.jsonl"}, "this is not JSON"),
        ({"methods": "centroid"}, "nothing to run"),
        ({"parts": "support"}, "nothing to run"),
    ],
)
def test_bad_choices_are_refused_before_any_work(suite, ran, choices, message):
    with pytest.raises(VlpError, match=message):
        benchmark(suite, **QUICK | choices)
    assert not ran


def test_a_folder_without_tasks_is_refused(cli):
    Path("empty").mkdir()
    assert "holds no manifest or task folder" in cli("bench", "empty", code=2).stderr


@given(st.integers(3, 8), st.integers(3, 8), st.integers(0, 20))
def test_deals_hold_out_a_pair_and_nest(positives, negatives, seed):
    task = Task("task", tuple(Example(str(n), label=n < positives) for n in range(positives + negatives)))
    whole, small, large = (deal(task, seed, size) for size in (None, 2, 4))
    assert [example.label for example in whole.query] == [True, False]
    assert sorted(whole.support + whole.query, key=task.support.index) == list(task.support)
    assert set(small.support) < set(large.support) <= set(whole.support)
    assert (large.labels.count(True), large.labels.count(False), large.query) == (2, 2, whole.query)
    assert deal(task, 0).query == (task.support[positives - 1], task.support[-1])


def test_an_interval_has_the_width_that_theory_gives():
    coins = [0.0, 1.0] * 200
    over_queries, over_tasks = estimate([[[coins]]]), estimate([[[[coin]] for coin in coins]])
    for mean, low, high, _ in (over_queries, over_tasks):
        assert (mean, low, high) == pytest.approx((50, 50 - 1.96 * 2.5, 50 + 1.96 * 2.5), abs=0.4)


def test_words_match_by_their_dictionary_form():
    found = hits("exactly-two-people riding large horses, xor a sofa", ["person", "ride", "horse cart", "couch"])
    assert found == [("Objects", True), ("Actions", True), ("Properties", False), ("Objects", True), ("Objects", False)]


@pytest.mark.parametrize(
    ("reply", "reading"),
    [
        (" Yes.", (True, "clean")),
        ("**No**, though yes in part", (False, "clean")),
        ('{"answer": "yes"}', (True, "repaired")),
        ("There is no cat, so yes.", (True, "repaired")),
        ("Nobody knows", (None, "failed")),
        ("There is no way to tell", (None, "failed")),
    ],
)
def test_answers_are_read(reply, reading):
    assert read_answer(reply) == reading


def test_the_manual(suite):
    scope = {}
    exec(blocks("bench.md", "python")[0], scope)
    assert (scope["method"], scope["accuracy"].mean) == ("ours", 100)
