"""`solve` and `check` on written scenes."""

import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.reference import Reference
from tests.written import CAKE_NO_DOG, cake_no_dog, draw, manifest, party, plain_clingo
from vlp_asp import VlpError, check, load_task, solve
from vlp_asp.language.grammar_file import load_grammar


def random_labels(count=120):
    rng = random.Random(1)
    return manifest(row | {"label": rng.random() < 0.5} for row in draw(cake_no_dog, count))


def test_the_json_result(cli):
    result = cli("solve", party(), "--json").json
    assert result["program"] == CAKE_NO_DOG
    assert result["english"] == "there is a cake and no dog"
    assert (result["errors"], result["accuracy"], result["objective"], result["optimal"]) == (0, 1, "accuracy", True)
    assert result["query"]["balanced_accuracy"] == 1
    assert {"perception", "search", "analysis"} == result["seconds"].keys()
    typed = cli("check", "task.jsonl", CAKE_NO_DOG, "--json").json
    assert (typed["log_prob"], typed["errors"], typed["optimal"]) == (result["log_prob"], 0, False)
    reference = Reference(load_grammar("default"), load_task("task.jsonl").support)
    assert result["log_prob"] == pytest.approx(reference.log_prob(solve("task.jsonl").rule.term))


def test_the_terminal_output(cli):
    output = cli("solve", party()).stdout
    for text in (CAKE_NO_DOG, "there is a cake and no dog", "Proven best", "runs/task", "Length against fit"):
        assert text in output
    table = "Learnt from (support) 15 of 15 15 of 15 100.0% Held back (query) 10 of 10 10 of 10 100.0%"
    assert table in " ".join(output.split())


@pytest.mark.parametrize("objective", ["accuracy", "mdl"])
def test_plain_clingo_solves_the_run_folder(objective):
    solution = solve(party(), out="run", objective=objective, grammar="cocologic")
    costs, atoms = plain_clingo("run")
    assert costs[-1] / 1000 == pytest.approx(-solution.log_prob, abs=0.01)
    assert 'exists_object(get_objects(img),"cake")' in atoms
    assert plain_clingo("run", presolve=False)[0] == costs


def test_queries_names_and_order_have_no_part():
    rows = draw(lambda seen: ("cat" in seen) != ("dog" in seen), 12)
    first = solve(manifest(rows))
    renamed = [row | {"image": f"{random.Random(n).random()}.png"} for n, row in enumerate(reversed(rows))]
    other = solve(manifest([*renamed, {"image": "q", "label": True, "split": "query", "objects": [["zebra"]]}]))
    assert (other.program, other.log_prob) == (first.program, first.log_prob)


def test_always_no_does_not_win_on_few_positives():
    rows = [{"image": n, "label": n < 3, "objects": [["cat" if n < 8 else "dog"]]} for n in range(60)]
    solution = solve(manifest(rows))
    assert (solution.english, solution.errors) == ("there is a cat", 5)


def test_miss_cost_trades_misses_for_false_alarms():
    seen = [("cat", True)] * 4 + [("owl", True), ("owl", False)] * 2 + [("dog", False)] * 4
    task = manifest({"image": n, "label": label, "objects": [[head]]} for n, (head, label) in enumerate(seen))
    careful, eager = (solve(task, miss_cost=cost).support for cost in (0.5, 2))
    assert (careful.false_negatives, careful.false_positives) == (2, 0)
    assert (eager.false_negatives, eager.false_positives) == (0, 2)


def test_mdl_pays_for_an_error_and_keeps_the_short_rule():
    rows = draw(cake_no_dog, 40)
    rows[4]["label"] = False
    exact, priced = solve(manifest(rows)), solve("task.jsonl", objective="mdl")
    assert (priced.program, priced.errors, priced.optimal, priced.objective) == (CAKE_NO_DOG, 1, True, "mdl")
    assert exact.errors == 0
    assert exact.analysis.mdl_choice.program == CAKE_NO_DOG
    assert [step.errors for step in exact.analysis.tradeoff][-2:] == [1, 0]
    assert solve("task.jsonl", objective="mdl", price=100).errors == 0


def test_at_the_time_limit_it_says_what_is_proven():
    short, longer = (solve(random_labels(), time_limit=limit, analyse=False) for limit in (0.2, 3))
    assert not longer.optimal
    assert longer.proof.up_to_tests >= 1
    assert "Not proven best: the time limit was reached" in str(longer.proof)
    assert longer.support.balanced_accuracy >= short.support.balanced_accuracy


def test_ctrl_c_gives_the_best_rule_so_far():
    script = (
        "from vlp_asp.synthesis.presolve.climb import Climb; from vlp_asp.cli import main; run = Climb.run\n"
        "Climb.run = lambda *given: (open('searching', 'w').close(), run(*given)); main()"
    )
    command = [sys.executable, "-c", script, "solve", random_labels(), "--time-limit", "600"]
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731 - a background job ignores it
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=restore) as process:
        while not Path("searching").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert "Not proven best: the search was interrupted" in process.communicate()[0]
    assert process.returncode == 0
    assert Path("runs/task/rule.json").exists()


def test_too_many_images_for_the_time_are_cut_down():
    solution = solve(manifest(draw(cake_no_dog, 6000)), time_limit=0.05, analyse=False)
    assert not solution.optimal
    assert "of the 6,000 images" in solution.proof.stopped
    assert solution.support.images == 6000


def test_too_many_tests_are_refused():
    rows = [{"image": n, "label": n % 2, "objects": [[f"o{n}", f"p{n}"]]} for n in range(1100)]
    with pytest.raises(VlpError, match=r"'exists_object_with_properties' would need a table of 2,662,000,000 calls"):
        solve(manifest(rows), time_limit=600)


@pytest.mark.parametrize("word", ["not", "IMG", "3", "t-shirt", "café", '"). :- a.', "[bold]", "a\\", "%*", "<b>"])
def test_any_word_stays_a_word(word, cli):
    rows = [{"image": f"{word}\x1b[2J\n{n}", "label": n < 3, "objects": [[word if n < 4 else "x"]]} for n in range(8)]
    output = cli("solve", manifest(rows), "--out", "run").stdout
    assert word in output.splitlines()[1]
    assert f"{word}\\x1b[2J\\n3" in output
    assert "\x1b" not in output
    assert plain_clingo("run", presolve=False)[0] == plain_clingo("run")[0]
    assert [row["prediction"] for row in cli("predict", "run", "task.jsonl", "--json").json] == [True] * 4 + [False] * 4


def test_check_scores_what_the_search_could_not_find():
    solution = check(party(), "(exists_object (get_objects IMG) cakes)")
    assert (solution.errors, solution.to_json()["log_prob"]) == (15, None)
    assert "'cakes' is not an object in any support scene. Did you mean 'cake'?" in solution.notes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("solve", "nowhere"), "nowhere: no such folder or manifest."),
        (("solve", "task.jsonl", "--grammar", "cocologi"), "Did you mean 'cocologic'?"),
        (("solve", "task.jsonl", "--time-limit", "nan"), "--time-limit must be from"),
        (("solve", "task.jsonl", "--out", "task.jsonl"), "task.jsonl: this is a file"),
        (
            (
                "solve",
                "task.jsonl",
                "--forbid",
                "get_objects",
                "--forbid",
                "get_actions",
                "--forbid",
                "gt?",
                "--forbid",
                "eq?",
            ),
            "has no rule",
        ),
        (("check", "task.jsonl", "(not)"), "program:1:2: wrong number of arguments"),
        (("predict", "nowhere", "task.jsonl"), "nowhere: no such file"),
    ],
)
def test_a_mistake_exits_with_2_and_one_message(arguments, message, cli):
    party()
    result = cli(*arguments, code=2)
    assert message in result.stderr
    assert not result.stdout
    assert not Path("runs").exists()


def test_spellings_of_one_word():
    heads = ["caf\u00e9", "cafe\u0301", " caf\u00e9 ", "dog", "Dog", "dog."]
    solution = solve(manifest({"image": n, "label": n < 3, "objects": [[head]]} for n, head in enumerate(heads)))
    assert (solution.english, solution.errors) == ("there is a caf\u00e9", 0)
    assert solution.notes == ["'dog' and 'dog.' are two different symbols. If they are one, spell them alike."]
