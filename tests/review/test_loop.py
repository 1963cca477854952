from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from fewlabel import Classifier, InputError
from fewlabel.data.points import as_points
from fewlabel.model.calibration import Calibration
from fewlabel.review.baseline import Baseline
from fewlabel.review.intervals import Sample, powered_share, wilson


def fitted(x, y, method="auto", closed=False, **arguments):
    return Classifier(method, effort="fast", closed=closed, random_state=0).fit(x, y, **arguments)


@given(st.integers(0, 50), st.integers(1, 50))
def test_the_interval_is_wilsons(right, wrong):
    expected = binomtest(right, right + wrong).proportion_ci(0.9, "wilson")
    found = wilson(right / (right + wrong), right + wrong)
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=1e-9)


@given(st.integers(0, 999))
def test_scores_equal_scikit_learns(seed):
    truth, predicted = np.arange(30) % 3, np.random.default_rng(seed).integers(3, size=30)
    scores = Sample(truth, np.ones(30), np.arange(30)).score(predicted, 3)
    assert scores.accuracy.value == pytest.approx(np.mean(truth == predicted))
    assert scores.macro_f1.value == pytest.approx(f1_score(truth, predicted, average="macro"))
    assert scores.recall[0].value == pytest.approx(np.mean(predicted[::3] == 0))


def test_the_estimate_holds_the_true_accuracy(planted):
    data = planted(size=600, gap=0.8, labels=20)
    model = fitted(data.x, data.y, graph=data.edges)
    estimate, exact = (
        model.insights.evaluate(against=("spreading",)),
        model.insights.evaluate(truth=data.truth),
    )
    assert list(estimate.scores) == ["auto", "spreading", "logistic regression"] and not estimate.too_few
    assert exact.scores["auto"].accuracy.value == pytest.approx(data.accuracy(model))
    assert (
        estimate.scores["auto"].accuracy.low <= data.accuracy(model) <= estimate.scores["auto"].accuracy.high
    )
    assert estimate.scores["logistic regression"].accuracy.high < data.accuracy(model)


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_copies_and_groups_cannot_vouch_for_each_other(jitter):
    rng = np.random.default_rng(0)
    groups = np.arange(240) % 60
    x, y = (
        rng.normal(size=(60, 8))[groups] + jitter * rng.normal(size=(240, 8)),
        rng.integers(2, size=60)[groups],
    )
    insights = fitted(x, y, "spreading").insights
    assert insights.evaluate(groups=groups if jitter else None).scores["spreading"].accuracy.value < 0.7
    if jitter:
        assert insights.evaluate().scores["spreading"].accuracy.value > 0.9


def test_it_says_what_it_cannot_score(planted):
    data = planted(labels=1)
    assert fitted(data.x, data.y).insights.evaluate().scores == {}
    data.y[3:9] = [0, 1, -1, 0, 1, -1]
    evaluation = fitted(data.x, data.y, suggested=[3]).insights.evaluate()
    assert evaluation.too_few and evaluation.rows.tolist() == [0, 1, 4, 6, 7]
    assert evaluation.scores["auto"].recall[2] is None and evaluation.notes[0].endswith("classes: 2.")


def test_only_a_blank_is_right_for_an_answer_from_an_unlabelled_class(planted):
    data = planted(gap=5)
    y = np.where(data.y == 2, -1, data.y)
    forced = fitted(data.x, y, closed=True).insights.evaluate(truth=data.truth)
    assert forced.scores["auto"].accuracy.value == pytest.approx(150 / 230, abs=0.01)
    model = fitted(data.x, y)
    right = np.where(model.label_source_ == "unfamiliar", 2, model.transduction_) == data.truth
    accuracy = model.insights.evaluate(truth=data.truth).scores["auto"].accuracy.value
    assert accuracy == pytest.approx(right[y < 0].mean()) and accuracy > 0.8


def test_suggestions_find_the_classes_that_have_no_label():
    x, truth = make_blobs([300, 300, 30, 30, 30], 6, random_state=0)
    y = np.full(len(truth), -1)
    y[[np.argmax(truth == 0), np.argmax(truth == 1)]] = [0, 1]
    model = fitted(x, y)
    batch = model.insights.batch(8)
    assert set(truth[batch.rows[~batch.random]]) >= {2, 3, 4} and batch.random.sum() == 2
    assert np.array_equal(model.suggest(8), batch.rows)
    assert sorted(model.suggest(10_000)) == np.flatnonzero(y < 0).tolist()
    assert set(truth[Classifier(random_state=0).first_batch(x, 8).rows]) == {0, 1, 2, 3, 4}


@pytest.mark.parametrize("method", ["auto", "spreading"])
def test_a_suspect_comes_with_the_class_that_the_evidence_favours(method, planted):
    data = planted(gap=4, labels=10)
    data.y[0] = 1
    assert fitted(data.x, data.y, method).insights.suspect_labels().row(0)[:3] == (0, 1, 0)


def test_suspect_links_join_different_classes(planted):
    data = planted(gap=3)
    links = fitted(data.x, data.y, graph=data.edges).insights.suspect_links()
    assert len(links) > 50 and np.mean(data.truth[links["source"]] != data.truth[links["target"]]) > 0.95


def test_rows_unlike_anything_labelled_are_listed():
    x, truth = make_blobs(
        [200, 200, 25], centers=[[0, 0, 0], [6, 0, 0], [3, 20, 20]], shuffle=False, random_state=0
    )
    y = np.where((np.arange(425) % 10 == 0) & (truth < 2), truth, -1)
    assert (
        set(range(400, 425)) <= set(rows := fitted(x, y).insights.unfamiliar_rows()["row"]) and len(rows) < 35
    )


def test_reasons_point_along_the_links():
    path = [(i, i + 1) for i in range(7)]
    why = fitted(None, ["a", *[None] * 6, "b"], graph=path).insights.why(2)
    assert why.labelled["row"].to_list() == [0, 7] and why.labelled["weight"].sum() == pytest.approx(1)
    assert why.neighbours.rows() == [(1, "a", 0.5), (3, "a", 0.5)]


def test_a_target_precision_is_reached(planted):
    data = planted(size=1500, gap=1.2, labels=40)
    model = fitted(data.x, data.y)
    kept = (data.y < 0) & (model.label_distributions_.max(axis=1) >= model.confidence_for(0.92))
    assert data.accuracy(model) < 0.9 and kept.mean() > 0.15
    assert np.mean(model.transduction_[kept] == data.truth[kept]) > 0.9


def test_held_out_labels_overrule_false_confidence():
    def least_confidence(confidence, codes):
        return Calibration.of(confidence, np.tile([0.99, 0.01], (20, 1)), codes).least_confidence(0.9)

    assert least_confidence(np.full(50, 0.99), np.zeros(20)) == 0
    assert 0.6 < least_confidence(np.array([0.99, 0.85, 0.6]), np.zeros(20)) <= 0.85
    assert least_confidence(np.full(50, 0.99), np.arange(20) % 2) == np.inf


def test_a_loaded_model_says_that_it_lacks_the_rows(planted, tmp_path):
    data = planted()
    fitted(data.x, data.y).save(tmp_path / "model")
    with pytest.raises(InputError, match="Fit again"):
        Classifier.load(tmp_path / "model").suggest(3)


def test_a_table_with_a_handful_of_possible_rows_can_be_scored():
    kind = np.arange(200) % 3
    evaluation = fitted(np.eye(3)[kind], np.where(np.arange(200) < 61, kind, -1)).insights.evaluate()
    assert evaluation.scores["auto"].accuracy.value == 1 and not evaluation.too_few


@pytest.mark.parametrize(("noise", "share", "widest"), [(0.3, 0.3, 0.1), (5, 0.3, 0.16), (0.3, 0.03, 0.07)])
def test_prediction_powered_intervals_hold_and_narrow_with_good_predictions(noise, share, widest):
    rng = np.random.default_rng(0)
    members = rng.random(20_000) < share
    predicted = 0.1 + 0.8 * (members + noise * rng.normal(size=20_000) > 0.5)
    samples = rng.integers(20_000, size=(400, 100))
    found = [powered_share(members[own], predicted[own], predicted.mean(), 20_000) for own in samples]
    assert np.mean([own.low <= members.mean() <= own.high for own in found]) > 0.87
    assert np.mean([own.high - own.low for own in found]) < widest


@pytest.mark.parametrize("labels", [3, 40])
def test_the_baseline_is_scikit_learns_balanced_logistic_regression(labels, planted):
    """With fewer labels than columns, it works in their span."""
    problem = planted(labels=labels).problem
    problem = replace(problem, evidence=problem.evidence.hiding(problem.labelled[:4])[0])
    x, rows = as_points(problem.features), problem.labelled
    peer = LogisticRegression(alpha=np.square(x[rows]).sum() / len(rows) / 3, class_weight="balanced")
    wanted = peer.fit(x[rows], problem.evidence.codes).predict_proba(x)
    assert np.allclose(Baseline("", 1 / 3).predict(problem, np.arange(len(x))), wanted, atol=0.02)


def test_the_baseline_finds_a_rare_class():
    x, truth = make_blobs([1900, 100], centers=[[0, 0], [2.5, 0]], random_state=0)
    scores = fitted(x, np.where(np.arange(2000) < 400, truth, -1), "spreading").insights.evaluation.scores
    assert scores["logistic regression"].recall[1].value > 0.75
