"""Any scikit-learn classifier as a method. It gets our features, and no links."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fewlabel.data.features import Features, Matrix, dense
from fewlabel.data.points import as_points
from fewlabel.errors import InputError
from fewlabel.evidence.evidence import one_hot
from fewlabel.graph import Graph
from fewlabel.methods.base import Fit, Problem
from fewlabel.model.heads import softmax


@dataclass(frozen=True)
class Estimator:
    """The unlabelled rows go only to the classifiers of `sklearn.semi_supervised`, which know them by -1."""

    classifier: Any

    def fit(self, problem: Problem, seed: int) -> Fit:
        from sklearn.base import clone

        if problem.features is None:
            raise InputError(f"{type(self.classifier).__name__} needs features, and cannot use links alone.")
        model = clone(self.classifier)
        unseeded = [
            key for key, own in model.get_params().items() if key.endswith("random_state") and own is None
        ]
        model.set_params(**dict.fromkeys(unseeded, seed))
        last = model[-1] if hasattr(model, "steps") else model
        rows = (
            slice(None) if type(last).__module__.startswith("sklearn.semi_supervised") else problem.labelled
        )
        model.fit(_input(model, problem.features[rows]), problem.labels[rows])
        predictor = EstimatorPredictor(model)
        return Fit(predictor.predict(problem.features, None, problem.device), predictor)


@dataclass(frozen=True, eq=False)
class EstimatorPredictor:
    model: Any

    def predict(self, features: Features | None, links: Graph | None, device: str) -> np.ndarray:
        assert features is not None
        x, classes = _input(self.model, features), len(self.model.classes_)
        if hasattr(self.model, "predict_proba"):
            # Label propagation gives NaN where no label arrives, and here that is said with zeros.
            return np.nan_to_num(self.model.predict_proba(x))
        if (
            hasattr(self.model, "decision_function")
            and getattr(self.model, "decision_function_shape", "") != "ovo"
        ):
            scores = self.model.decision_function(x)
            return softmax(scores if scores.ndim == 2 else np.column_stack([0 * scores, scores]))
        return one_hot(self.model.predict(x), classes)


def _input(model: Any, features: Features) -> Matrix:
    from sklearn.utils import get_tags

    points = as_points(features)
    return points if get_tags(model).input_tags.sparse else dense(points)
