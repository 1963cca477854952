"""The closing summary, as lines of plain text."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from fewlabel.cli.fitting import row_cells, row_names
from fewlabel.data.columns.readings import Reading
from fewlabel.data.files.load import Inputs
from fewlabel.data.label_spellings import MARKERS, class_key
from fewlabel.evidence.labels import likely_slips
from fewlabel.labeller import Labeller
from fewlabel.model.decision import Labelled, has_label
from fewlabel.wording import some_of

SHOWN = 5
# Too often real classes to stop a run for, as the markers do in a file with no blanks.
PLACEHOLDERS = {"-9", "-99", "-999", "-9999", "999", "9999", "unknown", "missing", "tbd", "todo", "skip"}


def describe_inputs(model: Labeller, inputs: Inputs) -> list[str]:
    lines = [describe_counts(inputs, None if model.graph_ is None else model.graph_.edge_count)]
    if model.encoder_ is not None:
        lines += describe_columns(model.encoder_.readings)
    elif inputs.X is not None:
        lines.append("  No column is of use (ids and constants are left out), so only the links count.")
    lines += [f"  {note}" for note in inputs.notes]
    if merged := model.insights.labels.merged:
        lines.append(
            f"  Merged spellings: {some_of([f'{own!r} into {name!r}' for own, name in merged.items()])}."
        )
    if slips := [f"{own!r} for {like!r}" for own, like in likely_slips(model.insights.labels).items()]:
        lines.append(f"  Check for typing slips, which count as classes of their own: {some_of(slips)}.")
    for marker in (name for name in map(str, model.classes_) if class_key(name) in MARKERS | PLACEHOLDERS):
        lines.append(f"  {marker!r} counts as a class. If it means unlabelled, add --unlabelled='{marker}'.")
    return lines


def describe_new_rows(inputs: Inputs, notes: Sequence[str]) -> list[str]:
    lines = [
        describe_counts(inputs, None if inputs.graph is None else len(inputs.graph)),
        *(f"  {note}" for note in (*inputs.notes, *notes[: 4 * SHOWN])),
    ]
    lines += [f"  And {len(notes) - 4 * SHOWN:,} more such columns."] * (len(notes) > 4 * SHOWN)
    return lines


def describe_suspects(model: Labeller, inputs: Inputs) -> list[str]:
    if not len(model.suspects_):  # Only methods that need no refit for them have any.
        return []
    names = row_names(inputs)
    places = [
        f"{names[row]} ({given}, but looks like {favoured})"
        for row, given, favoured, _ in model.insights.suspect_labels().iter_rows()
    ]
    return [f"Given labels that look wrong, and were kept: {some_of(places)}."]


def describe_columns(readings: Sequence[Reading]) -> list[str]:
    groups = defaultdict(list)
    for reading in readings:
        note = f" ({reading.note})" if reading.note else ""
        if reading.type == "ignore":
            groups[f"left out{note}"].append(reading.name)
        else:  # Columns with a note come first, so that it is seen.
            groups[reading.type].insert(0 if note else len(readings), reading.name + note)
    return [f"  {kind}: {some_of(names)}" for kind, names in groups.items()]


def describe_labels(labelled: Labelled, least: np.ndarray) -> list[str]:
    source = labelled.source
    given, predicted = source == "given", source == "predicted"
    counts = [f"{given.sum():,} given"] if given.any() else []
    counts.append(f"{predicted.sum():,} predicted")
    if predicted.any():
        counts[-1] += f" with a mean confidence of {labelled.confidence[predicted].mean():.0%}"
    for kind, reason in (
        ("doubtful", _thresholds(least)),
        ("unfamiliar", "no class seems to fit them"),
        ("unsupported", "no evidence reached them"),
    ):
        if count := np.count_nonzero(source == kind):
            counts.append(f"{count:,} {kind} ({reason}, so they are blank)")
    names, sizes = np.unique(labelled.labels[has_label(source)].astype(str), return_counts=True)
    classes = [f"{names[i]} ({sizes[i]:,})" for i in np.argsort(-sizes, kind="stable")]
    return [f"Labels: {', '.join(counts)}.", *([f"  {some_of(classes, 2 * SHOWN)}"] if classes else [])]


def _thresholds(least: np.ndarray) -> str:
    if least.min() > 1:
        return "no confidence reaches that precision"
    return (
        "too little confidence for that precision in their class"
        if least.min() < least.max()
        else f"confidence under {least[0]:.1%}"
    )


def describe_shares(model: Labeller) -> list[str]:
    """The rows given a class may be more or fewer than the class has."""
    table = model.insights.class_shares().sort("share", descending=True, maintain_order=True).drop_nulls()
    shares = [
        f"{name} {_percent(share)}% ({_percent(low)}-{_percent(high)})"
        for name, share, low, high in table.iter_rows()
    ]
    return [f"Likely shares, with 90% intervals: {some_of(shares, 2 * SHOWN)}."] if shares else []


def _percent(share: float) -> str:
    return f"{100 * share:.{0 if 0.095 <= share <= 0.99 else 1}f}"


def describe_unfamiliar(model: Labeller, inputs: Inputs) -> list[str]:
    if not len(rows := model.insights.typical_unfamiliar_rows(SHOWN - 2)):
        return []
    from fewlabel.report.rows import RowText

    text = RowText.of(model, row_cells(inputs), row_names(inputs))
    return [
        "Typical unfamiliar rows:",
        *(f"  {text.name(row)}  {text.line(row)}".rstrip() for row in rows.tolist()),
        "Label some of them, or make them a class with --other NAME. If every row has a class, add --closed.",
    ]


def describe_counts(inputs: Inputs, links: int | None = None, labelled: int | None = None) -> str:
    linked = "" if links is None else f" and {links:,} links"
    known = "" if labelled is None else f", {labelled:,} of them labelled"
    return f"Read {len(inputs.table):,} rows{linked}{known}."
