import numpy as np
import polars as pl
import pytest

from fewlabel import Classifier, InputError, Partitions
from fewlabel.data.files.read import read_table
from fewlabel.encoders.encoder import EncoderOptions, fit_encoder
from fewlabel.encoders.memory_maps import is_mapped


@pytest.fixture
def small_pieces(monkeypatch, tmp_path):
    monkeypatch.setattr("fewlabel.data.partitions.PIECE_ROWS", 50)
    monkeypatch.setattr("fewlabel.encoders.memory_maps.LEAST_BYTES", 0)
    monkeypatch.setenv("FEWLABEL_CACHE", str(tmp_path / "cache"))


def test_a_folder_is_its_files_in_order_with_their_folders_as_a_column(tmp_path, small_pieces):
    for name, rows in {"year=2023/a": range(70), "year=2024/a": range(70, 80), "_drafts/a": [-1]}.items():
        pl.DataFrame({"n": rows}).write_parquet(tmp_path / f"rows/{name}.parquet", mkdir=True)
    table, expected = (
        Partitions.open(tmp_path / "rows"),
        {"n": [*range(80)], "year": [2023] * 70 + [2024] * 10},
    )
    assert [piece.length for piece in table.pieces] == [50, 20, 10]
    assert table.collect().to_dict(as_series=False) == expected
    assert read_table(tmp_path / "rows").cells.to_dict(as_series=False) == expected
    assert table.take(np.array([75, 3, 60]))["n"].to_list() == [75, 3, 60]
    with pytest.raises(InputError, match="no column 'm'"):
        table.drop("m")


def test_partitions_give_what_the_table_in_memory_does(planted, tmp_path, small_pieces):
    data = planted()
    table = pl.DataFrame(data.x).with_columns(colour=pl.Series(["red", "blue"] * 120))
    table.write_parquet(tmp_path / "rows.parquet")
    stored = Partitions.open(tmp_path / "rows.parquet")
    on_disk, in_memory = (Classifier("spreading").fit(rows, data.y) for rows in (stored, table))
    assert is_mapped(on_disk.insights.problem.features.blocks[0].values)
    assert np.allclose(on_disk.label_distributions_, in_memory.label_distributions_, atol=1e-5)
    assert np.allclose(on_disk.predict_proba(stored), in_memory.predict_proba(table), atol=1e-5)


def test_the_features_of_a_mapped_array_stay_on_disk(planted, tmp_path, small_pieces):
    np.save(tmp_path / "x.npy", x := planted().x)
    mapped, plain = (
        fit_encoder(rows, EncoderOptions())[1].matrix for rows in (read_table(tmp_path / "x.npy").array, x)
    )
    assert is_mapped(mapped) and not is_mapped(plain) and np.array_equal(mapped, plain)


def stored(folder, files):
    for name, cells in files.items():
        pl.DataFrame(cells).write_parquet(folder / name / "part.parquet", mkdir=True)
    return Partitions.open(folder).collect().to_dict(as_series=False)


def test_only_folders_below_the_given_one_add_columns_and_none_overwrites(tmp_path):
    folder = tmp_path / "a=5/b=6"
    files = {"a=7/c=1": {"a": [1]}, "a=8/c=2": {"n": [2]}}
    assert stored(folder, files) == {"a": [1, 8], "c": [1, 2], "n": [None, 2]}
    assert Partitions.open(folder / "a=7/c=1/part.parquet").collect().to_dict(as_series=False) == {"a": [1]}


@pytest.mark.parametrize(
    "values",
    [
        {"007": "007", "7": "7"},
        {"1.1": "1.1", "1.10": "1.10"},
        {"1e3": "1e3", "nan": "nan"},
        {"9" * 19: "9" * 19},
        {"-2": -2, "9" * 18: 10**18 - 1, "__HIVE_DEFAULT_PARTITION__": None},
        {"": None, "1": 1.0, "2.5": 2.5},
        {"2024-01-31 10%3A00": "2024-01-31 10:00", "a%2Fb+%C5%81=c": "a/b+Ł=c"},
    ],
)
def test_a_folders_value_keeps_its_text_unless_all_are_plain_numbers(tmp_path, values):
    cells = stored(tmp_path, {f"the%20key={text}": {"text": [text]} for text in values})
    assert repr(dict(zip(cells["text"], cells["the key"], strict=True))) == repr(values)
