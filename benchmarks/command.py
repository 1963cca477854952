"""The main job, as a user runs it: Cora as two CSV files, with the public 140 labels and no others."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.apart import COMMAND
from benchmarks.datasets import load
from benchmarks.harness import print_table, remembered


@remembered
def labelled(method, seed):
    data = load("cora")
    ids, shown = np.char.add("paper-", np.arange(len(data.y)).astype(str)), data.showing(data.split["train"])
    papers = pl.DataFrame(data.x.toarray().astype(int)).with_columns(
        id=ids, topic=pl.Series([f"topic {code}" if code >= 0 else None for code in shown])
    )
    with tempfile.TemporaryDirectory() as scratch:
        papers.write_csv(Path(scratch, "papers.csv"))
        pl.DataFrame(ids[data.edges], schema=["source", "target"]).write_csv(Path(scratch, "cites.csv"))
        words = "label papers.csv --target topic --id id --edges cites.csv -o out.csv"
        words += f" --method {method} --seed {seed}"
        start = time.perf_counter()
        subprocess.run([COMMAND, *words.split()], cwd=scratch, check=True, capture_output=True)
        seconds = time.perf_counter() - start
        predicted = (
            pl.read_csv(Path(scratch, "out.csv"))["predicted_label"].str.strip_prefix("topic ").cast(int)
        )
    return [data.accuracy(predicted.to_numpy(), data.split["test"]), seconds]


def cora():
    rows = (
        [method, *np.mean([labelled(method, seed) for seed in range(5)], axis=0)]
        for method in ("gam", "auto")
    )
    print_table(
        "fewlabel label on Cora, five seeds", ["Method", "Test accuracy", "Seconds, with start-up"], rows
    )


PARTS = (cora,)
