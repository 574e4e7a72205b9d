"""The default model behind real servers on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download

from vlp_asp.errors import PerceptionError
from vlp_asp.perception import DEFAULT_MODEL, Needs, PerceptionSettings, open_perception
from vlp_asp.scenes import SymbolCounts, Vocabulary

WORDS = Vocabulary(("star", "triangle"))
STAR = ["Does the image contain a star?"]


@pytest.fixture
def unsplit(tmp_path):
    """The default model, set to take an image whole. Split into tiles, a request takes ten times as long."""
    folder = tmp_path / "model"
    folder.mkdir()
    for file in Path(snapshot_download(DEFAULT_MODEL, ignore_patterns="onnx/*")).iterdir():
        if file.name == "preprocessor_config.json":
            whole = {"do_image_splitting": False, "size": {"longest_edge": 512}}
            (folder / file.name).write_text(json.dumps(json.loads(file.read_text()) | whole))
        else:
            (folder / file.name).symlink_to(file)
    return folder


@contextmanager
def serving(*command):
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        address = spare.getsockname()
    with subprocess.Popen([*map(str, command), "--host", address[0], "--port", str(address[1])]) as process:
        try:
            while True:
                assert process.poll() is None, "the server stopped"
                with socket.socket() as caller:
                    if caller.connect_ex(address) == 0:
                        break
                time.sleep(0.2)
            yield f"http://{address[0]}:{address[1]}/v1"
        finally:
            process.terminate()


def test_transformers_serve_which_ignores_logprobs_and_schemas(unsplit, shapes, monkeypatch):
    from vlp_asp.perception.models.loading import precision, torch

    monkeypatch.setattr("vlp_asp.perception.listing.strategy.ROW_TOKENS", 64)
    dtype = str(precision(torch.device("cpu"))).removeprefix("torch.")
    with serving(
        Path(sys.executable).with_name("transformers"), "serve", unsplit, "--device", "cpu", "--dtype", dtype
    ) as url:
        eyes = open_perception(PerceptionSettings(model=str(unsplit), server=url, batch_size=2))
        assert eyes.ask([shapes[2], shapes[9]], STAR) == [[99], [1]]
        [scene] = eyes.describe(shapes[2:3], WORDS, Needs(WORDS, frozenset()))
        assert {row.head for row in scene.objects} >= {"star"}
        assert eyes.usage()["prompt_tokens"] > 3 * 64

        with pytest.raises(PerceptionError, match="the server answered 4"):
            open_perception(PerceptionSettings(model="another", server=url)).ask(shapes[:1], STAR)


@pytest.mark.slow
def test_llama_cpp_which_honours_both(unsplit, shapes, tmp_path):
    """Needs `llama-server` on the PATH, sentencepiece, and LLAMA_CPP set to a source tree of llama.cpp."""
    if not shutil.which("llama-server") or "LLAMA_CPP" not in os.environ:
        pytest.skip("needs llama-server and LLAMA_CPP")
    convert = [sys.executable, Path(os.environ["LLAMA_CPP"]) / "convert_hf_to_gguf.py", unsplit]
    text, vision = tmp_path / "text.gguf", tmp_path / "mmproj.gguf"
    subprocess.run([*convert, "--outtype", "q8_0", "--outfile", text], check=True)
    subprocess.run([*convert, "--outtype", "f32", "--outfile", vision, "--mmproj"], check=True)
    with serving("llama-server", "--model", text, "--mmproj", vision, "-fa", "off", "--parallel", "1") as url:
        eyes = open_perception(PerceptionSettings(server=url, batch_size=1))
        [[present], [absent]] = eyes.ask([shapes[2], shapes[9]], STAR)
        assert 1 < absent < 50 < present
        [scene] = eyes.describe(shapes[9:10], WORDS, Needs(WORDS, frozenset()))
        assert {row.head for row in scene.objects} <= set(WORDS.objects)
        assert eyes.discover([shapes[2], shapes[9]], SymbolCounts(2, 0, 0)).objects
        assert [rates["clean"] + rates["repaired"] for rates in eyes.usage()["parsing"].values()] == [1, 1]
