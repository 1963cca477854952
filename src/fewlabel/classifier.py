"""The front door: encode the input, run a method, and hand back the user's own labels."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from fewlabel import methods, storage
from fewlabel.data.encoder import (
    DEFAULT_IMAGE_MODEL,
    DEFAULT_TEXT_MODEL,
    EncoderOptions,
    count_rows,
    fit_encoder,
)
from fewlabel.data.labels import Labels, encode_labels
from fewlabel.errors import InputError
from fewlabel.graph.convert import as_graph
from fewlabel.insight.support import guess_without_evidence, supported_rows
from fewlabel.insight.suspects import suspect_labels
from fewlabel.methods.base import Method, Problem
from fewlabel.names import METHOD_CLASSES
from fewlabel.nn.training import choose_device

PREDICTION_BATCH = 20_000


@dataclass(frozen=True, eq=False)
class Labelled:
    """New rows' labels, their probabilities, and "predicted" or "unsupported" for each."""

    labels: np.ndarray
    probabilities: np.ndarray
    source: np.ndarray


class Classifier(ClassifierMixin, BaseEstimator):
    """Labels every row from a few labels. docs/python.md describes the options and the fitted attributes."""

    def __init__(
        self,
        method: str | Method = "auto",
        *,
        effort: str = "normal",
        class_shares: Mapping[Any, float] | None = None,
        text_model: str | None = DEFAULT_TEXT_MODEL,
        image_model: str | None = DEFAULT_IMAGE_MODEL,
        column_types: Mapping[str, str] | None = None,
        device: str = "auto",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.method = method
        self.effort = effort
        self.class_shares = class_shares
        self.text_model = text_model
        self.image_model = image_model
        self.column_types = column_types
        self.device = device
        self.random_state = random_state

    def fit(self, X: Any, y: Any, graph: Any = None, validation: Any = None) -> Self:
        """X or `graph` may be None. `validation` labels choose among checkpoints and are never trained on."""
        method, device, labels = self._method(), choose_device(self.device), encode_labels(y)
        size = len(labels.codes)
        if X is not None and count_rows(X) != size:
            raise InputError(
                f"X has {count_rows(X)} rows and y has {size}; give a label or a blank for each row."
            )
        links = None if graph is None else as_graph(graph, size)
        held_back = None if validation is None else _validation_codes(labels, validation)
        _require_two_classes(labels)
        options = EncoderOptions(self.text_model, self.image_model, self.column_types)
        encoder, features = (None, None) if X is None else fit_encoder(X, options)
        if features is None and links is None:
            raise InputError("There is nothing to learn from: give at least one usable column, or links.")
        if features is not None and links is not None and not links.edge_count:
            links = None
        problem = Problem(
            features, links, labels.codes, len(labels.classes), held_back, self._shares(labels), device
        )

        fit = method.fit(problem, int(check_random_state(self.random_state).randint(2**31 - 1)))

        given, supported = labels.codes >= 0, supported_rows(features, links, labels.codes >= 0)
        self.guess_ = guess_without_evidence(problem, fit.probabilities[supported])
        predicted = _completed(fit.probabilities, supported, self.guess_)
        self.label_distributions_ = np.where(given[:, None], problem.one_hot, predicted)
        self.transduction_ = labels.classes[self.label_distributions_.argmax(axis=1)]
        self.label_source_ = np.where(given, "given", np.where(supported, "predicted", "unsupported"))
        self.suspects_ = suspect_labels(problem, fit.held_out)
        self.method_, self.fit_, self.graph_ = method, fit, links
        self.labels_, self.classes_ = labels, labels.classes
        self.encoder_ = None if features is None else encoder
        self.history_, self.edge_scores_ = fit.history, fit.edges
        self.column_weights_, self.explanation_ = fit.column_weights, fit.explanation
        return self

    def label(self, X: Any, graph: Any = None, rows: int | None = None) -> Labelled:
        """Label new rows without refitting.

        `graph` numbers the fitted rows first and the new rows after them. `rows` counts the new rows
        where X is None.
        """
        check_is_fitted(self)
        if X is None and (self.encoder_ is not None or rows is None):
            raise InputError("Pass X or, for a model fitted on links alone, the number of new `rows`.")
        fitted, count, device = len(self.transduction_), rows or count_rows(X), choose_device(self.device)
        links = None if graph is None else as_graph(graph, fitted + count)
        if self.encoder_ is None and links is None:
            raise InputError("This model was fitted on links alone, so new rows need links too.")
        # Linked rows depend on each other, so only rows without links can go in batches.
        whole = links is not None or count <= PREDICTION_BATCH
        batches = [X] if whole else (_rows(X, start) for start in range(0, count, PREDICTION_BATCH))
        parts, masks = [], []
        for batch in batches:
            features = None if self.encoder_ is None else self.encoder_.encode(batch)
            parts.append(self.fit_.predictor.predict(features, links, device))
            known = np.empty(0, bool) if links is None else self.label_source_ != "unsupported"
            masks.append(supported_rows(features, links, np.pad(known, (0, len(parts[-1]))))[len(known) :])
        supported = np.concatenate(masks)
        probabilities = _completed(np.concatenate(parts), supported, self.guess_)
        source = np.where(supported, "predicted", "unsupported")
        return Labelled(self.classes_[probabilities.argmax(axis=1)], probabilities, source)

    def predict(self, X: Any, graph: Any = None) -> np.ndarray:
        return self.label(X, graph).labels

    def predict_proba(self, X: Any, graph: Any = None) -> np.ndarray:
        return self.label(X, graph).probabilities

    def save(self, path: str | PathLike[str], extra: dict[str, Any] | None = None) -> None:
        """One file, with no pickle in it. `extra` comes back as `extra_`."""
        check_is_fitted(self)
        seed = None if isinstance(self.random_state, np.random.RandomState) else self.random_state
        extra = getattr(self, "extra_", {}) if extra is None else extra
        # The machine that opens the file may lack the device that fitted it.
        storage.save(path, vars(self) | {"random_state": seed, "device": "auto", "extra_": extra})

    @classmethod
    def load(
        cls, path: str | PathLike[str], modules: Callable[..., Any] | Mapping[str, Any] | None = None
    ) -> Self:
        """`modules` is the factory of the user's own torch module, if the model was fitted with one."""
        model = cls()
        model.__dict__.update(storage.load(path, modules))
        return model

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

    def _method(self) -> Method:
        if not isinstance(self.method, str):
            return self.method
        if self.method not in METHOD_CLASSES:
            raise InputError(f"Unknown method {self.method!r}; choose from {', '.join(METHOD_CLASSES)}.")
        return (
            methods.Auto(self.effort)
            if self.method == "auto"
            else getattr(methods, METHOD_CLASSES[self.method])()
        )

    def _shares(self, labels: Labels) -> np.ndarray | None:
        if self.class_shares is None:
            return None
        shares = np.zeros(len(labels.classes))
        # The None keeps a class called -1 from being read as a blank.
        shares[labels.code([*self.class_shares, None])[:-1]] = list(self.class_shares.values())
        if not (np.isfinite(shares) & (shares > 0)).all():
            raise InputError(f"Give a positive share for every class: {', '.join(map(str, labels.classes))}.")
        return shares / shares.sum()


def _require_two_classes(labels: Labels) -> None:
    if not len(labels.classes):
        raise InputError("No row has a label. Label at least one row of each class.")
    if len(labels.classes) == 1:
        raise InputError(
            f"Only one class is labelled ({labels.classes[0]}). Label a row of another class too."
        )


def _validation_codes(labels: Labels, validation: Any) -> np.ndarray | None:
    codes = labels.code(validation)
    if len(codes) != len(labels.codes):
        raise InputError(
            f"validation has {len(codes)} entries and y has {len(labels.codes)}; they must match."
        )
    if (both := (codes >= 0) & (labels.codes >= 0)).any():
        raise InputError(f"Row {both.argmax()} is labelled in both y and validation; leave it blank in one.")
    return codes if (codes >= 0).any() else None


def _completed(probabilities: np.ndarray, supported: np.ndarray, guess: np.ndarray) -> np.ndarray:
    known = supported & probabilities.any(axis=1)
    completed = np.where(known[:, None], probabilities.astype(np.float64), guess)
    return completed / completed.sum(axis=1, keepdims=True)


def _rows(X: Any, start: int) -> Any:
    sliceable = X.tocsr() if hasattr(X, "tocsr") else getattr(X, "iloc", X)
    return sliceable[start : start + PREDICTION_BATCH]
