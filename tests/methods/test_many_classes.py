import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from fewlabel import Classifier, Session
from fewlabel.methods.auto import large

CLASSES, ROWS = 250, 1500
TRUTH = np.arange(ROWS) % CLASSES


@pytest.fixture(autouse=True)
def low_threshold(monkeypatch):
    monkeypatch.setattr(large, "MOST_SCORES", 1000)


def clusters(gap, seed=0):
    centres = np.random.default_rng(99).normal(size=(CLASSES, 16))
    return gap * centres[TRUTH] + np.random.default_rng(seed).normal(size=(ROWS, 16))


def fitted(x, labels, graph=None, **options):
    return Classifier(random_state=0, **options).fit(
        x, np.where(np.arange(ROWS) < labels * CLASSES, TRUTH, -1), graph
    )


@pytest.mark.parametrize("labels", [1, 3])
def test_fitted_and_new_rows_are_right(labels, tmp_path):
    model = fitted(clusters(2.5), labels)
    model.save(tmp_path / "model")
    assert np.mean(model.transduction_ == TRUTH) > 0.98
    assert np.allclose(model.label_distributions_.sum(axis=1), 1)
    assert Classifier.load(tmp_path / "model").score(clusters(2.5, seed=1), TRUTH) > 0.97


def test_confidence_matches_accuracy():
    model = fitted(clusters(1.2), 3)
    right = (model.transduction_ == TRUTH)[750:].mean()
    assert 0.4 < right < 0.9
    assert model.label_distributions_[750:].max(axis=1).mean() == pytest.approx(right, abs=0.1)


def test_rare_words_and_links_each_tell_classes_apart():
    rng = np.random.default_rng(0)
    words = np.column_stack(
        [4 * TRUTH[:, None] + rng.integers(4, size=(ROWS, 4)), rng.integers(1000, 1030, (ROWS, 4))]
    )
    counts = sparse.coo_array((np.ones(words.size), (np.arange(ROWS).repeat(8), words.ravel())))
    links = np.column_stack([np.arange(ROWS), (np.arange(ROWS) + CLASSES) % ROWS])
    for model in fitted(counts, 2), fitted(None, 2, links):
        assert np.mean(model.transduction_ == TRUTH) > 0.97


def test_memory_is_a_few_copies_of_the_result():
    x = clusters(2.5)
    fitted(x, 2)
    tracemalloc.start()
    model = fitted(x, 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * model.label_distributions_.nbytes


def test_a_session_keeps_to_shortlists(monkeypatch):
    monkeypatch.delattr("fewlabel.methods.auto.quick.stages")
    session = Session(clusters(2.5), random_state=0)
    session.add(dict(enumerate(TRUTH[:CLASSES])))
    assert np.mean(session.predictions == TRUTH) > 0.98 and session.suggest()[0] >= CLASSES
