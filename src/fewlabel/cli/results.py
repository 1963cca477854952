"""The labelled copy of a table."""

from pathlib import Path

import numpy as np
import polars as pl

from fewlabel.data.files.load import OUTPUT_COLUMNS
from fewlabel.data.files.table import Table
from fewlabel.data.files.write import with_columns, write_table


def write_labelled(
    table: Table, classes: np.ndarray, probabilities: np.ndarray, source: np.ndarray, path: Path
) -> list[str]:
    """Returns lines for the summary. An unsupported row gets neither a label nor a confidence."""
    unsupported = np.flatnonzero(source == "unsupported")
    labels = pl.Series(classes.tolist(), strict=False).gather(probabilities.argmax(axis=1))
    confidence = pl.Series(probabilities.max(axis=1).round(4))
    columns = [labels.scatter(unsupported, None), confidence.scatter(unsupported, None), pl.Series(source)]
    cells = with_columns(table.cells, pl.DataFrame(dict(zip(OUTPUT_COLUMNS, columns, strict=True))))
    protected = write_table(cells, path, table.dialect)
    lines = [f"Wrote {path}, with the columns {', '.join(cells.columns[-len(OUTPUT_COLUMNS) :])}."]
    if protected:
        lines.append(
            f"Put an apostrophe before {protected:,} cells that a spreadsheet would run as formulas."
        )
    return lines
