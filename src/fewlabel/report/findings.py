"""Everything that a report tells, as plain data."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from fewlabel.labeller import Labeller
from fewlabel.methods import DeepLP, method_name
from fewlabel.methods.base import History
from fewlabel.model.decision import has_label
from fewlabel.report.rows import RowText, shortened
from fewlabel.review.evaluation import Evaluation
from fewlabel.review.suggestions import Batch

SUGGESTIONS = 20


@dataclass(frozen=True, eq=False)
class Findings:
    """`codes`, `confidence`, `source` and `points` have an entry for each row.

    `link_scores` are learned weights if `links_are_weighted`, and otherwise probabilities of agreement.
    """

    method: str
    explanation: str
    classes: list[str]
    text: RowText
    codes: np.ndarray
    confidence: np.ndarray
    source: np.ndarray
    points: np.ndarray
    evaluation: Evaluation
    history: History
    column_weights: dict[str, float]
    link_scores: np.ndarray
    links_are_weighted: bool
    suspect_labels: pl.DataFrame
    suspect_links: pl.DataFrame
    unfamiliar_rows: pl.DataFrame
    batch: Batch

    @classmethod
    def of(cls, model: Labeller, text: RowText, evaluation: Evaluation | None) -> Self:
        insights = model.insights
        return cls(
            method=method_name(model.method_),
            explanation=model.explanation_ or _inputs_in_words(model),
            classes=[shortened(name, 60) for name in model.classes_],
            text=text,
            codes=model.label_distributions_.argmax(axis=1),
            confidence=model.confidence_,
            source=model.label_source_,
            points=insights.points,
            evaluation=evaluation or insights.evaluation,
            history=model.history_,
            column_weights=model.column_weights_,
            link_scores=np.empty(0) if model.edge_scores_ is None else model.edge_scores_.scores,
            links_are_weighted=isinstance(model.method_, DeepLP),
            suspect_labels=insights.suspect_labels(),
            suspect_links=insights.suspect_links(),
            unfamiliar_rows=insights.unfamiliar_rows(),
            batch=insights.batch(SUGGESTIONS),
        )

    @cached_property
    def has_label(self) -> np.ndarray:
        return has_label(self.source)

    @cached_property
    def given(self) -> np.ndarray:
        """The number of given labels in each class."""
        return np.bincount(self.codes[self.source == "given"], minlength=len(self.classes))

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes[self.has_label], minlength=len(self.classes))

    @cached_property
    def largest_first(self) -> np.ndarray:
        return np.argsort(-self.sizes, kind="stable")

    def label(self, row: int) -> str:
        return self.classes[self.codes[row]] if self.has_label[row] else "no label"


def _inputs_in_words(model: Labeller) -> str:
    given = {"the rows' own values": model.encoder_, "the links": model.graph_}
    inputs = [name for name, own in given.items() if own is not None]
    return f"The {method_name(model.method_)} method was given {' and '.join(inputs)}."
