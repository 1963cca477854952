"""The encoder of data frames: each column goes to the part that suits its type."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from fewlabel.data.columns.codes import may_hold_codes
from fewlabel.data.columns.column_names import find_columns
from fewlabel.data.columns.dates import date_parts
from fewlabel.data.columns.leaks import Given, find_leaks
from fewlabel.data.columns.readings import Reading, read_columns
from fewlabel.data.columns.rereading import reread_columns
from fewlabel.data.columns.times import time_parts
from fewlabel.data.defaults import (
    COLUMN_TYPES,
    DATE_TYPES,
    DEFAULT_IMAGE_MODEL,
    DEFAULT_TEXT_MODEL,
    NUMBER_TYPES,
)
from fewlabel.data.features import Block, Features
from fewlabel.encoders.categories import CategoryEncoder, fit_categories
from fewlabel.encoders.images import ImageEncoder, fit_images
from fewlabel.encoders.numbers import NumberScaler, fit_numbers
from fewlabel.encoders.text import TextEncoder, fit_text
from fewlabel.encoders.vectors import VectorEncoder, fit_vectors
from fewlabel.errors import InputError

type Part = CategoryEncoder | TextEncoder | ImageEncoder | VectorEncoder


@dataclass(frozen=True)
class EncoderOptions:
    """Models are hub names or local folders; None works offline. `column_types` overrides guesses by name.

    The `given` labels serve only to find the columns that leak them.
    """

    text_model: str | None = DEFAULT_TEXT_MODEL
    image_model: str | None = DEFAULT_IMAGE_MODEL
    column_types: Mapping[str, str] | None = None
    device: str = "cpu"
    given: Given | None = None


@dataclass(frozen=True, eq=False)
class TableEncoder:
    readings: tuple[Reading, ...]
    numbers: NumberScaler
    parts: tuple[Part, ...]

    def encode(self, frame: pl.DataFrame, device: str) -> Features:
        used = [reading for reading in self.readings if reading.type != "ignore"]
        found = find_columns([reading.name for reading in used], frame.columns, "the new rows")
        frame = pl.DataFrame([frame[own].alias(r.name) for r, own in zip(used, found, strict=True)])
        sizes = dict(
            zip(
                self.numbers.columns,
                np.nan_to_num(np.hypot(self.numbers.centre, self.numbers.scale), posinf=0),
                strict=True,
            )
        )
        frame, oddities = reread_columns(frame, used, sizes)
        oddities += [
            odd for part in self.parts if isinstance(part, CategoryEncoder) for odd in part.unseen(frame)
        ]
        blocks = self.encode_parsed(frame, *_numeric(frame, used, self.numbers.columns), device)
        return Features(tuple(blocks), tuple(oddities))

    def without_rare(self) -> TableEncoder:
        parts = (
            own.without_rare() if isinstance(own, CategoryEncoder | TextEncoder) else own
            for own in self.parts
        )
        # A note may quote a cell.
        return TableEncoder(
            tuple(replace(own, note="") for own in self.readings), self.numbers.without_rare(), tuple(parts)
        )

    @property
    def rare_features(self) -> set[str | None]:
        return {
            name
            for own in self.parts
            if isinstance(own, CategoryEncoder | TextEncoder)
            for name in own.rare_features
        }

    def encode_parsed(
        self, frame: pl.DataFrame, values: np.ndarray, names: tuple[str, ...], device: str
    ) -> list[Block]:
        blocks = [self.numbers.encode(values, names)] if len(self.numbers.kept) else []
        return blocks + [block for part in self.parts for block in part.encode(frame, device)]


def fit_table(frame: pl.DataFrame, options: EncoderOptions) -> tuple[TableEncoder, Callable[[], list[Block]]]:
    """The encoder, and a function that encodes `frame` without parsing it again."""
    types = _given_types(options.column_types or {}, frame.columns)
    leaks = _leaks(frame, types, options.given)
    frame, readings = read_columns(frame, types | dict.fromkeys(leaks, "ignore"))
    values, names = _numeric(frame, readings)
    never_ids = set(types) | (set(names) - {r.name for r in readings if r.type in NUMBER_TYPES})
    numbers, reasons = fit_numbers(values, names, never_ids, may_be_all_ids=True)
    reasons |= leaks
    readings = [Reading(r.name, "ignore", reasons[r.name]) if r.name in reasons else r for r in readings]

    by_type = defaultdict(list)
    for reading in readings:
        by_type[reading.type].append(reading.name)
    doubtful = [name for name in by_type["number"] if name not in types and may_hold_codes(frame[name])]
    readings = [replace(r, note="also as a code") if r.name in doubtful else r for r in readings]
    categories, codes = frame[:, by_type["category"]], frame[:, by_type["code"] + doubtful]
    parts: list[Part] = [fit_categories(categories, codes)] if categories.width or codes.width else []
    worded = by_type["text"] + by_type["url"]
    for names_of_type, fit, model, alike in (
        (by_type["text"], partial(fit_text, device=options.device), options.text_model, worded),
        (by_type["url"], fit_text, None, worded),
        (by_type["image"], fit_images, options.image_model, by_type["image"]),
    ):
        parts += [fit(frame[name], f" in {name}" if len(alike) > 1 else "", model) for name in names_of_type]
    parts += [fit_vectors(frame[name]) for name in by_type["vector"]]
    encoder = TableEncoder(tuple(readings), numbers, tuple(parts))
    return encoder, partial(encoder.encode_parsed, frame, values, names, options.device)


def _given_types(types: Mapping[str, str], columns: list[str]) -> dict[str, str]:
    for kind in types.values():
        if kind not in COLUMN_TYPES:
            raise InputError(f"{kind!r} is not a column type. Choose from: {', '.join(COLUMN_TYPES)}.")
    names = find_columns([str(name) for name in types], columns, "the table")
    return dict(zip(names, types.values(), strict=True))


def _leaks(frame: pl.DataFrame, types: Mapping[str, str], given: Given | None) -> dict[str, str]:
    """A column whose type the user gave is wanted."""
    names = [
        name
        for name, own in frame.schema.items()
        if name not in types and not own.is_nested() and own not in (pl.Object, pl.Binary, pl.Null)
    ]
    found = find_leaks(frame[:, names], given) if given and names else {}
    return {names[place]: reason for place, reason in found.items()}


def _numeric(
    frame: pl.DataFrame, readings: list[Reading], only: tuple[str, ...] | None = None
) -> tuple[np.ndarray, tuple[str, ...]]:
    """The numbers and the parts of dates and times as one array, and its column names."""
    columns = [frame[r.name] for r in readings if r.type in (*NUMBER_TYPES, "duration")]
    columns += [part for r in readings if r.type in DATE_TYPES for part in date_parts(frame[r.name])]
    columns += [part for r in readings if r.type == "time" for part in time_parts(frame[r.name])]
    numeric = pl.DataFrame(columns).cast(pl.Float64)
    numeric = numeric if only is None else numeric[:, list(only)]
    return numeric.to_numpy() if numeric.width else np.empty((len(frame), 0)), tuple(numeric.columns)
