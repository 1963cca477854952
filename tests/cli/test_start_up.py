"""PyTorch and scikit-learn take seconds to import, so quick jobs and errors must do without them."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl

SCRIPT = """
import json, sys
from click.testing import CliRunner
from fewlabel.cli import main
for words in json.loads(sys.argv[1]):
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    print(json.dumps([result.exit_code != 0, sorted({"torch", "sklearn"} & set(sys.modules))]))
"""
QUICK = [
    "--help",
    "label --help",
    "predict auto t.csv --precision 0.9",
    "predict gam t.csv",
    "predict array x.npy",
]
WRONG = [
    "label t.csv",
    "label missing.csv --target kind",
    "label t.csv --target nothing",
    "label t.csv --target size",
    "label t.csv --target same",
    "label t.csv --target kind --method magic",
    "label t.csv --target kind --device abacus",
    "label t.csv --target kind --edges edges.csv --column nothing=text",
    "label t.csv --target kind --column town=number",
    "label t.csv --target kind --class-share cat=1.5",
    "label t.csv --target kind --class-share cat=1 --class-share dog=1 --method gam",
    "label t.csv --target kind -o nowhere/out.csv",
    "suggest t.csv --column nothing=text",
    "evaluate t.csv --target same",
    "evaluate t.csv --target kind --group nothing",
    "explain t.csv --target same --row 3",
    "explain t.csv --target kind --row 999",
    "predict t.csv t.csv",
    "predict auto edges.csv",
    "predict gam t.csv --precision 0.9",
]


def test_predictions_on_a_table_help_and_errors_import_neither_torch_nor_scikit_learn(run):
    rows = np.arange(40)
    pl.DataFrame(
        {
            "id": rows,
            "size": np.sin(rows) + 3 * (rows % 2),
            "town": ["Leeds", "York"] * 20,
            "day": [f"2024-0{1 + row % 9}-1{row % 7}" for row in rows],
            "note": [f"my {['cat', 'dog'][row % 2]} has been here {row} times" for row in rows],
            "same": ["yes"] * 40,
            "kind": ["cat", "dog"] * 3 + [None] * 34,
        }
    ).write_csv("t.csv")
    Path("edges.csv").write_text("source,target\n1,3\n2,4\n")
    np.save("x.npy", np.column_stack([np.sin(rows), rows % 2]))
    Path("labels.csv").write_text("row,label\n0,cat\n1,dog\n")
    for method in "auto", "gam":
        run(f"label t.csv --target kind --text-model none --method {method} --save {method}")
    run("label x.npy --labels labels.csv --save array")

    commands = json.dumps(list(map(shlex.split, QUICK + WRONG)))
    lines = subprocess.run([sys.executable, "-c", SCRIPT, commands], capture_output=True, check=True).stdout
    found = dict(zip(QUICK + WRONG, map(json.loads, lines.splitlines()), strict=True))
    assert found == {command: [command in WRONG, []] for command in found}
