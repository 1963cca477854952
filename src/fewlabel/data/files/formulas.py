"""Text that a spreadsheet would run as a formula gets an apostrophe in a CSV file, and loses it when read."""

import polars as pl

# An equals sign always starts a formula; + and - do unless a number or a telephone number follows; @ does
# where a function or a program is called. Apostrophes already there count, so removing one undoes adding one.
_FORMULA = (
    r"(?s)'*\s*(?:=.|@.*[(|]"
    r"|[+-][\d\s.,'()/%:\p{Sc}-]*(?:[eE][+-]?\d+[^\d]|[eE][+-]?[^\d+-]|[^\d\s.,'()/%:\p{Sc}eE-]))"
)


def protect(cells: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """The table with formulas in its cells and names made text, and how many there were."""
    columns = [_protected(column) for column in cells]
    names, count = _protected(pl.Series(cells.columns))
    table = pl.DataFrame([column.alias(name) for (column, _), name in zip(columns, names, strict=True)])
    return table, count + sum(found for _, found in columns)


def restore(cells: pl.DataFrame) -> pl.DataFrame:
    return cells.with_columns(pl.all().str.replace(f"^'({_FORMULA})", "${1}"))


def _protected(cells: pl.Series) -> tuple[pl.Series, int]:
    if cells.dtype != pl.String or not (count := int(cells.str.contains(f"^{_FORMULA}").sum())):
        return cells, 0
    return cells.str.replace(f"^({_FORMULA})", "'${1}"), count
