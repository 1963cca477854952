"""What Label Studio, doccano and Prodigy put in their exports, beside the rows and their labels."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from fewlabel.data.files.table import Table, is_blank
from fewlabel.data.label_lists import choices
from fewlabel.errors import InputError

LABEL_STUDIO = ("annotation_id", "annotator", "lead_time", "created_at", "updated_at", "agreement", "history")
PRODIGY = ("answer", "accept", "options", "score", "priority", "config", "spans", "tokens", "flagged", "meta")
PRODIGY_OWN = ("_input_hash", "_task_hash", "_view_id", "_timestamp", "_session_id", "_annotator_id")


def is_export(names: Sequence[str]) -> bool:
    return bool(bookkeeping(names))


def bookkeeping(names: Sequence[str]) -> list[str]:
    """The columns about the labelling rather than the row. Many are filled only where there is a label."""
    if _from_label_studio(names):
        return [name for name in names if name in LABEL_STUDIO]
    if _from_prodigy(names):
        return [name for name in names if name in (*PRODIGY, *PRODIGY_OWN, "label")]
    return ["Comments"] if {"id", "Comments"} <= set(names) and {"label", "cats"} & set(names) else []


def label_column(
    file: Table, uploaded: Sequence[str] = (), named: str | None = None, asked: bool = False
) -> str | None:
    """Where the tool put the labels. Label Studio's project names that, beside the `uploaded` columns.

    `named` is the column with the target's name, which the user `asked` for or is only the default.
    """
    names = file.columns
    if _from_prodigy(names):
        return (
            named
            if named not in (None, "label")
            else next(n for n in ("accept", "label", "answer") if n in names)
        )
    if not _from_label_studio(names):
        return named or next((name for name in ("label", "cats") if name in names and is_export(names)), None)
    filled = named is not None and not is_blank(file.cells[named]).all()
    if filled and (asked or f"_data_{named}" in names):
        return named
    other = {"id", "text", "image", named, *LABEL_STUDIO, *uploaded}
    left = [name for name in names if name not in other and not name.startswith("_data_")]
    if filled or len(left) > 1:
        left = [name for name in left if _holds_choices(file.cells[name])]
    if len(left) + filled > 1:
        shown = ", ".join(map(repr, [named] * filled + left))
        raise InputError(
            f"In {file.path.name}, any of {shown} could hold the labels. Name one with --target."
        )
    return left[0] if left else named


def _holds_choices(cells: pl.Series) -> bool:
    filled = cells.filter(~is_blank(cells))
    return 2 * len(filled) > len(cells) and 1 < filled.n_unique() <= max(2, len(filled) / 2)


def accepted(cells: pl.DataFrame, labels: pl.Series) -> pl.Series:
    """Prodigy stores a label that was offered, and then whether it was accepted, rejected or ignored."""
    if not _from_prodigy(cells.columns):
        return labels
    answer = cells["answer"]
    if labels.name == "answer":
        return labels.replace("ignore", None)
    if "options" in cells and labels.dtype.is_integer():  # The options give each number its name.
        options = (
            own for row in cells["options"].drop_nulls().to_list() for own in row if isinstance(own, dict)
        )
        labels = labels.cast(pl.String).replace(
            {str(own["id"]): own["text"] for own in options if own.get("text")}
        )
    # With one label on offer, a rejection says the other class. With more, it says only what a row is not.
    binary = labels.name == "label" and labels.drop_nulls().n_unique() == 1
    rejected = "not " + labels.cast(pl.String) if binary else None
    chosen = pl.when(answer == "accept").then(labels).when(answer == "reject").then(rejected)
    return pl.select(chosen).to_series().alias(labels.name)


def flat_records(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A Label Studio task as in its CSV export, with a row for each annotation. Other records stay whole."""
    if not (isinstance(record.get("data"), dict) and isinstance(record.get("annotations"), list)):
        yield record
        return
    for annotation in [own for own in record["annotations"] if not own.get("was_cancelled")] or [{}]:
        results = [own for own in annotation.get("result") or [] if "from_name" in own]
        labels = {own["from_name"]: items for own in results if (items := choices(own.get("value") or {}))}
        about = {"annotation_id": annotation.get("id"), "lead_time": annotation.get("lead_time")}
        yield {"id": record.get("id"), **record["data"], **labels, **about}


def with_meta(cells: pl.DataFrame) -> pl.DataFrame:
    """Prodigy, and doccano before 1.3, keep a row's other cells under `meta`."""
    if "meta" not in cells or cells["meta"].dtype != pl.Struct:
        return cells
    return cells.hstack([own for own in cells["meta"].struct.unnest() if own.name not in cells])


def _from_label_studio(names: Sequence[str]) -> bool:
    return "annotation_id" in names and "lead_time" in names


def _from_prodigy(names: Sequence[str]) -> bool:
    return "answer" in names and any(name in names for name in ("accept", *PRODIGY_OWN))
