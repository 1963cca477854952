"""The front door in Python: a `Labeller` that is a scikit-learn estimator."""

import traceback
import warnings
from dataclasses import replace
from itertools import takewhile
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, estimator_html_repr
from sklearn.utils.validation import check_is_fitted

from fewlabel.data.columns.leaks import Given
from fewlabel.encoders.encoder import Encoder
from fewlabel.errors import InputError
from fewlabel.evidence.labels import Labels
from fewlabel.labeller import Labeller
from fewlabel.methods import method_name
from fewlabel.methods.options import options_of, with_options
from fewlabel.model.model import Model
from fewlabel.review.notebook_summary import summary_html
from fewlabel.views.dataset import Dataset

_SPLITTERS = ("sklearn.model_selection.", "sklearn.calibration", "sklearn.ensemble.")


class Classifier(Labeller, ClassifierMixin, BaseEstimator):
    """Labels every row from a few labels. docs/python.md describes the options and the fitted attributes."""

    def encoded(
        self, X: Any, size: int, graph: Any, outside_nodes: int, given: Given | None = None
    ) -> tuple[Encoder | None, Dataset]:
        if graph is not None:
            _refuse_split_graph()
        encoder, dataset = super().encoded(X, size, graph, outside_nodes, given)
        for leak in encoder.leaks_in_words if encoder else ():
            warnings.warn(leak, stacklevel=3)
        return encoder, dataset

    def predict(self, X: Any, graph: Any = None) -> np.ndarray:
        return self.label(X, graph).labels

    def predict_proba(self, X: Any, graph: Any = None) -> np.ndarray:
        return self.label(X, graph).probabilities

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on the rows of X that have a label in y."""
        predicted = self.predict_proba(X).argmax(axis=1)
        truth = Labels(self.classes_, np.empty(0, np.int64), {}).code(y, unknown=len(self.classes_))
        if len(truth) != len(predicted):
            raise InputError(f"X has {len(predicted)} rows and y has {len(truth)}.")
        if not (labelled := truth >= 0).any():
            raise InputError("No row has a label, so there is nothing to score.")
        weights = None if sample_weight is None else np.asarray(sample_weight)[labelled]
        return float(np.average((predicted == truth)[labelled], weights=weights))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        own = options_of(self.method) if deep else {}
        return super().get_params(deep) | {f"method__{name}": value for name, value in own.items()}

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn, `method__NAME` sets an option of the method, even of one given by name."""
        if hasattr(params.get("method", self.method), "get_params"):
            return super().set_params(**params)
        nested = {key: params.pop(key) for key in list(params) if key.startswith("method__")}
        super().set_params(**params)
        if nested:
            options = {key.removeprefix("method__"): value for key, value in nested.items()}
            self.method = with_options(self._method(), options)
        return self

    @property
    def n_features_in_(self) -> int:
        return self.encoder_.n_inputs  # type: ignore[union-attr]

    @property
    def feature_names_in_(self) -> np.ndarray:
        if self.encoder_ is None or self.encoder_.names is None:
            raise AttributeError("The model was fitted without column names.")
        return np.array(self.encoder_.names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = replace(tags.input_tags, sparse=True, allow_nan=True, string=True)
        return tags

    def _repr_html_(self) -> str:
        """What a notebook shows. It uses only what the fit left behind."""
        if not hasattr(self, "classes_"):
            return estimator_html_repr(self)
        return summary_html(method_name(self.method_), self._summary())

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def _require_fit(self) -> Model:
        check_is_fitted(self)
        return self.model_


def _refuse_split_graph() -> None:
    """scikit-learn hands a fit some of the rows and says nothing of which, so only the caller can tell."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    # A user's own code in between may well make a graph for each split.
    callers = takewhile(lambda name: name.startswith(("fewlabel.", "sklearn.")), modules)
    if any(name.startswith(_SPLITTERS) for name in callers):
        raise InputError(
            "Cross-validation renumbers the rows, so the graph would join the wrong ones. "
            "Fit on all rows and call `insights.evaluate(against=...)`, which hides only labels."
        )
