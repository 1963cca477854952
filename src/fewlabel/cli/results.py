"""The labelled copy of a table."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from fewlabel.data.files.edits import EditGuard
from fewlabel.data.files.sheets import OUTPUT_COLUMNS
from fewlabel.data.files.table import Table
from fewlabel.data.files.write import write_with_columns
from fewlabel.model.decision import Labelled, has_label
from fewlabel.wording import some_of

MOST_NAMED = 7


def with_doubt(labelled: Labelled, least: np.ndarray) -> Labelled:
    """`least` is the confidence that each class needs."""
    low = labelled.confidence < least[labelled.probabilities.argmax(axis=1)]
    return replace(
        labelled, source=np.where((labelled.source == "predicted") & low, "doubtful", labelled.source)
    )


def write_labelled(
    table: Table,
    classes: np.ndarray,
    labelled: Labelled,
    details: list[pl.Series],
    path: Path,
    keep_edits: bool,
) -> list[str]:
    """Returns lines for the summary."""
    source = labelled.source
    blank = np.flatnonzero(~has_label(source))
    labels = pl.Series(classes.tolist(), strict=False).gather(labelled.probabilities.argmax(axis=1))
    confidence = pl.Series(labelled.confidence.round(4)).scatter(
        np.flatnonzero(source == "unsupported"), None
    )
    columns = [labels.scatter(blank, None), confidence, pl.Series(source)]
    added = pl.DataFrame([*map(pl.Series.alias, columns, OUTPUT_COLUMNS, strict=True), *details])
    guard = EditGuard(keep_edits)
    names, protected = write_with_columns(table, added, path, guard)
    wrote = f"Wrote {path}, with the columns {some_of(names, MOST_NAMED)}."
    return [*describe_moved(guard, path), wrote, *describe_protected(protected)]


def describe_moved(guard: EditGuard, path: Path) -> list[str]:
    if guard.moved_to is None:
        return []
    kept = guard.moved_to if path.is_symlink() else path.with_name(guard.moved_to.name)
    return [f"The earlier {path.name} may hold someone's edits, so it is now {kept}."]


def describe_protected(count: int) -> list[str]:
    line = f"Put an apostrophe before {count:,} cells that a spreadsheet would run as formulas."
    return [line] if count else []
