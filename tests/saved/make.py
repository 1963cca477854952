"""Saves a model of each kind in today's format: python tests/saved/make.py

Files that exist are never replaced, since they stand for the models that users have kept.
"""

import json
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse
from torch import nn

from fewlabel import Classifier
from fewlabel.graph.rules import Clamped, Sources, Spread
from fewlabel.method_names import METHOD_NAMES
from fewlabel.methods import GAM, Auto, DeepLP, Supervised
from fewlabel.methods.auto.plan import Plan
from fewlabel.model.file import VERSION
from fewlabel.model.networks import TrainedNetwork
from fewlabel.nn import CNN, GAT, MLP, Schedule

FITTED, NEW = 30, 6


def network(inputs, outputs):
    return nn.Sequential(nn.Linear(inputs, 4), nn.ReLU(), nn.Linear(4, outputs))


def rows(form):
    """The fitted rows and then the new ones. They come from arithmetic, so no library can change them."""
    places = np.arange(FITTED + NEW)
    kinds = places % 3
    x = np.sin(np.outer(places + 1, [1.1, 2.3, 3.7, 5.9])) + 2 * np.eye(3, 4)[kinds]
    if form == "table":
        return pl.DataFrame(
            {
                "size": x[:, 0],
                "colour": [["red", "green", "blue"][kind] for kind in kinds],
                "day": [date(2024, 1, 1) + timedelta(int(40 * value)) for value in x[:, 1]],
                "note": [
                    f"pet{row % 3} " * (1 + row % 4) + f"word{row % 7} " * (1 + row % 5) for row in places
                ],
                "vector": x,
            }
        )
    pictures = np.tile(60 * (x + 1), 12).astype(np.uint8).reshape(-1, 4, 4, 3)
    return {"array": x, "counts": sparse.csr_array(x.clip(0)), "images": pictures, "none": None}[form]


def links(start, end):
    return [(row, row - step) for row in range(start, end) for step in (3, 6, 7)[: row // 7]]


def new_rows(model, form, linked):
    new = None if form == "none" else rows(form)[FITTED:]
    return model.label(new, links(FITTED, FITTED + NEW) if linked else None, rows=NEW)


def fitted_state(model):
    state = {
        "classes": model.classes_.tolist(),
        "explanation": model.explanation_,
        "history": list(model.history_),
        "column_weights": model.column_weights_,
        "extra": model.extra_,
    }
    if not hasattr(model, "transduction_"):  # Only format 1 held these.
        return state
    return state | {
        "transduction": model.transduction_.tolist(),
        "source": model.label_source_.tolist(),
        "suspects": model.suspects_.tolist(),
        "confidence": model.label_distributions_.max(axis=1).tolist(),
        "edge_scores": model.edge_scores_ and model.edge_scores_.scores.tolist(),
    }


CASES = {name: (name, "array", True) for name in METHOD_NAMES} | {
    "auto-table": (Auto(Plan(width=4)), "table", False),
    "auto-counts": ("auto", "counts", False),
    "auto-links": ("auto", "none", True),
    "auto-images": ("auto", "images", False),
    "deeplp-columns": (DeepLP(rule=Spread()), "array", False),
    "deeplp-neural": (DeepLP("neural", rule=Clamped(), encoder=MLP((4,))), "array", False),
    "gam-paper": (GAM.paper(MLP((4,))), "counts", True),
    "deeplp-sources": (DeepLP(rule=Sources()), "none", True),
    "gat": (Supervised(GAT(2, 2)), "array", True),
    "cnn": (Supervised(CNN(), schedule=Schedule(20, 0.001)), "images", False),
    "own-module": (Supervised(network), "array", False),
}


def fit(method, form, linked):
    y = ["cat", "dog", "hen"] * 3 + [None] * (FITTED - 9)
    types = {"note": "text"} if form == "table" else None
    model = Classifier(method, text_model=None, image_model=None, column_types=types, random_state=0)
    return model.fit(None if form == "none" else rows(form)[:FITTED], y, links(0, FITTED) if linked else None)


def make(path, method, form, linked):
    model = fit(method, form, linked)
    if isinstance(head := model.model_.head, TrainedNetwork):
        for array in head.members[0].values():  # Coarse weights pack well in a repository.
            array[:] = (array * 32).round() / 32
    model.save(path, {"id": "name"})
    model = Classifier.load(path, modules=network)
    expected = {"form": form, "linked": linked, "state": fitted_state(model)}
    expected["new"] = new_rows(model, form, linked).probabilities.tolist()
    path.with_suffix(".json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    folder = Path(__file__).parent / f"format-{VERSION}"
    folder.mkdir(exist_ok=True)
    for name, case in CASES.items():
        if not (path := folder / f"{name}.fewlabel").exists():
            make(path, *case)
