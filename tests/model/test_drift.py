import numpy as np
import polars as pl
import pytest

from fewlabel import Classifier
from fewlabel.model import model as model_module


def table(size, seed, towns=(0.6, 0.3, 0.1)):
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "height": rng.normal(170, 10, size),
            "balance": rng.normal(0, 50, size),
            "income": rng.lognormal(10, 1.5, size),
            "flag": (rng.random(size) < 0.02).astype(int),
            "town": rng.choice(["Leeds", "York", "Hull"], size, p=towns),
        }
    )


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    x, path = table(600, 0), tmp_path_factory.mktemp("drift") / "model"
    y = np.where(np.arange(600) < 30, x["height"] > 170, None)
    Classifier("spreading").fit(x, y).save(path)
    return Classifier.load(path)


def moved(model, rows):
    notes = [note for note in model.label(rows).notes if "moved" in note]
    return notes[0].rpartition(": ")[2].removesuffix(".").split(", ") if notes else []


@pytest.mark.parametrize("size", [1, 12, 50, 3000])
def test_rows_like_the_fitted_ones_have_not_moved(model, size):
    assert not any(moved(model, table(size, seed)) for seed in range(1, 11))


def test_the_columns_that_moved_are_named_the_worst_first(model, monkeypatch):
    monkeypatch.setattr(model_module, "BATCH_ROWS", 70)
    rows = table(500, 1, towns=(0.1, 0.3, 0.6)).with_columns(pl.col("height") + 30)
    assert moved(model, rows) == ["height", "town"]
    assert moved(model, table(500, 2).with_columns(pl.col("balance") * 100)) == ["balance"]
