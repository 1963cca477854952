import io
import json

import numpy as np
import polars as pl
import pytest
from PIL import Image

from fewlabel.data.columns.guess import guess_type
from fewlabel.data.files.image_paths import with_image_paths
from fewlabel.data.files.read import read_table
from fewlabel.data.pictures import open_image
from fewlabel.encoders.encoder import EncoderOptions, fit_encoder
from fewlabel.errors import InputError

PIXELS = EncoderOptions(image_model=None)


def saved(image, format="TIFF", **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def paint(folder, names):
    """The nth picture has the grey 50 n."""
    for place, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (16, 16), (50 * place,) * 3).save(folder / name)


def greys_of(path):
    table = read_table(path)
    features = fit_encoder(with_image_paths(table.cells.select("image"), table, {}), PIXELS)[1]
    return (features.shaped[:, 0, 0, 0] + 1) * 127.5


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        (np.float32([0.2, 0.4, np.nan]), [51, 102, 0]),
        (np.float32([20, 100, 200]), [20, 100, 200]),
        (np.float32([-1, -0.6, 1, np.inf]), [0, 51, 255, 255]),
        (np.float32([1e-5, 2e-5, 6e-5]), [0, 51, 255]),
        (np.float32([300, 400, 800]), [0, 51, 255]),
        (np.float32([-3, -3]), [0, 0]),
        (np.int32([-1000, -600, 1000]), [0, 51, 255]),
        (np.uint16([0, 819, 4095]), [0, 51, 255]),
    ],
)
def test_wide_greys_are_scaled_and_not_clipped(stored, shown):
    assert np.asarray(open_image(saved(Image.fromarray(stored[None])), 0))[0, :, 0].tolist() == shown


def test_signed_bytes_keep_their_order():
    tiff = saved(Image.fromarray(np.int8([[-100, -60, 100]]).view(np.uint8)), tiffinfo={339: 2})
    assert np.asarray(open_image(tiff, 0))[0, :, 0].tolist() == [0, 51, 255]


def test_a_large_16_bit_image_is_shrunk():
    image = open_image(Image.fromarray(np.full((8, 8192), 9, np.uint16)), 0)
    assert (image.size, image.getpixel((0, 0))) == ((1024, 1), (9, 9, 9))


@pytest.mark.parametrize("format", ["HEIF", "AVIF", "TIFF"])
def test_a_photo_is_turned_upright_once(format):
    exif, pixels = Image.Exif(), np.zeros((32, 64), np.float32 if format == "TIFF" else np.uint8)
    exif[0x0112], pixels[:, :32] = 6, 255
    image = open_image(saved(Image.fromarray(pixels), format, exif=exif.tobytes()), 0)
    assert image.size == (32, 64) and image.getpixel((16, 8))[0] > 250 and image.getpixel((16, 56))[0] < 5


def test_a_cut_off_phone_photo_is_named():
    with pytest.raises(InputError, match=r"^Cannot read the image in row 1[^\n]+$"):
        open_image(saved(Image.effect_noise((64, 64), 50), "HEIF")[:-200], 0)


def test_phones_formats_are_read_in_a_column_and_in_a_folder(tmp_path):
    paint(tmp_path / "photos", names := ["0.HEIC", "1.jpg", "2.avif", "3.jfif", "4.pgm"])
    pl.DataFrame({"image": [f"photos/{name}" for name in names], "n": 1}).write_csv(tmp_path / "rows.csv")
    for path in tmp_path / "rows.csv", tmp_path / "photos":
        assert greys_of(path) == pytest.approx([0, 50, 100, 150, 200], abs=2)


@pytest.mark.parametrize("odd", ["0.CR2", "0.pdf", "0"])
def test_an_odd_file_in_a_column_of_images_is_named(tmp_path, odd):
    paint(tmp_path, names := ["1.jpg", "2.jpg", "3.jpg"])
    (tmp_path / odd).write_text("something else")
    pl.DataFrame({"image": [odd, *names], "n": 1}).write_csv(tmp_path / "rows.csv")
    with pytest.raises(InputError, match=f"{odd}: it is not a known kind of image"):
        greys_of(tmp_path / "rows.csv")


def test_addresses_and_mixed_attachments_are_no_images():
    for cells in ["https://a.test/1.jpg", "https://a.test/2.jpg"], ["1.jpg", "2.pdf", "3.docx"]:
        assert guess_type(pl.Series("file", cells))[0] != "image"


def test_a_folder_loses_no_image_in_silence(tmp_path):
    paint(tmp_path, ["cat/1.jpg", "dog/2.jpg"])
    for name in "cat/1.CR2", "notes.txt":
        (tmp_path / name).write_text("BM is how a bitmap begins")
    assert "skipped 2 files" in read_table(tmp_path).notes[0]
    (tmp_path / "dog/2.jpg").rename(tmp_path / "dog/2.jpg_large")
    with pytest.raises(InputError, match=r"2\.jpg_large is an image"):
        read_table(tmp_path)
    (tmp_path / "cat/3.CR2").touch()
    with pytest.raises(InputError, match=r"3\.CR2: \.CR2 files are not supported"):
        read_table(tmp_path)


def test_a_row_without_bytes_loads_its_path(tmp_path):
    paint(tmp_path, ["0.png", "1.png"])
    rows = [{"bytes": None, "path": "1.png"}, {"bytes": None, "path": None}]
    (tmp_path / "rows.json").write_text(json.dumps([{"image": row} for row in rows]))
    assert greys_of(tmp_path / "rows.json") == pytest.approx([50, 128], abs=0.01)
    rows.append({"bytes": (tmp_path / "0.png").read_bytes(), "path": "gone.png"})
    pl.DataFrame({"image": [*rows, None]}).write_parquet(tmp_path / "rows.parquet")
    assert greys_of(tmp_path / "rows.parquet") == pytest.approx([50, 128, 0, 128], abs=0.01)
