"""From what a user passes to `fit` to a checked `Problem`."""

import traceback
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np

from fewlabel.data.encoder import Encoder, EncoderOptions, fit_encoder
from fewlabel.data.inputs import count_rows
from fewlabel.data.labels import Labels
from fewlabel.data.partitions import Partitions
from fewlabel.errors import InputError
from fewlabel.graph.convert import as_graph
from fewlabel.methods.base import Problem
from fewlabel.partitioned import fit_partitions

_SPLITTERS = ("sklearn.model_selection.", "sklearn.calibration", "sklearn.ensemble.")


def require_two_classes(labels: Labels) -> None:
    if not len(labels.classes):
        raise InputError("No row has a label. Label at least one row of each class.")
    if len(labels.classes) == 1:
        raise InputError(
            f"Only one class is labelled ({labels.classes[0]}). Label a row of another class too."
        )


def refuse_split_graph() -> None:
    """scikit-learn hands a fit some of the rows and says nothing of which, so only the caller can tell."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    # A user's own code in between may well make a graph for each split.
    callers = takewhile(lambda name: name.startswith(("fewlabel.", "sklearn.")), modules)
    if any(name.startswith(_SPLITTERS) for name in callers):
        raise InputError(
            "Cross-validation renumbers the rows, so the graph would join the wrong ones. "
            "Fit on all rows and call `insights.evaluate(against=...)`, which hides only labels."
        )


def pose(
    X: Any, labels: Labels, graph: Any, options: EncoderOptions, outside_nodes: int
) -> tuple[Problem, Encoder | None]:
    """The problem, and the encoder if any column is of use."""
    size = len(labels.codes)
    if X is not None and count_rows(X) != size:
        raise InputError(
            f"X has {count_rows(X)} rows and y has {size}; give a label or a blank for each row."
        )
    links = None if graph is None else as_graph(graph, size + outside_nodes)
    links = links if links and links.edge_count else None
    fit = fit_partitions if isinstance(X, Partitions) else fit_encoder
    encoder, features = (None, None) if X is None else fit(X, options)
    if features is None and links is None:
        unused = [f"{own.name!r} ({own.note})" for own in (encoder.readings if encoder else ())[:5]]
        left_out = f" Left out: {', '.join(unused)}. A column's type overrides that." if unused else ""
        raise InputError(
            f"There is nothing to learn from: give at least one usable column, or links.{left_out}"
        )
    problem = Problem(features, links, labels.codes, len(labels.classes), device=options.device)
    return problem, None if features is None else encoder


def with_hints(
    problem: Problem, labels: Labels, validation: Any, shares: Mapping[Any, float] | None, suggested: Any
) -> Problem:
    suggested = np.asarray(suggested)
    positions = np.flatnonzero(suggested) if suggested.dtype == bool else suggested.astype(np.int64)
    return replace(
        problem,
        validation=None if validation is None else _validation_codes(labels, validation),
        class_shares=None if shares is None else _shares(labels, shares),
        suggested=np.intersect1d(positions, problem.labelled),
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


def _shares(labels: Labels, given: Mapping[Any, float]) -> np.ndarray:
    given, shares = dict(given), np.zeros(len(labels.classes))
    # The None keeps a name -1 that is no class from being read as a blank.
    shares[labels.code([*given, None])[:-1]] = list(given.values())
    if not (np.isfinite(shares) & (shares > 0)).all():
        raise InputError(f"Give a positive share for every class: {', '.join(map(str, labels.classes))}.")
    return shares / shares.sum()
