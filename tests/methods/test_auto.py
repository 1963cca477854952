import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch
from scipy import sparse
from sklearn.datasets import load_iris, make_blobs, make_moons

from fewlabel import Classifier, Graph, InputError
from fewlabel.evidence.evidence import one_hot
from fewlabel.methods.auto.large import sample_rows
from fewlabel.methods.auto.learners import Ridge
from fewlabel.methods.auto.masks import Masks
from fewlabel.methods.auto.panel import panel
from fewlabel.methods.auto.plan import Plan
from fewlabel.methods.auto.stages import stages
from fewlabel.views.link_trust import link_trust
from fewlabel.views.views import views_of


def fitted(x, y, graph=None, **options):
    return Classifier(random_state=0, **options).fit(x, y, graph=graph)


def first_of_each(truth, counts):
    y = np.full(len(truth), -1)
    for code, count in enumerate(counts):
        y[np.flatnonzero(truth == code)[:count]] = code
    return y


def test_ridge_equals_its_closed_form(planted):
    problem = planted().problem
    x, masks = problem.features.matrix, Masks.of(problem, 5, np.random.default_rng(0))
    known = x[:15] - x[:15].mean(axis=0)
    slopes = np.linalg.solve(
        known.T @ known + known.var(axis=0).sum() * np.eye(12), known.T @ problem.one_hot[:15]
    )
    assert np.allclose(Ridge(x)(masks)[0].T, (x - x[:15].mean(axis=0)) @ slopes + 1 / 3, atol=0.01)


def test_no_learner_sees_a_label_that_its_mask_hides(planted, monkeypatch):
    """With the mixing weights held at their prior, hidden labels can be swapped without any trace."""
    monkeypatch.setattr(
        "fewlabel.methods.auto.mixing.fit_weights", lambda s, c, prior: np.append(prior, [0, 0, 0])
    )
    problem, rng = planted(labels=20).problem, np.random.default_rng(0)
    views, masks = views_of(problem.dataset, 16), Masks.of(problem, 5, rng)
    codes = np.where(masks.hidden_in == 1, (masks.codes + 1) % 3, masks.codes)
    swapped = replace(
        masks, codes=codes, shown=torch.tensor(one_hot(codes, 3).T) * masks.shown.sum(1, keepdim=True)
    )
    plan = Plan(metric=False, rounds=2)
    before, after = (
        list(stages(problem, views, panel(problem.dataset, views, m, plan, 0), m, plan))[-1].logits
        for m in (masks, swapped)
    )
    assert np.allclose(before[1], after[1], atol=0.1) and not np.allclose(before[0], after[0], atol=0.5)


@pytest.mark.parametrize("effort", ["fast", "normal", "best"])
def test_good_links_help_and_it_says_so(effort, planted):
    data = planted(gap=0.8)
    model = fitted(sparse.csr_array(data.x), data.y, data.edges, effort=effort)
    assert data.accuracy(model) > max(0.9, data.accuracy(fitted(data.x, data.y)) + 0.1)
    assert 4 <= int(re.search(r"about (\d+)% of links look misleading", model.explanation_)[1]) <= 16


def test_random_links_do_no_harm(planted):
    def gain(seed):
        data = planted(size=600, agreeing=1 / 3, degree=10, seed=seed)
        return data.accuracy(fitted(data.x, data.y, data.edges)) - data.accuracy(fitted(data.x, data.y))

    assert np.mean([gain(seed) for seed in range(5)]) > -0.01


def test_links_that_regularly_join_different_classes_help(planted):
    data = planted(size=600, gap=0.8, agreeing=0, degree=8, labels=10)
    assert data.accuracy(fitted(data.x, data.y, data.edges)) > data.accuracy(fitted(data.x, data.y)) + 0.15


def test_good_links_carry_useless_features(planted):
    data = planted(size=900, gap=0, labels=10)
    assert data.accuracy(fitted(data.x, data.y, data.edges)) > 0.9


def test_trust_needs_no_labels_to_doubt_random_links(planted):
    data = planted(size=600, gap=3, agreeing=0.5, degree=8)
    graph = Graph.from_edges(data.edges, 600)
    trust = link_trust(graph, data.problem.features.matrix, np.random.default_rng(0))
    heads, tails = data.truth[graph.edges].T
    assert trust[heads == tails].sum() / trust.sum() > 0.85


@pytest.mark.parametrize("size", [400, 3000])
def test_one_label_a_class_follows_curved_clusters(size):
    x, truth = make_moons(size, noise=0.05, random_state=0)
    model = fitted(x, first_of_each(truth, [1, 1]))
    assert np.mean(model.transduction_ == truth) > 0.94
    assert not len(model.suspects_)


@pytest.mark.parametrize(
    ("sizes", "counts"),
    [
        ([200, 200], [9, 1]),
        ([380, 20], [5, 5]),
        ([380, 20], [1, 1]),
        ([2980, 30], [1, 1]),
        ([380, 20], [19, 1]),
    ],
)
def test_clear_clusters_are_found_whatever_their_sizes_and_labels(sizes, counts):
    x, truth = make_blobs(sizes, centers=[[0, 0, 0], [8, 8, 8]], random_state=0)
    assert np.mean(fitted(x, first_of_each(truth, counts)).transduction_ == truth) > 0.99


def test_known_class_shares_are_met():
    x, truth = make_blobs([450, 50], centers=[[0, 0], [2, 0]], random_state=0)
    y = np.array(["a", "b", None])[first_of_each(truth, [4, 4])]
    model = fitted(x, y, class_shares={"a": 9, "b": 1})
    assert model.label_distributions_.mean(axis=0) == pytest.approx([0.9, 0.1], abs=0.02)
    with pytest.raises(InputError, match="leave nothing for b"):
        fitted(x, y, class_shares={"a": 1})


def test_identical_distributions_get_confidence_near_one_half():
    x = np.random.default_rng(0).normal(size=(600, 5))
    model = fitted(x, first_of_each(np.arange(600) % 2, [30, 30]))
    assert model.label_distributions_[60:].max(axis=1).mean() < 0.62
    assert model.explanation_ == "Nothing predicted the held-out labels."


def test_confidence_matches_accuracy(planted):
    data = planted(size=1500, gap=1, labels=40)
    model = fitted(data.x, data.y)
    assert model.label_distributions_[data.y < 0].max(axis=1).mean() == pytest.approx(
        data.accuracy(model), abs=0.06
    )


def test_offsets_units_and_gaps_change_little(planted):
    data = planted(gap=2.5)
    clean = fitted(data.x, data.y).transduction_
    gaps = np.where(np.random.default_rng(0).random(data.x.shape) < 0.02, np.nan, data.x)
    assert np.array_equal(fitted(data.x + 1e6, data.y).transduction_, clean)
    assert np.array_equal(fitted(data.x * np.append(np.ones(11), 1e6), data.y).transduction_, clean)
    assert np.mean(fitted(gaps, data.y).transduction_ == clean) > 0.97
    vectors = [fitted(pl.DataFrame({"v": data.x + offset}), data.y).transduction_ for offset in (0, 1e4)]
    assert np.array_equal(*vectors)


@pytest.mark.parametrize("labels", [10, 80])
def test_a_wrong_label_is_kept_and_listed_even_when_every_row_is_labelled(labels, planted):
    data = planted(gap=4, labels=labels)
    data.y[0] = 1
    model = fitted(data.x, data.y)
    assert model.transduction_[0] == 1 and model.suspects_.tolist() == [0]
    new = planted(gap=4, seed=1)
    assert model.score(new.x, new.truth) > 0.98


def test_classes_of_several_clusters_are_labelled_as_well_as_by_spreading():
    x, cluster = make_blobs(6000, 16, centers=30, center_box=(-2.2, 2.2), random_state=0)
    truth, y = cluster % 10, first_of_each(cluster % 10, [10] * 10)
    spread = Classifier("spreading").fit(x, y).transduction_
    assert np.mean(fitted(x, y).transduction_ == truth) > np.mean(spread == truth) - 0.01


def test_many_classes():
    x, truth = make_blobs(900, 20, centers=150, random_state=0)
    assert np.mean(fitted(x, first_of_each(truth, [1] * 150), effort="fast").transduction_ == truth) > 0.97


def test_links_to_fitted_rows_help_new_rows(planted):
    data = planted(size=600, gap=0.8)
    old = data.edges[(data.edges < 480).all(axis=1)]
    model = fitted(data.x[:480], data.y[:480], old)
    linked = np.mean(model.predict(data.x[480:], graph=data.edges) == data.truth[480:])
    assert linked > max(0.9, model.score(data.x[480:], data.truth[480:]) + 0.1)


@pytest.mark.parametrize("labels", [10, 200])
def test_a_large_table_is_labelled_from_a_sample(labels, planted, monkeypatch):
    monkeypatch.setattr("fewlabel.methods.auto.large.MOST_ROWS", 300)
    data = planted(size=900, gap=4, labels=labels)
    data.y[28] = 0
    model = fitted(data.x, data.y)
    assert len(sample_rows(model.insights.problem)) == 300
    assert data.accuracy(model) > 0.98 and model.suspects_.tolist() == [28]


def test_an_idle_category_does_little_harm():
    x, truth = load_iris(return_X_y=True)
    table = pl.DataFrame(x).with_columns(idle=np.random.default_rng(0).choice(list("abcd"), 150))
    assert np.mean(fitted(table, first_of_each(truth, [5] * 3)).transduction_ == truth) > 0.92


def test_clusters_that_no_label_reaches_get_little_confidence():
    kind = np.arange(400) % 20
    y = np.where((kind < 4) & (np.arange(400) < 100), kind % 2, -1)
    confidence = fitted(pl.DataFrame({"kind": [chr(97 + k) for k in kind]}), y).label_distributions_.max(
        axis=1
    )
    assert confidence[kind >= 4].max() < 0.7 and confidence[kind < 4].min() > 0.85


def test_copies_of_a_row_make_no_hubs_and_swamp_no_sample(planted, monkeypatch):
    monkeypatch.setattr("fewlabel.views.rescaling.SAMPLE", 1001)
    data = planted(size=2000, gap=4, labels=8)
    data.x[24::2], data.truth[24::2] = data.x[0], data.truth[0]
    model = Classifier(effort="fast", random_state=0).fit(data.x, data.y)
    assert data.accuracy(model) > 0.98
    view = views_of(model.insights.problem.dataset, 64).features[0]
    assert np.diff(view.neighbours.adjacency.indptr).max() < 150


def test_the_folds_of_an_evaluation_build_no_predictor(planted, monkeypatch):
    data = planted()
    model = Classifier(effort="fast", random_state=0).fit(data.x, data.y)
    monkeypatch.delattr("fewlabel.methods.auto.heads.distilled")
    assert len(model.insights.evaluate().rows) == 15
