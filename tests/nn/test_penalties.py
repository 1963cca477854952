import numpy as np
import pytest
import torch

from fewlabel import Graph
from fewlabel.evidence.evidence import one_hot
from fewlabel.nn import MLP, Adversarial, Agreement, Entropy, PairWeights, Schedule
from fewlabel.nn.agreement import balanced_pairs
from fewlabel.nn.batching import Batcher
from fewlabel.nn.learner import Learner, Step
from fewlabel.nn.penalties import pair_penalties
from fewlabel.nn.training import optimise
from fewlabel.runtime.devices import seeded

RNG = np.random.default_rng(0)
GRAPH = Graph.from_edges(RNG.integers(30, size=(120, 2)), 30)
LABELS = np.where(RNG.random(30) < 0.5, RNG.integers(3, size=30), -1)
X = RNG.normal(size=(30, 4)).astype(np.float32)


def step_of(backbone, batch_size=None):
    with seeded(0, "cpu"):
        learner = Learner(backbone, Batcher(X, None, 0, "cpu"), 3)
    return Step(learner.network, learner.inputs, batch_size, whole=batch_size is None)


def gradient(loss, step):
    parts = torch.autograd.grad(
        loss, list(step.network.parameters()), retain_graph=True, materialize_grads=True
    )
    return torch.cat([part.flatten() for part in parts])


@pytest.mark.parametrize("hidden", [False, True])
def test_pair_terms_have_the_gradient_of_the_papers_loss(hidden):
    step, targets = step_of(MLP((5,), dropout=0)), one_hot(LABELS, 3)
    agreement, lambdas = RNG.random(GRAPH.edge_count), {2: 0.3, 1: 2.0, 0: 0.7}
    outputs = (step.hidden if hidden else step.probabilities)(step.inputs.rows)
    kinds = (LABELS[GRAPH.edges] >= 0).sum(axis=1)
    expected = 0
    for (i, j), g, kind in zip(GRAPH.edges, agreement, kinds, strict=True):
        distances = [(outputs[i] - outputs[j]).square().sum()]
        if kind and not hidden:
            distances = [
                (torch.tensor(targets[a]) - outputs[b]).square().sum()
                for a, b in ((i, j), (j, i))
                if LABELS[a] >= 0
            ]
        expected += lambdas[kind] * g * sum(distances) / len(distances) / np.sum(kinds == kind)
    terms = pair_penalties(GRAPH, agreement, targets, PairWeights(0.3, 2.0, 0.7), hidden, "cpu")
    assert torch.allclose(
        gradient(sum(term(step) for term in terms), step), gradient(expected, step), atol=1e-5
    )


def test_mini_batches_estimate_the_full_loss():
    terms = pair_penalties(GRAPH, np.ones(GRAPH.edge_count), one_hot(LABELS, 3), PairWeights(), False, "cpu")
    whole, batched = step_of(MLP((5,), dropout=0)), step_of(MLP((5,), dropout=0), batch_size=8)
    with seeded(0, "cpu"):
        for term in [*terms, Entropy()]:
            assert np.mean([term(batched).item() for _ in range(300)]) == pytest.approx(
                term(whole).item(), rel=0.07
            )


def test_the_adversarial_change_hurts_more_than_a_random_one():
    step = step_of(MLP((), dropout=0))
    before, radius = step.probabilities(step.inputs.rows), 0.1 * np.sqrt(np.square(X).sum(axis=1).mean())
    with seeded(0, "cpu"):
        noise = radius * torch.nn.functional.normalize(torch.randn(30, 4))
        after = (torch.tensor(X) + noise) @ step.network.head.weight
        random = (before * (before.log() - after.log_softmax(dim=1))).sum(dim=1).mean()
        assert Adversarial()(step) > 1.5 * random > 0


def test_pairs_are_balanced_and_topped_up_with_non_edges():
    labels = np.repeat([0, 1], 15)
    edges = np.array([(i, i + 1) for i in range(29)])
    pairs = balanced_pairs(labels, Graph.from_edges(edges, 30), np.random.default_rng(0))
    agree = labels[pairs[:, 0]] == labels[pairs[:, 1]]
    assert agree.sum() == (~agree).sum() == 28
    assert np.sum(np.abs(pairs[:, 0] - pairs[:, 1]) == 1) == 29


@pytest.mark.parametrize("untrained", [0, 1])
def test_agreement_is_constant_until_it_can_be_trained(untrained):
    labels = np.array([0, 1] + [-1] * 28)
    assert (Agreement(untrained=untrained).score(GRAPH, labels, X, GRAPH, "cpu") == untrained).all()


def test_training_equals_pytorchs_adam_and_keeps_the_best_checkpoint():
    ours, theirs = torch.nn.Linear(4, 1), torch.nn.Linear(4, 1)
    theirs.load_state_dict(ours.state_dict())
    scores = iter([0, 5, 1])
    optimise(ours, lambda: ours(torch.tensor(X)).square().mean(), Schedule(30), lambda: next(scores))
    adam = torch.optim.Adam(theirs.parameters(), 0.01, weight_decay=5e-4)
    for _ in range(20):
        adam.zero_grad()
        theirs(torch.tensor(X)).square().mean().backward()
        adam.step()
    assert torch.allclose(ours.weight, theirs.weight, atol=1e-6)
