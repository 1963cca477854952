import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from fewlabel import Classifier, InputError, classifier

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
    monkeypatch.setattr(classifier, "PREDICTION_BATCH", 100)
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
