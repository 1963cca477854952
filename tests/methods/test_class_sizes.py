import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from sklearn.datasets import make_blobs

from fewlabel import Classifier
from fewlabel.methods.auto.class_ranks import _log_odds


def fitted(x, truth, counts, **options):
    y = np.full(len(truth), -1)
    for code, count in enumerate(counts):
        y[np.flatnonzero(truth == code)[:count]] = code
    return Classifier(effort="fast", random_state=0, **options).fit(x, y)


def rare(seed):
    return make_blobs([2940, 60], centers=[[0] * 8, [1.8] * 8], random_state=seed)


@given(st.integers(0, 99), st.sampled_from([1, 60]))
def test_log_odds_stay_exact_where_a_class_is_all_but_sure(seed, scale):
    logits = scale * np.random.default_rng(seed).normal(size=(4, 3))
    exact = [logits[:, code] - logsumexp(np.delete(logits, code, 1), axis=1) for code in range(3)]
    assert _log_odds(torch.tensor(logits).float()).numpy() == pytest.approx(np.array(exact).T, abs=1e-3)


def test_a_rare_class_is_near_its_size_and_within_its_interval():
    found = np.array([fitted(*rare(seed), (20, 5)).insights.class_shares().row(1) for seed in range(4)])
    _, shares, low, high = found.T
    assert np.median(shares) < 0.035 and (low < 0.02).all() and (high > 0.02).all() and (high < 0.1).all()


def test_the_precision_holds_in_the_rare_class_too():
    right = kept = 0
    for x, truth in map(rare, range(4)):
        model = fitted(x, truth, (20, 5))
        rows = (model.transduction_ == 1) & (model.confidence_ >= model.class_confidences_for(0.9)[1])
        rows &= model.label_source_ == "predicted"
        right, kept = right + truth[rows].sum(), kept + rows.sum()
    assert right > 0.85 * kept and right > 0.25 * 4 * 55


def test_the_shares_of_only_some_classes_may_be_known():
    x, truth = make_blobs([600, 300, 100], centers=[[0, 0], [9, 0], [1.5, 0]], random_state=0)
    model = fitted(x, truth, (5, 5, 5), class_shares={2: 0.1})
    *estimated, known = model.label_distributions_.mean(axis=0)
    assert known == pytest.approx(0.1, abs=0.01) and estimated == pytest.approx([0.6, 0.3], abs=0.07)
    assert model.insights.evaluation.scores["auto"].accuracy.value > 0.6


def test_one_label_a_class_is_sure_of_clusters_and_not_of_a_cloud():
    x, truth = make_blobs(600, 10, centers=4, random_state=0)
    assert fitted(x, truth, [1] * 4).confidence_.mean() > 0.85
    cloud = np.random.default_rng(0).normal(size=(600, 30))
    assert fitted(cloud, truth, [1] * 4).confidence_.mean() < 0.45


def test_in_one_cloud_of_independent_columns_only_clear_evidence_gives_confidence():
    noise, real = [], []
    for seed in range(8):
        x = np.random.default_rng(seed).normal(size=(300, 4))
        for found, truth in (noise, np.arange(300) % 2), (real, 1 * (x[:, 0] > 0)):
            model = fitted(x, truth, (12, 12))
            found.append(model.confidence_[model.label_source_ != "given"].mean())
    assert np.mean(noise) < 0.57 and np.mean(real) > 0.8
