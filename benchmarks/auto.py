"""Auto against the peers, with one configuration for every data set."""

import time
import warnings
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from benchmarks.datasets import ALL, CITATIONS, folder, load, with_noisy_edges
from benchmarks.harness import print_table, remembered
from fewlabel import Classifier
from fewlabel.encoders.encoder import EncoderOptions, fit_encoder
from fewlabel.methods import Auto
from fewlabel.methods.auto.plan import EFFORTS

SEEDS = (0, 1, 2)
LABELS_A_CLASS = (1, 5, 20)
WITH_FEATURES = tuple(name for name in (*ALL, "shuttle", "adult") if name not in ("lastfm_asia", "polblogs"))
PEERS = {
    "logistic": LogisticRegression(max_iter=500),
    "trees": HistGradientBoostingClassifier(random_state=0),
}


def shown_labels(name, amount, seed):
    """`amount` is a number of labels a class or, below 1, a share of the rows."""
    return load(name).per_class(amount, seed) if amount >= 1 else load(name).at_random(amount, seed)


def scores(name, shown, classes, probabilities):
    data = load(name)
    rows = data.hidden(shown)
    truth, predicted = data.y[rows], classes[probabilities[rows].argmax(axis=1)]
    confidence, right = probabilities[rows].max(axis=1), predicted == truth
    bins = np.minimum((15 * confidence).astype(int), 14)
    squares = np.square(probabilities[rows] - (truth[:, None] == classes)).sum(axis=1) + ~np.isin(
        truth, classes
    )
    return {
        "accuracy": 100 * float(right.mean()),
        "f1": 100 * f1_score(truth, predicted, average="macro"),
        "calibration": float(np.abs(np.bincount(bins, confidence - right)).sum() / len(rows)),
        "brier": float(squares.mean()),
    }


@remembered
def ours(name, amount, seed, effort="normal", random_share=0.0):
    """`random_share` of the edges are random; None leaves the graph out."""
    data, shown = load(name), shown_labels(name, amount, seed)
    if random_share:
        data = with_noisy_edges(data, round(len(data.edges) * random_share / (1 - random_share)), seed, False)
    start = time.process_time()
    model = Classifier(Auto(effort), random_state=seed).fit(
        data.x, shown, graph=None if random_share is None else data.edges
    )
    return {"seconds": time.process_time() - start} | scores(
        name, shown, model.classes_, model.label_distributions_
    )


@cache
def standardised(name):
    return fit_encoder(load(name).x, EncoderOptions())[1].matrix


@remembered
def supervised(name, amount, seed, peer):
    x, shown = standardised(name), shown_labels(name, amount, seed)
    if peer == "trees" and not isinstance(x, np.ndarray):
        # A tree needs 20 rows in a leaf, so it can never split on a rarer column.
        counts = (x[shown >= 0] != 0).sum(axis=0)
        x = x[:, np.flatnonzero(counts >= min(20, counts.max()))].toarray()
    with warnings.catch_warnings(action="ignore"):
        model = PEERS[peer].fit(x[shown >= 0], shown[shown >= 0]) if peer == "logistic" else _trees(x, shown)
    return scores(name, shown, model.classes_, model.predict_proba(x))


def _trees(x, shown):
    # Its early stopping needs two labels of each class.
    return PEERS["trees"].set_params(early_stopping=False).fit(x[shown >= 0], shown[shown >= 0])


def mean(measure, key, name, amount, *rest, seeds=SEEDS):
    return float(np.mean([measure(name, amount, seed, *rest)[key] for seed in seeds]))


@cache
def best_peer(name, k):
    return pl.read_csv(folder() / "peers.csv").filter(dataset=name, k=k)["accuracy"].max()


def with_mean(rows):
    return [*rows, ["mean", *np.mean([row[1:] for row in rows], axis=0).tolist()]]


def protocol():
    def row(name):
        own = {k: mean(ours, "accuracy", name, k) for k in (1, 5, 10, 20)}
        return [
            name,
            *own.values(),
            *(own[k] - best_peer(name, k) for k in LABELS_A_CLASS),
            best_peer(name, 20),
        ]

    header = ["Data", "1", "5", "10", "20", "Gain at 1", "Gain at 5", "Gain at 20", "Best peer at 20"]
    print_table("Accuracy by labels a class", header, with_mean([row(name) for name in ALL]))


def calibration():
    named = [name for name in ALL if name in WITH_FEATURES]
    rows = (
        [
            k,
            np.mean([mean(ours, "calibration", name, k) for name in ALL]),
            np.mean([mean(ours, "brier", name, k) for name in named]),
            np.mean([mean(supervised, "brier", name, k, "logistic") for name in named]),
        ]
        for k in LABELS_A_CLASS
    )
    print_table(
        "Calibration", ["Labels a class", "Calibration error", "Brier", "Brier, logistic"], rows, digits=3
    )


def random_labels():
    for share, seeds in ((0.01, SEEDS), (0.2, SEEDS[:1])):

        def row(name, share=share, seeds=seeds):
            measures = [(ours,), *((supervised, peer) for peer in PEERS)]
            return [
                name,
                *(
                    mean(m, key, name, share, *rest, seeds=seeds)
                    for key in ("accuracy", "f1")
                    for m, *rest in measures
                ),
            ]

        header = ["Data", "Auto", "Logistic", "Trees", "Auto, F1", "Logistic, F1", "Trees, F1"]
        print_table(
            f"{share:.0%} labelled at random, seeds {seeds}",
            header,
            with_mean([row(name) for name in WITH_FEATURES]),
        )


def random_edges():
    shares = (None, 0.0, 0.5, 0.8, 0.95)
    rows = (
        [name, k, *(mean(ours, "accuracy", name, k, "normal", s) for s in shares)]
        for name in CITATIONS
        for k in (5, 20)
    )
    print_table("Random edges", ["Data", "Labels a class", "No graph", "0%", "50%", "80%", "95%"], rows)


@remembered
def public_split(name, seed):
    data = load(name)
    labels, validation = (data.showing(data.split[part]) for part in ("train", "val"))
    model = Classifier(effort="best", random_state=seed).fit(
        data.x, labels, graph=data.edges, validation=validation
    )
    return data.accuracy(model.transduction_, data.split["test"])


def public_splits():
    print_table(
        "Public splits, best effort",
        CITATIONS,
        [[np.mean([public_split(n, seed) for seed in SEEDS]) for n in CITATIONS]],
    )


def fast_effort():
    gcn = pl.read_csv(folder() / "peers.csv").filter(pl.col("peer").str.starts_with("pyg_gcn"))
    rows = (
        [name, k, mean(ours, "accuracy", name, k, "fast"), gcn.filter(dataset=name, k=k)["accuracy"].max()]
        for name in ("cora", "pubmed")
        for k in LABELS_A_CLASS
    )
    print_table("The fast effort", ["Data", "Labels a class", "Auto, fast", "PyG's GCN"], rows)


def ablation():
    normal = EFFORTS["normal"]
    plans = {
        "normal": "normal",
        "fast": "fast",
        "without co-training": replace(normal, rounds=0),
        "without class shares": replace(normal, shares=False),
        "without link trust": replace(normal, link_trust=False),
        "without trees": replace(normal, trees=False),
        "best": "best",
    }

    def row(label, plan):
        runs = [[ours(name, k, 0, plan) for name in ALL] for k in (5, 20)]
        noisy = np.mean([ours(name, 5, 0, plan, 0.8)["accuracy"] for name in CITATIONS[:2]])
        return [
            label,
            *(np.mean([run["accuracy"] for run in some]) for some in runs),
            noisy,
            np.mean([run["seconds"] for run in runs[1]]),
        ]

    header = ["Plan", "5 a class", "20 a class", "80% random edges", "CPU seconds"]
    print_table("Ablation, seed 0", header, (row(*item) for item in plans.items()))


PARTS = (protocol, calibration, random_edges, random_labels, public_splits, fast_effort, ablation)
