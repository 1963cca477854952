"""The same information in other forms. Each should be labelled as well as the best."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from scipy import ndimage, sparse

from benchmarks import synthetic
from benchmarks.datasets import GRAPHS, TABLES, Dataset, load
from benchmarks.harness import print_table, remembered, source_version
from benchmarks.jobs.sets import Studied
from fewlabel.data.features import dense
from fewlabel.data.files.read import read_table
from fewlabel.graph import Graph
from fewlabel.graph.structure import smooth

SETS = (*TABLES, "adult", *GRAPHS)
MOST_ROWS, MOST_COLUMNS = 2500, 2000
SEEDS = {1: range(10), 5: range(5)}


@cache
def cut(name):
    """Small enough for every form: random rows, or the nodes around a few; and the commonest columns."""
    data, rng = load(name), np.random.default_rng(0)
    rows, edges, x = rng.permutation(len(data.y))[:MOST_ROWS], None, data.x
    if data.edges is not None:
        graph, starts = Graph.from_edges(data.edges, len(data.y)), np.zeros((len(data.y), 1), np.float32)
        starts[rows[:100]] = 1
        rows = np.sort(np.argsort(-smooth(graph, starts, 0.9, 10)[:, 0])[:MOST_ROWS])
        edges = np.column_stack(graph.adjacency[rows][:, rows].nonzero())
    if x is not None and not isinstance(x := x[rows], pl.DataFrame):
        x = dense(x[:, np.sort(np.argsort(-(x != 0).sum(axis=0), kind="stable")[:MOST_COLUMNS])])
    return Dataset(x if x is None else pl.DataFrame(x), data.y[rows], edges)


def _from_csv(data):
    with tempfile.TemporaryDirectory() as place:
        data.x.write_csv(path := Path(place, "rows.csv"))
        return read_table(path).cells


def _one_hot(table):
    return table.to_dummies(pl.selectors.string(), drop_nulls=True)


def _more_columns(data):
    """Past 200: square pictures are enlarged, and any other table is repeated."""
    x = _one_hot(data.x).to_numpy()
    if x.shape[1] == 64:
        return ndimage.zoom(x.reshape(-1, 8, 8), (1, 2, 2), order=1).reshape(len(x), -1)
    return np.tile(x, max(2, 200 // x.shape[1] + 1))


def _with_names(data):
    names = {"who": synthetic.names(len(data.y), np.random.default_rng(0))}
    return pl.DataFrame(({} if data.x is None else data.x.to_dict()) | names)


FORMS = {
    "Frame": lambda data: data.x,
    "CSV": _from_csv,
    "Array, one-hot": lambda data: _one_hot(data.x).to_numpy(),
    "Sparse": lambda data: sparse.csr_array(_one_hot(data.x).to_numpy()),
    "More columns": _more_columns,
    "Names": _with_names,
    "Rows thrice": lambda data: pl.concat([data.x] * 3),
}


@remembered
def in_form(name, form, seeds, version):
    """The accuracy at each number of labels a class. The fits share one study of the rows."""
    data = cut(name)
    x = FORMS[form](data)
    size = len(data.y) if x is None else x.shape[0]
    study = Studied(Dataset(x, np.resize(data.y, size), data.edges))

    def accuracy(k, seed):
        shown = data.per_class(k, seed)
        model = study.fit(np.pad(shown, (0, size - len(shown)), constant_values=-1), seed)
        return data.accuracy(model.transduction_, data.hidden(shown))

    return [np.mean([accuracy(k, seed) for seed in own]) for k, own in seeds.items()]


def _applies(name, form):
    data = cut(name)
    return form in ("Frame", "Names") if data.x is None else form != "Rows thrice" or data.edges is None


def another_form():
    def row(name, place):
        found = {
            own: in_form(name, own, SEEDS, source_version())[place] for own in FORMS if _applies(name, own)
        }
        return [name, *(found.get(own, "") for own in FORMS), float(np.ptp(list(found.values())))]

    for place, k in enumerate(SEEDS):
        print_table(
            f"Another form, {k} a class", ["Data", *FORMS, "Most lost"], (row(name, place) for name in SETS)
        )
