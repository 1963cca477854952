"""The plain PyTorch encoders against the libraries that they stand in for."""

import json
import shutil
import socket
import string
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import torch
import transformers as hf
from numpy.testing import assert_allclose
from PIL import Image
from safetensors.torch import load_file
from sentence_transformers import SentenceTransformer
from sklearn.datasets import load_sample_images
from sklearn.preprocessing import normalize

from fewlabel import Classifier
from fewlabel.data.cache import cache_path
from fewlabel.encoders.pretrained import bert, dinov2, images, text
from fewlabel.encoders.pretrained.hub import loading
from fewlabel.encoders.pretrained.images import embed_images
from fewlabel.encoders.pretrained.text import embed_texts
from fewlabel.encoders.pretrained.text_model import TextModel, choose_text_model
from fewlabel.errors import InputError
from fewlabel.model import format_1

TEXTS = [
    "a cat",
    " ",
    "Café NAÏVE",
    "你好 世界",
    "😀 ok",
    "a\0b\tc ",
    "[MASK] <mask> [PAD] new",
    "long one " * 400,
]
PICTURES = list(np.random.default_rng(0).integers(256, size=(3, 20, 50, 3), dtype=np.uint8))
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
POOLING, PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"
SENTENCE, TOKENIZER = "sentence_bert_config.json", "tokenizer_config.json"
PROMPTED = {PROMPTS: {"prompts": {"query": "query: "}, "default_prompt_name": "query"}}
NEW_TOKEN = {"content": "new", "special": False}


@pytest.fixture(autouse=True)
def fresh(monkeypatch):
    monkeypatch.setattr("fewlabel.runtime.devices.quick_precision", lambda device: torch.no_grad())
    text.load_reader.cache_clear(), images._load.cache_clear()


def edit(folder, changes):
    for name, settings in changes.items():
        path = folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | settings))


def save_random(config, folder):
    """Biases and norms are random too, so that leaving one out would show."""
    torch.manual_seed(0)
    network = hf.AutoModel.from_config(config)
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.4)
    network.save_pretrained(folder)


def make_bert(folder, changes=None):
    letters = [*string.ascii_lowercase, "你", "é", "C"]
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{each}" for each in letters)]
    save_random(
        hf.BertConfig(vocab_size=80, intermediate_size=24, max_position_embeddings=48, **SIZES), folder
    )
    hf.BertTokenizer({word: number for number, word in enumerate(words)}).save_pretrained(folder)
    modules = [
        {"name": kind, "path": path, "type": f"sentence_transformers.models.{kind}"}
        for kind, path in (("Transformer", ""), ("Pooling", "1_Pooling"))
    ]
    (folder / "modules.json").write_text(json.dumps(modules))
    pooling = {"word_embedding_dimension": 16, "pooling_mode_mean_tokens": True}
    edit(folder, {POOLING: pooling, SENTENCE: {"max_seq_length": 32, "do_lower_case": False}})
    edit(folder, changes or {})
    return str(folder)


def make_dinov2(folder, changes=None):
    save_random(hf.Dinov2Config(image_size=56, patch_size=8, **SIZES), folder)
    hf.BitImageProcessorPil(crop_size={"height": 32, "width": 40}).save_pretrained(folder)
    edit(folder, changes or {})
    return str(folder)


def assert_same_texts(model, light):
    assert (bert.load_bert(model, "cpu") is not None) == light
    expected = SentenceTransformer(model, device="cpu").encode(TEXTS)
    assert_allclose(embed_texts(TEXTS, TextModel(model)), normalize(expected), atol=1e-5)


def assert_same_images(model, light, pictures, monkeypatch, tmp_path):
    assert (dinov2.load_dinov2(model, "cpu") is not None) == light
    found = embed_images(pictures, model)
    monkeypatch.setenv("FEWLABEL_CACHE", str(tmp_path / "other cache"))
    monkeypatch.setattr(dinov2, "load_dinov2", lambda *_: None)
    images._load.cache_clear()
    assert_allclose(found, embed_images(pictures, model), atol=1e-5)


@pytest.mark.parametrize(
    ("changes", "light"),
    [
        ({}, True),
        (PROMPTED, True),
        ({POOLING: {"pooling_mode_mean_tokens": False, "pooling_mode_cls_token": True}}, True),
        ({SENTENCE: {"max_seq_length": None}}, True),
        ({SENTENCE: {"max_seq_length": None}, TOKENIZER: {"model_max_length": 9}}, True),
        ({TOKENIZER: {"tokenizer_class": "PreTrainedTokenizerFast", "do_lower_case": False}}, True),
        (PROMPTED | {POOLING: {"include_prompt": False}}, False),
        ({POOLING: {"pooling_mode_max_tokens": True}}, False),
        ({PROMPTS: {"truncate_dim": 8}}, False),
        ({SENTENCE: {"do_lower_case": True}}, False),
        ({SENTENCE: {"tokenizer_args": {"model_max_length": 9}}}, False),
        ({TOKENIZER: {"do_lower_case": False}}, False),
        ({TOKENIZER: {"strip_accents": False}}, False),
        ({TOKENIZER: {"truncation_side": "left"}}, False),
        ({TOKENIZER: {"added_tokens_decoder": {"63": NEW_TOKEN}}}, False),
        ({"added_tokens.json": {"new": 63}}, False),
        ({"config.json": {"hidden_act": "relu"}}, False),
        ({"config.json": {"is_decoder": True}}, False),
    ],
    ids=str,
)
def test_texts_embed_as_in_sentence_transformers(tmp_path, monkeypatch, changes, light):
    monkeypatch.setattr(bert, "CPU_TOKENS", 70)  # Several passes, some with padding.
    assert_same_texts(make_bert(tmp_path / "model", changes), light)


def test_a_folder_in_the_newest_format_is_light_until_it_has_another_module(tmp_path):
    from sentence_transformers.sentence_transformer.modules import Dense, Normalize

    network = SentenceTransformer(make_bert(tmp_path / "old"), device="cpu")
    for name, module, light in ("unit", Normalize(), True), ("dense", Dense(16, 4), False):
        network.append(module).save(str(tmp_path / name), create_model_card=False)
        assert_same_texts(str(tmp_path / name), light)


@pytest.mark.parametrize("name", ["modules.json", "tokenizer.json", "model.safetensors"])
def test_a_folder_that_lacks_a_file_is_left_to_sentence_transformers(tmp_path, name):
    folder = tmp_path / "model"
    model = make_bert(folder)
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "vocab.txt").write_text(
        "\n".join(json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"])
    )
    (folder / name).unlink()
    assert_same_texts(model, light=False)


def test_a_model_without_its_vocabulary_is_refused(tmp_path):
    model = make_bert(tmp_path / "model")
    (tmp_path / "model/tokenizer.json").unlink()
    with pytest.raises(InputError, match="no vocabulary"):
        embed_texts(TEXTS, TextModel(model))


@pytest.mark.parametrize(
    ("changes", "light"),
    [
        ({}, True),
        ({"preprocessor_config.json": {"crop_size": {"height": 56, "width": 56}}}, True),
        ({"preprocessor_config.json": {"do_normalize": False}}, False),
        ({"config.json": {"hidden_act": "relu"}}, False),
    ],
    ids=str,
)
def test_images_embed_as_in_transformers(tmp_path, monkeypatch, changes, light):
    assert_same_images(make_dinov2(tmp_path / "model", changes), light, PICTURES, monkeypatch, tmp_path)


@pytest.fixture
def snapshot(tmp_path, monkeypatch):
    """Where the Hugging Face cache keeps the files of owner/name. Any use of the network fails the test."""
    for owner, name in (socket, "getaddrinfo"), (socket.socket, "connect"):
        monkeypatch.setattr(owner, name, lambda *_, **__: pytest.fail("used the network"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.delenv("SENTENCE_TRANSFORMERS_HOME", raising=False)
    repository, commit = tmp_path / "hub/models--owner--name", "a" * 40
    (repository / "refs").mkdir(parents=True)
    (repository / "refs/main").write_text(commit)
    return repository / "snapshots" / commit


@pytest.mark.parametrize("activation", ["gelu", "relu"], ids=["light", "library"])
@pytest.mark.parametrize(
    ("make", "embed", "rows"),
    [
        (make_bert, lambda texts, name: embed_texts(texts, TextModel(name)), TEXTS),
        (make_dinov2, embed_images, PICTURES),
    ],
)
def test_a_downloaded_model_needs_no_network(snapshot, make, embed, rows, activation):
    folder = make(snapshot, {"config.json": {"hidden_act": activation}})
    assert_allclose(embed(rows, "owner/name"), embed(rows, folder), atol=1e-6)


@pytest.mark.parametrize("name", ["modules.json", "model.safetensors", "tokenizer.json", "1_Pooling"])
def test_a_partial_download_is_not_taken_for_the_model(snapshot, name):
    make_bert(snapshot)
    shutil.move(snapshot / name, snapshot / "elsewhere")
    with pytest.raises(pytest.fail.Exception, match="used the network"):
        embed_texts(TEXTS, TextModel("owner/name"))


def test_a_saved_model_keeps_to_the_revision_that_it_was_fitted_with(snapshot, tmp_path):
    make_bert(snapshot)
    texts = ["a cat", "a cab", "my dog", "my dot", "a cap", "my doe"]
    model = Classifier(text_model="owner/name").fit(texts, ["c", None, "d", None, None, None])
    model.save(tmp_path / "model")
    expected = model.encode(["a car"]).toarray()
    make_bert(snapshot.with_name("b" * 40), PROMPTED)
    (snapshot.parents[1] / "refs/main").write_text("b" * 40)
    shutil.rmtree(cache_path()), text.load_reader.cache_clear()
    assert_allclose(Classifier.load(tmp_path / "model").encode(["a car"]).toarray(), expected, atol=1e-4)
    assert not np.allclose(model.fit(texts, model.transduction_).encode(["a car"]).toarray(), expected, 0.01)


def test_e5_gets_the_prefix_that_its_card_asks_for(tmp_path):
    e5, other = (choose_text_model(make_bert(tmp_path / name), []) for name in ("e5-base-v2", "base"))
    assert_allclose(embed_texts(["a cat"], e5), embed_texts(["query: a cat"], other), atol=1e-6)


def test_the_end_of_a_long_text_counts_unless_the_model_is_from_format_1(tmp_path):
    folder, texts = make_bert(tmp_path / "bert"), ["a b " * 100 + end * 50 for end in ("x ", "y ")]
    assert np.ptp(embed_texts(texts, choose_text_model(folder, [])), axis=0).max() > 0.001
    old = format_1._text_encoder(folder, column="text", suffix="", terms=(), rarity=np.empty(0))
    (meaning,) = old.encode(pl.DataFrame({"text": texts}), "cpu")
    assert_allclose(meaning.values, normalize(SentenceTransformer(folder).encode(texts)), atol=1e-5)


def test_libraries_load_only_when_they_are_needed(tmp_path):
    script = f"""
import sys, numpy
from fewlabel.encoders.pretrained.images import embed_images
from fewlabel.encoders.pretrained.text import embed_texts
from fewlabel.encoders.pretrained.text_model import TextModel
embed_texts(["a cat"], TextModel({make_bert(tmp_path / "bert")!r}), "auto")
embed_images([numpy.zeros((8, 8, 3), "uint8")], {make_dinov2(tmp_path / "dinov2")!r}, "auto")
print(*sys.modules)
"""
    first, cached = (
        set(subprocess.check_output([sys.executable, "-c", script], text=True).split()) for _ in range(2)
    )
    assert first & {"torch", "transformers", "sentence_transformers"} == {"torch"}
    assert not cached & {"torch", "transformers", "sentence_transformers", "sklearn", "huggingface_hub"}


def test_a_missing_device_is_not_blamed_on_the_model(tmp_path):
    with pytest.raises(InputError, match=r"^The device 'nowhere'"):
        embed_texts(TEXTS, TextModel(make_bert(tmp_path / "model")), "nowhere")


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        "sentence-transformers/all-MiniLM-L6-v2",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "intfloat/e5-small-v2",
    ],
)
def test_the_published_text_models_are_light(model):
    with loading(model, "text"):
        assert_same_texts(model, light=True)


@pytest.mark.slow
def test_the_published_image_model_is_light(tmp_path, monkeypatch):
    photos = [Image.fromarray(photo) for photo in load_sample_images().images]
    with loading("facebook/dinov2-small", "image"):
        assert_same_images("facebook/dinov2-small", True, photos, monkeypatch, tmp_path)
