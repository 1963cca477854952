"""The neighbour index: its speed beside other libraries', and what it costs in accuracy."""

from functools import cache
from unittest.mock import patch

import numpy as np

from benchmarks import files
from benchmarks.apart import timed
from benchmarks.datasets import Dataset, load
from benchmarks.harness import print_table, remembered
from benchmarks.synthetic import KINDS
from fewlabel.data.points import as_points
from fewlabel.encoders.encoder import EncoderOptions, fit_encoder
from fewlabel.evidence.evidence import one_hot
from fewlabel.graph import neighbours
from fewlabel.graph.exact import closest
from fewlabel.graph.propagate import propagate
from fewlabel.graph.rules import Sources, Spread

ROWS, K, SEEDS = 100_000, 11, range(10)


def faiss_cells(x):
    import faiss

    index = faiss.index_factory(x.shape[1], f"IVF{round(len(x) ** (2 / 3) / 4)},Flat")
    index.cp.niter, index.cp.max_points_per_centroid, index.nprobe = 4, 40, 12
    index.train(x)
    index.add(x)
    return index.search(x, K)[1]


def faiss_hnsw(x):
    import faiss

    index = faiss.IndexHNSWFlat(x.shape[1], 16)
    index.add(x)
    return index.search(x, K)[1]


def pynndescent(x):
    from pynndescent import NNDescent

    return NNDescent(x, n_neighbors=K, random_state=0).neighbor_graph[0]


def usearch(x):
    from usearch.index import Index

    index = Index(ndim=x.shape[1], metric="l2sq", expansion_add=40, expansion_search=16)
    index.add(np.arange(len(x)), x)
    return index.search(x, K).keys


INDEXES = {
    "fewlabel": lambda x: neighbours.nearest(x, x, K).positions,
    "faiss, inverted file": faiss_cells,
    "faiss, HNSW": faiss_hnsw,
    "PyNNDescent": pynndescent,
    "USearch": usearch,
}


def speed():
    inputs = [KINDS[kind](ROWS).x for kind in ("dense", "blobs")]
    truths = [closest(x[:2000], x, K, "cpu")[:, 1:] for x in inputs]

    def row(name, search):
        cells = [name, timed(lambda: search(inputs[0][:3000]))[1]]
        for x, truth in zip(inputs, truths, strict=True):
            found, seconds = timed(lambda x=x: search(x))
            cells += [seconds, float((truth[:, :, None] == found[:2000, None]).any(axis=2).mean())]
        return cells

    header = ["Index", "First use, s", "dense, s", "Recall", "blobs, s", "Recall"]
    print_table("The ten nearest among 100,000 x 64", header, (row(*own) for own in INDEXES.items()), 2)


@cache
def points(name):
    source, _, form = name.partition(", ")
    if source in KINDS:
        data = KINDS[source](ROWS)
    elif source in files.FILES and form:
        data = files.raw(source)[0]
        blocks = fit_encoder(data.x, EncoderOptions())[1].blocks
        return Dataset(blocks[-1 if form == "words" else 0].values, data.y)
    else:
        data = load(source)
    return Dataset(as_points(fit_encoder(data.x, EncoderOptions())[1]), data.y)


@remembered
def compared(name):
    """The index is forced on, since real sets of this size would be searched exactly."""
    data, found = points(name), []
    for pairs in (np.inf, 0):
        with patch.object(neighbours, "EXACT_PAIRS", pairs):
            found.append(neighbours.nearest_others(data.x, 10))
    # Among ties, any row at the same distance is as good.
    cells = [len(data.y), float(np.mean(found[1].distances <= found[0].distances[:, -1:] * (1 + 1e-5)))]
    graphs, draws = [own.graph() for own in found], [data.per_class(10, seed) for seed in SEEDS]

    def accuracy(graph, rule):
        fits = (propagate(graph, one_hot(shown, shown.max() + 1), rule).argmax(axis=1) for shown in draws)
        return float(
            np.mean([data.accuracy(fit, data.hidden(y)) for fit, y in zip(fits, draws, strict=True)])
        )

    for rule in Spread(), Sources():
        exact, approximate = (accuracy(graph, rule) for graph in graphs)
        cells += [exact, approximate - exact]
    return cells


def accuracy():
    embeddings = [f"{name}, embeddings" for name in ("agnews", "trec", "banking77", "cifar10")]
    counts = ["agnews, words", "banking77, words", "pubmed", "facebook_page"]
    names = [*embeddings, *counts, "letter", "shuttle", "adult", "dense", "blobs", "words"]
    header = ["Data", "Rows", "Recall", "Spreading, exact", "Change", "Poisson, exact", "Change"]
    rows = ([name, own[0], f"{own[1]:.2f}", *own[2:]] for name in names for own in [compared(name)])
    print_table("Accuracy with the index, ten labels a class, ten seeds", header, rows)


PARTS = (speed, accuracy)
