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

from tests.perception.scripted import scenes
from vlp_asp.errors import PerceptionError
from vlp_asp.perception.models.cached import CachedModel
from vlp_asp.perception.models.interface import YES_OR_NO, Question
from vlp_asp.perception.perceiver import Perceiver
from vlp_asp.perception.pictures import identify
from vlp_asp.perception.settings import DEFAULT_MODEL, PerceptionSettings
from vlp_asp.scenes import Vocabulary

WORDS = Vocabulary(("star", "triangle"))
STAR = "Does the image contain a star?"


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


def test_transformers_serve_which_ignores_logprobs_and_schemas(unsplit, shapes):
    from vlp_asp.perception.models.loading import precision, torch

    dtype = str(precision(torch.device("cpu"))).removeprefix("torch.")
    with serving(
        Path(sys.executable).with_name("transformers"), "serve", unsplit, "--device", "cpu", "--dtype", dtype
    ) as url:
        model = CachedModel(PerceptionSettings(model=str(unsplit), server=url, batch_size=2))
        question = Question(f"Answer yes or no. {STAR}", YES_OR_NO)
        answers = model.weigh([(picture, [question]) for picture in identify([shapes[2], shapes[9]], model.cache)])
        assert [answer[question].index(0) for answer in answers] == [0, 1]

        with pytest.raises(PerceptionError, match="the server answered 4"):
            Perceiver(PerceptionSettings(model="another", server=url)).ask(shapes[:1], [STAR])


@pytest.mark.slow
def test_llama_cpp_which_honours_both(unsplit, shapes, tmp_path):
    """Needs `llama-server` on the PATH, sentencepiece, and LLAMA_CPP set to a source tree of llama.cpp."""
    if not shutil.which("llama-server") or "LLAMA_CPP" not in os.environ:
        pytest.skip("needs llama-server and LLAMA_CPP")
    settings = unsplit / "preprocessor_config.json"  # With any other size, llama.cpp adds a tile to the image.
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"size": {"longest_edge": 0}}))
    convert = [sys.executable, Path(os.environ["LLAMA_CPP"]) / "convert_hf_to_gguf.py", unsplit]
    text, vision = tmp_path / "text.gguf", tmp_path / "mmproj.gguf"
    subprocess.run([*convert, "--outtype", "q8_0", "--outfile", text], check=True)
    subprocess.run([*convert, "--outtype", "f32", "--outfile", vision, "--mmproj"], check=True)
    with serving("llama-server", "--model", text, "--mmproj", vision, "-fa", "off", "--parallel", "1") as url:
        seer = Perceiver(PerceptionSettings(server=url, batch_size=1))
        [[present], [absent]] = seer.ask([shapes[2], shapes[9]], [STAR])
        assert 1 < absent < 50 < present
        [scene] = scenes(seer, shapes[9:10], WORDS)
        assert {row.head for row in scene.objects} <= set(WORDS.objects)
        assert seer.usage()["parsing"]["list_objects"]["clean"] == 1
