import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vlp_asp.errors import PerceptionError, RunError, VlpError
from vlp_asp.perception.perceiver import Perceiver
from vlp_asp.perception.settings import PerceptionSettings


def used(settings):
    """A perceiver that has located its models, and loaded none."""
    perceiver = Perceiver(settings)
    perceiver.ask([], [])
    return perceiver


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"strategy": "guessing"}, "Unknown perception 'guessing'"),
        ({"effort": "huge"}, "Choose one of: none, minimal"),
        ({"server": "localhost:8000"}, "must be a URL"),
        ({"batch_size": 0}, "above zero"),
    ],
)
def test_a_wrong_setting_is_named(choice, message):
    with pytest.raises(PerceptionError, match=message):
        PerceptionSettings(**choice)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("notes.md", b"", "not a folder with prompts"),
        ("captoin.txt", b"Look.", "captoin.txt replaces no prompt. Did you mean 'caption'"),
        ("count.txt", b"How many $things?", r"count.txt has an unknown blank. Allowed: \$object"),
        ("count.txt", b"\xff\xfeH\x00", "cannot read the prompt as UTF-8"),
    ],
)
def test_a_wrong_prompt_file_is_named(tmp_path, name, text, message):
    (tmp_path / name).write_bytes(text)
    with pytest.raises(PerceptionError, match=message):
        Perceiver(PerceptionSettings(prompts=tmp_path))


def test_a_name_that_is_no_model_is_named(shapes):
    with pytest.raises(PerceptionError, match=r"^no/such/folder: this is not a folder, and the Hugging Face hub"):
        Perceiver(PerceptionSettings(model="no/such/folder")).ask(shapes[:1], ["Is there a star?"])


def test_the_record_pins_both_default_models():
    assert Perceiver(PerceptionSettings()).record() is None
    record = json.loads(json.dumps(used(PerceptionSettings()).record()))
    assert len(record["revision"]) == len(record["second_opinion"][1]) == 40
    record["calibration"]["has_object"] = [2.0, 1.0]
    assert Perceiver(PerceptionSettings(model="another"), record).record() == record
    with pytest.raises(RunError, match=r"damaged.*calibration"):
        Perceiver(PerceptionSettings(), record | {"calibration": {"has_object": ["x"]}})


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(st.sampled_from(["count", "x"]), inner),
    max_leaves=6,
)


@given(st.data(), JSON)
def test_any_damage_to_a_record_is_harmless_or_our_error(data, value):
    record = used(PerceptionSettings()).record()
    try:
        perceiver = Perceiver(PerceptionSettings(), record | {data.draw(st.sampled_from(sorted(record))): value})
    except VlpError as error:
        assert "rule" in str(error)
    else:
        assert perceiver.record().keys() >= {"model", "calibration"}


def test_opening_imports_nothing_heavy():
    script = (
        "import sys; from vlp_asp.perception.perceiver import *; Perceiver(PerceptionSettings()); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"torch", "transformers", "PIL", "openai", "pydantic", "clingo", "lemminflect"} & set(modules)
