from pathlib import Path

import pytest

from vlp_asp.tasks.task import Example

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="session")
def shapes():
    """The support images of examples/shapes: six with a star and no square, then six others."""
    return [
        Example(f"{side}/{file.name}", file, side == "positive")
        for side in ("positive", "negative")
        for file in sorted((EXAMPLES / "shapes" / side).glob("*.png"))
    ]


@pytest.fixture
def server():
    from tests.perception.scripted import Server

    with Server() as server:
        yield server
