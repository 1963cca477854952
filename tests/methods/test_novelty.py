import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_blobs

from fewlabel import Classifier, InputError
from fewlabel.methods.auto import large
from fewlabel.methods.auto.coverage import Coverage


def blobs(known=4, classes=8, labels=5, size=1200, seed=0):
    """Rows, their classes, and labels for the first `known` classes."""
    x, truth = make_blobs(size, 12, centers=classes, cluster_std=2.0, random_state=seed)
    y = np.full(size, -1)
    for code in range(known):
        y[np.flatnonzero(truth == code)[:labels]] = code
    return x, truth, y


def fitted(x, y, graph=None, **options):
    return Classifier(effort="fast", random_state=0, **options).fit(x, y, graph)


def test_even_ranks_are_no_evidence_and_ranks_in_the_top_third_put_two_thirds_outside():
    even = (np.arange(60) + 0.5) / 60
    assert Coverage.of(even, np.ones(60)).evidence < 0
    coverage = Coverage.of(1 - even / 3, np.ones(60))
    assert coverage.evidence > 5
    assert coverage.novelty(even).mean() == pytest.approx(2 / 3, abs=0.03)


@given(st.lists(st.floats(0, 1), max_size=40))
def test_novelty_is_a_chance_that_falls_with_the_rank(ranks):
    chances = Coverage.of(np.array(ranks), np.ones(len(ranks))).novelty(np.linspace(0, 1, 50))
    assert (np.diff(chances) <= 1e-6).all() and chances.min() >= 0 and chances.max() <= 1


def test_rows_of_classes_without_labels_are_unfamiliar_in_the_fit_and_after_it(tmp_path):
    x, truth, y = blobs()
    model = fitted(x[:900], y[:900])
    model.save(tmp_path / "model")
    new = Classifier.load(tmp_path / "model").label(x[900:])
    for source, confidence, outside in (
        (model.label_source_, model.confidence_, truth[:900] >= 4),
        (new.source, new.confidence, truth[900:] >= 4),
    ):
        assert np.mean((source == "unfamiliar") == outside) > 0.9
        assert confidence[outside].mean() < 0.2 and confidence[~outside].mean() > 0.7
    assert model.label_distributions_.sum(axis=1) == pytest.approx(1)
    assert (model.confidence_[y[:900] >= 0] == 1).all()
    assert len(set(truth[model.insights.typical_unfamiliar_rows(4)]) - {0, 1, 2, 3}) == 4


def test_the_estimate_counts_them():
    x, truth, y = blobs(known=6, classes=24, size=2400)
    model = fitted(x, y)
    blank = model.label_source_ == "unfamiliar"
    right = np.where(blank, truth >= 6, model.transduction_ == truth)[y < 0]
    evaluation = model.insights.evaluation
    assert evaluation.scores["auto"].accuracy.value == pytest.approx(right.mean(), abs=0.08)
    assert evaluation.scores["logistic regression"].accuracy.value == pytest.approx(0.25, abs=0.08)
    assert evaluation.scores["auto"].confusion.sum() == 30


@pytest.mark.parametrize("labels", [1, 5, 20])
def test_none_is_unfamiliar_where_every_class_has_labels(labels):
    x, _, y = blobs(known=8, labels=labels)
    model = fitted(x[:900], y[:900])
    assert "unfamiliar" not in model.label_source_
    assert np.mean(model.label(x[900:]).source == "unfamiliar") < 0.01
    assert model.confidence_ == pytest.approx(model.label_distributions_.max(axis=1))


def test_closed_classes_take_every_row():
    x, _, y = blobs()
    model = fitted(x, y, closed=True)
    assert set(model.label_source_) == {"given", "predicted"}
    assert set(model.label(x + 1000).source) == {"predicted"}
    with pytest.raises(InputError, match="exclude each other"):
        fitted(x, y, closed=True, other="rest")


@pytest.mark.parametrize("labels_of_other", [0, 1, 3, 40])
def test_the_class_of_others_holds_several_clusters(labels_of_other, tmp_path):
    x, truth, y = blobs()
    wanted = np.where(truth < 4, truth.astype(str), "rest")
    given = np.where(y >= 0, wanted, None)
    given[np.flatnonzero(truth >= 4)[:labels_of_other]] = "rest"
    model = fitted(x[:900], given[:900], other="rest")
    model.save(tmp_path / "model")
    assert model.classes_.tolist() == ["0", "1", "2", "3", "rest"]
    assert np.mean(model.transduction_ == wanted[:900]) > 0.88
    assert np.mean(Classifier.load(tmp_path / "model").predict(x[900:]) == wanted[900:]) > 0.88
    assert model.predict(x[:2] + 1000).tolist() == ["rest", "rest"]
    assert "unfamiliar" not in model.label_source_
    assert model.insights.evaluation.scores["auto"].accuracy.value > 0.75
    assert model.insights.evaluate(truth=wanted[:900]).scores["auto"].accuracy.value > 0.88


def test_a_new_cluster_among_the_fitted_ranges_is_unfamiliar():
    x, truth, y = blobs(known=6)
    model = fitted(x[truth < 6], y[truth < 6])
    assert np.mean(model.label(x[truth >= 6]).source == "unfamiliar") > 0.8


@pytest.mark.parametrize("linked", [False, True])
def test_a_large_input_is_judged_by_its_sample(monkeypatch, linked):
    for name in ("MOST_ROWS", "MOST_LINKED_ROWS"):
        monkeypatch.setattr(large, name, 800)
    x, truth, y = blobs(size=2000)
    order = np.argsort(truth, kind="stable").reshape(8, -1)
    edges = np.vstack(
        [np.column_stack([order.ravel(), np.roll(order, step, 1).ravel()]) for step in (1, 7, 31)]
    )
    model = fitted(x, y, edges if linked else None)
    assert np.mean((model.label_source_ == "unfamiliar") == (truth >= 4)) > 0.88
    assert np.mean((model.label(x).source == "unfamiliar") == (truth >= 4)) > 0.85


def test_a_far_clump_needs_no_significance():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(24, 3)) + np.repeat([[0, 0, 0], [30, 0, 0], [0, 0, -400]], [10, 10, 4], axis=0)
    model = fitted(x, np.where(np.arange(24) % 10 == 0, [0] * 10 + [1] * 10 + [-1] * 4, -1))
    assert np.flatnonzero(model.label_source_ == "unfamiliar").tolist() == [20, 21, 22, 23]


def test_long_tails_flags_and_codes_for_unknown_are_not_far():
    rng, (x, _, y) = np.random.default_rng(0), blobs(known=8, labels=1)
    odd = [*rng.lognormal(0, 2, (8, len(x))), rng.random(len(x)) < 0.02, rng.normal(size=len(x))]
    odd[-1][np.flatnonzero(y < 0)[:100]] = 9999
    assert np.mean(fitted(np.column_stack([x, *odd]), y).label_source_ == "unfamiliar") < 0.005


def test_tied_ranks_in_a_single_column_are_no_evidence():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=600)
    model = fitted((truth + rng.normal(size=600))[:, None], np.where(np.arange(600) < 100, truth, -1))
    assert "unfamiliar" not in model.label_source_


def test_rows_are_no_strangers_for_coming_later_than_the_labels():
    x, truth, _ = blobs(classes=3, size=1500)
    days = pl.Series(
        "day", np.datetime64("2024-01-01") + np.arange(1500) // 8 + 900 * (np.arange(1500) >= 1000)
    )
    table = pl.DataFrame(x[:, :4]).with_columns(days)
    model = fitted(table[:1000], np.where(np.arange(1000) < 100, truth[:1000], -1))
    new = model.label(table[1000:])
    assert "unfamiliar" not in model.label_source_ and np.mean(new.source == "unfamiliar") < 0.02
    assert np.mean(new.labels == truth[1000:]) > 0.9 and not new.notes
