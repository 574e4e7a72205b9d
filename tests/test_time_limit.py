"""The time limit and Ctrl-C hold whatever a user's ASP or Python does."""

import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

from tests.written import CAKE_NO_DOG, party
from vlp_asp import VlpError, solve, worker
from vlp_asp.worker import streamed

ENDLESS = "n(1..99999).\nodd(A) :- n(A), n(B), n(C), (A*B)\\7 > C\\5+9.\n"
ENDLESS_VALUE = ENDLESS + "value(slow(S), I, 1) :- row(I, S, _, _), odd(1)."
SLEEPER = "import time\ndef slow(scene):\n    time.sleep(3600)\n"


def grammar(*lines):
    Path("mine.vlp").write_text("\n".join(('include "bongard-ow"', "depth 5", *lines)))
    return "mine.vlp"


@pytest.mark.parametrize("text", [ENDLESS, ENDLESS + "is_a(cat, pet) :- odd(1).", ENDLESS.replace(":-", ":- size(_),")])
def test_endless_constraints_end_at_the_limit_and_are_named(text):
    Path("slow.lp").write_text(text)
    with pytest.raises(VlpError, match=r"slow\.lp: clingo did not get through this ASP within the time limit"):
        solve(party(), constraints="slow.lp", time_limit=0.1)


def test_an_endless_asp_plugin_ends_at_the_limit_and_is_named():
    Path("slow.lp").write_text(ENDLESS + "holds(strange(S), I) :- row(I, S, _, _), odd(1).")
    with pytest.raises(VlpError, match=r"slow\.lp: clingo did not get through"):
        solve(party(), grammar=grammar('asp "slow.lp"', "strange : Scene -> Bool"), time_limit=0.1)


def test_a_python_test_of_scenes_is_on_the_clock_and_the_others_still_give_a_rule():
    Path("slow.py").write_text(SLEEPER)
    own = grammar('python "slow.py"', "slow : Scene -> Bool")
    solution = solve(party(), grammar=own, time_limit=2, analyse=False, out="run")
    assert "slow" not in solution.program
    assert not solution.optimal
    assert "'slow' takes too long for the time limit" in str(solution.proof)
    assert solution.seconds["search"] > 1
    assert "slow(" not in Path("run/grammar.lp").read_text()


@pytest.mark.parametrize(("kind", "file", "text"), [("python", "slow.py", SLEEPER), ("asp", "slow.lp", ENDLESS_VALUE)])
def test_a_measure_of_scenes_is_on_the_clock(kind, file, text):
    Path(file).write_text(text)
    with pytest.raises(VlpError, match=r"slow.*--time-limit"):
        solve(party(), grammar=grammar(f'{kind} "{file}"', "slow : Scene -> Float"), time_limit=0.1)


def test_a_slow_python_test_that_is_the_only_one_is_an_error():
    Path("slow.py").write_text(SLEEPER)
    Path("mine.vlp").write_text('python "slow.py"\nget_objects : Image -> Scene\nslow : Scene -> Bool')
    with pytest.raises(VlpError, match=r"mine\.vlp:3.*'slow' takes too long"):
        solve(party(), grammar="mine.vlp", time_limit=0.1)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_grounding_ends_with_the_command(stop):
    Path("slow.lp").write_text(ENDLESS + ":- uses(cake), odd(1).")
    command = [sys.executable, "-m", "vlp_asp", "solve", party(), "--constraints", "slow.lp", "--time-limit", "3600"]
    restore = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job ignores it.
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=restore) as process:
        while not (busy := [child for child in process.children() if child.cpu_times().user > 1]):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1]  # The worker holds this pipe open for as long as it lives.
    assert process.returncode != 0
    with suppress(psutil.NoSuchProcess):
        assert busy[0].memory_info().rss == 0


def test_grounding_is_bounded_in_memory(monkeypatch):
    monkeypatch.setattr(worker, "MOST_BYTES", 200_000_000)
    monkeypatch.setattr(worker, "_idle", [])
    with pytest.raises(VlpError, match=r"<constraint text>: .* for want of memory"):
        solve(party(), constraints="n(1..10**9). is_a(cat, pet) :- n(N), N < 0.", time_limit=3600)


def test_a_stopped_worker_is_replaced_and_errors_come_back():
    with pytest.raises(TimeoutError):
        list(streamed(map, time.sleep, [3600], seconds=0))
    with pytest.raises(ValueError, match="invalid literal"):
        list(streamed(map, int, ["1", "x"]))
    assert list(streamed(map, int, ["1", "2"])) == [1, 2]
    assert solve(party(), constraints=":- size(N), N > 2.", analyse=False).program == CAKE_NO_DOG
