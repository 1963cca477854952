import numpy as np
import pytest
import torch
from torch import nn

from fewlabel import Classifier, InputError
from fewlabel.methods import GAM, Supervised


def network(inputs, outputs):
    return nn.Sequential(nn.Linear(inputs, 8), nn.BatchNorm1d(8), nn.Dropout(), nn.Linear(8, outputs))


def test_the_trained_module_predicts_as_the_model_does_and_only_its_factory_loads(planted, tmp_path):
    data = planted(size=60)
    Classifier(GAM(network, rounds=1)).fit(100 * data.x, data.y).save(tmp_path / "model")
    model = Classifier.load(tmp_path / "model", modules=network)
    logits = model.module_(torch.tensor(model.encode(100 * data.x))).detach()
    assert np.allclose(logits.softmax(dim=1), model.predict_proba(100 * data.x), atol=1e-5)
    with pytest.raises(InputError, match="same network"):
        Classifier.load(tmp_path / "model", modules=nn.Linear)


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (network, r"GAM\(factory\)"),
        (Supervised(lambda inputs, _: nn.Linear(inputs, 5)), r"\(15, 3\).*\(15, 5\)"),
    ],
)
def test_a_mistake_is_named(method, message, planted):
    with pytest.raises(InputError, match=message):
        Classifier(method).fit(planted().x, planted().y)
