import errno
import io
import json
import os
import re
import shutil
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest
import torch
import xlsxwriter
from click.testing import CliRunner
from PIL import Image
from python_calamine import CalamineWorkbook

from fewlabel.cli import main
from fewlabel.cli.shell import pasteable
from fewlabel.cli.terminal import one_line
from fewlabel.data.files.access import as_private_as
from fewlabel.data.files.atomic import replacing
from fewlabel.data.files.table import Dialect
from fewlabel.data.files.write import FORMATS, write_table
from fewlabel.runtime.checkpoints import Slot, checkpoints, job

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")
LABEL = "label pets.csv --target kind"


def mode(path):
    return Path(path).stat().st_mode & 0o777


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def test_a_sheet_keeps_each_cell_and_an_error_is_no_class(run):
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "wait", "label"])
        for row in range(1, 21):
            sheet.write(row, 0, row, book.add_format({"num_format": "000"}))
            sheet.write(row, 1, row + 50 * (row > 10), book.add_format({"num_format": "[h]:mm"}))
            sheet.write_error(row, 2, "#N/A")
        sheet.write_error(5, 1, "#REF!")
        sheet.write("C2", "soon")
        sheet.write("C21", "late")
    assert "2 given" in run("label t.xlsx --target label")
    run("suggest t.xlsx --target label -n 18")
    sheet = CalamineWorkbook.from_path("t.round-1.xlsx").get_sheet_by_index(0, load_merged_cells=False)
    rows = {row[0]: row[1:3] for row in sheet.to_python(preserve_errors=True)}
    assert rows[2] == ["", timedelta(days=2)]
    assert rows[5][1].value == "#REF!"


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_rerun_keeps_edits_and_leaves_no_litter(run, pets, suffix):
    write_table(pl.read_csv("pets.csv"), Path(f"t{suffix}"), Dialect())
    label, output = f"label t{suffix} --target kind", Path(f"t.labelled{suffix}")
    run(f"{label} --min-confidence 1 --method poisson --save model")
    run(label)
    newest = output.read_bytes()
    assert not list(Path().glob("*earlier*"))
    for number, command in enumerate([f"predict model t{suffix}", label], start=1):
        output.write_text(f"edit {number}")
        assert f"is now t.labelled.earlier-{number}{suffix}." in run(command)
    assert [path.read_text() for path in sorted(Path().glob("*earlier*"))] == ["edit 1", "edit 2"]
    assert output.read_bytes() == newest


def test_without_a_record_an_earlier_output_is_kept_unless_it_is_named(run, pets):
    run(f"{LABEL} --method supervised")
    shutil.rmtree("cache")
    assert "earlier-1" in run(LABEL)
    Path("pets.labelled.csv").write_text("edit")
    assert "earlier" not in run(f"{LABEL} -o pets.labelled.csv")


def test_the_demo_keeps_edits_to_its_table_too(run):
    Path("fewlabel-demo").mkdir()
    for name in "digits", "digits.labelled":
        Path(f"fewlabel-demo/{name}.csv").write_text("edit")
    run("demo")
    assert [path.read_text() for path in Path().glob("*/*earlier*")] == ["edit"] * 2


@posix
@pytest.mark.parametrize(
    ("given", "written"), [(0o600, 0o600), (0o640, 0o640), (0o604, 0o600), (0o444, 0o644)]
)
def test_nothing_is_more_readable_than_the_input(run, pets, given, written):
    shutil.copy("pets.csv", "new.csv")
    Path("pets.csv").chmod(given)
    Path("pets.labelled.csv").touch(0o644)
    run(f"{LABEL} --save model --report r.html")
    run("suggest pets.csv --target kind")
    run("predict model new.csv")
    names = ["pets.labelled.csv", "model", "r.html", "pets.round-1.csv", "new.labelled.csv"]
    assert {name: mode(name) for name in names} == dict.fromkeys(names, written)


@posix
def test_folders_and_groups_count_from_the_first_byte(tmp_path):
    def written(source, path):
        with as_private_as([tmp_path / source]), replacing(tmp_path / path) as file:
            return os.fstat(file.fileno()).st_mode & 0o777

    inner = tmp_path / "folder/inner.png"
    inner.parent.mkdir(0o700)
    inner.touch()
    assert (written(inner, "folder/a"), written(inner, "b")) == (0o644, 0o600)
    inner.parent.chmod(0o755)
    inner.chmod(0o640)
    assert written("folder", "c") == 0o640
    if os.geteuid() == 0:
        os.chown(inner, -1, inner.stat().st_gid + 1)
        assert written("folder", "d") == 0o600


@posix
def test_a_model_is_as_private_as_the_images_that_a_table_names(run):
    for shade in range(12):
        Image.new("L", (4, 4), 20 * shade).save(f"{shade}.png")
    Path("t.csv").write_text("image,label\n0.png,a\n1.png,b\n" + "".join(f"{i}.png,\n" for i in range(2, 12)))
    Path("7.png").chmod(0o600)
    run("label t.csv --target label --image-model none --save model")
    assert mode("model") == 0o600


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("suffix", FORMATS)
def test_a_full_disk_is_one_line(run, pets, monkeypatch, suffix):
    def always_full(*_, **__):
        return Path("/dev/full").open("wb")

    monkeypatch.setattr("fewlabel.data.files.atomic.open", always_full, raising=False)
    assert f"out{suffix}: No space left on device. It was" in run(f"{LABEL} -o out{suffix}", fails=True)


def test_running_out_of_memory_is_one_line_but_a_bug_is_not(run, pets, monkeypatch):
    def fit_raises(error):
        def fit(*_):
            raise error

        monkeypatch.setattr("fewlabel.cli.fitting.fit", fit)

    with pytest.raises(RuntimeError) as raised:
        torch.empty(2**60, dtype=torch.uint8)
    fit_raises(raised.value)
    assert "Out of memory. Try fewer" in run(LABEL, fails=True)
    fit_raises(torch.OutOfMemoryError("Tried to allocate 2 GiB"))
    assert "--device cpu" in run(LABEL, fails=True)
    fit_raises(RuntimeError("shapes differ"))
    with pytest.raises(RuntimeError):
        run(LABEL)


def test_a_cache_that_we_may_not_enter_stops_nothing(run, pets, monkeypatch, tmp_path):
    def barred(function):
        def call(path, *rest, **options):
            if str(path).startswith(str(tmp_path / "cache")):
                raise PermissionError(errno.EACCES, "Permission denied")
            return function(path, *rest, **options)

        return call

    for name in "stat", "mkdir", "listdir", "scandir":
        monkeypatch.setattr(os, name, barred(getattr(os, name)))
    for _ in range(2):
        assert "earlier" not in run(LABEL)
    with (
        checkpoints(tmp_path / "cache"),
        job(1),
        pytest.warns(match="cache: Permission denied. The run goes"),
    ):
        assert Slot("step").load() is None
        Slot("step").save(1)


@pytest.mark.parametrize(
    ("charset", "shown"), [("cp1252", r"\u0141ód\u017a"), ("ascii", r"\u0141\xf3d\u017a")]
)
def test_a_class_that_the_console_lacks_is_spelled_out(run, pets, charset, shown):
    def printed(command):
        words = [*command.split(), "--method", "spreading"]
        return CliRunner(charset).invoke(main, words, catch_exceptions=False).output

    Path("pets.csv").write_text(Path("pets.csv").read_text().replace("cat", "Łódź"), "utf-8")
    assert f"{shown} (15)" in printed(LABEL)
    assert f"one class is labelled ({shown})" in printed(f"{LABEL} --unlabelled dog")
    pl.read_csv("pets.csv").with_columns(kind=pl.Series(["Łódź"] * 15 + ["dog"] * 15)).write_csv("all.csv")
    assert (
        "Łódź"
        in json.loads(printed("evaluate all.csv --target kind --json"))["methods"]["spreading"]["recall"]
    )


def test_unseen_controls_are_spelled_out_and_joiners_stay():
    assert one_line("a\u202eb\u2066\u200b\u2028\U000e0041") == r"a\u202eb\u2066\u200b\u2028\U000e0041"
    scotland = "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
    for text in "\u0645\u06cc\u200c\u0631\u0648\u0645", "\U0001f469\u200d\U0001f52c", scotland:
        assert one_line(text) == text


@posix
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_shell_reads_back_every_word(monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    words = ["a  b", 'it\'s "$HOME" `x` *', "-Łódź 5%s\\n!", "é", "a\nb\x1b\t'", "a\u202eb", "\udcff", ""]
    line = one_line(pasteable(["printf", r"%s\0", *words])).encode(encoding)
    read = subprocess.run(["sh", "-c", line], capture_output=True, check=True).stdout
    assert read.split(b"\0")[:-1] == list(map(os.fsencode, words))


@pytest.mark.parametrize(
    ("word", "shown"),
    [
        (r"C:\data\a.csv", r"C:\data\a.csv"),
        ("Bob's & 5%.csv", '"Bob\'s & 5%.csv"'),
        ("$5.csv", '"`$5.csv"  # in PowerShell'),
        ("%a%.csv", '"%a%.csv"  # in PowerShell'),
        ("a\u202e.csv", '"a$([char]0x202e).csv"  # in PowerShell'),
    ],
)
def test_quoting_on_windows(monkeypatch, word, shown):
    monkeypatch.setattr(sys, "platform", "win32")
    assert pasteable(["fewlabel", word]) == f"fewlabel {shown}"


def test_the_next_command_takes_a_name_with_a_leading_dash(run, pets):
    Path("pets.csv").rename("-my pets.csv")
    printed = run("suggest './-my pets.csv' --target kind")
    assert "2 given" in run(re.search(r"fewlabel (label .*)", printed)[1])
