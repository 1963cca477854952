"""The labelled copy of a table."""

from pathlib import Path

import numpy as np
import polars as pl

from fewlabel.data.files.edits import EditGuard
from fewlabel.data.files.sheets import OUTPUT_COLUMNS
from fewlabel.data.files.table import Table
from fewlabel.data.files.write import write_with_columns


def with_doubt(source: np.ndarray, probabilities: np.ndarray, least: float) -> np.ndarray:
    return np.where((source == "predicted") & (probabilities.max(axis=1) < least), "doubtful", source)


def write_labelled(
    table: Table,
    classes: np.ndarray,
    probabilities: np.ndarray,
    source: np.ndarray,
    path: Path,
    keep_edits: bool,
) -> list[str]:
    """Returns lines for the summary. A doubtful row gets no label; an unsupported one, no confidence."""
    unsupported = np.flatnonzero(source == "unsupported")
    blank = np.flatnonzero(np.isin(source, ["unsupported", "doubtful"]))
    labels = pl.Series(classes.tolist(), strict=False).gather(probabilities.argmax(axis=1))
    confidence = pl.Series(probabilities.max(axis=1).round(4))
    columns = [labels.scatter(blank, None), confidence.scatter(unsupported, None), pl.Series(source)]
    added = pl.DataFrame(dict(zip(OUTPUT_COLUMNS, columns, strict=True)))
    guard = EditGuard(keep_edits)
    names, protected = write_with_columns(table, added, path, guard)
    wrote = f"Wrote {path}, with the columns {', '.join(names)}."
    return [*describe_moved(guard, path), wrote, *describe_protected(protected)]


def describe_moved(guard: EditGuard, path: Path) -> list[str]:
    if guard.moved_to is None:
        return []
    kept = guard.moved_to if path.is_symlink() else path.with_name(guard.moved_to.name)
    return [f"The earlier {path.name} may hold someone's edits, so it is now {kept}."]


def describe_protected(count: int) -> list[str]:
    line = f"Put an apostrophe before {count:,} cells that a spreadsheet would run as formulas."
    return [line] if count else []
