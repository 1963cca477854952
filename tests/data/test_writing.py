import errno
import os
import zipfile
from datetime import date, datetime

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fewlabel.data.columns.column_names import safe_name
from fewlabel.data.files.read import read_table
from fewlabel.data.files.table import Dialect
from fewlabel.data.files.write import FORMATS, with_columns, write_table
from fewlabel.errors import InputError

TEXT = st.text(st.sampled_from("ab1 ,;|\t\n\r\"'=+-@(#é日_*^$"), min_size=1, max_size=8)


@st.composite
def tables(draw):
    names = draw(st.lists(TEXT.filter(str.strip), max_size=3, unique=True))
    rows = draw(st.lists(st.tuples(*[st.none() | TEXT] * len(names)), min_size=1, max_size=5))
    columns = {name: [row[place] for row in rows] for place, name in enumerate(names)}
    return pl.DataFrame(columns | {"label": ["x"] * len(rows)}, dict.fromkeys([*names, "label"], pl.String))


@pytest.mark.parametrize("suffix", FORMATS)
@settings(derandomize=True, max_examples=30, deadline=None, suppress_health_check=list(HealthCheck))
@given(cells=tables())
def test_any_table_that_we_write_reads_back_the_same(tmp_path, suffix, cells):
    write_table(cells, tmp_path / f"t{suffix}", Dialect())
    back = read_table(tmp_path / f"t{suffix}", ["label"]).cells.cast(pl.String)
    assert (back.columns, back.rows()) == (list(map(safe_name, cells.columns)), cells.rows())


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_types_survive(tmp_path, suffix):
    row = {
        "id": "007",
        "n": 3,
        "x": 0.1,
        "ok": True,
        "day": date(2024, 1, 2),
        "at": datetime(2024, 1, 2, 3, 4),
    }
    write_table(pl.DataFrame([row]), tmp_path / f"t{suffix}", Dialect())
    assert read_table(tmp_path / f"t{suffix}").cells.to_dicts() == [row]


def test_numbers_from_a_csv_file_are_numbers_in_excel_unless_that_changes_them(tmp_path):
    write_table(
        pl.DataFrame({"a": ["1", "2.5"], "b": ["007", "1"], "c": [2**60, 1]}), tmp_path / "t.xlsx", Dialect()
    )
    assert read_table(tmp_path / "t.xlsx").cells.row(0) == (1, "007", str(2**60))


def test_lists_and_bytes_become_text_in_a_csv_file(tmp_path):
    write_table(pl.DataFrame({"v": [[1, 2]], "b": [b"hi"]}), tmp_path / "t.csv", Dialect())
    assert (tmp_path / "t.csv").read_text() == 'v,b\n"[1, 2]",aGk=\n'


def test_formulas_stay_text(tmp_path):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =x", "-cmd|x", "+E1*2"]
    harmless = ["@alice", "-5", "+44 20 7946", "-1.5e-3", "-", "+1 (555) 010-99", "a=b", "-$5", "'quoted"]
    cells = pl.DataFrame({"=name": formulas + harmless})
    assert write_table(cells, tmp_path / "t.csv", Dialect()) == len(formulas) + 1
    lines = (tmp_path / "t.csv").read_text().splitlines()
    assert lines == ["'=name", *(f"'{cell}" for cell in formulas), *harmless]
    write_table(cells, tmp_path / "t.xlsx", Dialect())
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "t.xlsx").read("xl/worksheets/sheet1.xml")
    for name in "t.csv", "t.xlsx":
        assert read_table(tmp_path / name).cells.equals(cells)


def test_no_column_is_overwritten():
    added = pl.DataFrame({"guess": [1], "confidence": [2]})
    assert with_columns(pl.DataFrame({"Confidence": [0]}), added).columns == [
        "Confidence",
        "guess_2",
        "confidence_2",
    ]


def test_a_cell_too_long_for_excel_is_not_cut(tmp_path):
    with pytest.raises(InputError, match="Excel holds at most"):
        write_table(pl.DataFrame({"a": ["x" * 40_000]}), tmp_path / "t.xlsx", Dialect())


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "full"), InputError)],
)
def test_a_failed_write_leaves_the_earlier_file(tmp_path, monkeypatch, failure, raised):
    def fail(descriptor):
        raise failure

    (tmp_path / "t.csv").write_text("earlier")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        write_table(pl.DataFrame({"a": [1]}), tmp_path / "t.csv", Dialect())
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"t.csv": "earlier"}


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "t.csv").touch(0o600)
    write_table(pl.DataFrame({"a": [1]}), tmp_path / "t.csv", Dialect())
    assert (tmp_path / "t.csv").stat().st_mode & 0o777 == 0o600
