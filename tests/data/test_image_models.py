"""Tiny random networks stand in for the published ones."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch
import transformers as hf
from numpy.testing import assert_allclose
from PIL import Image
from sklearn.preprocessing import normalize

from fewlabel.encoders.images import ImageEncoder, fit_images
from fewlabel.encoders.pretrained.images import embed_images
from fewlabel.encoders.pretrained.text import embed_texts
from fewlabel.encoders.pretrained.text_model import TextModel
from fewlabel.errors import InputError

VIT = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
VIT |= {"image_size": 32, "patch_size": 8}
CONFIGS = {
    "dinov2": hf.Dinov2Config(**VIT),
    "clip": hf.CLIPVisionConfig(**VIT),
    "mae": hf.ViTMAEConfig(**VIT),
    "siglip": hf.SiglipVisionConfig(**VIT),
    "swin": hf.SwinConfig(image_size=32, embed_dim=16, depths=[1], num_heads=[2], window_size=4),
    "resnet": hf.ResNetConfig(embedding_size=16, hidden_sizes=[16], depths=[1]),
}
NOISE = np.random.default_rng(0).integers(256, size=(32, 96, 3), dtype=np.uint8)


@pytest.fixture(autouse=True)
def full_precision(monkeypatch):
    monkeypatch.setattr("fewlabel.runtime.devices.quick_precision", lambda device: torch.no_grad())


def make(folder, name):
    """The last states of a network, which is saved with a processor that crops."""
    torch.manual_seed(0)
    network = hf.AutoModel.from_config(CONFIGS[name]).eval()
    processor = (
        hf.ConvNextImageProcessorPil(size={"shortest_edge": 32})
        if name == "resnet"
        else hf.BitImageProcessorPil(size={"shortest_edge": 40}, crop_size={"height": 32, "width": 32})
    )
    network.save_pretrained(folder), processor.save_pretrained(folder)

    def states(image, **options):
        return network(**processor([image], return_tensors="pt", **options)).last_hidden_state.detach()

    return states


@pytest.mark.parametrize("name", CONFIGS)
def test_the_model_sees_every_edge_of_a_picture(tmp_path, name):
    make(tmp_path / name, name)
    pictures = np.stack([NOISE] * 5)
    pictures[1, :, :4] = pictures[2, :, -4:] = pictures[3, :2] = pictures[4, -2:] = 255
    strip = np.zeros((1, 1000, 3), np.uint8)
    vectors = embed_images([*pictures, strip], str(tmp_path / name))
    assert (np.abs(vectors[1:] - vectors[0]).max(axis=1) > 1e-5).all()


@pytest.mark.parametrize("name", ["dinov2", "clip", "swin", "siglip"])
def test_a_model_without_a_class_token_is_pooled_by_its_mean(tmp_path, name):
    states = make(tmp_path / name, name)(NOISE[:, :32], do_resize=False)
    expected = states[:, 0] if name in ("dinov2", "clip") else states.mean(dim=1)
    assert_allclose(embed_images([NOISE[:, :32]], str(tmp_path / name)), normalize(expected), atol=1e-5)


def test_an_encoder_saved_by_the_first_release_sees_as_it_did_and_shares_no_embeddings(tmp_path):
    states, model = make(tmp_path / "swin", "swin"), str(tmp_path / "swin")
    Image.fromarray(NOISE).save(tmp_path / "wide.png")
    Image.fromarray(np.float32([[100, 510]])).save(tmp_path / "float.tif")
    wide, floats = (pl.DataFrame({"a": [str(tmp_path / name)]}) for name in ("wide.png", "float.tif"))
    old, new = ImageEncoder("a", "", model, 2, legacy=True), fit_images(wide["a"], "", model)
    before, after, again = (own.encode(wide, "cpu")[0].values for own in (old, new, old))
    assert_allclose([before, again], [normalize(states(NOISE)[:, 0])] * 2, atol=1e-5)
    assert not np.allclose(before, after, atol=0.01)
    assert replace(old, model=None).encode(floats, "cpu")[0].values[0, 0, 0].tolist() == pytest.approx(
        [100 / 127.5 - 1, 1], abs=1e-6
    )


def test_a_text_model_that_is_no_sentence_encoder_is_refused(tmp_path):
    config = hf.GPT2Config(vocab_size=2, n_embd=8, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=0)
    hf.GPT2Model(config).save_pretrained(tmp_path / "gpt")
    hf.GPT2Tokenizer({"<|endoftext|>": 0, "o": 1}, []).save_pretrained(tmp_path / "gpt")
    with pytest.raises(InputError, match=r"is no sentence encoder.*--text-model"):
        embed_texts(["a b"], TextModel(str(tmp_path / "gpt")))
