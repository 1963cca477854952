"""What sharing one study of the rows buys: the live loop, evaluation, new rows, start-up and memory."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

from benchmarks import synthetic
from benchmarks.apart import COMMAND, apart, cost, timed
from benchmarks.auto import SEEDS, with_mean
from benchmarks.datasets import ALL, Dataset, folder, load
from benchmarks.harness import print_table, remembered
from fewlabel import Classifier, Session

UPDATES = 50


def answer(session, data, skip=()):
    """Labels `UPDATES` suggested rows, and returns the seconds of each label with the next suggestion."""
    (row,), seconds = session.suggest(1, skip), []
    for _ in range(UPDATES):
        start = time.perf_counter()
        session.add({row: data.y[row]})
        (row,) = session.suggest(1, skip)
        seconds.append(time.perf_counter() - start)
    return seconds


def session_speed():
    def row(rows):
        data = synthetic.embeddings(rows)
        known = np.flatnonzero(data.per_class(10, 0) >= 0)
        session, opening = timed(lambda: Session(data.x, random_state=0))
        session.add(dict(zip(known, data.y[known], strict=True)))
        own = answer(session, data)
        labelled = list(session.labels)

        def refit(count):
            rows = labelled[:count]
            return LogisticRegression(max_iter=500).fit(data.x[rows], data.y[rows]).predict_proba(data.x)

        peer = [timed(lambda n=count: refit(n))[1] for count in range(len(known) + 1, len(labelled) + 1)]
        reading = timed(lambda: session.predictions)[1]
        times = (
            1000 * float(own)
            for own in (np.median(own), np.mean(own), np.median(peer), np.mean(peer), reading)
        )
        return [f"{rows:,}", opening, *times]

    header = [
        "Rows",
        "Opening, s",
        "Median, ms",
        "Mean, ms",
        "Peer's median",
        "Peer's mean",
        "predictions, ms",
    ]
    print_table("A label and the next suggestion", header, map(row, (20_000, 200_000)))


@remembered
def after_updates(name, start, seed):
    data = load(name)
    session, known = (
        Session(data.x, data.edges, rows=len(data.y), random_state=seed),
        np.flatnonzero(data.y >= 0),
    )
    session.add({row: data.y[row] for row in np.random.default_rng(seed).permutation(known)[:start]})
    answer(session, data, np.flatnonzero(data.y < 0))
    hidden = np.setdiff1d(known, list(session.labels))
    return [data.accuracy(labels, hidden) for labels in (session.predictions, session.model.transduction_)]


def session_accuracy():
    def row(name):
        means = (np.mean([after_updates(name, start, seed) for seed in SEEDS], axis=0) for start in (0, 100))
        return [name, *np.concatenate(list(means)).tolist()]

    header = ["Data", "Quick, from 0", "Full fit", "Quick, from 100", "Full fit"]
    print_table(f"Accuracy after {UPDATES} updates", header, with_mean(list(map(row, ALL))))


def evaluation():
    def row(name, data):
        def seconds(seed):
            shown = data.per_class(10, seed)
            model, fit = timed(lambda: Classifier(random_state=seed).fit(data.x, shown, data.edges))
            return fit, timed(model.insights.evaluate)[1]

        fit, added = np.mean(list(map(seconds, SEEDS)), axis=0).tolist()
        return [name, fit, added, added / fit]

    row("", load("digits"))
    made = [
        ("embeddings", 20_000),
        *((kind, n) for kind in ("dense", "words", "linked") for n in (1000, 10_000, 100_000)),
    ]
    rows = [row(f"{kind}, {size:,}", synthetic.KINDS[kind](size)) for kind, size in made]
    rows += (real := [row(name, load(name)) for name in ALL])
    rows.append(["median of the real sets", *np.median([own[1:] for own in real], axis=0).tolist()])
    print_table("Evaluation", ["Input", "Fit, s", "evaluate, s", "Ratio"], rows, 2)


@remembered
def new_and_fitted(name, labels, seed):
    """A fifth of the rows come later, with their links. They may be harder than the rest by chance, so they
    are also scored as part of a fit on all rows."""
    data, shown = load(name), load(name).per_class(labels, seed)
    new = np.random.default_rng(seed).permutation(np.flatnonzero(shown < 0))[: len(shown) // 5]
    old = np.setdiff1d(np.arange(len(shown)), new)
    order = np.concatenate([old, new])
    edges = None if data.edges is None else np.argsort(order)[data.edges]
    first, later = (None if data.x is None else data.x[rows] for rows in (old, new))
    model = Classifier(random_state=seed).fit(
        first, shown[old], None if edges is None else edges[edges.max(axis=1) < len(old)]
    )
    predicted = np.concatenate([model.transduction_, model.label(later, edges, len(new)).labels])[
        np.argsort(order)
    ]
    whole = Classifier(random_state=seed).fit(data.x, shown, data.edges).transduction_
    pairs = (predicted, old), (whole, new), (predicted, new)
    return [data.accuracy(own, np.intersect1d(data.hidden(shown), rows)) for own, rows in pairs]


def new_rows():
    def row(name):
        runs = [new_and_fitted(name, k, seed) for k in (5, 20) for seed in SEEDS]
        others, fitted, new = np.mean(runs, axis=0).tolist()
        return [name, others, fitted, new, new - others, new - fitted]

    header = ["Data", "Other rows", "Same rows, fitted", "New", "Against others", "Against the same"]
    print_table("New rows", header, with_mean(list(map(row, ALL))))


def start_up():
    """Medians of runs that take turns. Each `label` starts with an empty cache."""
    with tempfile.TemporaryDirectory() as place:

        def seconds(words, cache="cache"):
            variables = os.environ | {"FEWLABEL_CACHE": str(Path(place, cache))}
            return timed(
                lambda: subprocess.run(words, cwd=place, env=variables, check=True, capture_output=True)
            )[1]

        table = pl.read_csv(folder() / "table" / "adult.csv.gz", infer_schema_length=None, n_rows=3000)
        table.with_columns(pl.when(pl.int_range(3000) < 100).then("label")).write_csv(Path(place, "rows.csv"))
        table.drop("label").head(1).write_csv(Path(place, "one.csv"))
        seconds([COMMAND, "label", "rows.csv", "--target", "label", "--save", "model"])
        seconds([COMMAND, "demo", "--folder", "."])
        pairs = [
            ("--help", "pass"),
            ("predict model one.csv", "import pandas, sklearn.linear_model"),
            ("label digits.csv --target digit", "import torch"),
        ]

        def row(words, code):
            runs = [
                (seconds([COMMAND, *words.split()], str(n)), seconds([sys.executable, "-c", code]))
                for n in range(11)
            ]
            own, peer = np.median(runs, axis=0).tolist()
            return [words, own, code, peer, own / peer]

        print_table(
            "Start-up",
            ["fewlabel", "Seconds", "python -c", "Seconds", "Ratio"],
            [row(*own) for own in pairs],
            2,
        )


def _awkward(case, rows, classes):
    rng, y = np.random.default_rng(0), np.arange(rows) % classes
    x = 1.5 * rng.normal(size=(classes, 6 if "six" in case else 32))[y]
    x += rng.normal(size=x.shape)
    if "same" in case:
        x[rows // 2 :], y[rows // 2 :] = x[0], y[0]
    data, labels = Dataset(x, y), 10 if classes < 100 else 2
    shown = data.showing(np.arange(min(labels * classes, rows // 2)))
    model, seconds = timed(lambda: Classifier(random_state=0).fit(x, shown))
    with tempfile.TemporaryDirectory() as place:
        model.save(Path(place, "model"))
    return {"seconds": seconds, "accuracy": data.accuracy(model.transduction_, data.hidden(shown))}


def memory():
    cases = [
        ("half the same", 20_000, 10),
        ("half the same, six columns", 24_000, 10),
        ("classes", 8000, 2000),
        ("classes", 20_000, 10_000),
    ]
    runs = ((case, apart(_awkward, *case)) for case in cases)
    header = ["Case", "Rows", "Classes", "Seconds / GB", "Accuracy"]
    print_table(
        "Memory of a fit and its saving", header, ([*case, cost(run), run["accuracy"]] for case, run in runs)
    )


PARTS = (session_speed, session_accuracy, evaluation, new_rows, start_up, memory)
