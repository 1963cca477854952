"""All that `Classifier` does but scikit-learn's conventions, which take a second to import.

The commands use this class. It checks and encodes its input before it imports PyTorch.
"""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fewlabel.data.columns.leaks import Given
from fewlabel.data.defaults import DEFAULT_IMAGE_MODEL, DEFAULT_TEXT_MODEL
from fewlabel.data.features import Matrix
from fewlabel.data.points import network_input
from fewlabel.encoders.containers import count_rows
from fewlabel.encoders.encoder import Encoder, EncoderOptions
from fewlabel.errors import InputError
from fewlabel.evidence.evidence import Evidence
from fewlabel.evidence.labels import Labels, encode_labels
from fewlabel.method_names import METHOD_CLASSES
from fewlabel.model.decision import Labelled
from fewlabel.model.file import open_model, save_model
from fewlabel.model.model import Model
from fewlabel.review.notebook_summary import summary_lines
from fewlabel.runtime.checkpoints import job
from fewlabel.runtime.devices import choose_device
from fewlabel.views.encoding import encoded_dataset

if TYPE_CHECKING:
    import torch

    from fewlabel.methods.base import Method
    from fewlabel.review.insights import Insights
    from fewlabel.review.suggestions import Batch
    from fewlabel.views.dataset import Dataset

_OPTIONS = (
    "method",
    "effort",
    "class_shares",
    "other",
    "closed",
    "text_model",
    "image_model",
    "column_types",
)
_SAVED = (*_OPTIONS, "method_", "history_", "explanation_", "_network")
_OF_FITTED_ROWS = (
    "transduction_",
    "label_distributions_",
    "label_source_",
    "confidence_",
    "suspects_",
    "suggested_",
    "edge_scores_",
    "graph_",
)


class NoRowsError(InputError, AttributeError):
    """An `AttributeError` too, so that tools which list a model's attributes pass over it."""


class Labeller:
    """docs/python.md describes the options and the fitted attributes."""

    def __init__(
        self,
        method: "str | Method | Any" = "auto",
        *,
        effort: str = "normal",
        class_shares: Mapping[Any, float] | None = None,
        other: Any = None,
        closed: bool = False,
        text_model: str | None = DEFAULT_TEXT_MODEL,
        image_model: str | None = DEFAULT_IMAGE_MODEL,
        column_types: Mapping[str, str] | None = None,
        device: str = "auto",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.method = method
        self.effort = effort
        self.class_shares = class_shares
        self.other = other
        self.closed = closed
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
        labels = encode_labels(y)
        labels.require_two_classes()
        labels.refuse_measurements()
        evidence = self.evidence(labels, validation, suggested)
        given = Given(evidence.labelled, labels.classes[evidence.codes])
        return self.fit_encoded(
            *self.encoded(X, len(labels.codes), graph, outside_nodes, given), labels, evidence
        )

    def evidence(self, labels: Labels, validation: Any = None, suggested: Any = ()) -> Evidence:
        return Evidence.of(labels, validation, self.class_shares, suggested, self.closed, self.other)

    def encoded(
        self, X: Any, size: int, graph: Any, outside_nodes: int, given: Given | None = None
    ) -> tuple[Encoder | None, "Dataset"]:
        """The half of a fit that needs no labels. Columns that leak the `given` ones are left out."""
        # A method's name is checked without PyTorch, and anything else before any long work.
        named = isinstance(self.method, str) and self.method in METHOD_CLASSES
        is_auto = self.method == "auto" if named else self._is_auto_object()
        if self.class_shares is not None and not is_auto:
            raise InputError("Only the auto method uses class shares. Choose it, or leave the shares out.")
        if self.other is not None and not is_auto:
            raise InputError(
                "Only the auto method finds rows for a class of others. Choose it, or leave that out."
            )
        options = EncoderOptions(self.text_model, self.image_model, self.column_types, self.device, given)
        return encoded_dataset(X, size, graph, outside_nodes, options)

    def fit_encoded(
        self, encoder: Encoder | None, dataset: "Dataset", labels: Labels, evidence: Evidence
    ) -> Self:
        from fewlabel.methods.base import Problem
        from fewlabel.methods.outside import fit_rows
        from fewlabel.review.insights import Insights
        from fewlabel.review.support import concluded
        from fewlabel.review.suspects import suspect_labels

        problem, method, seed = Problem(dataset, evidence), self._method(), self._seed()
        with job(problem, method, seed):
            fit = fit_rows(method, problem, seed)
        if evidence.other == problem.classes:
            labels = labels.with_class(self.other)
        self.model_, labelled = concluded(problem, fit, encoder, labels.classes)
        self.transduction_, self.label_distributions_ = labelled.labels, labelled.probabilities
        self.label_source_, self.confidence_ = labelled.source, labelled.confidence
        self.encoder_, self.method_, self.graph_ = encoder, method, dataset.graph
        self.suspects_, self.suggested_ = suspect_labels(problem, fit.held_out), evidence.suggested
        self.history_, self.edge_scores_, self._network = fit.history, fit.edges, fit.network
        self.column_weights_, self.explanation_ = fit.column_weights, fit.explanation
        self._insights = Insights(problem, labels, method, labelled, fit, seed)
        return self

    @property
    def insights(self) -> "Insights":
        """Evaluation, suggestions, suspects and reasons. They need the rows, which a model file lacks."""
        self._require_fit()
        if "_insights" not in vars(self):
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
    ) -> "Batch":
        """Rows to label while there are too few classes to fit. With links alone, `y` counts the rows."""
        labels = encode_labels([None] * count_rows(X) if y is None else y)
        dataset = self.encoded(X, len(labels.codes), graph, outside_nodes)[1]

        from fewlabel.methods.base import Problem
        from fewlabel.review.insights import first_batch

        return first_batch(Problem(dataset, Evidence.of(labels)), self._method(), n, self._seed(), skip)

    def confidence_for(self, precision: float) -> float:
        """The least confidence at which to accept predictions, for that share of them to be right."""
        return self._require_fit().confidence_for(precision)

    def class_confidences_for(self, precision: float) -> dict[Any, float]:
        """As `confidence_for`, but for that share of each class's rows to be right."""
        return dict(
            zip(self.classes_.tolist(), self.model_.class_confidences(precision).tolist(), strict=True)
        )

    def label(self, X: Any, graph: Any = None, rows: int | None = None, outside_nodes: int = 0) -> Labelled:
        """Label new rows without refitting.

        `graph` numbers the fit's `n_nodes_` first, then the new rows, and then any new `outside_nodes`.
        `rows` counts the new rows where X is None.
        """
        return self._require_fit().label(X, graph, rows, outside_nodes, choose_device(self.device))

    def save(self, path: str | PathLike[str], extra: dict[str, Any] | None = None) -> None:
        """One file, with no pickle in it. `extra` comes back as `extra_`."""
        from fewlabel.methods.estimator import Estimator

        model = self._require_fit()
        if isinstance(self.method_, Estimator):
            raise InputError(
                "A model file holds no code, so no scikit-learn classifier. Use pickle for this model."
            )
        # A model from format 1 still has these, and loses nothing by being saved again.
        of_rows = () if "_insights" in vars(self) else _OF_FITTED_ROWS
        seed = None if isinstance(self.random_state, np.random.RandomState) else self.random_state
        rare = self.encoder_.rare_features if self.encoder_ else set()
        attributes = {name: vars(self)[name] for name in (*_SAVED, *of_rows) if name in vars(self)} | {
            "column_weights_": {name: own for name, own in self.column_weights_.items() if name not in rare},
            "_saved_summary": self._summary(),
            "random_state": seed,
        }
        save_model(path, model, getattr(self, "extra_", {}) if extra is None else extra, attributes)

    @classmethod
    def load(
        cls, path: str | PathLike[str], modules: Callable[..., Any] | Mapping[str, Any] | None = None
    ) -> Self:
        """`modules` is the factory of the user's own torch module, if the model was fitted with one."""
        entry, loaded = open_model(path, modules), cls()
        vars(loaded).update(entry("attributes"), model_=entry("model"), extra_=entry("extra"))
        loaded.encoder_ = loaded.model_.encoder
        if modules is not None:
            getattr(loaded, "module_", None)  # Refuses a module that the saved weights do not fit.
        return loaded

    def encode(self, X: Any) -> Matrix:
        """The rows as a network gets them."""
        if (encoder := self._require_fit().encoder) is None:
            raise InputError("This model was fitted on links alone, so it encodes no rows.")
        return network_input(encoder.encode(X, self.device))

    @property
    def classes_(self) -> np.ndarray:
        return self.model_.classes

    @property
    def module_(self) -> "torch.nn.Module":
        """A trained copy of the user's own module."""
        if self._network is None:
            raise AttributeError("Only a model fitted on features with your own torch module has a module_.")
        return self._network.last.get_submodule("module")

    @property
    def n_nodes_(self) -> int:
        """The fitted rows and outside nodes."""
        return self.model_.nodes

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name in _OF_FITTED_ROWS and "model_" in vars(self):
                raise NoRowsError(f"A model file holds nothing of the fitted rows, so it has no {name}.")
            return object.__getattribute__(self, name)

    def _summary(self) -> list[str]:
        if "transduction_" not in vars(self):
            return vars(self)["_saved_summary"]
        return summary_lines(
            self.transduction_,
            self.confidence_,
            self.label_source_,
            self.explanation_,
            len(self.suspects_),
        )

    def _require_fit(self) -> Model:
        return self.model_

    def _method(self) -> "Method":
        from fewlabel.methods import Auto, as_method

        return Auto(self.effort) if self.method == "auto" else as_method(self.method)

    def _is_auto_object(self) -> bool:
        from fewlabel.methods import Auto

        return isinstance(self._method(), Auto)

    def _seed(self) -> int:
        state: Any = self.random_state
        if not isinstance(state, np.random.RandomState):
            state = np.random if state is None else np.random.RandomState(state)
        return int(state.randint(2**31 - 1))
