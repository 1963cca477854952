"""Time and peak memory from a thousand rows to a million, beside the peers. It needs an idle machine."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import torch
from scipy import sparse

from benchmarks.apart import COMMAND, apart, command, cost, timed
from benchmarks.harness import best_seconds, print_table, remembered
from benchmarks.peer_jobs import PEERS, pyg_adjacency, pyg_propagation
from benchmarks.synthetic import KINDS
from fewlabel import Classifier, Graph
from fewlabel.names import METHOD_NAMES
from fewlabel.report import write_report

SIZES = (1_000, 10_000, 100_000, 1_000_000)
SIZE_NAMES = ("1k", "10k", "100k", "1M")
LABELS_A_CLASS, PEER_SECONDS = 10, 60
PEERS_BY_KIND = {"dense": ("GraphLearning", "scikit-learn"), "words": ("scikit-learn",), "linked": ("PyG",)}


def problem(kind, rows, classes=10, seed=0):
    data = KINDS[kind](rows, classes, seed)
    return data, data.per_class(LABELS_A_CLASS, seed)


def fitted(method, data, shown):
    return Classifier(method, random_state=0).fit(data.x, shown, graph=data.edges)


def _fit(name, kind, rows, classes, seed):
    """`name` is a method or a peer. A small job comes first, to load what is imported late."""
    job = PEERS.get(name) or (lambda data, shown: fitted(name, data, shown).transduction_)
    job(*problem(kind, 200, 2))
    data, shown = problem(kind, rows, classes, seed)
    predicted, seconds = timed(lambda: job(data, shown))
    return {"seconds": seconds, "accuracy": data.accuracy(predicted, data.hidden(shown))}


@remembered
def fit(name, kind, rows, classes=10, seed=0):
    return apart(_fit, name, kind, rows, classes, seed, limit=PEER_SECONDS if name in PEERS else None)


def peers():
    """Never remembered: a ratio needs both sides from one run."""
    for kind in ("dense", "blobs"):
        runs = {
            name: apart(_fit, name, kind, 100_000, 10, 0)
            for name in ("scikit-learn", "GraphLearning", "spreading", "poisson", "auto")
        }
        rows = (
            [
                name,
                own["accuracy"],
                cost(own),
                *(runs[peer]["seconds"] / own["seconds"] for peer in list(runs)[:2]),
            ]
            for name, own in runs.items()
        )
        header = ["Method", "Accuracy", "Seconds / GB", "Times scikit-learn's speed", "Times GraphLearning's"]
        print_table(f"100,000 x 64, {kind}", header, rows)


def given_graph():
    """PyG runs a fixed number of steps, so it is timed at several."""
    data, shown = problem("links", 1_000_000)
    hidden, matrix = data.hidden(shown), Graph.from_edges(data.edges, len(shown)).adjacency
    adjacency, converting = timed(lambda: pyg_adjacency(data.edges, len(shown)))
    with_pyg = {
        steps: timed(lambda s=steps: pyg_propagation(data, shown, s, adjacency)) for steps in (3, 5, 10, 50)
    }
    model = Classifier("spreading")
    own = [best_seconds(lambda g=graph: model.fit(None, shown, graph=g)) for graph in (data.edges, matrix)]
    rows = [
        ["fewlabel, to convergence", data.accuracy(model.transduction_, hidden), own[0], 1.0, own[1], 1.0]
    ]
    for steps, (predicted, seconds) in with_pyg.items():
        whole = converting + seconds
        rows.append(
            [
                f"PyG, {steps} steps",
                data.accuracy(predicted, hidden),
                whole,
                whole / own[0],
                seconds,
                seconds / own[1],
            ]
        )
    header = ["Spreading", "Accuracy", "From an edge list, s", "Ratio", "From a CSR matrix, s", "Ratio"]
    print_table("A million nodes and ten million edges", header, rows)


def _sizes(name, kind):
    """A peer that was stopped gets no larger input."""
    runs = []
    for rows in SIZES:
        runs.append(None if None in runs else fit(name, kind, rows))
    last = next(run for run in reversed(runs) if run)
    growth = [runs[3][key] / runs[2][key] for key in ("seconds", "gigabytes")] if runs[3] else ["-", "-"]
    return [name, *map(cost, runs), *growth, last["accuracy"]]


def methods():
    header = ["Method", *SIZE_NAMES, "Time, 1M over 100k", "Memory", "Accuracy at the largest"]
    for kind, own in PEERS_BY_KIND.items():
        print_table(f"Seconds / GB, {kind}", header, (_sizes(name, kind) for name in (*own, *METHOD_NAMES)))


def classes():
    counts = (2, 10, 150)
    names = ("GraphLearning", "spreading", "poisson", "auto", "deeplp", "gam")
    rows = ([name, *(cost(fit(name, "dense", 100_000, count)) for count in counts)] for name in names)
    print_table("Seconds / GB by classes, 100,000 x 64", ["Method", *map(str, counts)], rows)


def _write_files(kind, rows, folder):
    """Returns the words that name the input, and those that name new rows."""
    data, shown = problem(kind, rows)
    known = np.flatnonzero(shown >= 0)
    if kind == "words":
        sparse.save_npz(folder / "rows.npz", data.x, compressed=False)
        pl.DataFrame({"row": known, "label": shown[known]}).write_csv(folder / "labels.csv")
        return "rows.npz --labels labels.csv", "rows.npz"
    labels = pl.Series(shown).replace(-1, None)
    pl.DataFrame(data.x).with_columns(id=pl.int_range(rows), label=labels).write_parquet(
        folder / "rows.parquet"
    )
    if data.edges is None:
        return "rows.parquet --target label --id id", "rows.parquet"
    pl.DataFrame(data.edges, schema=["source", "target"]).write_csv(folder / "edges.csv")
    return "rows.parquet --target label --id id --edges edges.csv", "rows.parquet"


def _in_python(kind, rows):
    """The seconds that each command's work adds to a fit."""

    def jobs(data, shown, folder):
        model, seconds = timed(lambda: fitted("auto", data, shown))
        others = {
            "predict": lambda: model.predict(data.x),
            "suggest": lambda: model.suggest(20),
            "evaluate": lambda: model.insights.evaluation,
            "report": lambda: write_report(model, Path(folder, "report.html")),
        }
        return {"label": seconds} | {name: timed(job)[1] for name, job in others.items()}

    with tempfile.TemporaryDirectory() as folder:
        jobs(*problem(kind, 200, 2), folder)
        return jobs(*problem(kind, rows), folder)


@remembered
def in_python(kind, rows):
    return apart(_in_python, kind, rows)


@remembered
def by_command(kind, rows):
    with tempfile.TemporaryDirectory() as folder:
        table, new = _write_files(kind, rows, Path(folder))
        lines = {
            "label": f"label {table} -o out.parquet --save model",
            "predict": f"predict model {new} -o out.parquet",
            "suggest": f"suggest {table}",
            "evaluate": f"evaluate {table}",
            "report": f"label {table} -o out.parquet --report report.html",
        }
        return {name: command(words, folder) for name, words in lines.items()}


def commands():
    def rows():
        for kind in PEERS_BY_KIND:
            for size, name in zip(SIZES, SIZE_NAMES, strict=True):
                whole, added = by_command(kind, size), in_python(kind, size)
                yield [
                    kind,
                    name,
                    *map(cost, whole.values()),
                    " / ".join(f"{added[job]:.1f}" for job in whole),
                ]

    header = ["Input", "Rows", "label", "predict", "suggest", "evaluate", "label --report", "In Python, s"]
    print_table(f"Commands: seconds / GB, {torch.get_num_threads()} threads", header, rows())


def start_up():
    bare, own = (
        best_seconds(lambda w=words: subprocess.run(w, check=True, capture_output=True), repeats=30)
        for words in ([sys.executable, "-c", "pass"], [COMMAND, "--help"])
    )
    print_table(
        "Start-up",
        ["Bare Python, ms", "fewlabel --help, ms", "Ratio"],
        [[1000 * bare, 1000 * own, own / bare]],
    )


PARTS = (peers, given_graph, start_up, methods, classes, commands)
