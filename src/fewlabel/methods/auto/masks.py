"""The labels with one fold hidden at a time. Every learner works on all masks at once."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from fewlabel.evidence.evidence import one_hot
from fewlabel.evidence.folds import hidden_folds
from fewlabel.methods.base import Problem


@dataclass(frozen=True, eq=False)
class Masks:
    """Mask 0 shows every label, and mask f hides fold f. Scores are masks x classes x rows throughout.

    `hidden_in` is each labelled row's fold; it is 0 for a class's only label, which is never hidden.
    `fair` marks the labels that are neither picked for being hard nor of a blank row: only they calibrate.
    """

    rows: np.ndarray
    codes: np.ndarray
    hidden_in: np.ndarray
    fair: np.ndarray
    shown: Tensor
    size: int

    @classmethod
    def of(cls, problem: Problem, folds: int, rng: np.random.Generator) -> Masks:
        evidence = problem.evidence
        rows, codes = evidence.labelled, evidence.codes
        hidden_in = hidden_folds(codes, folds, rng)
        shown = np.repeat(one_hot(codes, evidence.classes).T[None], hidden_in.max() + 1, axis=0)
        shown[hidden_in[hidden_in > 0], :, np.flatnonzero(hidden_in)] = 0
        return cls(rows, codes, hidden_in, problem.fair, torch.tensor(shown), len(evidence.labels))

    @property
    def count(self) -> int:
        return len(self.shown)

    @property
    def classes(self) -> int:
        return self.shown.shape[1]

    @property
    def per_class(self) -> float:
        return len(self.rows) / self.classes

    @property
    def scored(self) -> np.ndarray:
        return (self.hidden_in > 0) & self.fair

    @property
    def unlabelled(self) -> np.ndarray:
        """Or all rows, where most have a label."""
        return np.delete(np.arange(self.size), self.rows if len(self.rows) < self.size / 2 else [])

    def labels(self, mask: int) -> np.ndarray:
        """The class code of every row as `mask` shows it."""
        labels = np.full(self.size, -1)
        labels[self.rows] = np.where((self.hidden_in == mask) & (mask > 0), -1, self.codes)
        return labels

    def by_row(self) -> Tensor:
        """`shown`, as rows x masks x classes."""
        labels = torch.zeros(self.size, self.count, self.classes)
        labels[self.rows] = self.shown.permute(2, 0, 1)
        return labels

    def only(self, mask: int) -> Masks:
        """For a learner that takes one mask at a time."""
        return replace(self, shown=self.shown[mask : mask + 1])

    def held_out(self, scores: Tensor) -> Tensor:
        """Labelled rows x classes: each row's scores in the mask that hides it."""
        return scores[self.hidden_in, :, self.rows]

    def right(self, scores: Tensor) -> np.ndarray:
        """For each label that is scored, whether the mask that hides it predicts it."""
        return (self.held_out(scores).argmax(dim=1).numpy() == self.codes)[self.scored]

    def clamped(self, beliefs: Tensor) -> Tensor:
        """`beliefs`, changed in place to the label wherever a mask shows one."""
        hidden = 1 - self.shown.sum(dim=1, keepdim=True)
        beliefs[:, :, self.rows] = self.shown + hidden * beliefs[:, :, self.rows]
        return beliefs


def as_columns(scores: Tensor) -> Tensor:
    """Rows x (masks and classes), for a sparse product."""
    return scores.flatten(0, 1).T.contiguous()


def from_columns(columns: Tensor, masks: Masks) -> Tensor:
    return columns.T.contiguous().view(masks.count, masks.classes, -1)
