"""Models that earlier releases saved. They must open whole in every later one, so never make them again."""

import json
from pathlib import Path
from runpy import run_path
from types import SimpleNamespace

import numpy as np
import pytest

from fewlabel import Classifier

FOLDER = Path(__file__).parent
make = SimpleNamespace(**run_path(FOLDER / "make.py"))


@pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*/*.fewlabel")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_it_opens_whole_and_predicts_as_it_did(path, tmp_path):
    expected = json.loads(path.with_suffix(".json").read_text())
    Classifier.load(path, modules=make.network).save(tmp_path / "again")
    for model in (Classifier.load(own, modules=make.network) for own in (path, tmp_path / "again")):
        assert make.fitted_state(model) == expected["state"]
        predicted = make.new_rows(model, expected["form"], expected["linked"]).probabilities
        # Processors differ in how they break ties between neighbours, and some run the CNN in half-width.
        assert np.allclose(predicted, expected["new"], atol=0.03)


@pytest.mark.parametrize("name", make.CASES)
def test_a_model_of_each_kind_predicts_as_its_saved_copy_does(name, tmp_path):
    method, form, linked = make.CASES[name]
    model = make.fit(method, form, linked)
    model.save(tmp_path / "model")
    copy = Classifier.load(tmp_path / "model", modules=make.network)
    assert np.array_equal(*(make.new_rows(own, form, linked).probabilities for own in (model, copy)))
    assert copy.get_params(deep=False) == model.get_params(deep=False)
