"""What Label Studio, doccano and Prodigy put in their exports, beside the rows and their labels."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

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
    return ["Comments"] if {"id", "label", "Comments"} <= set(names) else []


def label_column(names: Sequence[str], table_columns: Sequence[str] = ()) -> str | None:
    """Where the tool put the labels. Label Studio takes the name from the project's own form."""
    if _from_prodigy(names):
        return next(name for name in ("accept", "label", "answer") if name in names)
    if _from_label_studio(names):
        other = {"id", *LABEL_STUDIO, *table_columns}
        left = [name for name in names if name not in other and not name.startswith("_data_")]
        left = [name for name in left if name not in ("text", "image")] if len(left) > 1 else left
        return left[0] if len(left) == 1 else None
    return "label" if is_export(names) else None


def accepted(cells: pl.DataFrame, labels: pl.Series) -> pl.Series:
    """Prodigy stores a label that was offered, and then whether it was accepted, rejected or ignored."""
    if not _from_prodigy(cells.columns):
        return labels
    answer = cells["answer"]
    if labels.name == "answer":
        return labels.replace("ignore", None)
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
        results = [own for own in annotation.get("result", []) if "choices" in own.get("value", {})]
        labels = {own["from_name"]: own["value"]["choices"] for own in results}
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
