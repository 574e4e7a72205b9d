"""The paper's model families, as tiny configurations with random weights. They see nothing, but run the real code."""

import json
from dataclasses import replace

import pytest
import torch
import transformers as hf
from accelerate import infer_auto_device_map
from PIL import Image
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from vlp_asp.cache import Cache
from vlp_asp.errors import PerceptionError
from vlp_asp.perception.models import loading
from vlp_asp.perception.models.families import open_local
from vlp_asp.perception.models.interface import YES_OR_NO, Question, Request, TooManyImages, Usage
from vlp_asp.perception.models.local import LocalModel
from vlp_asp.perception.models.schemas import fields, one_of
from vlp_asp.perception.models.source import locate
from vlp_asp.perception.needs import Needs
from vlp_asp.perception.perceiver import Perceiver
from vlp_asp.perception.pictures import identify
from vlp_asp.perception.settings import PerceptionSettings
from vlp_asp.scenes import SymbolCounts, Vocabulary
from vlp_asp.tasks.task import Example

WORDS = Vocabulary(("café", 'say "hi"', "star"), ("red",), ("flying",))
EVERYTHING = Needs(WORDS, frozenset({"counts", "properties"}))
TEXT = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
TEXT |= {"num_key_value_heads": 1, "vocab_size": 320, "initializer_range": 0.5}
ROPE = {"rope_parameters": {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 3, 3]}}
VISION = {"depth": 2, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2, "out_hidden_size": 32}
SMALL = {"size": {"shortest_edge": 32 * 32, "longest_edge": 96 * 96}}


def template(image, opening=""):
    return (
        "{% for message in messages %}<|im_start|>{{ message.role }}\n{% for part in message.content %}"
        "{% if part.type == 'image' %}" + image + "{% else %}{{ part.text }}{% endif %}{% endfor %}<|im_end|>\n"
        "{% endfor %}<|im_start|>assistant{{ '\\n' }}" + opening
    )


def tokenizer(**named):
    """One token a byte."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    core = Tokenizer(models.BPE({char: index for index, char in enumerate(alphabet)}, []))
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    core.add_special_tokens(["<|im_start|>"])
    core.add_tokens(["<think>", "</think>"])
    return hf.PreTrainedTokenizerFast(
        tokenizer_object=core, eos_token="<|im_end|>", pad_token="<|endoftext|>", extra_special_tokens=named
    )


def qwen(config, processor, videos, text, vision, patch, opening=""):
    names = {"image": "image_pad", "video": "video_pad", "vision_start": "vision_start", "vision_end": "vision_end"}
    tokens = tokenizer(**{f"{name}_token": f"<|{token}|>" for name, token in names.items()})
    ids = {f"{name}_token_id": getattr(tokens, f"{name}_token_id") for name in names}
    chat = template("<|vision_start|><|image_pad|><|vision_end|>", opening)
    images = hf.Qwen2VLImageProcessor(patch_size=patch, **SMALL)
    return (
        config(text_config=TEXT | ROPE | text, vision_config=VISION | vision, **ids),
        processor(images, tokens, videos(), chat_template=chat),
    )


def qwen2_5_vl():
    text, vision = {"bos_token_id": None, "eos_token_id": None}, {"fullatt_block_indexes": [1]}
    return qwen(hf.Qwen2_5_VLConfig, hf.Qwen2_5_VLProcessor, hf.Qwen2VLVideoProcessor, text, vision, 14)


def qwen3_vl(opening=""):
    text, vision = {"head_dim": 16}, {"deepstack_visual_indexes": [0], "num_position_embeddings": 16}
    return qwen(hf.Qwen3VLConfig, hf.Qwen3VLProcessor, hf.Qwen3VLVideoProcessor, text, vision, 16, opening)


def internvl3():
    tokens = tokenizer(
        start_image_token="<img>", end_image_token="</img>", context_image_token="<IMG_CONTEXT>", video_token="<video>"
    )
    vision = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = hf.InternVLConfig(
        vision_config=vision | {"image_size": 56},
        text_config=TEXT | {"model_type": "qwen2"},
        image_token_id=tokens.context_image_token_id,
        image_seq_length=4,
    )
    images = hf.GotOcr2ImageProcessor(size={"height": 56, "width": 56}, max_patches=2)
    chat = template("<IMG_CONTEXT>\n")
    return config, hf.InternVLProcessor(images, tokens, hf.InternVLVideoProcessor(), 4, chat_template=chat)


def saved(folder, config, processor):
    torch.manual_seed(0)
    hf.AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    processor.save_pretrained(folder)
    return PerceptionSettings(model=str(folder), strategy="listing", device="cpu")


@pytest.fixture(scope="module", params=[qwen2_5_vl, qwen3_vl, internvl3])
def settings(request, tmp_path_factory):
    return saved(tmp_path_factory.mktemp("model"), *request.param())


@pytest.fixture
def mixed(shapes):
    """Images of unlike sizes, so that a batch needs padding. One is too thin for Qwen's processors as it is."""
    thin, wide = Image.new("RGB", (900, 3), "blue"), shapes[7].open().resize((300, 90))
    return [shapes[0], Example("thin", thin, False), Example("wide", wide, False)]


def test_listing_keeps_even_a_random_model_to_the_vocabulary(settings, mixed):
    seer = Perceiver(settings)
    scenes = [example.scene for example in seer.describe(mixed, WORDS, EVERYTHING)]
    assert len(scenes) == 3
    assert all(scene.certain for scene in scenes)
    assert Vocabulary.of(scenes).union(WORDS) == WORDS
    assert [rates["clean"] + rates["repaired"] for rates in seer.usage()["parsing"].values()] == [3, 3]
    assert seer.usage()["completion_tokens"] > 0


def test_grounding_shows_all_the_images_in_one_prompt(settings, mixed):
    seer = Perceiver(settings)
    with pytest.raises(PerceptionError, match="named nothing in any of the support images"):
        seer.discover(mixed, SymbolCounts(2, 0, 0))  # These random weights close the list at once.
    assert seer.usage()["images_encoded"] == 3 * seer.usage()["requests"] > 0


def test_padding_does_not_change_an_answer(settings, mixed, monkeypatch, tmp_path):
    monkeypatch.setattr("vlp_asp.perception.models.loading.precision", lambda device: torch.float32)
    questions = ["Is it red?", "Is there anything at all in this picture that flies?"]
    together = Perceiver(settings).ask(mixed, questions)
    monkeypatch.setenv("VLP_ASP_CACHE", str(tmp_path))
    assert Perceiver(replace(settings, batch_size=1)).ask(mixed, questions) == together
    assert len({answer for answers in together for answer in answers}) > 1


def test_a_small_model_is_probed_and_the_rule_remembers_it(settings, mixed):
    seer = Perceiver(replace(settings, strategy="auto"))
    scenes = seer.describe(mixed[:1], WORDS, EVERYTHING)
    assert seer.record()["strategy"] == "probing"
    again = Perceiver(PerceptionSettings(strategy="listing"), seer.record())
    assert again.describe(mixed[:1], WORDS, EVERYTHING) == scenes
    assert again.usage()["requests"] == 0


def test_a_large_model_lists(settings, mixed, monkeypatch):
    monkeypatch.setattr("vlp_asp.perception.perceiver.LISTING_PARAMETERS", 1000)
    seer = Perceiver(replace(settings, strategy="auto"))
    seer.describe(mixed[:1], WORDS, Needs(Vocabulary(("star",))))
    assert seer.record()["strategy"] == "listing"


def test_thinking_is_bounded_by_the_effort_and_counted(tmp_path, shapes):
    settings = saved(tmp_path / "model", *qwen3_vl("<think>{{ '\\n' }}"))
    thought = {}
    for effort in ("none", "minimal"):
        seer = Perceiver(replace(settings, effort=effort))
        seer.describe(shapes[:2], WORDS, Needs(Vocabulary(("star",)), frozenset()))
        assert seer.usage()["parsing"]["list_objects"]["rate"] == 1
        assert seer.usage()["completion_tokens"] > seer.usage()["thinking_tokens"]
        thought[effort] = seer.usage()["thinking_tokens"]
    assert 0 == thought["none"] < thought["minimal"] <= 2 * 256


def test_a_seed_samples_even_where_the_models_own_settings_leave_one_token(tmp_path, shapes, monkeypatch):
    settings = saved(tmp_path / "model", *qwen2_5_vl())
    hf.GenerationConfig(do_sample=True, top_k=1, top_p=0.001).save_pretrained(settings.model)
    found = []
    for run, seed in enumerate((1, 1, 2)):
        monkeypatch.setenv("VLP_ASP_CACHE", str(tmp_path / str(run)))
        found.append(Perceiver(replace(settings, seed=seed)).describe(shapes[:4], WORDS, EVERYTHING))
    assert found[0] == found[1] != found[2]


def test_a_model_that_cannot_be_loaded_gets_one_message(tmp_path, shapes, capfd):
    settings = saved(tmp_path / "model", *qwen2_5_vl())
    capfd.readouterr()
    with pytest.raises(PerceptionError, match=r"model: cannot load the model: .*device"):
        Perceiver(replace(settings, device="abacus")).ask(shapes[:1], ["Is it?"])
    (tmp_path / "model" / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(PerceptionError, match="model: cannot load the model: ") as caught:
        Perceiver(settings).ask(shapes[:1], ["Is it?"])
    assert "\n" not in str(caught.value)
    assert capfd.readouterr() == ("", "")


def test_a_models_own_code_runs_only_with_leave(tmp_path, shapes):
    ran = tmp_path / "ran"
    (tmp_path / "own.py").write_text(f"open({str(ran)!r}, 'w').close()\n")
    (tmp_path / "config.json").write_text('{"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}')
    with pytest.raises(PerceptionError, match=r"runs code of its own\. Allow that with --trust-remote-code"):
        Perceiver(PerceptionSettings(model=str(tmp_path))).ask(shapes[:1], ["Is it?"])
    assert not ran.exists()


def twenty_questions(model, picture):
    questions = [Question(f"Is {'very ' * (number % 7)}thing {number} there?", YES_OR_NO) for number in range(20)]
    [weights] = model.weigh([(picture, questions)])
    return [yes - no for (yes, no), _ in weights]


def test_an_image_is_encoded_once_and_its_odds_are_those_of_each_question_alone(settings, mixed, monkeypatch):
    monkeypatch.setattr("vlp_asp.perception.models.loading.precision", lambda device: torch.float32)
    shared = open_local(locate(settings.model), settings, Usage())
    alone = LocalModel(shared.model, shared.processor, replace(settings, batch_size=1), Usage())
    passes = []
    shared.model.get_encoder(modality="image").register_forward_hook(lambda *_: passes.append(1))
    pictures = identify([mixed[0], mixed[2]], Cache())
    odds = [twenty_questions(shared, picture) for picture in pictures * 2]
    assert len(passes) == shared.usage.images_encoded == 2
    for picture, first, later in zip(pictures, odds[:2], odds[2:], strict=True):
        assert first == later == pytest.approx(twenty_questions(alone, picture), abs=1e-3)
    assert len(passes) == 2 + 2 * 20
    assert odds[0] != pytest.approx(odds[1], abs=0.01)


def test_a_prompt_beyond_the_context_is_never_run(tmp_path, shapes, capsys):
    config, processor = qwen3_vl()
    config.text_config.max_position_embeddings = 2048
    settings = saved(tmp_path / "model", config, processor)
    with pytest.raises(PerceptionError, match=r"a prompt of 3,\d+ tokens .* context of 2,048"):
        Perceiver(settings).ask(shapes[:1], ["Is it? " * 440])

    model = open_local(locate(settings.model), settings, Usage())
    with pytest.raises(TooManyImages):
        list(model.write([Request(tuple(identify(shapes, Cache())) * 20, "Name a word.", 8)]))


def test_a_list_that_the_limit_cuts_is_marked(settings, shapes):
    model = open_local(locate(settings.model), settings, Usage())
    request = Request(tuple(identify(shapes[:1], Cache())), "Say it.", 40, fields(word=one_of(["star"])))
    replies = [next(model.write([request._replace(limit=limit)])) for limit in (40, 5)]
    assert [(reply.text, reply.cut) for reply in replies] == [('{"word": "star"}', False), ('{"wor', True)]


@pytest.mark.parametrize(
    ("kind", "advice"), [("internvl_chat", "ends in -hf, such as OpenGVLab/InternVL3-8B-hf"), ("kimi_vl", "--server")]
)
def test_a_checkpoint_with_an_interface_of_its_own_gets_advice(tmp_path, shapes, kind, advice):
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model", "AutoModelForCausalLM": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": kind, "auto_map": classes}))
    for trusted in (False, True):
        with pytest.raises(PerceptionError, match=f"cannot run a model of type '{kind}'.*{advice}"):
            Perceiver(PerceptionSettings(model=str(tmp_path), trust_remote_code=trusted)).ask(shapes[:1], ["Is it?"])


def test_a_model_is_split_over_gpus_only_if_it_does_not_fit_on_one(monkeypatch):
    """The plan alone, for two GPUs that are made up."""
    model = hf.AutoModelForImageTextToText.from_config(qwen3_vl()[0])
    used = []
    for share in (3, 0.9):
        free = dict.fromkeys([0, 1], int(share * model.get_memory_footprint()))
        monkeypatch.setattr(loading, "get_max_memory", free.copy)
        plan = loading.placement(torch.device("cuda"))
        assert plan["device_map"] == "sequential"
        used.append(set(infer_auto_device_map(model, plan["max_memory"]).values()))
    assert used == [{0}, {0, 1}]
