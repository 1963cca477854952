from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fewlabel.data.files.read import read_table
from fewlabel.errors import InputError

NAMES = ["shop", "area", "sales", "grade"]
ROWS = [
    (
        f"Shop {'abcdefghijkl'[i]}",
        f"{20 + 7 * i % 31}.5",
        str(100 + 37 * i % 50),
        ["good", None, "poor"][i % 3],
    )
    for i in range(12)
]
BODY = "".join(",".join(cell or "" for cell in row) + "\n" for row in ROWS)
HEADER = ",".join(NAMES) + "\n"
AREA, SALES = (sum(float(row[place]) for row in ROWS) for place in (1, 2))
TEXTS = "".join(
    f"the {word} was late again,{tag}\n" for word, tag in zip("abcdefgh", ["", "slow"] * 4, strict=True)
)


@pytest.fixture
def read(tmp_path):
    def read(content, expected=("grade",), name="t.csv", **options):
        Path(tmp_path, name).write_text(content)
        return read_table(tmp_path / name, expected, **options)

    return read


AROUND = {
    "a title that names the target": ("Grade,Spring audit\nDate,2024-01-31\n\n" + HEADER, ""),
    "titles with no gap": ("Audit\nYear,2024\n" + HEADER, ""),
    "a title padded with commas": ("Shops by grade,,,\n,,,\n" + HEADER, ""),
    "groups above": ("Place,Figures,,Verdict\n" + HEADER, ""),
    "groups in every cell": ("Place,Figures,Figures,Verdict\n" + HEADER, ""),
    "merged cells": ("shop,Figures,,grade\n,area,sales,\n", ""),
    "units": (HEADER + ",m2,EUR,\n", ""),
    "types": (HEADER + "string,float,int,string\n", ""),
    "questions": (HEADER + "Which shop?,How large is it?,How much was sold?,Your verdict\n", ""),
    "Qualtrics": (HEADER + "Shop,Q1,Q2,Q3\n" + ",".join(['"{""ImportId"":""x""}"'] * 4) + "\n", ""),
    "SurveyMonkey": (HEADER + ",,Open-Ended Response,Response\n", ""),
    "Orange": (HEADER + "string,continuous,continuous,discrete\nmeta,,,class\n", ""),
    "totals in any language": (HEADER, f"Razem,{AREA},{SALES:.0f},\n"),
    "a rule": (HEADER + "----,----,-----,-----\n", "(12 rows affected)\n"),
    "totals on top": (HEADER + f"Total (n=12),{AREA},{SALES:.0f},\n", ""),
    "totals": (HEADER, f"Total,{AREA},{SALES:.0f},\n"),
    "totals in German": (HEADER, f"Summe,,{SALES:.0f},\n"),
    "totals without the word": (HEADER, f",{AREA},{SALES:.0f},\n"),
    "totals and means": (HEADER, f"Total,{AREA},{SALES:.0f},\nAverage,{AREA / 12:.2f},{SALES / 12:.1f},\n"),
    "footnotes": (HEADER, "\nSource: the audit\nFigures are provisional\n"),
    "the header again": (HEADER, HEADER),
}


@pytest.mark.parametrize("case", AROUND)
@pytest.mark.parametrize("expected", [["grade"], []])
def test_what_lies_around_the_data_is_left_out(read, case, expected):
    above, below = AROUND[case]
    table = read(above + BODY + below, expected)
    assert table.cells.rows() == ROWS
    assert table.columns == NAMES


def test_subtotals_are_left_out(read):
    lines = BODY.splitlines(keepends=True)
    parts = [
        "".join(lines[i : i + 6]) + f"Subtotal,,{sum(int(r[2]) for r in ROWS[i : i + 6])},\n" for i in (0, 6)
    ]
    assert read(HEADER + "".join(parts) + f"Total,,{SALES:.0f},\n").cells.rows() == ROWS


@pytest.mark.parametrize(
    "row", ["Total,31.5,120,", "Total,,,", "Sum,9000,12,good", "Shop z,,,", ",30.5,120,", "Mean,1.5,2,"]
)
def test_a_last_row_that_is_no_sum_stays(read, row):
    assert len(read(HEADER + BODY + row)) == 13


def test_a_first_row_with_an_odd_cell_stays(read):
    assert len(read(HEADER + "Shop z,unknown,120,\n" + BODY)) == 13
    assert len(read(HEADER + "Shop z,unknown,unknown,good\n" + BODY)) == 13


@pytest.mark.parametrize("line", [1, 2, 3, 7])
def test_a_cell_that_is_named_like_the_target_is_no_header(read, line):
    lines = (HEADER + BODY).splitlines()
    lines[line] = lines[line].rpartition(",")[0] + ",urgent"
    assert len(read("\n".join(lines), ["urgent"])) == 12
    lines = ("message,tag\n" + TEXTS).splitlines()
    lines[line] = "this one is really late,urgent"
    assert len(read("\n".join(lines), ["urgent"])) == 8


@pytest.mark.parametrize(
    "content",
    [BODY, "1.5,2\n3.5,4\n2.5,9\n", "2024-01-31,a\n2024-02-03,b\n2024-05-06,c\n", "red,x\nblue,y\nred,y\n"],
)
def test_without_a_header_no_row_is_lost(read, content):
    table = read(content, [])
    assert (len(table), table.columns[0]) == (content.count("\n"), "column 1")


@pytest.mark.parametrize("names", ["0,1,2", "2021,2022,2023", "400.5,401,401.5", "2023 sales,2024 sales,5k"])
def test_numbers_can_name_columns(read, names):
    body = "".join(",".join(map(str, row)) + "\n" for row in np.random.default_rng(0).normal(size=(9, 3)))
    assert read(f"{names}\n{body}", []).columns == names.split(",")


def test_a_first_line_in_doubt_needs_the_option(read):
    texts = "".join(f"my order {word} is late again\n" for word in "abcdef")
    with pytest.raises(InputError, match=r"line 1 could be the header .* --header 1 or --header none"):
        read(texts, [])
    assert [len(read(texts, [], header=given)) for given in ("1", "none", "2-3")] == [5, 6, 3]
    assert len(read("message\n" + texts, [])) == len(read("What went wrong with it?\n" + texts, [])) == 6


def test_a_second_line_in_doubt_needs_the_option(read):
    content = "name,age,grade\nPerson,In years,Verdict\nAl,31,good\nBo,45,\nCy,52,poor\nDi,28,\n"
    with pytest.raises(InputError, match=r"line 2 .* --header 1 or --header 1-2"):
        read(content)
    assert [len(read(content, header=given)) for given in ("1", "1-2")] == [5, 4]


@pytest.mark.parametrize("given", ["top", "99", "0"])
def test_a_bad_header_option_is_refused(read, given):
    with pytest.raises(InputError, match="--header"):
        read(HEADER + BODY, header=given)


@pytest.mark.parametrize(
    "content", ["text\nhello, world\nfoo, bar\nso, what\n", "a,b\n1,2.5,3\n2,4.5,6\n3,1.5,2\n"]
)
def test_a_header_shorter_than_its_rows_is_not_taken_for_a_title(read, content):
    with pytest.raises(InputError, match=r"more cells than the header|could be the header"):
        read(content, [])


@pytest.mark.parametrize("separator", "\t|")
def test_stray_quotes_swallow_no_rows(read, separator):
    rows = [("a", "fine"), (None, '"I said'), ("b", "so"), (None, 'and left"'), ("a", '"Quoted"')]
    content = "".join(f"{tag or ''}{separator}{text}\n" for tag, text in [("grade", "text"), *rows])
    assert read(content, name="t.txt").cells.rows() == rows


def test_a_cell_of_several_lines_is_one_cell_between_tabs_too(read):
    content = 'text\tn\tgrade\n"Dear all,\n\tthanks"\t1\ta\n"one\ntwo"\t2\t\nplain\t3\tb\n'
    assert read(content, name="t.tsv").cells["text"].to_list() == ["Dear all,\n\tthanks", "one\ntwo", "plain"]


def test_a_space_before_a_quoted_cell_is_not_part_of_it(read):
    assert read('n, grade\n1, "a, b"\n2, "c"\n').cells.to_series(1).to_list() == ["a, b", "c"]


@settings(suppress_health_check=list(HealthCheck), max_examples=60)
@given(
    st.lists(
        st.tuples(st.integers(0, 9), st.floats(-99, 99), st.sampled_from(["", "x", "y", "grade"])), min_size=1
    ),
    st.sampled_from([["grade"], ["x"], []]),
)
def test_a_plain_table_keeps_every_row(read, rows, expected):
    table = read("n,size,grade\n" + "".join(f"{n},{size},{tag}\n" for n, size, tag in rows), expected)
    assert (table.columns, len(table)) == (["n", "size", "grade"], len(rows))


def test_a_row_that_spells_the_header_can_be_data(read):
    rows = ["vip,urgent", "regular,routine", "vip,routine", "regular,urgent"] * 5
    assert len(read("\n".join(["vip,urgent", *rows]), ["urgent"])) == 20
    assert len(read(HEADER + "Shop z,absent,absent,\n" + BODY)) == 13


@pytest.mark.parametrize("names", ["sex,smoker,region", "name,2023,region"])
def test_one_name_that_looks_like_its_column_is_still_a_name(read, names):
    cells = ["smoker", "non-smoker"] if "smoker" in names else ["310", "42"]
    body = "".join(f"{'fm'[i % 2]},{cells[i % 3 % 2]},{['north', 'south'][i // 8]}\n" for i in range(16))
    assert read(f"{names}\n{body}", []).columns == names.split(",")


def test_a_row_of_questions_above_words_is_no_class(read):
    assert len(read("why,grade\nTell us why,Would you return?\n" + TEXTS * 2)) == 16


def test_r_writes_no_name_above_its_row_numbers(read):
    body = "".join(f"{i},{line}\n" for i, line in enumerate(BODY.splitlines(), 1))
    assert read(HEADER + body).columns == ["column 1", *NAMES]


def test_cells_with_tabs_and_line_breaks_that_were_quoted_on_purpose(read):
    content = "grade\tcode\n" + 'a\t"if x:\n\treturn 1"\nb\tplain\n' * 5
    assert len(read(content, name="t.tsv")) == 10


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('n,text,grade\n1,"so good,a\n2,fine,\n3,a disk of 5",b\n4,ok,\n', "line 2 opens a quote"),
        ("text,grade\nfine,a\ngood, cheap,\nok,b\n", "line 3 has more cells"),
    ],
)
def test_a_csv_file_that_was_written_without_quoting_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_title_as_wide_as_the_table_may_name_the_target(read):
    for title in "Tag,Late orders\nDate,2024-01-31\n", "Filter,tag,all\n\n", "Report,Tag\nBy,me\n":
        table = read(f"{title}message,tag\n{TEXTS}", ["tag"])
        assert (table.columns, len(table)) == (["message", "tag"], 8)


def test_many_stray_quotes_and_those_on_neighbouring_lines(read):
    assert len(read("grade\ttext\n" + 'a\t"one\n\ttwo\nb\tthree"\n' * 5, name="t.tsv")) == 15
    assert len(read('grade\ttext\na\tone\nb\t"two\na\tthree"\n\tfour\n', name="t.tsv")) == 4
