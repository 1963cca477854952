"""The docs' `python` and `sh` blocks run here. Those marked `py` need a cluster, a download or a model."""

import re
import shlex
from pathlib import Path

import click
import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from PIL import Image

from fewlabel.cli import COMMANDS, main
from fewlabel.data.files.read import read_table
from fewlabel.data.files.table import Dialect
from fewlabel.data.files.write import write_table

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(page, language):
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL))


def commands(page):
    lines = (shlex.split(line, comments=True) for line in blocks(page, "sh").splitlines())
    return [words[1:] for words in lines if words[:1] == ["fewlabel"] and "--ray" not in words]


def pages(having):
    return pytest.mark.parametrize("page", list(filter(having, PAGES)), ids=lambda path: path.name)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FEWLABEL_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def users_files(planted):
    """Small stand-ins for the files that the docs name."""
    data = planted(size=80, labels=4)
    rows, names = (
        pl.DataFrame(data.x[:, :4]).with_columns(id=pl.int_range(80)),
        pl.Series(["a", "b", "c", None]),
    )
    labels, edges = names[data.y], pl.DataFrame(data.edges, schema=["source", "target"])
    tables = {
        "papers.csv": rows.with_columns(topic=labels),
        "reviews.xlsx": rows.with_columns(sentiment=labels),
        "visits.csv": rows.with_columns(outcome=labels, patient=pl.col("id") // 2),
        "answers.csv": rows.select("id", topic=names[data.truth]),
        "known.csv": rows.select("id", label=labels).drop_nulls(),
        "new.csv": rows.with_columns(pl.col("id") + 80),
        "more.csv": edges.with_columns(pl.col("source") + 80),
        "cites.csv": edges,
        "reviews.csv": rows,
        "messages.xlsx": rows,
    }
    for name, table in tables.items():
        write_table(table, Path(name), Dialect())
    np.savetxt("friends.txt", data.edges, "%d")
    np.save("vectors.npy", data.x)
    for row in range(6):
        (folder := Path("photos", ["dark", "light", "unlabelled"][min(row, 2)])).mkdir(
            parents=True, exist_ok=True
        )
        Image.new("RGB", (4, 4), (200 * (row % 2), row, 0)).save(folder / f"{row}.png")


def fill_in(sheet):
    cells = read_table(sheet).cells
    write_table(cells.with_columns(label=pl.format("class {}", pl.col("id").cast(int) % 3)), sheet, Dialect())


@pages(lambda page: blocks(page, "python"))
def test_the_python_examples_run(page, capsys):
    exec(blocks(page, "python"), {"__name__": __name__})
    assert capsys.readouterr().out


@pages(commands)
def test_the_commands_run(page, users_files):
    for words in commands(page):
        offline = ["--image-model", "none"] if "photos/" in words else []
        result = CliRunner().invoke(main, words + offline, catch_exceptions=False)
        assert result.exit_code == 0 and result.stdout, (words, result.output)
        for sheet in re.findall(r"Wrote (\S+round-\d\.\w+):", result.stdout):
            fill_in(Path(sheet))


@pytest.mark.parametrize("name", COMMANDS)
def test_the_reference_names_every_option(name):
    options = [own for own in main.get_command(None, name).params if isinstance(own, click.Option)]
    reference = (ROOT / "docs/commands.md").read_text()
    assert options and [own.name for own in options if f"`{own.opts[0]}" not in reference] == []


@pages(None)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in headings]
