"""The same information in another form gets the same labels."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_digits, make_moons

from fewlabel import Classifier, Graph, InputError
from fewlabel.encoders.encoder import EncoderOptions, fit_encoder
from fewlabel.methods.stacking import fit_weights
from fewlabel.views.offers import offers
from fewlabel.views.one_hot import one_hot_runs
from fewlabel.views.relevance import agreement

CONTAINERS = pytest.mark.parametrize("container", [np.array, pl.DataFrame, sparse.csr_array])


def fitted(x, truth, labels, graph=None):
    y = np.full(len(truth), -1)
    for code in np.unique(truth):
        y[np.flatnonzero(truth == code)[:labels]] = code
    return Classifier(text_model=None, random_state=0).fit(x, y, graph)


def accuracy(x, truth, labels, graph=None):
    return np.mean(fitted(x, truth, labels, graph).transduction_ == truth)


def counts(rng, truth):
    """Half of the cells are filled, and the rows' totals differ far more than their classes do."""
    rates = rng.lognormal(size=200) * rng.lognormal(0, 0.4, (3, 200))[truth]
    return rng.poisson(rates * rng.lognormal(0, 1, (len(truth), 1)))


def names(rng, size):
    return [f"first{one} last{other}" for one, other in rng.integers(20, size=(size, 2))]


@CONTAINERS
def test_counts_are_counts_in_any_container(container, tmp_path):
    truth = np.arange(600) % 3
    x = counts(np.random.default_rng(0), truth)
    model = fitted(container(x[:300]), truth[:300], 2)
    model.save(tmp_path / "model")
    assert np.mean(model.transduction_ == truth[:300]) > 0.95
    assert Classifier.load(tmp_path / "model").score(container(x[300:]), truth[300:]) > 0.95


@CONTAINERS
def test_an_idle_one_hot_category_does_not_hide_the_measurements(container):
    rng, truth = np.random.default_rng(0), np.arange(500) % 2
    measures = 20 + rng.normal(size=(500, 3)) + 3.5 * truth[:, None]
    assert accuracy(container(np.hstack([measures, np.eye(40)[rng.integers(40, size=500)]])), truth, 5) > 0.98


@CONTAINERS
@pytest.mark.parametrize("constant", [True, False])
def test_a_large_offset_does_no_harm(container, constant):
    truth = np.arange(300) % 3
    signal = 20 * truth[:, None] + 3 * np.random.default_rng(0).normal(size=(300, 2))
    x = np.column_stack([signal, np.full(300, 20240131)]) if constant else 1.7e9 + signal
    assert accuracy(container(x), truth, 5) > 0.98


@pytest.mark.parametrize("size", [1e200, 1e-200])
def test_numbers_too_extreme_to_square_are_refused_by_column(size):
    with pytest.raises(InputError, match="'x1' reaches"):
        fitted(np.random.default_rng(0).random((20, 2)) * [1, size], np.arange(20) % 2, 1)


def test_emoji_are_words():
    truth = np.arange(60) % 2
    assert accuracy([f"film {row % 5} today{'😡😍'[own]}" for row, own in enumerate(truth)], truth, 5) == 1


def test_one_hot_columns_are_offered_as_their_categories_are():
    rng = np.random.default_rng(0)
    table = pl.DataFrame(
        {"a": rng.choice(list("pqr"), 200), "size": rng.random(200), "b": rng.choice(list("wxyz"), 200)}
    )
    plain, coded = (
        offers(fit_encoder(own, EncoderOptions())[1]) for own in (table, table.to_dummies(["a", "b"]))
    )
    assert [(own.origin, own.cells, own.categories) for own in coded] == [
        ("columns", 1, 0),
        ("categories", 2, 7),
    ]
    assert [(own.origin, own.cells, own.categories) for own in plain] == [
        ("columns", 1, 0),
        ("categories", 2, 7),
    ]


@given(st.lists(st.integers(2, 9), min_size=1, max_size=5), st.integers(0, 99))
def test_one_hot_runs_are_found(sizes, seed):
    rng, ends = np.random.default_rng(seed), np.cumsum([0, *sizes])
    cells = np.hstack([np.eye(size)[rng.integers(size, size=500)] for size in sizes])
    assert one_hot_runs(sparse.csr_array(cells)) == list(map(range, ends[:-1], ends[1:], strict=True))


@given(st.integers(0, 99))
def test_rare_words_are_no_category(seed):
    assert not one_hot_runs(
        sparse.csr_array(np.random.default_rng(seed).random((500, 300)) < 0.01, dtype=float)
    )


def test_more_columns_that_say_the_same_change_little():
    x, truth = load_digits(return_X_y=True)
    noisy = np.tile(x, 4) + np.random.default_rng(0).normal(0, 0.01, (len(x), 256)) * np.tile(
        x.std(axis=0), 4
    )
    assert accuracy(noisy, truth, 5) == pytest.approx(accuracy(x, truth, 5), abs=0.03)


def test_repeated_rows_do_not_break_up_the_graph():
    x, truth = make_moons(400, noise=0.05, random_state=0)
    assert accuracy(np.tile(x, (12, 1)), np.tile(truth, 12), 1) > 0.94


@pytest.mark.parametrize("labels", [1, 5])
def test_a_column_of_names_does_not_drag_down_links_or_measurements(labels, planted):
    data, idle = planted(size=300, gap=3, agreeing=0.97), names(np.random.default_rng(0), 300)
    assert accuracy(idle, data.truth, labels, data.edges) > 0.95
    assert accuracy(pl.DataFrame(data.x).with_columns(who=pl.Series(idle)), data.truth, labels) > 0.95


def test_a_rows_length_is_evidence_for_new_rows_too():
    rng, truth = np.random.default_rng(0), np.arange(800) % 2
    x = sparse.csr_array(rng.poisson(np.where(truth, 0.06, 0.02)[:, None], (800, 600)))
    model = fitted(x[:400], truth[:400], 10)
    assert np.mean(model.transduction_ == truth[:400]) > 0.93 and model.score(x[400:], truth[400:]) > 0.93
    assert model.explanation_.startswith("Relied on row lengths")


def test_a_nodes_degree_is_evidence():
    rng, truth = np.random.default_rng(0), np.arange(600) % 2
    edges = rng.choice(600, (6000, 2), p=(1 + 3 * truth) / 1500)
    assert accuracy(None, truth, 10, edges) > 0.95


def test_cohesion_tells_communities_from_random_links(planted):
    tight, random = (Graph.from_edges(planted(size=900, agreeing=own).edges, 900) for own in (1, 1 / 3))
    # Among three classes, a third of the random pairs are as alike as the edges.
    assert tight.cohesion == pytest.approx(2 / 3, abs=0.1)
    assert random.cohesion < 0.1


def test_agreement_is_the_canonical_correlation_beyond_chance():
    left, noise = np.random.default_rng(0).normal(size=(2, 40_000, 3))
    assert agreement(left, 0.6 * left[:, :1] + 0.8 * noise[:, :1]) == pytest.approx(0.6, abs=0.03)
    assert agreement(left, noise) == 0


def test_labels_that_nothing_predicts_leave_the_weights_in_order():
    codes, prior = np.arange(8) % 2, np.array([1.5, 0.4, 0.1])
    wrong = np.eye(2)[1 - codes] * 2 - 1
    weights = fit_weights(np.stack([wrong] * 3), codes, prior)[:3]
    assert weights.sum() < 0.5 and weights / weights.sum() == pytest.approx(prior / 2, abs=0.05)
