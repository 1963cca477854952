import pickle

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from fewlabel import Classifier, InputError
from fewlabel.methods import Spreading, Supervised
from fewlabel.nn import Schedule

EXEMPT = {
    "check_classifiers_classes": "It uses -1 as a class, which here marks an unlabelled row.",
}


@parametrize_with_checks(
    [Classifier(effort="fast"), Classifier("spreading")], expected_failed_checks=lambda _: EXEMPT
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_pipeline_clone_and_pickle(planted):
    data = planted()
    pipeline = clone(make_pipeline(StandardScaler(), Classifier(random_state=0)))
    pipeline.fit(data.x, data.y, classifier__graph=data.edges)
    assert data.accuracy(pipeline[-1]) > 0.9
    assert np.array_equal(
        pickle.loads(pickle.dumps(pipeline)).predict_proba(data.x), pipeline.predict_proba(data.x)
    )


def test_batches_of_new_rows_equal_one_pass(planted, monkeypatch):
    data = planted()
    model = Classifier(random_state=0).fit(data.x, data.y)
    whole = model.predict_proba(data.x)
    monkeypatch.setattr("fewlabel.model.model.BATCH_ROWS", 100)
    assert np.allclose(model.predict_proba(data.x), whole, atol=1e-4)


def test_a_row_with_nothing_in_it_is_unsupported(planted):
    data = planted()
    data.x[-1] = np.nan
    model = Classifier(random_state=0).fit(data.x, data.y)
    assert np.flatnonzero(model.label_source_ == "unsupported").tolist() == [239]
    assert model.label(data.x[-2:]).source.tolist() == ["predicted", "unsupported"]


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({}, {"y": [None] * 4}, "No row has a label"),
        ({}, {"y": ["a", None, "a", None]}, "another class"),
        ({}, {"y": ["a", "b"]}, "X has 4 rows and y has 2"),
        ({}, {"X": None}, "nothing to learn from"),
        ({}, {"validation": ["a", None, None, None]}, "Row 0 is labelled in both"),
        ({"method": "magic"}, {}, "choose from auto"),
        ({"effort": "some"}, {}, "choose from fast"),
        ({"device": "abacus"}, {}, "not available"),
    ],
)
def test_bad_input_is_explained(options, arguments, message):
    with pytest.raises(InputError, match=message):
        Classifier(**options).fit(**{"X": np.eye(4), "y": ["a", "b", None, None]} | arguments)


@pytest.mark.parametrize("method", ["auto", "spreading"])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_rows_of_real_zeros_are_evidence(method, form):
    rng = np.random.default_rng(0)
    x = (rng.random((300, 6)) < 0.5) * (np.arange(300) % 4 == 0)[:, None].astype(float)
    truth = x.any(axis=1).astype(int)
    model = Classifier(method, random_state=0).fit(form(x), np.where(np.arange(300) < 40, truth, -1))
    new = model.label(form(x))
    assert "unsupported" not in {*model.label_source_, *new.source}
    assert np.mean(model.transduction_ == truth) > 0.97 and np.mean(new.labels == truth) > 0.97


@pytest.mark.parametrize("unit", [1e-60, 1e60])
def test_the_unit_of_edge_weights_does_not_matter(unit):
    model = Classifier("propagation").fit(None, ["a", "b", None], graph=[(2, 0, unit), (2, 1, 9 * unit)])
    assert model.label_distributions_[2] == pytest.approx([0.1, 0.9], abs=1e-5)


@pytest.mark.parametrize("column", [{"id": np.r_[0, np.arange(299)]}, {"ref": np.arange(300) * 7}])
def test_the_order_of_a_sorted_file_does_not_leak(column):
    table = pl.DataFrame({"noise": np.random.default_rng(0).normal(size=300)} | column)
    model = Classifier("spreading").fit(table, np.where(np.arange(300) % 10, -1, np.arange(300) // 150))
    assert np.mean(model.transduction_ == np.arange(300) // 150) < 0.7


def test_short_texts_are_read_by_their_words():
    table = pl.DataFrame({"review": ["good film", "bad film", "good one", "bad one", "zzz"]})
    model = Classifier(text_model=None, random_state=0).fit(table, ["pos", "neg", None, None, None])
    assert model.transduction_[2:4].tolist() == ["pos", "neg"]


def test_the_score_passes_over_unlabelled_rows():
    model = Classifier("spreading").fit([[0.1], [0.2], [5.1], [5.2]], ["a", None, "b", None])
    rows = [[0.1], [0.1], [5.1], [5.1]]
    assert model.score(rows, ["a", None, "a", "new"]) == 1 / 3
    assert model.score(rows, ["a", "", "a", None], sample_weight=[3, 9, 1, 9]) == 0.75
    with pytest.raises(InputError, match="nothing to score"):
        model.score(rows, [None] * 4)


def test_a_class_called_minus_one_is_scored():
    model = Classifier("spreading").fit([[0.1], [0.2], [5.1], [5.2]], [-1, None, 1, None])
    assert model.score([[5.1], [5.1]], [-1, 1]) == 0.5


def test_a_search_tunes_the_methods_options_on_the_labelled_rows(planted):
    data = planted(gap=4, labels=12)
    search = GridSearchCV(Classifier("spreading"), {"method__neighbours": [5, 15]}, cv=3).fit(data.x, data.y)
    assert search.best_score_ > 0.9
    assert search.best_estimator_.method_ == Spreading(neighbours=search.best_params_["method__neighbours"])


def test_options_are_set_at_any_depth():
    model = Classifier().set_params(method=Supervised(schedule=Schedule(5, 0.1)), method__schedule__steps=7)
    assert clone(model).get_params()["method__schedule__steps"] == 7
    assert Classifier(LogisticRegression()).set_params(method__alpha=3).method.alpha == 3
    with pytest.raises(InputError, match="Spreading has no option 'depth'"):
        Classifier("spreading").set_params(method__depth=2)


def test_cross_validation_refuses_a_graph(planted):
    data = planted()
    with pytest.raises(InputError, match="renumbers the rows"):
        cross_val_score(Classifier(), data.x, data.y, params={"graph": [(0, 1)]}, error_score="raise")


@pytest.mark.parametrize(
    "classifier",
    [
        LinearSVC(),
        RandomForestClassifier(20),
        HistGradientBoostingClassifier(max_iter=10, min_samples_leaf=1),
        make_pipeline(StandardScaler(with_mean=False), LabelSpreading("knn")),
    ],
    ids=lambda own: type(own).__name__,
)
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_any_scikit_learn_classifier_is_a_method(planted, classifier, form):
    data = planted(gap=4)
    first, second = (Classifier(classifier, random_state=0).fit(form(data.x), data.y) for _ in range(2))
    assert data.accuracy(first) > 0.8 and first.score(form(data.x), data.truth) > 0.8
    assert np.array_equal(first.label_distributions_, second.label_distributions_)


def test_a_scikit_learn_classifier_gets_our_features_and_is_evaluated_like_any_method(planted, tmp_path):
    data = planted()
    model = Classifier(LogisticRegression()).fit(data.x, data.y)
    x = StandardScaler().fit_transform(data.x)
    expected = LogisticRegression().fit(x[:15], data.y[:15]).predict_proba(x[15:])
    assert np.allclose(model.label_distributions_[15:], expected, atol=1e-3)
    assert list(model.insights.evaluate(against=[LinearSVC()]).scores)[:2] == [
        "LogisticRegression",
        "LinearSVC",
    ]
    with pytest.raises(InputError, match="Use pickle"):
        model.save(tmp_path / "m")


@pytest.mark.parametrize("texts", [["", " ", None, ""], ["the same words"] * 4])
def test_texts_that_are_all_alike_are_nothing_to_learn_from(texts):
    with pytest.raises(InputError, match="nothing to learn from"):
        Classifier(text_model=None).fit(texts, ["a", "b", None, None])
