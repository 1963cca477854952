from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.autograd import gradcheck
from torch.func import functional_call

from fewlabel import Classifier, InputError
from fewlabel.data.features import Features
from fewlabel.graph.rules import Clamped, Sources, Spread
from fewlabel.graph.sparse import to_torch
from fewlabel.methods import DeepLP, Poisson, Propagation, Spreading
from fewlabel.methods.deeplp.metrics import SquaredDifferences
from fewlabel.methods.deeplp.network import leave_out_masks
from fewlabel.methods.deeplp.trainer import Trainer
from fewlabel.views.screening import screen_columns

RULES = [Clamped(), Spread(), Sources()]


def network_for(method, problem):
    return Trainer(method.resolved(problem), problem, np.random.default_rng(0)).new_network()


@pytest.mark.parametrize(
    ("rule", "plain"), list(zip(RULES, [Propagation(), Spreading(), Poisson()], strict=True))
)
@pytest.mark.parametrize("edges", ["given", "knn"])
def test_untrained_it_is_plain_propagation(rule, plain, edges, planted):
    problem = planted(size=60).problem
    problem = problem if edges == "given" else replace(problem, dataset=replace(problem.dataset, graph=None))
    method, expected = (
        DeepLP("features", edges, rule, depth=2000, steps=0),
        plain.fit(problem, 0).probabilities,
    )
    assert np.allclose(method.fit(problem, 0).probabilities, expected, atol=1e-4)
    assert np.allclose(
        network_for(method, problem)(torch.tensor(problem.one_hot)[:, None])[15:, 0].detach(),
        expected[15:],
        atol=2e-3,
    )


@pytest.mark.parametrize("rule", RULES)
def test_stacked_masks_equal_one_at_a_time(rule, planted):
    problem = planted(size=30, labels=2).problem
    masks, folds = leave_out_masks(problem.labels, 3, 1, np.random.default_rng(0))
    assert sorted(folds) == list(range(6)) and (masks.sum(axis=(0, 2)) == 5).all()
    network, masks = network_for(DeepLP(rule=rule), problem), torch.tensor(masks)
    assert torch.allclose(
        network(masks), torch.cat([network(mask) for mask in masks.split(1, dim=1)], dim=1), atol=1e-6
    )


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("weights", ["features", "signed", "free"])
def test_gradients_are_right(rule, weights, planted):
    problem = planted(size=9, labels=2, degree=2, agreeing=0.5).problem
    network = network_for(DeepLP(weights, "given", rule, depth=4), problem)
    network.double()
    block = problem.features.blocks[0]
    network.metric.watch(Features((replace(block, values=block.values.astype(float)),)), network.graph.edges)
    network.start, network.facts = network.start.double(), network.facts.double()
    masks = torch.tensor(leave_out_masks(problem.labels, 3, 2, np.random.default_rng(0))[0]).double()
    names, values = zip(
        *((name, (p + 0.1).detach().requires_grad_()) for name, p in network.named_parameters()), strict=True
    )
    assert gradcheck(
        lambda *own: functional_call(network, dict(zip(names, own, strict=True)), masks),
        values,
        fast_mode=True,
        atol=1e-4,
    )


def test_gram_distances_equal_direct_ones():
    points = np.random.default_rng(0).normal(size=(6, 3)).astype(np.float32)
    pairs, theta = np.column_stack(np.triu_indices(6, 1)), torch.tensor([[1.0], [0.5], [2.0]])
    expected = to_torch(np.square(points[pairs[:, 0]] - points[pairs[:, 1]])) @ theta
    assert torch.allclose(SquaredDifferences(points, pairs, "cpu") @ theta, expected, atol=1e-5)


@pytest.mark.parametrize(
    "method", [DeepLP(screen=False), DeepLP(edges="full", screen=False), DeepLP("neural")]
)
def test_a_learned_metric_ignores_noise_columns(method):
    rng, truth = np.random.default_rng(0), np.arange(400) % 2
    x = np.column_stack([truth * 5 + rng.normal(size=400), rng.normal(size=(400, 30))])
    y = np.where(np.arange(300) < 60, truth[:300], -1)
    plain, learned = (
        Classifier(m, random_state=0).fit(x[:300], y) for m in (replace(method, steps=0), method)
    )
    assert learned.score(x[300:], truth[300:]) > plain.score(x[300:], truth[300:]) + 0.03
    if method.weights != "neural":
        assert max(learned.column_weights_, key=learned.column_weights_.get) == "x0"


def test_a_cnn_can_be_the_metric():
    truth = np.arange(40) % 2
    images = (np.random.default_rng(0).normal(size=(40, 1, 8, 8)) + truth[:, None, None, None]).astype(
        np.float32
    )
    model = Classifier(DeepLP("neural", folds=0, steps=1), random_state=0).fit(
        images, np.where(np.arange(40) < 10, truth, -1)
    )
    assert type(model.model_.head.built.spaces[0].space.metric.backbone).__name__ == "CNN"
    assert model.score(images, truth) == 1


def test_signed_weights_learn_that_links_mean_different():
    rng, truth = np.random.default_rng(0), np.arange(200) % 2
    edges, y = 2 * rng.integers(100, size=(800, 2)) + [0, 1], np.where(np.arange(200) < 40, truth, -1)
    model = Classifier(DeepLP("signed"), random_state=0).fit(None, y, graph=edges)
    assert np.mean(model.edge_scores_.scores < 0) > 0.9
    assert np.mean(model.transduction_ == truth) > 0.97


def test_free_weights_fit_the_labels_but_are_not_kept_when_they_do_not_help(planted):
    data = planted(agreeing=1 / 3, labels=15)
    forced, checked = (
        Classifier(DeepLP("free", folds=n), random_state=0).fit(None, data.y, graph=data.edges)
        for n in (0, 3)
    )
    assert forced.history_[-1]["leave_out_loss"] < forced.history_[0]["leave_out_loss"] / 2
    assert not checked.history_


def test_screening_finds_the_columns_that_predict_each_other(planted):
    assert (screen_columns(planted(size=900, gap=2).x) > 0.5).tolist() == [True] * 6 + [False] * 6
    assert screen_columns(np.random.default_rng(0).normal(size=(900, 12))) is None


def test_a_large_fully_connected_graph_is_refused():
    with pytest.raises(InputError, match="at most 3,000 rows"):
        Classifier(DeepLP(edges="full")).fit(np.random.default_rng(0).random((3001, 2)), np.arange(3001) % 2)
