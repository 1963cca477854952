import io

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.datasets import load_sample_images

from fewlabel.data.pictures import open_image
from fewlabel.encoders.encoder import EncoderOptions, fit_encoder
from fewlabel.encoders.pretrained.store import cached_embeddings, model_identity
from fewlabel.errors import InputError

PICTURES = np.random.default_rng(0).integers(256, size=(3, 8, 8, 3), dtype=np.uint8)


def test_embeddings_are_cached_by_model_and_content():
    def embedded(model, texts):
        asked = []

        def embed(rows):
            asked.extend(texts[row] for row in rows)
            return np.array([[len(texts[row]), 4.0] for row in rows])

        vectors = cached_embeddings(model, range(len(texts))[::-1], lambda row: texts[row].encode(), embed)
        return sorted(asked), vectors

    assert embedded("m", ["abc", "", "abc"])[0] == ["", "abc"]
    asked, vectors = embedded("m", ["abc", "new", ""])
    assert asked == ["new"]
    assert_allclose(vectors, [[0.6, 0.8], [0.6, 0.8], [0, 1]])
    assert embedded("other", ["abc"])[0] == ["abc"]


def test_a_retrained_folder_is_another_model(tmp_path):
    (tmp_path / "weights").write_text("old")
    before = model_identity(str(tmp_path))
    (tmp_path / "weights").write_text("newer")
    assert model_identity(str(tmp_path)) != before


def test_every_form_of_image_gives_the_same_pixels(tmp_path):
    pillows, paths = [Image.fromarray(p) for p in PICTURES], [tmp_path / f"{i}.png" for i in range(3)]
    for image, path in zip(pillows, paths, strict=True):
        image.save(path)
    contents, planes = [path.read_bytes() for path in paths], PICTURES.transpose(0, 3, 1, 2)
    frames = pl.DataFrame({"a": contents}), pl.DataFrame({"a": [{"bytes": content} for content in contents]})
    for X in PICTURES, planes, list(PICTURES), pillows, paths, contents, *frames, planes / 127.5 - 1:
        encoder, features = fit_encoder(X, EncoderOptions(image_model=None))
        assert features.blocks[0].kind == "pixels"
        assert_allclose(features.shaped, planes / 127.5 - 1, atol=1e-6)
        assert_array_equal(encoder.encode(X[:2]).shaped, features.shaped[:2])


def test_images_are_seen_as_a_viewer_shows_them():
    assert open_image(Image.new("RGBA", (1, 1), (0, 0, 0, 0)), 0).getpixel((0, 0)) == (255, 255, 255)
    assert open_image(Image.fromarray(np.array([[13107, 65535]], np.uint16)), 0).getpixel((0, 0)) == (
        51,
        51,
        51,
    )
    sideways, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (4, 2)).save(sideways, "JPEG", exif=exif)
    assert open_image(sideways.getvalue(), 0).size == (2, 4)


def test_a_bad_image_is_named():
    for X, message in ([b"not an image"], "in row 1"), (["gone.png"], r"gone\.png: there is no such file"):
        with pytest.raises(InputError, match=message):
            fit_encoder(X, EncoderOptions(image_model=None))


@pytest.mark.slow
def test_the_text_model_knows_meaning_without_shared_words():
    texts = ["My cat purrs", "A kitten is meowing", "Interest rates rose", ""]
    meaning, words = fit_encoder(texts, EncoderOptions())[1].blocks
    similarity = meaning.values @ meaning.values.T
    assert (meaning.kind, words.kind) == ("embedding", "sparse")
    assert_allclose(similarity.diagonal(), [1, 1, 1, 0], atol=1e-5)
    assert similarity[0, 1] > similarity[0, 2] + 0.3


@pytest.mark.slow
def test_the_image_model_knows_a_photo_in_the_mirror():
    temple, flower = (Image.fromarray(photo) for photo in load_sample_images().images)
    vectors = fit_encoder([temple, temple.transpose(0), flower], EncoderOptions())[1].matrix
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.5


@pytest.mark.slow
def test_a_model_that_cannot_load_names_the_offline_option(tmp_path):
    with pytest.raises(InputError, match="--text-model none"):
        fit_encoder(["a b", "c d"], EncoderOptions(text_model=str(tmp_path)))
    with pytest.raises(InputError, match="--image-model none"):
        fit_encoder(PICTURES, EncoderOptions(image_model=str(tmp_path)))
