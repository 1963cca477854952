"""Time and peak memory from a thousand rows to a million, beside the peers. It needs an idle machine."""

import numpy as np

from benchmarks.apart import apart, cost, timed
from benchmarks.harness import best_seconds, print_table, remembered
from benchmarks.peer_jobs import PEERS, pyg_adjacency, pyg_propagation
from benchmarks.synthetic import KINDS
from fewlabel import Classifier, Graph
from fewlabel.method_names import METHOD_NAMES

SIZES = {"1k": 1_000, "10k": 10_000, "100k": 100_000, "1M": 1_000_000}
LABELS_A_CLASS, PEER_SECONDS = 10, 45
PEERS_BY_KIND = {"dense": ("GraphLearning", "scikit-learn"), "words": ("scikit-learn",), "linked": ("PyG",)}


def problem(kind, rows, classes=10, seed=0):
    data = KINDS[kind](rows, classes, seed)
    return data, data.per_class(LABELS_A_CLASS, seed)


def fitted(method, data, shown):
    return Classifier(method, random_state=0).fit(data.x, shown, graph=data.edges)


def _fit(name, kind, rows, classes, seed):
    """`name` is a method or a peer. A small job comes first, to load what is imported late."""
    job = PEERS.get(name) or (lambda data, shown: fitted(name, data, shown).transduction_)
    job(*problem(kind, 500))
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
    """fewlabel runs to convergence. PyG runs a fixed number of steps, so it is timed at several."""
    data, shown = problem("links", 1_000_000)
    hidden, matrix = data.hidden(shown), Graph.from_edges(data.edges, len(shown)).adjacency
    adjacency, converting = timed(lambda: pyg_adjacency(data.edges, len(shown)))
    model = Classifier("spreading")
    own = [best_seconds(lambda g=graph: model.fit(None, shown, graph=g)) for graph in (data.edges, matrix)]

    def row(name, predicted, from_edges, from_matrix):
        same = 100 * float(np.mean(predicted == model.transduction_))
        times = from_edges, from_edges / own[0], from_matrix, from_matrix / own[1]
        return [name, data.accuracy(predicted, hidden), same, *times]

    rows = [row("fewlabel", model.transduction_, *own)]
    for steps in 5, 10, 20, 30, 50:
        predicted, seconds = timed(lambda s=steps: pyg_propagation(data, shown, s, adjacency))
        rows.append(row(f"PyG, {steps} steps", predicted, converting + seconds, seconds))
    header = ["Spreading", "Accuracy", "Same labels, %", "From edges, s", "Ratio", "From CSR, s", "Ratio"]
    print_table("A million nodes and ten million edges", header, rows)


def _sizes(name, kind):
    """A peer that was stopped gets no larger input."""
    runs = []
    for rows in SIZES.values():
        runs.append(None if None in runs else fit(name, kind, rows))
    last = next(run for run in reversed(runs) if run)
    growth = [runs[3][key] / runs[2][key] for key in ("seconds", "gigabytes")] if runs[3] else ["-", "-"]
    return [name, *map(cost, runs), *growth, last["accuracy"]]


def methods():
    header = ["Method", *SIZES, "Time, 1M over 100k", "Memory", "Accuracy at the largest"]
    for kind, own in PEERS_BY_KIND.items():
        print_table(f"Seconds / GB, {kind}", header, (_sizes(name, kind) for name in (*own, *METHOD_NAMES)))


def classes():
    counts = (2, 10, 150)
    names = ("GraphLearning", "spreading", "poisson", "auto", "deeplp", "gam")
    rows = ([name, *(cost(fit(name, "dense", 100_000, count)) for count in counts)] for name in names)
    print_table("Seconds / GB by classes, 100,000 x 64", ["Method", *map(str, counts)], rows)


PARTS = (peers, given_graph, methods, classes)
