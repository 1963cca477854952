"""The benchmark data sets, read from the folder that FEWLABEL_DATA names, and the few-label protocol."""

import os
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.datasets import load_digits

CITATIONS = ("cora", "citeseer", "pubmed")
GRAPHS = (
    *CITATIONS,
    *("amazon_photo", "facebook_page", "blogcatalog", "chameleon_filtered", "actor", "wisconsin"),
    *("lastfm_asia", "polblogs"),
)
TABLES = ("digits", "pendigits", "satimage", "spambase", "letter", "pbmc700")
EMBEDDINGS = ("agnews", "trec")
ALL = (*GRAPHS, *TABLES, *EMBEDDINGS)


@dataclass(frozen=True)
class Dataset:
    x: np.ndarray | sparse.csr_array | pl.DataFrame | None
    y: np.ndarray
    edges: np.ndarray | None = None
    split: dict[str, np.ndarray] = field(default_factory=dict)

    def among(self, rows: np.ndarray) -> Dataset:
        """Only these rows, and the links between them."""
        places, edges = np.full(len(self.y), -1), None
        places[rows] = np.arange(len(rows))
        if self.edges is not None:
            edges = places[self.edges][(places[self.edges] >= 0).all(axis=1)]
        x = None if self.x is None else getattr(self.x, "iloc", self.x)[rows]
        return Dataset(x, self.y[rows], edges)

    def showing(self, rows: np.ndarray) -> np.ndarray:
        """Labels with every other row hidden."""
        shown = np.full(len(self.y), -1)
        shown[rows] = self.y[rows]
        return shown

    def per_class(self, k: int, seed: int) -> np.ndarray:
        rng, classes = np.random.default_rng(seed), np.unique(self.y[self.y >= 0])
        return self.showing(
            np.concatenate([rng.permutation(np.flatnonzero(self.y == c))[:k] for c in classes])
        )

    def at_random(self, share: float, seed: int) -> np.ndarray:
        known = np.flatnonzero(self.y >= 0)
        return self.showing(np.random.default_rng(seed).permutation(known)[: round(share * len(known))])

    def hidden(self, shown: np.ndarray) -> np.ndarray:
        return np.flatnonzero((shown < 0) & (self.y >= 0))

    def accuracy(self, predicted: np.ndarray, rows: np.ndarray) -> float:
        return 100 * float(np.mean(predicted[rows] == self.y[rows]))


def folder() -> Path:
    if "FEWLABEL_DATA" not in os.environ:
        raise SystemExit("Set FEWLABEL_DATA to the folder of benchmark data; see docs/benchmarks.md.")
    return Path(os.environ["FEWLABEL_DATA"])


@cache
def load(name: str) -> Dataset:
    if name == "digits":
        return Dataset(*load_digits(return_X_y=True))
    if name in EMBEDDINGS:
        arrays = np.load(folder() / "text" / f"{name}.minilm.npz")
        return Dataset(arrays["x"].astype(np.float32), np.unique(arrays["y"], return_inverse=True)[1])
    if name in GRAPHS:
        return _graph(np.load(folder() / "graph" / f"{name}.npz"))
    table = pl.read_csv(folder() / "table" / f"{name}.csv.gz", infer_schema_length=None, null_values="?")
    x, y = table.drop("label"), np.unique(table["label"].to_numpy(), return_inverse=True)[1]
    return Dataset(x.to_numpy() if all(kind.is_numeric() for kind in x.dtypes) else x, y)


def _graph(arrays: np.lib.npyio.NpzFile) -> Dataset:
    if "x" in arrays:
        x = arrays["x"] if arrays["x"].shape[1] else None
    else:
        parts = (arrays["x_data"].astype(np.float32), arrays["x_indices"], arrays["x_indptr"])
        x = sparse.csr_array(parts, shape=tuple(arrays["x_shape"]))
    everyone = np.arange(len(arrays["y"]))
    split = {part: everyone[arrays[part]] for part in ("train", "val", "test") if part in arrays}
    return Dataset(x, arrays["y"].astype(np.int64), arrays["edges"].astype(np.int64), split)


def with_noisy_edges(data: Dataset, added: int, seed: int, wrong_only: bool) -> Dataset:
    """Adds random edges: between any two rows or, as the GAM paper does, only between different classes."""
    pairs = np.random.default_rng(seed).integers(len(data.y), size=(3 * added, 2))
    if wrong_only:
        pairs = pairs[data.y[pairs[:, 0]] != data.y[pairs[:, 1]]]
    return Dataset(data.x, data.y, np.vstack([data.edges, pairs[:added]]), data.split)
