"""Small tasks cut from the open sets and the generators, with the clutter that real files have."""

from functools import cache

import numpy as np
import polars as pl
from scipy import sparse
from sklearn import datasets

from benchmarks import synthetic
from benchmarks.datasets import Dataset, folder, load
from benchmarks.jobs.text_sets import TEXT_SETS, load_texts
from benchmarks.priors.generators import GENERATORS, planted_links
from fewlabel.data.defaults import DEFAULT_IMAGE_MODEL
from fewlabel.data.features import dense
from fewlabel.encoders.pretrained.images import embed_images
from fewlabel.graph import Graph
from fewlabel.graph.structure import smooth

# Sets of one origin share a group, so that leaving it out leaves out all that resembles them.
GROUPS = (
    (
        "cora",
        "citeseer",
        "pubmed",
        "cora_text",
        "spambase",
        "letter",
        "wine",
        "sms_spam",
        "emotions",
        "clusters",
    ),
    (
        "amazon_photo",
        "wisconsin",
        "polblogs",
        "digits",
        "pendigits",
        "adult",
        "sst2",
        "trec",
        "trec.minilm",
        "counts",
    ),
    (
        "facebook_page",
        "lastfm_asia",
        "actor",
        "satimage",
        "breast_cancer",
        "iris",
        "agnews",
        "agnews.minilm",
        "factors",
        "blocks",
    ),
    (
        "blogcatalog",
        "chameleon_filtered",
        "pbmc700",
        "shuttle",
        "cifar10",
        "banking77",
        "sib_deu",
        "sib_tha",
        "thresholds",
    ),
)
SOURCES = tuple(name for group in GROUPS for name in group)
LABELS_A_CLASS = (1, 1, 2, 3, 5, 5, 10, 20, 50)
MOST_CLASSES = 10


def draw_data(number):
    """The source's name, and a data set cut from it. It depends on nothing but `number`."""
    name, rng = SOURCES[number % len(SOURCES)], np.random.default_rng([1, number])
    data = GENERATORS[name](rng) if name in GENERATORS else _source(name)
    data = _some_rows(data, rng)
    return name, _cluttered(_other_links(_some_columns(data, rng), rng), rng)


def draw_labels(data, rng):
    """By class or at random. At most half of the rows get one."""
    classes, seed = data.y.max() + 1, 10 + rng.integers(2**31)
    k = min(rng.choice(LABELS_A_CLASS), max(1, len(data.y) // classes // 4))
    shown = data.at_random(k * classes / len(data.y), seed)
    at_random = rng.random() < 0.3 and len(np.unique(shown)) > classes
    return shown if at_random else data.per_class(k, seed)


@cache
def _source(name):
    if name in TEXT_SETS:
        return Dataset(pl.DataFrame({"text": load_texts(name).x["text"].tolist()}), load_texts(name).y)
    if name in ("iris", "wine", "breast_cancer"):
        return Dataset(*getattr(datasets, f"load_{name}")(return_X_y=True))
    if name == "cora_text":
        nodes, edges = (pl.read_csv(folder() / "raw" / name / f"{own}.csv") for own in ("nodes", "edges"))
        return Dataset(
            nodes.select(pl.col("text").str.head(400)),
            nodes["label"].fill_null(-1).to_numpy(),
            edges.to_numpy(),
        )
    if name == "emotions":
        table = pl.read_csv(folder() / "tags" / "emotions.csv.gz")
        first_tags = table["tags"].str.split(";").list.first().to_numpy()
        return Dataset(table.drop("tags").to_numpy(), np.unique(first_tags, return_inverse=True)[1])
    if name == "cifar10":
        table = pl.read_parquet(folder() / "image" / "cifar10.parquet").sample(1000, seed=0)
        vectors = embed_images(table["image"].to_list(), DEFAULT_IMAGE_MODEL, "cpu")
        return Dataset(vectors, np.unique(table["label"].to_numpy(), return_inverse=True)[1])
    return load(name.removesuffix(".minilm"))


def _some_rows(data, rng):
    """Some classes, perhaps thinned unequally. From a graph, the nodes around a few, which keeps it dense."""
    classes = rng.permutation(np.flatnonzero(np.bincount(data.y[data.y >= 0]) >= 10))
    classes = classes[: MOST_CLASSES if rng.random() < 0.5 else rng.integers(2, MOST_CLASSES)]
    keeping = rng.uniform(0.15 if rng.random() < 0.3 else 1, 1, data.y.max() + 1)
    rows = np.flatnonzero(np.isin(data.y, classes) & (rng.random(len(data.y)) < keeping[data.y]))
    size, edges = int(np.exp(rng.uniform(np.log(400), np.log(2500)))), None
    if data.edges is None:
        rows = rng.permutation(rows)[:size]
    else:
        links = Graph.from_edges(data.edges, len(data.y)).adjacency[rows][:, rows]
        starts = (rng.random((len(rows), 1)) < 60 / len(rows)).astype(np.float32)
        near = rng.permutation(np.argsort(-smooth(Graph(links), starts, 0.9, 10)[:, 0])[: 2 * size])
        rows, edges = rows[near], np.column_stack(links[near][:, near].nonzero())
    y = np.unique(data.y[rows], return_inverse=True)[1]
    return Dataset(None if data.x is None else data.x[rows], y, edges)


def _some_columns(data, rng):
    x, chance = data.x, rng.random()
    if isinstance(x, pl.DataFrame) and "text" in x:
        x = x.with_columns(pl.col("text").str.extract(r"^((?:\S+\s*){1,4})")) if chance < 0.1 else x
    elif x is not None and chance < 0.3:
        x = x[:, np.sort(rng.permutation(x.shape[1])[: max(2, int(x.shape[1] * rng.uniform(0.2, 1)))])]
    elif isinstance(x, np.ndarray) and x.shape[1] > 200 and chance < 0.6:
        x = pl.DataFrame({"vector": x})
    elif isinstance(x, np.ndarray) and x.shape[1] < 70 and chance < 0.42:
        x = np.hstack([x, rng.normal(size=(len(x), rng.integers(1, 2 * x.shape[1])))])
    elif isinstance(x, np.ndarray) and x.shape[1] < 40 and chance < 0.6:
        binned, x = rng.random(x.shape[1]) < rng.uniform(0.2, 1), pl.DataFrame(x)
        bins = pl.nth(np.flatnonzero(binned).tolist()).rank() * int(rng.integers(2, 6)) // (len(x) + 1)
        x = x.with_columns(bins.cast(pl.Int64).cast(pl.String).cast(pl.Categorical))
    return Dataset(x, data.y, data.edges)


def _other_links(data, rng):
    x, edges, chance = data.x, data.edges, rng.random()
    if edges is None and chance < 0.1:
        edges = planted_links(data.y if chance < 0.05 else rng.permutation(data.y), rng)
    elif edges is None:
        return data
    elif chance < 0.15:
        real, random = rng.random(len(edges)) < rng.choice([1, 0.5, 0.2]), rng.uniform(0.5, 3) * len(edges)
        edges = np.vstack([edges[real], rng.integers(len(data.y), size=(int(random), 2))])
    elif x is not None and chance < 0.4:
        x, edges = (None, edges) if chance < 0.3 else (x, None)
    return Dataset(x, data.y, edges)


def _cluttered(data, rng):
    """Perhaps with one more column: of names, or of numbers or categories that may say nothing."""
    size, chance = len(data.y), rng.random() * (0.5 if data.x is None else 1)
    if chance > 0.35 or (not isinstance(data.x, pl.DataFrame | None) and data.x.shape[1] > 800):
        return data
    told = np.where(rng.random(size) < rng.choice([0, 0, 0.4, 0.7]), data.y, rng.permutation(data.y))
    if chance < 0.13:
        extra = {"who": synthetic.names(size, rng)}
    elif chance < 0.24:
        kinds = told * 10 + rng.integers(rng.choice([1, 1, 2, 3, 10]), size=size)
        extra = {"kind": [f"k{own}" for own in kinds]}
    else:
        centres = rng.normal(size=(told.max() + 1, rng.integers(1, 6))) * (rng.random() < 0.5)
        extra = {f"measure {i}": 2 * own[told] + rng.normal(size=size) for i, own in enumerate(centres.T)}
    columns = pl.DataFrame(dense(data.x) if sparse.issparse(data.x) else data.x).to_dict()
    return Dataset(pl.DataFrame(columns | extra), data.y, data.edges)
