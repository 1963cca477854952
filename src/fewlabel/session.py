"""The live loop: one study of the rows, and an answer at once after each label."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from fewlabel.classifier import Classifier
from fewlabel.encoders.containers import count_rows
from fewlabel.errors import InputError
from fewlabel.evidence.evidence import Evidence
from fewlabel.evidence.labels import Labels, encode_labels
from fewlabel.graph.convert import count_nodes
from fewlabel.review.live import LiveBeliefs
from fewlabel.review.suggestions import Batch


class Session:
    """Rows are known by position. `options` are those of `Classifier`.

    With links alone, `rows` counts the rows if the graph does not show how many there are.
    """

    def __init__(
        self, X: Any, graph: Any = None, *, rows: int | None = None, outside_nodes: int = 0, **options: Any
    ) -> None:
        if X is None and graph is None:
            raise InputError("There is nothing to learn from: give X, or links.")
        size = count_rows(X) if X is not None else rows or count_nodes(graph) - outside_nodes
        self._options, template = options, Classifier(**options)
        self._encoder, self._dataset = template.encoded(X, size, graph, outside_nodes)
        self._beliefs = LiveBeliefs(self._dataset, template._method(), template._seed())
        self._given: dict[int, Any] = {}
        self._hard: set[int] = set()
        self._model: Classifier | None = None
        self.add({})

    def add(self, labels: Mapping[int, Any]) -> None:
        """Gives rows a label, or a new one. None takes a row's label away. A bad entry changes nothing."""
        size, added = self._dataset.size, dict(labels)
        for row in added:
            if not isinstance(row, Integral) or isinstance(row, bool) or not 0 <= int(row) < size:
                raise InputError(f"There is no row {row!r}; positions run from 0 to {size - 1}.")
        given = self._given | {int(row): label for row, label in added.items()}
        # Beside a None, -1 is a class like any other.
        coded = encode_labels([*given.values(), None], size)
        codes = np.full(size, -1)
        codes[list(given)] = coded.codes[:-1]
        every, shares = Labels(coded.classes, codes, coded.merged), self._options.get("class_shares")
        # Known shares wait until their classes have labels, and must leave room for any other that has.
        named, known = set(shares or ()), set(every.classes.tolist())
        usable = shares and (named < known if sum(shares.values()) < 0.999 else named == known)
        shares = shares if usable else None
        self._beliefs.set(Evidence.of(every, None, shares, list(self._hard & given.keys())))
        self._given = {row: label for row, label in given.items() if codes[row] >= 0}
        self._labels, self._model = every, None

    def suggest(self, n: int = 1, skip: Sequence[int] = ()) -> np.ndarray:
        """The positions of `n` rows to label next."""
        return self.batch(n, skip).rows

    def batch(self, n: int = 1, skip: Sequence[int] = ()) -> Batch:
        """As `suggest`, with which rows were drawn at random. Those in `skip` wait until no other is left."""
        if n < 0:
            raise InputError(f"Cannot suggest {n} rows.")
        batch = self._beliefs.batch(n, skip)
        self._hard |= set(batch.rows[~batch.random].tolist())
        self._hard -= set(batch.rows[batch.random].tolist())
        return batch

    @property
    def labels(self) -> dict[int, Any]:
        """The labels so far, by row."""
        return dict(self._given)

    @property
    def classes(self) -> np.ndarray:
        return self._labels.classes

    @property
    def probabilities(self) -> np.ndarray:
        """Rows x `classes`."""
        return self._beliefs.probabilities

    @property
    def predictions(self) -> np.ndarray:
        """A label for every row, or None for each while there is no label at all."""
        if not len(self.classes):
            return np.full(self._dataset.size, None)
        return self.classes[self.probabilities.argmax(axis=1)]

    @property
    def model(self) -> Classifier:
        """A full fit on the labels so far."""
        if self._model is None:
            self._labels.require_two_classes()
            model = Classifier(**self._options)
            evidence = model.evidence(self._labels, None, list(self._hard & self._given.keys()))
            self._model = model.fit_encoded(self._encoder, self._dataset, self._labels, evidence)
        return self._model
