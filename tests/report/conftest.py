from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from fewlabel import Classifier
from fewlabel.report import write_report

MARKUP = "<b>&lt;</b></script><img src=x onerror=alert(1)>%{x}"


@pytest.fixture(scope="session")
def marked(tmp_path_factory):
    """A report with markup in its title, cells, row names, a column name and a class name."""
    rng, truth = np.random.default_rng(0), np.arange(120) % 2
    x = rng.normal(size=(120, 2)) + 5 * truth[:, None]
    table = pl.DataFrame({MARKUP: x[:, 0], "y": x[:, 1], "note": [MARKUP] * 119 + ["other"]})
    y = [(MARKUP, "plain")[code] for code in truth[:50]] + [None] * 70
    y[0] = "plain"
    edges = [(i, i + 2) for i in range(118)] + [(2, 3)]
    model = Classifier(effort="fast", closed=True, random_state=0).fit(table, y, graph=edges)
    model.history_ = ({"round": 0, "held_out_accuracy": 0.9}, {"round": 1, "held_out_accuracy": 0.95})
    model.column_weights_ = {MARKUP: 0.6, "y": 0.4}
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(model, path, table, [f"<i>{row}</i>" for row in range(120)], MARKUP)
    return SimpleNamespace(model=model, path=path, markup=MARKUP)
