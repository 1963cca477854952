import bz2
import gzip
import io
import lzma
import subprocess
import sys
import zipfile
from datetime import date

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from PIL import Image
from scipy import sparse

from fewlabel.data.files.read import read_table
from fewlabel.errors import InputError

CLEAN = 'id,size,note,label\n007,1.5,"café, señor",cat\n008,2,"two\nlines",\n009,3,x,dog\n'
ROWS = [("007", "1.5", "café, señor", "cat"), ("008", "2", "two\nlines", None), ("009", "3", "x", "dog")]
SEMICOLONS = CLEAN.replace(",", ";").replace("é;", "é,")


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, ["label"], **options)

    return read


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("t.csv", content)
    return buffer.getvalue()


SAVED = {
    "clean.csv": CLEAN,
    "capitals.CSV": CLEAN,
    "semicolons.csv": SEMICOLONS,
    "tabs.tsv": SEMICOLONS.replace(";", "\t"),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.txt": CLEAN.encode("utf-16"),
    "windows.csv": CLEAN.replace("\n0", "\r\n0").encode("cp1252"),
    "mac.csv": CLEAN.replace("\n", "\r"),
    "title.csv": "Pets of 2024\nExported,today\n\n" + CLEAN,
    "sep.csv": "sep=;\n" + SEMICOLONS,
    "groups.csv": "Details,,Values,\n" + CLEAN,
    "units.csv": CLEAN.replace("label\n", "label\n,kg,,\n"),
    "gaps.csv": CLEAN.replace("cat\n", "cat\n\n  \n") + ",,,\n\n",
    "totals.csv": CLEAN + "Total,6.5,,\n",
    "trailing.csv": CLEAN.replace("\n0", ",\n0"),
    "short.csv": CLEAN.replace('",\n', '"\n'),
    "t.csv.gz": gzip.compress(CLEAN.encode()),
    "t.csv.bz2": bz2.compress(CLEAN.encode()),
    "t.csv.xz": lzma.compress(CLEAN.encode()),
    "t.zip": zipped(CLEAN),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, name):
    cells = read(SAVED[name], name).cells
    assert cells.columns == ["id", "size", "note", "label"]
    assert cells.rows() == ROWS


def test_rows_know_their_lines(read):
    assert read("Title\n\n" + CLEAN).lines.tolist() == [4, 5, 7]


def test_decimal_commas_do_not_pass_for_separators(read):
    assert read("a;b;label\n1,5;2,5;3,2\n3,5;4,1;4,4\n").cells.row(0) == ("1,5", "2,5", "3,2")


def test_quotes_inside_bare_cells_are_text(read):
    assert read('t,label\n5" disk,a\n"x, y",\n7" one,b\n').cells["t"].to_list() == [
        '5" disk',
        "x, y",
        '7" one',
    ]
    assert read('t\tlabel\n"Hi" he said\ta\n"open\tb\n').cells["t"].to_list() == ['"Hi" he said', '"open']


def test_blank_and_repeated_names_lose_no_column(read):
    assert read(",a,a,label\n0,1,2,x\n").cells.columns == ["column 1", "a", "a (3)", "label"]


@pytest.mark.parametrize(
    ("text", "encoding"), [("はい", "shift_jis"), ("była", "cp1250"), ("café", "mac_roman")]
)
def test_text_that_windows_1252_would_garble_is_refused(read, text, encoding):
    with pytest.raises(InputError, match="--encoding"):
        read(f"label\n{text}\n".encode(encoding))


def test_other_encodings_are_named(read):
    content = "text,label\nПривет как дела,да\n".encode("cp1251")  # noqa: RUF001
    with pytest.raises(InputError, match="--encoding"):
        read(content)
    assert read(content, encoding="cp1251").cells["label"][0] == "да"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", "a,label\n", "has no rows"),
        ("t.csv", "a,label\n1,x\n2,y,z\n", "line 3 has more cells"),
        ("t.csv", "a,label\n" + "1,x\n" * 99 + "2,y,z\n", "line 101 has more cells"),
        ("t.csv", 'a,label\n1,x\n"2,y\n3,z\n', "line 3 .* never closed"),
        (
            "t.csv",
            "a,label\n" + "1,x\n" * 99 + "w" * 1_000_001 + ",y\n",
            "line 101 has a cell over the limit",
        ),
        ("t.csv", "label" + ",a" * 100_000 + "\n", "Too many columns"),
        ("t.jsonl", '{"a": 1}\n\n{"a": }\n', "line 3 is not valid JSON"),
        ("t.csv.gz", "plain", "Cannot read t.csv.gz"),
        ("t.xlsx", "plain", "Cannot read t.xlsx"),
        ("t.parquet", "plain", "Cannot read t.parquet"),
        ("t.npy", "plain", "Cannot read t.npy"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_files_are_refused_with_their_cause(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_json_lines_lose_no_value(read):
    cells = read(
        '{"a": 1, "b": NaN, "v": [1, 2]}\n{"a": "x", "b": 2, "v": [0.5, 1], "c": true}', "t.jsonl"
    ).cells
    assert cells.rows() == [("1", None, [1, 2], None), ("x", 2, [0.5, 1], True)]


def test_a_workbook_is_read_from_the_sheet_with_the_target(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        book.add_worksheet("Cover").write_column(0, 0, ["About", "Pets"])
        sheet = book.add_worksheet("Data")
        rows = [["Title"], [], ["id", "day", "label"], ["007", date(2024, 1, 2), 1], ["8", date(2024, 3, 4)]]
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    table = read_table(tmp_path / "t.xlsx", ["label"])
    assert table.cells.rows() == [("007", date(2024, 1, 2), 1), ("8", date(2024, 3, 4), None)]
    assert table.place(1) == "t.xlsx, row 5"
    assert read_table(tmp_path / "t.xlsx", sheet="cover").cells.rows() == [("Pets",)]


def test_numpy_files(tmp_path):
    x = np.arange(6.0).reshape(3, 2)
    np.save(tmp_path / "a.npy", x)
    np.savez(tmp_path / "b.npz", x=x, y=[1, 2, 1])
    sparse.save_npz(tmp_path / "c.npz", sparse.csr_array(x))
    np.save(tmp_path / "pickled.npy", np.array([[{}]]))
    assert read_table(tmp_path / "a.npy").array.tolist() == x.tolist()
    assert read_table(tmp_path / "b.npz").cells.rows() == [(0, 1), (1, 2), (2, 1)]
    assert read_table(tmp_path / "c.npz").array.toarray().tolist() == x.tolist()
    with pytest.raises(InputError, match="Cannot read"):
        read_table(tmp_path / "pickled.npy")


def test_folders_name_the_classes_of_images(tmp_path):
    for name in "cat/a.png", "Unlabelled/b.JPG", "c.png", "cat/.hidden.png", "train/dog/d.png":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (2, 2)).save(tmp_path / name)
    assert dict(read_table(tmp_path).cells.rows()) == {
        "cat/a.png": "cat",
        "train/dog/d.png": "dog",
        "Unlabelled/b.JPG": None,
        "c.png": None,
    }


UNDER_A_CAP = """
import resource, sys
from pathlib import Path
from fewlabel.data.files.read import read_table
from fewlabel.data.pictures import open_image
from fewlabel.errors import InputError

used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_DATA, (used + 400_000_000,) * 2)
for name in sys.argv[1:]:
    try:
        open_image(name, 0) if name.endswith(".png") else read_table(Path(name))
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory cap")
def test_small_files_that_stand_for_huge_ones_are_refused_under_a_memory_cap(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"0" * 10_000_000) * 500)
    Image.new("1", (12_000, 12_000)).save(tmp_path / "b.png")
    with xlsxwriter.Workbook(tmp_path / "c.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "label")
        sheet.write("XFD1048576", "far")
    names = ["a.csv.gz", "b.png", "c.xlsx"]
    ran = subprocess.run(
        [sys.executable, "-c", UNDER_A_CAP, *names], cwd=tmp_path, capture_output=True, text=True
    )
    assert ["limit" in line for line in ran.stdout.splitlines()] == [True] * 3, ran.stderr


def test_a_parquet_file_of_too_many_cells_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("fewlabel.data.files.read.MAX_CELLS", 5)
    pl.DataFrame({"a": [1, 2, 3], "b": 0}).write_parquet(tmp_path / "t.parquet")
    with pytest.raises(InputError, match=r"Too many cells in t\.parquet: 6"):
        read_table(tmp_path / "t.parquet")


def test_a_markdown_fence_is_no_row(tmp_path):
    (tmp_path / "t.csv").write_text("```csv\na,b\n1,2\n3,4\n```\n")
    table = read_table(tmp_path / "t.csv")
    assert table.cells.rows() == [("1", "2"), ("3", "4")] and table.lines.tolist() == [3, 4]
