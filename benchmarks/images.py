"""The GAM paper's Table 3: a CNN on few labelled images, tested on images that the fit never saw."""

import io
from functools import cache

import numpy as np
import polars as pl
from PIL import Image

from benchmarks.datasets import folder
from benchmarks.harness import figure, print_table, remembered, save_plot
from fewlabel import Classifier
from fewlabel.data.datasets.preprocess import contrast_normalise, to_unit_range, zca_whiten
from fewlabel.methods import GAMStar, Supervised
from fewlabel.nn import Adversarial, Entropy, Schedule

LABELS = {"cifar10": 4000, "svhn": 1000}
VALIDATION = 1000
PENALTIES = {"": (), " + VAT": (Adversarial(),), " + VATENT": (Adversarial(), Entropy())}
# Stretcu et al., Table 3.
PAPER = {
    "CNN": (62.57, 72.33),
    "CNN + VAT": (64.37, 70.26),
    "CNN + VATENT": (66.73, 81.86),
    "CNN + GAM*": (69.27, 83.43),
    "CNN + VAT + GAM*": (69.64, 85.47),
    "CNN + VATENT + GAM*": (67.29, 84.63),
}


@cache
def images(name):
    """Training images and labels, whose last rows serve for validation, then test images and labels."""
    table = pl.read_parquet(folder() / "image" / f"{name}.parquet")
    pixels = np.stack([np.asarray(Image.open(io.BytesIO(data)).convert("RGB")) for data in table["image"]])
    pixels, labels = (
        pixels.transpose(0, 3, 1, 2),
        np.unique(table["label"].to_numpy(), return_inverse=True)[1],
    )
    if name == "svhn":
        # Neighbouring rows can share a photo, so the split goes by position.
        x, test = to_unit_range(pixels), np.arange(len(labels)) >= 0.8 * len(labels)
    else:
        x, test = contrast_normalise(pixels), (table["split"] == "test").to_numpy()
        x = zca_whiten(x, x[~test])
    return x[~test], labels[~test], x[test], labels[test]


@remembered
def fit(name, method, most_rows):
    x, y, test_x, test_y = images(name)
    rows = np.random.default_rng(0).permutation(len(y) - VALIDATION)[:most_rows]
    rows = np.concatenate([rows, np.arange(len(y) - VALIDATION, len(y))])
    position = np.arange(len(rows))
    labels = np.where(position < LABELS[name], y[rows], -1)
    validation = np.where(position >= len(rows) - VALIDATION, y[rows], -1)
    model = Classifier(method, random_state=0).fit(x[rows], labels, validation=validation)
    rounds = [100 * record["validation_accuracy"] for record in model.history_]
    return {"test": 100 * model.score(test_x, test_y), "rounds": rounds}


def schedule(steps):
    return Schedule(steps, learning_rate=0.001, batch_size=128, check_every=100)


def compare(title, methods, most_rows):
    rows = (
        [label, *(fit(name, m, most_rows)["test"] for name in LABELS), *PAPER[label]]
        for label, m in methods.items()
    )
    print_table(title, ["Model", "CIFAR-10", "SVHN", "Paper, CIFAR-10", "Paper, SVHN"], rows)


def short():
    methods = {
        "CNN": Supervised(schedule=schedule(2000)),
        "CNN + GAM*": GAMStar(rounds=8, schedule=schedule(200)),
    }
    compare("Table 3, short schedule", methods, 25_000)
    drawing, axes = figure(1, 2)
    for axis, name in zip(axes[0], LABELS, strict=True):
        axis.plot(fit(name, methods["CNN + GAM*"], 25_000)["rounds"], marker="o")
        axis.set(title=f"{name}, CNN + GAM*", xlabel="Round", ylabel="Validation accuracy, %")
    save_plot(drawing, "gam-image-rounds")


def full():
    """All six rows. It takes days on two CPU cores, so it runs only when named."""
    methods = {f"CNN{label}": Supervised(None, extra, schedule(20_000)) for label, extra in PENALTIES.items()}
    for label, extra in PENALTIES.items():
        methods[f"CNN{label} + GAM*"] = GAMStar(rounds=30, penalties=extra, schedule=schedule(1500))
    compare("Table 3, full schedule", methods, None)


PARTS = (short,)
