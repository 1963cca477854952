"""From users' files to labels, through the command: accuracy, new rows, and the speed of reading."""

import io
import tempfile
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

from benchmarks.datasets import Dataset, folder, load
from benchmarks.harness import best_seconds, print_table, remembered
from fewlabel import Classifier
from fewlabel.cli import main
from fewlabel.data.files.load import load_inputs
from fewlabel.data.files.sources import SourceFiles
from fewlabel.encoders.encoder import EncoderOptions, fit_encoder

FILES = {
    "agnews": "text/agnews.csv.gz",
    "trec": "text/trec.csv.gz",
    "banking77": "text/banking77.csv.gz",
    "sms_spam": "text/sms_spam.csv.gz",
    "adult": "table/adult.csv.gz",
    "cora_text": "raw/cora_text/nodes.csv",
    "cifar10": "image/cifar10.parquet",
}
EDGES = {"cora_text": "raw/cora_text/edges.csv"}
IMAGES = 5000
LABELS_A_CLASS = (5, 20)
SEEDS = (0, 1, 2)
HELD_OUT = 0.2


@cache
def raw(name: str) -> tuple[Dataset, list[str]]:
    """The file's cells without its labels, the true classes, and their names."""
    path = folder() / FILES[name]
    if path.suffix == ".parquet":
        table = pl.read_parquet(path).drop("split")
        table = table[np.random.default_rng(0).permutation(len(table))[:IMAGES]]
    else:
        table = pl.read_csv(path, infer_schema=False)
    labels = table["label"].cast(pl.String)
    classes = sorted(labels.drop_nulls().unique())
    y = labels.replace_strict(classes, range(len(classes)), default=-1).to_numpy()
    return Dataset(table.drop("label"), y), classes


def labelled(name: str, shown: np.ndarray, method: str, new: np.ndarray | None = None) -> np.ndarray:
    """Each row's predicted class. Rows in the mask `new` stay out of the fit and go to `predict`."""
    data, classes = raw(name)
    table = data.x.with_columns(label=pl.Series([classes[code] if code >= 0 else None for code in shown]))
    new = np.zeros(len(table), bool) if new is None else new
    suffix = ".parquet" if pl.Binary in table.dtypes else ".csv"
    predicted = np.full(len(table), -1)
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(io.StringIO()):
        source, output, model = (str(Path(scratch, own)) for own in (f"in{suffix}", "out.parquet", "model"))
        fit = ["label", source, "--target", "label", "--method", method]
        fit += ["--edges", str(folder() / EDGES[name])] if name in EDGES else []
        fit += ["--save", model] if new.any() else []
        for rows, command in (~new, fit), (new, ["predict", model, source]):
            if rows.any():
                part = table.filter(rows)
                (part.write_csv if suffix == ".csv" else part.write_parquet)(source)
                main([*command, "-o", output], standalone_mode=False)
                answers = pl.read_parquet(output)["predicted_label"]
                predicted[rows] = answers.replace_strict(classes, range(len(classes)), default=-1)
    return predicted


@remembered
def accuracies(name: str, k: int, seed: int, method: str) -> dict[str, float]:
    """On all unlabelled rows; and on a fifth of them, first in the fit and then held out of it."""
    data = raw(name)[0]
    shown = data.per_class(k, seed)
    hidden, predicted = data.hidden(shown), labelled(name, shown, method)
    result = {"all": data.accuracy(predicted, hidden)}
    if name not in EDGES:
        held = np.random.default_rng(seed).permutation(hidden)[: round(HELD_OUT * len(hidden))]
        without = labelled(name, shown, method, new=np.isin(np.arange(len(shown)), held))
        result |= {"in the fit": data.accuracy(predicted, held), "held out": data.accuracy(without, held)}
    return result


@cache
def plain_features(name: str) -> np.ndarray:
    """The pretrained embeddings, or for a table its standardised and one-hot columns."""
    features = fit_encoder(raw(name)[0].x, EncoderOptions())[1]
    return next((block.values for block in features.blocks if block.kind == "embedding"), features.matrix)


@remembered
def baseline(name: str, k: int, strength: float) -> float:
    data, x = raw(name)[0], plain_features(name)
    scores = []
    for seed in SEEDS:
        shown = data.per_class(k, seed)
        model = LogisticRegression(alpha=1 / strength, max_iter=1000).fit(x[shown >= 0], shown[shown >= 0])
        scores.append(data.accuracy(model.predict(x), data.hidden(shown)))
    return float(np.mean(scores))


@remembered
def reading_seconds(rows: int, columns: int) -> dict[str, float]:
    table = pl.DataFrame(np.random.default_rng(0).normal(size=(rows, columns)).round(4))
    table = table.with_columns(label=pl.Series(["a", "b", *[None] * (rows - 2)]))
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "numbers.csv")
        table.write_csv(path)
        return {
            "polars": best_seconds(lambda: pl.read_csv(path)),
            "ours": best_seconds(
                lambda: fit_encoder(load_inputs(SourceFiles(path, "label"), {}).X, EncoderOptions())
            ),
        }


def accuracy(method: str = "auto") -> None:
    against, new_rows = [], []
    for name in FILES:
        for k in LABELS_A_CLASS:
            runs = [accuracies(name, k, seed, method) for seed in SEEDS]
            mean = {key: float(np.mean([one[key] for one in runs])) for key in runs[0]}
            # The baseline is helped: its regularisation is chosen on the test rows.
            plain = max(baseline(name, k, strength) for strength in (1.0, 10.0, 100.0))
            against.append((name, k, mean["all"], plain, mean["all"] - plain))
            if "held out" in mean:
                inside, outside = mean["in the fit"], mean["held out"]
                new_rows.append((name, k, inside, outside, outside - inside))
    against.append(("mean", "", *np.mean([row[2:] for row in against], axis=0).tolist()))
    print_table(
        "Accuracy from raw files",
        ["File", "Labels a class", "fewlabel", "Logistic regression", "Gain"],
        against,
    )
    print_table(
        "The same rows, fitted or new",
        ["File", "Labels a class", "In the fit", "Held out", "Change"],
        new_rows,
    )


def reading() -> None:
    times = {columns: reading_seconds(1_000_000, columns) for columns in (20, 64)}
    print_table(
        "Seconds to read and encode a CSV file of a million rows",
        ["Columns", "Polars, reading only", "fewlabel", "Twice Polars plus 2"],
        [(columns, own["polars"], own["ours"], 2 * own["polars"] + 2) for columns, own in times.items()],
        digits=2,
    )


@remembered
def through_outside_nodes(name: str, share: float, seed: int) -> list[float]:
    """The table is a random `share` of a graph's nodes. Accuracy with only their own links, and with all."""
    data = load(name)
    order = np.random.default_rng(seed).permutation(len(data.y))
    rows, edges = order[: int(share * len(order))], np.argsort(order)[data.edges]
    table = Dataset(None if data.x is None else data.x[rows], data.y[rows])
    shown = table.per_class(5, seed)
    graphs = (edges[edges.max(axis=1) < len(rows)], 0), (edges, len(order) - len(rows))
    models = (
        Classifier(random_state=seed).fit(table.x, shown, own, outside_nodes=more) for own, more in graphs
    )
    return [table.accuracy(model.transduction_, table.hidden(shown)) for model in models]


def outside_nodes() -> None:
    names = "cora", "pubmed", "amazon_photo", "lastfm_asia", "polblogs"
    runs = {name: [through_outside_nodes(name, 0.3, seed) for seed in SEEDS] for name in names}
    print_table(
        "Links through nodes that the table lacks",
        ["Graph", "Dropped", "Kept"],
        [(name, *np.mean(own, axis=0).tolist()) for name, own in runs.items()],
    )


PARTS = (accuracy, outside_nodes, reading)
