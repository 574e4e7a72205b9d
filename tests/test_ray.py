"""`predict --ray` on a real local cluster."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pyarrow.parquet
import pytest
from PIL import Image

from tests.annotated import coco, write
from tests.perception.scripted import Server, says
from tests.written import ROOT, draw, manifest
from vlp_asp import check

CLUSTER = """
import ray, sys
context = ray.init(address="local", num_cpus=2, include_dashboard=False, object_store_memory=200_000_000)
print("address", context.address_info["gcs_address"], flush=True)
sys.stdin.read()
"""

# Each worker leaves its process id, and then waits for the test, so that the kill comes in mid-work.
PRIMITIVES = """
import os, pathlib, time

def crowded(scene):
    here = pathlib.Path(__file__).parent
    if (here / "hold").exists():
        (here / f"worker-{os.getpid()}").touch()
        while (here / "hold").exists():
            time.sleep(0.05)
    return len({row.head for row in scene}) > 3
"""


@pytest.fixture
def address(tmp_path, monkeypatch):
    # Without this file, a starting cluster queries cloud metadata addresses. The rest keeps it on loopback.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    with subprocess.Popen([sys.executable, "-c", CLUSTER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as cluster:
        found = next(line.split()[1].decode() for line in cluster.stdout if line.startswith(b"address"))
        assert found.startswith("127.0.0.1:")
        yield found


def test_the_output_equals_the_local_one_after_a_worker_is_killed(address, cli):
    Path("mine.py").write_text(PRIMITIVES)
    Path("mine.vlp").write_text('include "bongard-hoi"\npython "mine.py"\ncrowded : Scene -> Bool')
    concept = lambda seen: len(seen) > 3 and "cat" in seen  # noqa: E731
    assert "crowded" in cli("solve", manifest(draw(concept, 40)), "--grammar", "mine.vlp", "--out", "run").stdout
    arguments = ["predict", "run", manifest(draw(concept, 12_000), "many.jsonl"), "--grammar", "mine.vlp"]
    local = cli(*arguments, "--json").json

    Path("hold").touch()
    command = [sys.executable, "-m", "vlp_asp", *arguments, "--ray", address, "--output", "parquet"]
    with subprocess.Popen(command) as process:
        try:
            deadline = time.monotonic() + 300
            while len(workers := list(Path().glob("worker-*"))) < 2:
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.1)
            os.kill(int(workers[0].name.split("-")[1]), signal.SIGKILL)
        finally:
            Path("hold").unlink()
    assert process.returncode == 0

    flat = [{"error": None} | row | row["tests"] for row in local]
    expected = [{key: value for key, value in row.items() if key != "tests"} for row in flat]
    rows = pyarrow.parquet.read_table("parquet").to_pylist()
    assert sorted(rows, key=lambda row: row["image"]) == sorted(expected, key=lambda row: row["image"])
    assert "not an empty folder" in cli(*arguments, "--ray", address, "--output", "parquet", code=2).stderr

    file = write("coco.json", coco({"a.jpg": ["cat", "dog", "kite", "lamp"]}))
    parts = manifest({"image": "a.jpg", "crop": [left, 0, left + 99, 99]} for left in (0, 100))
    cli("predict", "run", parts, "--grammar", "mine.vlp", "--annotations", file, "--ray", address, "--output", "parts")
    answers = {row["image"]: row["prediction"] for row in pyarrow.parquet.read_table("parts").to_pylist()}
    assert answers == {"a.jpg[0,0,99,99]": True, "a.jpg[100,0,199,99]": False}


def test_workers_get_the_key_that_is_set_where_predict_runs(address, cli, monkeypatch):
    with Server() as server:
        server.script = lambda _: says({"objects": ["star"], "properties": [], "actions": []})
        check(ROOT / "examples/shapes", "(exists_object (get_objects IMG) star)", model=server.settings, out="run")
        monkeypatch.setenv("VLP_ASP_API_KEY", "sk-late")  # after the cluster has started
        Image.new("RGB", (64, 64)).save("new.png")
        cli("predict", "run", "new.png", "--server", server.settings.server, "--ray", address, "--output", "out")
    assert server.requests[-1]["key"] == "Bearer sk-late"


def test_it_never_starts_a_cluster(cli):
    assert "running cluster" in cli("predict", ".", "a.jpg", "--ray", "local", "--output", "out", code=2).stderr
