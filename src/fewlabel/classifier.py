"""The front door: encode the input, run a method, and hand back the user's own labels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state, estimator_html_repr
from sklearn.utils.validation import check_is_fitted

from fewlabel import storage
from fewlabel.data.defaults import DEFAULT_IMAGE_MODEL, DEFAULT_TEXT_MODEL
from fewlabel.data.encoder import Encoder, EncoderOptions
from fewlabel.data.features import Matrix
from fewlabel.data.inputs import count_rows
from fewlabel.data.labels import Labels, encode_labels
from fewlabel.errors import InputError
from fewlabel.graph.convert import as_graph
from fewlabel.insight.insights import Insights, first_batch
from fewlabel.insight.notebook import summary_html
from fewlabel.insight.precision import least_confidence
from fewlabel.insight.suggestions import Batch
from fewlabel.insight.support import blanks_are_known, completed, filled, supported_nodes
from fewlabel.insight.suspects import suspect_labels
from fewlabel.methods import Auto, as_method, method_name
from fewlabel.methods.base import Method, Problem
from fewlabel.methods.estimator import Estimator
from fewlabel.methods.network import NetworkPredictor, network_input
from fewlabel.methods.options import options_of, with_options
from fewlabel.methods.outside import fit_rows
from fewlabel.nn.backbones import Custom
from fewlabel.nn.device import choose_device
from fewlabel.posing import pose, refuse_split_graph, require_two_classes, with_hints
from fewlabel.predicting import predict_rows
from fewlabel.running.checkpoints import job


class NoRowsError(InputError, AttributeError):
    """An `AttributeError` too, so that tools which list a model's attributes pass over `insights`."""


@dataclass(frozen=True, eq=False)
class Labelled:
    """New rows' labels, their probabilities, and "predicted" or "unsupported" for each.

    `notes` count each column's unreadable cells and unseen values.
    """

    labels: np.ndarray
    probabilities: np.ndarray
    source: np.ndarray
    notes: tuple[str, ...] = ()


class Classifier(ClassifierMixin, BaseEstimator):
    """Labels every row from a few labels. docs/python.md describes the options and the fitted attributes."""

    def __init__(
        self,
        method: str | Method | BaseEstimator = "auto",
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

    def fit(
        self,
        X: Any,
        y: Any,
        graph: Any = None,
        validation: Any = None,
        suggested: Any = (),
        outside_nodes: int = 0,
    ) -> Self:
        """X or `graph` may be None. `validation` labels choose among checkpoints and are never trained on.

        `suggested` lists the positions of labelled rows that were picked for being hard. The graph may
        have `outside_nodes`, numbered after the rows, which pass evidence on and get no label.
        """
        method = self._method()
        if graph is not None:
            refuse_split_graph()
        if self.class_shares is not None and not isinstance(method, Auto):
            raise InputError("Only the auto method uses class shares. Choose it, or leave the shares out.")
        labels, seed = encode_labels(y), self._seed()
        require_two_classes(labels)
        problem, self.encoder_ = self._pose(X, labels, graph, outside_nodes)
        problem = with_hints(problem, labels, validation, self.class_shares, suggested)

        with job(problem.content, method, seed):
            fit = fit_rows(method, problem, seed).with_built_predictor()

        self.label_distributions_, supported, self.guess_ = completed(problem, fit.probabilities)
        self.transduction_ = labels.classes[self.label_distributions_.argmax(axis=1)]
        self.label_source_ = np.select([labels.codes >= 0, supported], ["given", "predicted"], "unsupported")
        self.suspects_, self.blanks_known_ = suspect_labels(problem, fit.held_out), blanks_are_known(problem)
        self.method_, self.fit_, self.graph_ = method, fit, problem.graph
        self.labels_, self.classes_, self.suggested_ = labels, labels.classes, problem.suggested
        self.history_, self.edge_scores_ = fit.history, fit.edges
        self.column_weights_, self.explanation_ = fit.column_weights, fit.explanation
        self._insights: Insights | None = Insights(
            problem, labels, method, self.label_distributions_, fit.held_out, seed
        )
        return self

    @property
    def insights(self) -> Insights:
        """Evaluation, suggestions, suspects and reasons. They need the rows, which a model file lacks."""
        check_is_fitted(self)
        if self._insights is None:
            raise NoRowsError("A loaded model lacks its rows. Fit again to evaluate, suggest or explain.")
        return self._insights

    def suggest(self, n: int) -> np.ndarray:
        """The positions of `n` rows to label next. `insights.batch` also says which were drawn at random."""
        return self.insights.batch(n).rows

    def first_batch(
        self,
        X: Any,
        n: int,
        graph: Any = None,
        y: Any = None,
        skip: Sequence[int] = (),
        outside_nodes: int = 0,
    ) -> Batch:
        """Rows to label while there are too few classes to fit. With links alone, `y` counts the rows."""
        labels = encode_labels([None] * count_rows(X) if y is None else y)
        return first_batch(self._pose(X, labels, graph, outside_nodes)[0], n, self._seed(), skip)

    def confidence_for(self, precision: float) -> float:
        """The least confidence at which to accept predictions, for that share of them to be right."""
        check_is_fitted(self)
        if not 0 < precision <= 1:
            raise InputError(f"A precision is a share from 0 to 1, such as 0.95, not {precision}.")
        if self.fit_.held_out is None:
            raise InputError(
                "Only the auto method's confidence is calibrated, so only it can aim at a precision."
            )
        rows = np.flatnonzero(self.labels_.codes >= 0)
        codes = self.labels_.codes[rows]
        fair = ~np.isin(rows, self.suggested_) & (np.bincount(codes)[codes] > 1)
        predicted = self.label_distributions_[self.label_source_ == "predicted"]
        confidence = (predicted if len(predicted) else self.fit_.held_out).max(axis=1)
        return least_confidence(precision, confidence, self.fit_.held_out[fair], codes[fair])

    def label(self, X: Any, graph: Any = None, rows: int | None = None, outside_nodes: int = 0) -> Labelled:
        """Label new rows without refitting.

        `graph` numbers the fit's `n_nodes_` first, then the new rows, and then any new `outside_nodes`.
        `rows` counts the new rows where X is None.
        """
        check_is_fitted(self)
        if X is None and (self.encoder_ is not None or rows is None):
            raise InputError("Pass X or, for a model fitted on links alone, the number of new `rows`.")
        fitted, count, device = self.n_nodes_, rows or count_rows(X), choose_device(self.device)
        links = None if graph is None else as_graph(graph, fitted + count + outside_nodes)
        if self.encoder_ is None and links is None:
            raise InputError("This model was fitted on links alone, so new rows need links too.")
        predicted, blank, oddities = predict_rows(
            self.encoder_, self.fit_.predictor, X, links, fitted, device
        )
        supported = ~blank[:count] | self.blanks_known_
        if links is not None:
            known = supported_nodes(self.label_source_ != "unsupported", self.graph_)
            supported = supported_nodes(np.concatenate([known, supported]), links)[fitted : fitted + count]
        probabilities = filled(predicted[:count], supported, self.guess_)
        source = np.where(supported, "predicted", "unsupported")
        notes = tuple(f"{odd.column}: {odd.in_words}." for odd in oddities)
        return Labelled(self.classes_[probabilities.argmax(axis=1)], probabilities, source, notes)

    def predict(self, X: Any, graph: Any = None) -> np.ndarray:
        return self.label(X, graph).labels

    def predict_proba(self, X: Any, graph: Any = None) -> np.ndarray:
        return self.label(X, graph).probabilities

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on the rows of X that have a label in y."""
        predicted = self.predict_proba(X).argmax(axis=1)
        truth = self.labels_.code(y, unknown=len(self.classes_))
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

    def save(self, path: str | PathLike[str], extra: dict[str, Any] | None = None) -> None:
        """One file, with no pickle in it. `extra` comes back as `extra_`."""
        check_is_fitted(self)
        if isinstance(self.method_, Estimator):
            raise InputError(
                "A model file holds no code, so no scikit-learn classifier. Use pickle for this model."
            )
        seed = None if isinstance(self.random_state, np.random.RandomState) else self.random_state
        extra = getattr(self, "extra_", {}) if extra is None else extra
        # The machine that opens the file may lack the device that fitted it.
        storage.save(
            path, vars(self) | {"random_state": seed, "device": "auto", "extra_": extra, "_insights": None}
        )

    @classmethod
    def load(
        cls, path: str | PathLike[str], modules: Callable[..., Any] | Mapping[str, Any] | None = None
    ) -> Self:
        """`modules` is the factory of the user's own torch module, if the model was fitted with one."""
        model = cls()
        model.__dict__.update(storage.load(path, modules))
        if modules is not None:
            getattr(model, "module_", None)  # Refuses a module that the saved weights do not fit.
        return model

    def encode(self, X: Any) -> Matrix:
        """The rows as a network gets them."""
        check_is_fitted(self)
        if self.encoder_ is None:
            raise InputError("This model was fitted on links alone, so it encodes no rows.")
        return network_input(self.encoder_.encode(X, choose_device(self.device)))

    @property
    def module_(self) -> torch.nn.Module:
        """A trained copy of the user's own module."""
        predictor = self.fit_.predictor
        if not (isinstance(predictor, NetworkPredictor) and isinstance(predictor.backbone, Custom)):
            raise AttributeError("Only a model fitted on features with your own torch module has a module_.")
        return predictor.network().get_submodule("module")

    @property
    def n_nodes_(self) -> int:
        """The fitted rows and outside nodes."""
        return len(self.transduction_) if self.graph_ is None else self.graph_.size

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
        return summary_html(
            method_name(self.method_),
            self.transduction_,
            self.label_distributions_,
            self.label_source_,
            self.explanation_,
            len(self.suspects_),
        )

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def _method(self) -> Method:
        return Auto(self.effort) if self.method == "auto" else as_method(self.method)

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _pose(self, X: Any, labels: Labels, graph: Any, outside_nodes: int) -> tuple[Problem, Encoder | None]:
        options = EncoderOptions(
            self.text_model, self.image_model, self.column_types, choose_device(self.device)
        )
        return pose(X, labels, graph, options, outside_nodes)
