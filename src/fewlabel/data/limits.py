"""Limits far above real use. Input past one is refused before it can exhaust time or memory."""

from fewlabel.errors import InputError

MAX_CELL_BYTES = 1_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 2_000_000_000  # Of a Parquet file, which can state a huge table in a few bytes.
MAX_CLASSES = 10_000
MAX_IMAGE_PIXELS = 120_000_000
# A compressed file may unpack to this size, or to this multiple of its own size if that is more.
MAX_UNPACKED_BYTES = 500_000_000
MAX_UNPACKED_RATIO = 100


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"Too many {what}: {count:,}, and the limit is {limit:,}.")
