"""JSON Lines, or one JSON array of objects. Python's parser takes the NaN that Python itself writes."""

import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from fewlabel.data.files.exports import flat_records
from fewlabel.data.files.table import Table
from fewlabel.data.files.text import read_utf8
from fewlabel.errors import InputError


def read_records(path: Path, encoding: str | None) -> Table:
    data = read_utf8(path, encoding)[0]
    if data[:100].lstrip().startswith(b"["):
        records, unit = dict(enumerate(json.loads(data), start=1)), "record"
    else:
        lines = enumerate(data.splitlines(), start=1)
        records, unit = (
            {number: _parsed(line, path, number) for number, line in lines if line.strip()},
            "line",
        )
    for number, record in records.items():
        if not isinstance(record, dict):
            raise InputError(f'{path.name}, {unit} {number} should be an object, such as {{"text": "..."}}.')
    rows = [(number, row) for number, record in records.items() for row in flat_records(record)]
    names = dict.fromkeys(name for _, row in rows for name in row)
    columns = [_column(name, [row.get(name) for _, row in rows]) for name in names]
    return Table(path, pl.DataFrame(columns), np.array([number for number, _ in rows]), unit)


def _parsed(line: bytes, path: Path, number: int) -> object:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise InputError(f"{path.name}, line {number} is not valid JSON: {error.msg}.") from error


def _column(name: str, values: list[object]) -> pl.Series:
    """Values of several types become text, so that none is lost."""
    values = [None if value != value else value for value in values]
    types = {type(value) for value in values if value is not None}
    if types in ({dict}, {list}):  # Only this constructor looks at every row for the nested fields.
        with suppress(TypeError, pl.exceptions.PolarsError):
            return pl.from_dicts([{name: value} for value in values], infer_schema_length=None).to_series()
    if types & {dict, list} or (len(types) > 1 and types != {int, float}):
        values = [v if v is None or isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values]
    return pl.Series(name, values, strict=False)
