from dataclasses import replace

import numpy as np
import pytest
import torch
from torch_geometric.nn.models import GraphSAGE

from fewlabel import Classifier, InputError
from fewlabel.methods import GAM, NGM, GAMStar, Permanent, Revised, Supervised
from fewlabel.methods.network import Workbench
from fewlabel.nn import GAT, MLP, Adversarial, Agreement, Entropy, Schedule

QUICK = GAM("mlp", rounds=3, schedule=Schedule(25, 0.02))


def fitted(method, data, graph=True):
    return Classifier(method, random_state=0).fit(data.x, data.y, graph=data.edges if graph else None)


def test_gam_beats_its_backbone_and_learns_which_edges_agree(planted):
    data = planted(gap=1, agreeing=0.8)
    model = fitted(GAM("mlp"), data)
    assert data.accuracy(model) > data.accuracy(fitted(Supervised("mlp"), data)) + 0.08
    data = planted(gap=2, agreeing=0.6)
    model = fitted(GAM("mlp"), data)
    heads, tails = data.truth[model.edge_scores_.pairs].T
    assert (
        model.edge_scores_.scores[heads == tails].mean()
        > model.edge_scores_.scores[heads != tails].mean() + 0.1
    )
    assert [record["round"] for record in model.history_] == list(range(11))


def test_gam_survives_wrong_edges_that_ruin_ngm(planted):
    data = planted(agreeing=0.05, degree=12)
    assert data.accuracy(fitted(GAM("mlp"), data)) > 0.8 > data.accuracy(fitted(NGM("mlp"), data))


@pytest.mark.parametrize(
    "method",
    [
        replace(GAM.paper("mlp"), rounds=2, self_labels=Permanent(30, quotas=True)),
        replace(QUICK, backbone=GAT(2, 8)),
        replace(QUICK, hidden=True),
        replace(QUICK, penalties=(Adversarial(), Entropy())),
        replace(QUICK, agreement=Agreement("gcn", aggregator="product", uses_weight=True)),
        replace(QUICK, agreement=Agreement(aggregator=lambda a, b: torch.cat([a * b, a + b], dim=1))),
        replace(
            QUICK,
            schedule=Schedule(40, batch_size=32),
            agreement=Agreement(schedule=Schedule(20, batch_size=32)),
        ),
        replace(QUICK, backbone="gcn", schedule=Schedule(20, batch_size=32), penalties=(Adversarial(),)),
        replace(QUICK, backbone=lambda inputs, outputs: torch.nn.Linear(inputs, outputs)),
        replace(QUICK, backbone=lambda inputs, outputs: GraphSAGE(inputs, 16, 2, outputs)),
        GAMStar("mlp", rounds=3, penalties=(Adversarial(),)),
        NGM("mlp", hidden=True),
    ],
)
def test_the_parts_combine_and_label_new_rows(method, planted):
    data, new = planted(size=120, gap=2), planted(size=60, gap=2, seed=1)
    model = fitted(method, data)
    assert data.accuracy(model) > 0.8
    assert np.mean(model.predict(new.x, graph=new.edges + 120) == new.truth) > 0.8


def test_an_mlp_is_one_network_that_keeps_no_rows(planted):
    data = planted()
    model = fitted(QUICK, data)
    assert len(model.model_.head.members) == 1
    assert np.allclose(model.predict_proba(data.x)[15:], model.label_distributions_[15:], atol=1e-5)


def test_the_default_backbone_follows_the_graph(planted):
    problem = planted(size=60).problem
    bare = replace(problem, dataset=replace(problem.dataset, graph=None))
    assert [type(Workbench(own, None).backbone).__name__ for own in (problem, bare)] == ["GCN", "MLP"]


def test_images_go_through_a_cnn_in_batches():
    rng, truth = np.random.default_rng(0), np.arange(80) % 2
    images = rng.normal(size=(80, 1, 8, 8)).astype(np.float32)
    images[truth == 1, :, :4] += 2
    quick = Schedule(15, 0.001, batch_size=16)
    model = Classifier(
        GAMStar(rounds=1, average=1, schedule=quick, agreement=Agreement(schedule=quick)), random_state=0
    )
    assert (
        model.fit(images[:60], np.where(np.arange(60) < 10, truth[:60], -1)).score(images[60:], truth[60:])
        > 0.9
    )


def test_permanent_labels_take_the_surest_rows_and_keep_them(planted):
    problem = planted(size=9, labels=1).problem
    sureness = np.array([1, 1, 1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.35])
    predicted = np.array([0, 1, 2, 0, 0, 0, 1, 2, 2])
    probabilities = np.where(np.eye(3)[predicted], sureness[:, None], (1 - sureness[:, None]) / 2)

    def chosen(labeller, previous):
        return labeller.targets(problem, probabilities, previous, problem.graph, 1)

    first = chosen(Permanent(3), np.zeros((9, 3)))
    assert np.flatnonzero(first.any(axis=1)).tolist() == [3, 4, 5]
    assert np.flatnonzero(chosen(Permanent(3), first).any(axis=1)).tolist() == [3, 4, 5, 6, 7]
    assert np.flatnonzero(chosen(Permanent(3, quotas=True), 0 * first).any(axis=1)).tolist() == [3, 6, 7]
    assert np.flatnonzero(chosen(Revised(share=0.3, smoothing=0), first).any(axis=1)).tolist() == [3, 6, 7]


@pytest.mark.parametrize(
    ("backbone", "message"),
    [("rnn", "choose from mlp"), ("cnn", "needs images"), (MLP().build((1,), 2), "Pass a function")],
)
def test_a_wrong_backbone_is_explained(backbone, message, planted):
    with pytest.raises(InputError, match=message):
        fitted(Supervised(backbone), planted(size=30))
