"""All that labels new rows: an encoder and a head."""

from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from fewlabel.data.features import Features, Oddity, summed, zero_rows
from fewlabel.data.partitions import Partitions
from fewlabel.encoders.containers import count_rows
from fewlabel.encoders.encoder import Encoder
from fewlabel.encoders.partitioned import encode_partitions
from fewlabel.errors import InputError
from fewlabel.graph import Graph
from fewlabel.graph.convert import as_graph
from fewlabel.model.calibration import Calibration
from fewlabel.model.decision import Labelled, decided
from fewlabel.model.drift import Moments, Profile
from fewlabel.model.heads import Predictor, built
from fewlabel.runtime.tasks import run_each, run_over, slices
from fewlabel.wording import some_of

BATCH_ROWS, BATCH_SCORES, MOST_DOUBLES = 50_000, 2**23, 2**26
LINKS_UNUSED = "The model was fitted without links, so those of the new rows were not used."
MOST_MOVED = 10


@dataclass(frozen=True, eq=False)
class _Predicted:
    """`supported` are the rows that any evidence reaches, and `oddities` the cells that gave no feature."""

    probabilities: np.ndarray
    novelty: np.ndarray
    supported: np.ndarray
    oddities: tuple[Oddity, ...]
    moments: Moments | None

    @classmethod
    def joined(cls, parts: list[_Predicted]) -> _Predicted:
        moments = [own.moments for own in parts if own.moments]
        return cls(
            np.concatenate([own.probabilities for own in parts]),
            np.concatenate([own.novelty for own in parts]),
            np.concatenate([own.supported for own in parts]),
            summed(odd for own in parts for odd in own.oddities),
            reduce(Moments.__add__, moments) if moments else None,
        )


@dataclass(frozen=True, eq=False)
class Model:
    """`guess` is for rows that no evidence reaches. Blank rows are such, unless `blanks_known`.

    The fit had `nodes` rows and outside nodes. `unsupported_nodes` are those that no evidence reached, or
    None if it had no links. `detectors` find rows that fit no class, which go to the class `other` if there
    is one, and `profile` tells which columns have moved.
    """

    encoder: Encoder | None
    head: Predictor
    classes: np.ndarray
    guess: np.ndarray
    blanks_known: bool
    nodes: int
    unsupported_nodes: np.ndarray | None
    calibration: Calibration | None
    detectors: tuple[Predictor, ...] = ()
    other: int | None = None
    profile: Profile | None = None
    class_calibrations: tuple[Calibration, ...] = ()

    @property
    def takes_links(self) -> bool:
        return self.unsupported_nodes is not None

    def with_built_head(self) -> Model:
        return replace(self, head=built(self.head), detectors=tuple(map(built, self.detectors)))

    def confidence_for(self, precision: float) -> float:
        if self.calibration is None:
            raise InputError(
                "Only the auto method's confidence is calibrated, so only it can aim at a precision."
            )
        return self.calibration.least_confidence(precision)

    def class_confidences(self, precision: float) -> np.ndarray:
        """As `confidence_for`, for each class by itself. A model from format 1 has one for all."""
        overall = self.confidence_for(precision)
        own = [calibration.least_confidence(precision) for calibration in self.class_calibrations]
        return np.array(own or [overall] * len(self.classes))

    def label(self, X: Any, graph: Any, rows: int | None, outside_nodes: int, device: str) -> Labelled:
        if X is None and (self.encoder is not None or rows is None):
            raise InputError("Pass X or, for a model fitted on links alone, the number of new `rows`.")
        if self.encoder is None and graph is None:
            raise InputError("This model was fitted on links alone, so new rows need links too.")
        model, count, notes = self.with_built_head(), rows or count_rows(X), []
        if graph is not None and self.takes_links:
            new = model._linked(X, graph, count + outside_nodes, device)
        else:
            new = model._in_batches(X, device)
            notes = [] if graph is None else [LINKS_UNUSED]
        if self.profile and new.moments and (moved := self.profile.moved(new.moments)):
            notes.append(
                "These columns have moved since the fit, so the confidence may be too high: "
                f"{some_of(moved, MOST_MOVED)}."
            )
        notes += [f"{odd.column}: {odd.in_words}." for odd in new.oddities]
        supported = new.supported[:count]
        probabilities = filled(new.probabilities[:count], supported, self.guess)
        labelled = decided(self.classes, probabilities, new.novelty[:count], supported, self.other)
        return replace(labelled, notes=tuple(notes))

    def _linked(self, X: Any, graph: Any, new_nodes: int, device: str) -> _Predicted:
        """Linked rows depend on each other, so they cannot go in batches."""
        from fewlabel.model.links import padded, supported_nodes

        links, known = as_graph(graph, self.nodes + new_nodes), np.ones(self.nodes, bool)
        known[self.unsupported_nodes] = False
        features = None
        if self.encoder is not None:
            features = self._features(X, device)
            known = np.append(known, ~features.blank | self.blanks_known)
        nodes = features and padded(features, links, self.nodes)
        return self._predicted(features, nodes, links, supported_nodes(known, links)[self.nodes :], device)

    def _in_batches(self, X: Any, device: str) -> _Predicted:
        task = partial(self._batch, device=device)
        if isinstance(X, Partitions):
            results = run_over(task, X, "Predicting")
        elif count_rows(X) <= (length := min(BATCH_ROWS, BATCH_SCORES // len(self.classes))):
            return task(X)
        else:
            rows = X.tocsr() if hasattr(X, "tocsr") else getattr(X, "iloc", X)
            results = run_each(task, [rows[part] for part in slices(count_rows(X), length)], "Predicting")
        return _Predicted.joined(list(results))

    def _batch(self, X: Any, device: str) -> _Predicted:
        features = self._features(X, device)
        return self._predicted(features, features, None, ~features.blank | self.blanks_known, device)

    def _predicted(
        self,
        rows: Features | None,
        nodes: Features | None,
        links: Graph | None,
        supported: np.ndarray,
        device: str,
    ) -> _Predicted:
        """`nodes` are the `rows` and any new outside nodes."""
        chances = [own.predict(nodes, links, device)[:, 0] for own in self.detectors]
        return _Predicted(
            self.head.predict(nodes, links, device),
            np.max([np.zeros(len(supported), np.float32), *chances], axis=0),
            supported,
            rows.oddities if rows else (),
            Moments.of(rows) if rows and self.profile else None,
        )

    def _features(self, X: Any, device: str) -> Features:
        assert self.encoder is not None
        if isinstance(X, Partitions):
            return encode_partitions(self.encoder, X, device)
        return self.encoder.encode(X, device)


def filled(probabilities: np.ndarray, supported: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """A copy, with the `guess` in rows that have no evidence. Where it is huge, it has single precision."""
    whole: np.ndarray = probabilities.astype(
        np.float64 if probabilities.size < MOST_DOUBLES else np.float32, order="C"
    )
    whole[~supported | zero_rows(whole)] = guess
    whole /= np.einsum("ij->i", whole)[:, None]
    return whole
