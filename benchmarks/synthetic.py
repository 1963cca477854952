"""Made-up problems of any size. None is so easy that every method gets every row right."""

import numpy as np
from scipy import sparse

from benchmarks.datasets import Dataset

COLUMNS, LATENT, WORDS, WORDS_A_ROW, EDGES_A_ROW = 64, 16, 20_000, 30, 10
ENDINGS = ("a", "ton", "ina", "berg", "o", "sky", "en", "wood")


def dense(rows, classes=10, seed=0):
    """Three clusters a class in 16 dimensions, seen through 64 noisy columns."""
    rng = np.random.default_rng(seed)
    centres, mixing = rng.normal(size=(3 * classes, LATENT)), rng.normal(size=(LATENT, COLUMNS)) / LATENT**0.5
    cluster = rng.integers(len(centres), size=rows)
    latent = 1.3 * centres.astype(np.float32)[cluster] + rng.standard_normal((rows, LATENT), np.float32)
    x = rng.standard_normal((rows, COLUMNS), np.float32)
    x *= 0.3
    x += latent @ mixing.astype(np.float32)
    return Dataset(x, cluster % classes)


def blobs(rows, classes=10, seed=0):
    """A round cloud a class. Its rows are all about equally far apart: the worst case for an index."""
    rng = np.random.default_rng(seed)
    y, x = rng.integers(classes, size=rows), rng.standard_normal((rows, COLUMNS), np.float32)
    x += 0.5 * rng.standard_normal((classes, COLUMNS), np.float32)[y]
    return Dataset(x, y)


def embeddings(rows, classes=10, seed=0):
    """384 columns, as a small text encoder gives: 24 dimensions that hold the classes, and noise."""
    rng = np.random.default_rng(seed)
    y, centres = rng.integers(classes, size=rows), 0.9 * rng.standard_normal((classes, 24), np.float32)
    x = (centres[y] + rng.standard_normal((rows, 24), np.float32)) @ rng.standard_normal(
        (24, 384), np.float32
    )
    x += 3 * rng.standard_normal(x.shape, np.float32)
    return Dataset(x / np.linalg.norm(x, axis=1, keepdims=True), y)


def words(rows, classes=10, seed=0):
    """Sparse counts: a third of each row's words come from its class's topic."""
    rng = np.random.default_rng(seed)
    y, topics = rng.integers(classes, size=rows), rng.integers(WORDS, size=(classes, 300), dtype=np.int32)
    drawn = (WORDS * rng.random((rows, WORDS_A_ROW), np.float32) ** 2).astype(np.int32)
    drawn[:, :10] = topics[y[:, None], (300 * rng.random((rows, 10), np.float32) ** 2).astype(np.int32)]
    offsets = np.arange(rows + 1, dtype=np.int32) * WORDS_A_ROW
    x = sparse.csr_array((np.ones(drawn.size, np.float32), drawn.ravel(), offsets), (rows, WORDS))
    x.sum_duplicates()
    return Dataset(x, y)


def links(rows, classes=10, seed=0):
    """Ten edges a row and no features. Four in five stay in a class, and some rows are hubs."""
    rng = np.random.default_rng(seed)
    places, count = rng.permutation(rows), EDGES_A_ROW * rows
    heads = rng.integers(rows, size=count)
    tail_class = np.where(rng.random(count) < 0.8, heads % classes, rng.integers(classes, size=count))
    tails = (rows // classes * rng.random(count) ** 2).astype(np.int64) * classes + tail_class
    y = np.empty(rows, np.int64)
    y[places] = np.arange(rows) % classes
    return Dataset(None, y, np.column_stack([places[heads], places[tails]]))


def linked(rows, classes=10, seed=0):
    """Those links, with 64 columns that say little by themselves."""
    data, rng = links(rows, classes, seed), np.random.default_rng(seed + 1)
    x = rng.standard_normal((rows, COLUMNS), np.float32)
    x += 0.15 * rng.standard_normal((classes, COLUMNS), np.float32)[data.y]
    return Dataset(x, data.y, data.edges)


def names(rows, rng):
    """Two made-up words a row, from 24 of each, as in a column of people's names."""
    words = [f"{start}{end}" for start in ("Bel", "Dor", "Kam", "Lis", "Mar", "Tov") for end in ENDINGS]
    return [
        f"{first} {last}"
        for first, last in zip(*(rng.choice(words[own::2], rows) for own in (0, 1)), strict=True)
    ]


KINDS = {
    "dense": dense,
    "blobs": blobs,
    "embeddings": embeddings,
    "words": words,
    "links": links,
    "linked": linked,
}
