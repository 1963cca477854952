import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

from fewlabel.data.files.read import read_table
from fewlabel.data.files.write import FORMATS


def column(path, name="predicted_label"):
    return read_table(Path(path)).cells[name].to_list()


def edit(path, old, new):
    Path(path).write_text(Path(path).read_text().replace(old, new))


def test_every_row_is_labelled_and_its_cells_are_as_they_were(run, pets):
    summary = run("label pets.csv --target kind")
    before, after = (Path(name).read_text().splitlines() for name in ("pets.csv", "pets.labelled.csv"))
    assert [line.rsplit(",", 3)[0] for line in after] == before
    assert after[0] == "id,x,y,kind,predicted_label,confidence,label_source"
    assert after[1].endswith(",cat,cat,1.0,given")
    assert column("pets.labelled.csv") == pets
    assert "left out (an id or row number): id" in summary
    assert "2 given, 28 predicted" in summary


@pytest.mark.parametrize("suffix", FORMATS)
def test_the_same_command_gives_the_same_bytes(run, pets, suffix):
    for name in "ab":
        run(f"label pets.csv --target kind -o {name}{suffix}")
    assert Path(f"a{suffix}").read_bytes() == Path(f"b{suffix}").read_bytes()
    assert column(f"a{suffix}") == pets
    assert column(f"a{suffix}", "id")[7] == "007"


def test_whole_number_labels_come_back_whole(run, pets):
    edit("pets.csv", "cat", "-1")
    edit("pets.csv", "dog", "1")
    pl.read_csv("pets.csv").write_parquet("pets.parquet")
    run("label pets.csv --target kind")
    run("label pets.parquet --target kind --method auto --class-share=-1=0.5 --class-share 1=0.5")
    assert column("pets.labelled.csv") == ["-1"] * 15 + ["1"] * 15
    assert column("pets.labelled.parquet") == [-1] * 15 + [1] * 15


def test_minus_one_can_be_a_class_of_a_fully_labelled_typed_file(run, pets):
    pl.read_csv("pets.csv").with_columns(kind=pl.Series([-1] * 15 + [1] * 15)).write_parquet("pets.parquet")
    assert "--unlabelled=blank" in run("label pets.parquet --target kind", fails=True)
    assert "30 given" in run("label pets.parquet --target kind --unlabelled blank")


def test_a_european_file_comes_back_european(run, pets):
    text = Path("pets.csv").read_text().replace(",", ";").replace(".", ",").replace("cat", "kätzchen")
    Path("pets.csv").write_bytes(text.encode("cp1252"))
    assert "number-comma: x, y" in run("label pets.csv --target kind")
    assert Path("pets.labelled.csv").read_text("utf-8").startswith("\ufeffid;x;y;kind;")
    assert ";kätzchen;kätzchen;1" in Path("pets.labelled.csv").read_text("utf-8")


def test_the_summary_tells_what_was_merged_and_protected(run, pets):
    edit("pets.csv", "cat\n", "cat\n=1+1,0,0,Cat \n100,0,1,cat\n")
    summary = run("label pets.csv --target kind")
    assert "Merged spellings: 'Cat ' into 'cat'" in summary
    assert "apostrophe before 1 cells" in summary
    assert column("pets.labelled.csv", "kind")[1] == "Cat "


def test_a_wrong_label_is_kept_and_listed(run, pets):
    pl.read_csv("pets.csv").with_columns(kind=pl.Series(pets).scatter(3, "dog")).write_csv("all.csv")
    summary = run("label all.csv --target kind --method auto --effort fast")
    assert column("all.labelled.csv")[3] == "dog"
    assert "look wrong, and were kept: id 3 (dog, but looks like cat)." in summary


@pytest.mark.parametrize("suffix", FORMATS)
def test_columns_named_like_patterns_are_plain_columns(run, pets, suffix):
    names = ["^i.*$", "^x$", "^.*$", "^kind$", "^note$"]
    rows = Path("pets.csv").read_text().splitlines()[1:]
    lines = [
        ",".join(names),
        *(f"{row},a {pet} called {i}" for i, (row, pet) in enumerate(zip(rows, pets, strict=True))),
    ]
    Path("t.csv").write_text("\n".join(lines))
    options = "--target ^kind$ --id ^i.*$ --text-model none"
    assert "text: ^note$" in run(f"label t.csv {options} -o a{suffix} --save model")
    run(f"label a{suffix} {options} --column ^x$=number -o b.csv")
    run("predict model t.csv -o c.csv")
    for output in "b.csv", "c.csv":
        assert Path(output).read_text().startswith(",".join(names) + ",predicted_label")
        assert column(output) == pets


def test_links_alone_follow_their_weights_and_leave_unreached_rows_blank(run):
    Path("t.csv").write_text("id,label\nA,a\nB,b\nbetween,\nalone,\n")
    for to_a, to_b, expected in (9, 1, "a"), (1, 9, "b"):
        Path("e.csv").write_text(f"between,A,{to_a}\nB,between,{to_b}\nB,gone,1\n")
        assert "dropped 1 of 3 edges" in run("label t.csv --target label --edges e.csv")
        assert column("t.labelled.csv") == ["a", "b", expected, None]
        assert column("t.labelled.csv", "label_source") == ["given", "given", "predicted", "unsupported"]


def test_edges_listed_twice_or_as_loops_change_nothing(run, pets):
    chain = [f"{i:03},{i + 1:03}\n" for i in range(29) if i != 14]
    Path("clean.csv").write_text("".join(chain))
    Path("messy.csv").write_text("".join([*chain, "003,003\n", "002,001\n", *chain[:5]]))
    for name in "clean", "messy":
        run(f"label pets.csv --target kind --edges {name}.csv -o {name}.tsv")
    assert Path("clean.tsv").read_text() == Path("messy.tsv").read_text()


def test_a_row_number_does_not_leak_a_sorted_file(run):
    labels = {0: "a", 39: "b"}
    Path("t.csv").write_text("n,same,label\n" + "".join(f"{i},1,{labels.get(i, '')}\n" for i in range(40)))
    assert "nothing to learn from" in run("label t.csv --target label", fails=True)


def test_numpy_features_with_a_label_file(run, pets):
    np.save("x.npy", pl.read_csv("pets.csv")["x", "y"].to_numpy())
    Path("y.csv").write_text("row,kind\n0,cat\n15,dog\n")
    run("label x.npy --labels y.csv")
    assert column("x.labelled.csv") == pets


def test_images_in_folders_or_named_in_a_table(run):
    names = ["dark/a.png", "light/b.png", *(f"{i}.png" for i in range(10, 38))]
    shades = [0, 255, *range(10, 24), *range(230, 244)]
    for name, shade in zip(names, shades, strict=True):
        Path("photos", name).parent.mkdir(exist_ok=True, parents=True)
        Image.new("L", (4, 4), shade).save(Path("photos", name))
    truth = {name: "dark" if shade < 128 else "light" for name, shade in zip(names, shades, strict=True)}
    Path("stems.csv").write_text("id,label\n10,dark\n37,light\n")
    Path("photos/t.csv").write_text("image,label\n" + "".join(f"{n},{Path(n).parent.name}\n" for n in names))
    for source in "photos", "photos --labels stems.csv", "photos/t.csv --target label --id image":
        run(f"label {source} --image-model none -o out.csv")
        assert dict(zip(column("out.csv", "image"), column("out.csv"), strict=True)) == truth


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--target kind -o pets.csv", "already uses that file"),
        ("--target kind -o a.csv --save a.csv", "already uses that file"),
        ("--target kind -o gone/out.csv", "does not exist"),
        ("--target kind -o out.pdf", "must end in"),
        ("--target kind --edges gone.csv", "no file gone.csv"),
        ("--target kind --column z=text", "no column 'z'"),
        ("--target kind --column x", "NAME=TYPE"),
        ("--target kind --method magic", "'magic' is not one of"),
        ("--target x", "continuous"),
        ("--target kind --unlabelled dog", "one class"),
        ("--target kind --unlabelled dog --unlabelled cat", "No row has a label"),
        ("", "--target"),
        ("--target kind --report pets.csv", "must end in .html"),
        ("--target kind --report gone/report.html", "does not exist"),
        ("--target kind --precision 0.9", "Only the auto method"),
        ("--target kind --min-confidence 80", "not in the range"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(run, pets, options, message):
    before = Path("pets.csv").read_bytes()
    assert message in run(f"label pets.csv {options}", fails=True)
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"pets.csv": before}


def test_cells_cannot_steer_the_terminal(run, pets):
    edit("pets.csv", "cat", "\x1b]0;cat\x07")
    assert "\x1b" not in run("label pets.csv --target kind")


def test_the_demo_beats_its_baseline_and_can_be_repeated(run):
    printed = run("demo")
    ours, baseline = map(float, re.findall(r"([\d.]+)%  ", printed))
    assert ours > baseline + 5
    first = Path("fewlabel-demo/digits.labelled.csv").read_bytes()
    run(re.search(r"fewlabel (label .*)", printed)[1] + " -o again.csv")
    assert Path("again.csv").read_bytes() == first


def test_help_imports_nothing_heavy():
    script = (
        "import sys, fewlabel.cli as c; c.main(['label', '-h'], standalone_mode=False); print(*sys.modules)"
    )
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert "--target" in printed
    assert not {"numpy", "polars", "rich", "scipy", "sklearn", "torch"} & set(printed.split())


def test_the_summary_points_out_a_marker_that_became_a_class(run, pets):
    edit("pets.csv", "dog", "-1")
    assert "'-1' counts as a class" in run("label pets.csv --target kind")
