import json
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_folders(tmp_path, tmp_path_factory, monkeypatch):
    """No test touches the user's cache, or writes into the checkout."""
    monkeypatch.setenv("VLP_ASP_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli():
    """Runs the real command. The result's `json` is its parsed output."""

    def run(*arguments, code=0):
        result = subprocess.run([sys.executable, "-m", "vlp_asp", *map(str, arguments)], capture_output=True, text=True)
        assert result.returncode == code, result.stderr
        assert "Traceback" not in result.stderr
        if "--json" in arguments and not code:
            rows = [json.loads(line) for line in result.stdout.splitlines()]
            result.json = rows if arguments[0] == "predict" else rows[0]
        return result

    return run
