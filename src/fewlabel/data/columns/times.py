"""Times of day and durations, as hours."""

import math

import polars as pl

from fewlabel.data.columns.cells import without_missing

_CLOCK = (
    r"(?i)^(?<minus>-)?(?:(?<days>\d+) days?,? \+?)?(?<hours>\d{1,5})"
    r"(?:[:h](?<minutes>[0-5]\d)(?::(?<seconds>[0-5]\d(?:[.,]\d+)?))?\s*(?<half>[ap]\.?m\.?)?|\s*(?<only>[ap]m))"
    r"(?:\s*(?:z|uhr|h|[a-z]{1,3}t|utc|[+-]\d\d:?\d\d))?$"
)


def clock_type(text: pl.Series) -> str | None:
    """The type "time" or "duration" if the cells are written as 14:30 or 2:30 PM, or else None."""
    if text.str.contains(_CLOCK).sum() < 0.9 * len(text):
        return None
    is_time = parse_hours(text).is_between(0, 24).all() and not text.str.contains("day").any()
    return "time" if is_time else "duration"


def parse_hours(cells: pl.Series) -> pl.Series:
    """Null for what is neither a time nor a duration."""
    if cells.dtype == pl.Duration:
        return cells.dt.total_microseconds() / 3.6e9
    if cells.dtype in (pl.Time, pl.Datetime):
        return (
            cells.dt.time().to_physical() / 3.6e12
            if cells.dtype == pl.Datetime
            else cells.to_physical() / 3.6e12
        )
    parts = without_missing(cells).str.extract_groups(_CLOCK).struct.unnest()
    days, hours, minutes, seconds = (
        pl.col(name).str.replace(",", ".").cast(pl.Float64, strict=False)
        for name in ("days", "hours", "minutes", "seconds")
    )
    half = pl.coalesce("half", "only").str.to_lowercase()
    hours = pl.when(half.is_null()).then(hours).otherwise(hours % 12 + 12 * half.str.starts_with("p"))
    clock = hours + minutes.fill_null(0) / 60 + seconds.fill_null(0) / 3600
    sign = 1 - 2 * pl.col("minus").is_not_null().cast(pl.Int8)
    # In Python's "-1 day, 23:00:00", the minus belongs to the days alone.
    total = pl.coalesce(sign * 24 * days + clock, sign * clock)
    return parts.select(total.alias(cells.name)).to_series()


def time_parts(hours: pl.Series) -> list[pl.Series]:
    """The hand's place on a 24-hour dial, where 23:59 lies beside 00:01."""
    angle = hours * (math.pi / 12)
    # Rounded, so that times twelve hours apart do not leave a part that is nothing but rounding error.
    parts = {"sine": angle.sin().round(9), "cosine": angle.cos().round(9)}
    return [part.alias(f"{hours.name} ({name})") for name, part in parts.items()]
