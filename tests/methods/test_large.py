"""The plans for large inputs, on small ones with the thresholds lowered."""

import numpy as np
import pytest
import torch

from fewlabel import Classifier
from fewlabel.methods import GAM, DeepLP, Supervised
from fewlabel.methods.auto import large
from fewlabel.methods.deeplp import options, trainer
from fewlabel.nn import Schedule, batching


@pytest.fixture(autouse=True)
def low_thresholds(monkeypatch):
    for module, name in [
        (large, "MOST_ROWS"),
        (large, "MOST_EDGES"),
        (options, "MOST_ROWS"),
        (trainer, "MOST_ROWS"),
    ]:
        monkeypatch.setattr(module, name, 300)
    monkeypatch.setattr(batching, "FULL_BATCH_ROWS", 300)
    monkeypatch.setattr("fewlabel.methods.network.FULL_BATCH_ROWS", 300)


@pytest.mark.parametrize("features", [True, False])
@pytest.mark.parametrize(
    "method",
    ["auto", DeepLP(), Supervised(), GAM(rounds=2, schedule=Schedule(30, batch_size=64))],
    ids=["auto", "deeplp", "supervised", "gam"],
)
def test_links_still_do_the_work(method, features, planted, tmp_path):
    data = planted(size=900, gap=0.6, labels=10)
    model = Classifier(method, random_state=0).fit(data.x if features else None, data.y, data.edges)
    assert data.accuracy(model) > 0.88
    model.save(tmp_path / "model")
    links = [(900, row) for row in range(101, 200, 3)]
    new = Classifier.load(tmp_path / "model").label(np.zeros((1, 12)) if features else None, links, rows=1)
    assert new.labels.tolist() == [2]


def test_the_loop_works_on_a_sampled_fit(planted):
    data = planted(size=900, labels=10)
    model = Classifier(effort="fast", random_state=0).fit(data.x, data.y, data.edges)
    assert len(set(model.suggest(10)) - set(range(30))) == 10
    assert model.insights.evaluate(folds=2).scores["auto"].accuracy.value > 0.85


def test_a_sampled_neighbourhood_is_bounded_and_right_on_average(planted):
    problem = planted(size=400, degree=30).problem
    source, rows = batching.Batcher(problem.features.matrix, problem.graph, 2, "cpu"), torch.tensor([7, 3])

    def smoothed(batch):
        return (batch.links[1] @ (batch.links[0] @ batch.features))[batch.wanted]

    torch.manual_seed(0)
    batches = [source.batch(rows, sampled=True) for _ in range(300)]
    assert max(len(batch.features) for batch in batches) == 2 * 11 * 6
    assert torch.allclose(sum(map(smoothed, batches)) / 300, smoothed(source.batch(rows)), atol=0.04)
