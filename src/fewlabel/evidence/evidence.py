"""The labels that a method may use, and what else is known of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from fewlabel.errors import InputError
from fewlabel.evidence.labels import UNLABELLED, Labels
from fewlabel.graph.ragged import places_by_key


def _no_rows() -> np.ndarray:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Evidence:
    """`labels` and `validation` have a class code for each row, or -1.

    `suggested` are labelled rows that were picked for being hard, and so are no fair sample. `hidden` are
    the rows whose labels an evaluation has taken away. `class_shares` are NaN where they are not known.

    With `closed`, every row is of some class. `other` is the class of rows that fit none of the rest; if it
    has no labels, its code is `classes`.
    """

    labels: np.ndarray
    classes: int
    validation: np.ndarray | None = None
    class_shares: np.ndarray | None = None
    suggested: np.ndarray = field(default_factory=_no_rows)
    hidden: np.ndarray = field(default_factory=_no_rows)
    closed: bool = False
    other: int | None = None

    @classmethod
    def of(
        cls,
        labels: Labels,
        validation: Any = None,
        shares: Mapping[Any, float] | None = None,
        suggested: Any = (),
        closed: bool = False,
        other: Any = None,
    ) -> Self:
        """From what a user passes, checked."""
        if closed and other is not None:
            raise InputError(
                "A class for other rows and closed classes exclude each other. Give one of them."
            )
        suggested = np.asarray(suggested)
        positions = np.flatnonzero(suggested) if suggested.dtype == bool else suggested.astype(np.int64)
        return cls(
            labels.codes,
            len(labels.classes),
            None if validation is None else _validation_codes(labels, validation),
            None if shares is None else _shares(labels, shares),
            np.intersect1d(positions, np.flatnonzero(labels.codes >= 0)),
            closed=closed,
            other=None if other is None else _other_code(labels, other),
        )

    @cached_property
    def labelled(self) -> np.ndarray:
        return np.flatnonzero(self.labels >= 0)

    @cached_property
    def codes(self) -> np.ndarray:
        """The class of each labelled row."""
        return self.labels[self.labelled]

    @cached_property
    def fair(self) -> np.ndarray:
        """For each labelled row, whether it was picked with no regard to how hard it is."""
        return ~np.isin(self.labelled, self.suggested)

    @cached_property
    def one_hot(self) -> np.ndarray:
        return one_hot(self.labels, self.classes)

    def clamp(self, probabilities: np.ndarray) -> np.ndarray:
        """Sets each labelled row to its label, in place."""
        probabilities[self.labelled] = 0
        probabilities[self.labelled, self.codes] = 1
        return probabilities

    def hiding(self, rows: np.ndarray) -> tuple[Evidence, np.ndarray]:
        """Without the labels of `rows` or any validation label; and the classes that are left."""
        labels = self.labels.copy()
        labels[rows] = UNLABELLED
        kept = np.unique(labels[labels >= 0])
        labels = np.where(labels >= 0, np.searchsorted(kept, labels), UNLABELLED)
        shares = None
        if self.class_shares is not None:
            shares = self.class_shares[kept] / (1 - np.nansum(np.delete(self.class_shares, kept)))
        # Rows of no class have no labels to hide, so an evaluation takes them from the whole fit.
        other = int(kept.searchsorted(self.other)) if self.other is not None and self.other in kept else None
        return Evidence(labels, len(kept), None, shares, self.suggested, rows, other is None, other), kept

    def known_shares(self, estimate: np.ndarray) -> np.ndarray:
        """Where they are known. The other classes divide the rest as in `estimate`."""
        if self.class_shares is None:
            return estimate
        free = np.isnan(self.class_shares) * (estimate + 1e-12)
        rest = (1 - np.nansum(self.class_shares)) / max(free.sum(), 1e-30)
        return (np.nan_to_num(self.class_shares) + rest * free).astype(estimate.dtype)

    def among(self, rows: np.ndarray) -> Self:
        """For only these rows, numbered afresh."""
        return replace(
            self,
            labels=self.labels[rows],
            validation=None if self.validation is None else self.validation[rows],
            suggested=np.flatnonzero(np.isin(rows, self.suggested)),
            hidden=np.flatnonzero(np.isin(rows, self.hidden)),
        )

    def moved(self, nearest: np.ndarray, size: int) -> Self:
        """For a sample of `size` rows. Each label goes to the first free one of its row's `nearest` in it."""
        labels, places = np.full(size, UNLABELLED), nearest[self.labelled]
        at = places[:, 0]
        for column in places.T[1:]:
            at = np.where(places_by_key(at) == 0, at, column)
        labels[at] = self.codes
        return replace(self, labels=labels, suggested=at[~self.fair])

    def grown(self, size: int) -> Self:
        """With unlabelled rows added up to `size`."""

        def padded(codes: np.ndarray) -> np.ndarray:
            return np.pad(codes, (0, size - len(codes)), constant_values=UNLABELLED)

        validation = None if self.validation is None else padded(self.validation)
        return replace(self, labels=padded(self.labels), validation=validation)

    def validation_accuracy(self, probabilities: np.ndarray) -> float | None:
        if self.validation is None or self.validation.max() < 0:
            return None
        rows = self.validation >= 0
        return float(np.mean(probabilities[rows].argmax(axis=1) == self.validation[rows]))


def one_hot(codes: np.ndarray, classes: int) -> np.ndarray:
    """All zero where the code is -1."""
    rows, hot = np.flatnonzero(codes >= 0), np.zeros((len(codes), classes), np.float32)
    hot[rows, codes[rows]] = 1
    return hot


def _validation_codes(labels: Labels, validation: Any) -> np.ndarray | None:
    codes = labels.code(validation)
    if len(codes) != len(labels.codes):
        raise InputError(
            f"validation has {len(codes)} entries and y has {len(labels.codes)}; they must match."
        )
    if (both := (codes >= 0) & (labels.codes >= 0)).any():
        raise InputError(f"Row {both.argmax()} is labelled in both y and validation; leave it blank in one.")
    return codes if (codes >= 0).any() else None


def _shares(labels: Labels, given: Mapping[Any, float]) -> np.ndarray:
    given, shares = dict(given), np.full(len(labels.classes), np.nan)
    # The None keeps a name -1 that is no class from being read as a blank.
    shares[labels.code([*given, None])[:-1]] = list(given.values())
    if not all(0 < share < np.inf for share in given.values()):
        raise InputError("A class's share must be a positive number.")
    if not (unnamed := np.isnan(shares)).any():
        return shares / shares.sum()
    if np.nansum(shares) >= 1:
        raise InputError(
            f"The class shares leave nothing for {', '.join(map(str, labels.classes[unnamed])):.200}. "
            "Name every class, or give shares that add up to less than 1."
        )
    return shares


def _other_code(labels: Labels, name: Any) -> int:
    if (code := int(labels.code([name, None], unknown=len(labels.classes))[0])) < 0:
        raise InputError("The class for other rows needs a name.")
    return code
