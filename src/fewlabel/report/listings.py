"""The sortable tables. Each function gives None where it has nothing to show."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from fewlabel.report.findings import Findings
from fewlabel.report.rows import shortened
from fewlabel.report.section import Number, Section, percent, whole
from fewlabel.report.verdict import with_interval

MOST_ROWS, ROWS_IN_SIGHT = 100, 12
Row = tuple[str | Number, ...]


def classes(findings: Findings) -> Section | None:
    scores = next(iter(findings.evaluation.scores.values()), None)

    def row(code: int) -> Row:
        recall = scores.recall[code] if scores and code < len(scores.recall) else None
        found = Number(recall.value if recall else -1, with_interval(recall))
        return findings.classes[code], whole(findings.sizes[code]), whole(findings.given[code]), found

    note = "Recall is the share of a class's checked labels that the model found, with its likely range."
    rows, columns = map(row, findings.largest_first), ("Class", "Rows", "Given", "Recall")
    return _listing("classes", "Classes", note, columns, rows, len(findings.classes))


def mistakes(names: list[str], counts: np.ndarray) -> Section | None:
    """In place of a grid that would be too large to read."""
    pairs = [(true, other) for true, other in np.argwhere(counts).tolist() if true != other]
    pairs.sort(key=lambda pair: -counts[pair])
    rows = ((names[true], names[other], whole(counts[true, other])) for true, other in pairs)
    note = "The commonest mistakes on the checked labels."
    return _listing("confusion", "Confusion", note, ("True", "Predicted", "Times"), rows, len(pairs))


def suspect_labels(findings: Findings) -> Section | None:
    text, table = findings.text, findings.suspect_labels
    rows = (
        (text.name(row), shortened(given, 60), shortened(favoured, 60), percent(chance), text.line(row))
        for row, given, favoured, chance in table.iter_rows()
    )
    note = "With its own label hidden, each of these rows looks like another class. The labels were kept."
    columns = ("Row", "Given", "Looks like", "Confidence", "Cells")
    return _listing("suspects", "Labels that may be wrong", note, columns, rows, len(table))


def suspect_links(findings: Findings) -> Section | None:
    text, table = findings.text, findings.suspect_links
    rows = (
        (text.name(one), findings.label(one), text.name(other), findings.label(other), percent(agreement))
        for one, other, agreement in table.iter_rows()
    )
    note, columns = "Their ends very likely differ in class.", ("From", "Class", "To", "Class", "Agreement")
    return _listing("suspect-links", "Links that may mislead", note, columns, rows, len(table))


def unfamiliar_rows(findings: Findings) -> Section | None:
    text, table = findings.text, findings.unfamiliar_rows
    rows = (
        (text.name(row), findings.label(row), Number(distance, f"{distance:.1f}"), text.line(row))
        for row, distance in table.iter_rows()
    )
    note = (
        "They may be of a class that has no label yet. A distance of 1 is a wide gap between labelled rows."
    )
    columns = ("Row", "Predicted", "Distance", "Cells")
    return _listing("unfamiliar", "Rows unlike any labelled one", note, columns, rows, len(table))


def suggestions(findings: Findings) -> Section | None:
    text, batch = findings.text, findings.batch
    rows = (
        (
            text.name(row),
            findings.label(row),
            percent(findings.confidence[row]),
            "random" if random else "suggested",
            text.line(row),
        )
        for row, random in zip(batch.rows.tolist(), batch.random, strict=True)
    )
    note = (
        "Suggested rows stand for many doubtful ones; random rows keep the estimate fair. "
        "The command “fewlabel suggest” writes them as a sheet to fill in."
    )
    columns = ("Row", "Predicted", "Confidence", "Chosen by", "Cells")
    return _listing("suggestions", "Rows to label next", note, columns, rows, len(batch.rows))


def _listing(
    id: str, title: str, note: str, columns: tuple[str, ...], rows: Iterable[Row], total: int
) -> Section | None:
    if not (shown := tuple(islice(rows, MOST_ROWS))):
        return None
    width = len(columns) - all(row[-1] == "" for row in shown)
    if total > ROWS_IN_SIGHT:
        note += (
            f" Scroll for all {total}."
            if total == len(shown)
            else f" Scroll for the first {len(shown)} of {total:,}."
        )
    return Section(id, title, note, columns=columns[:width], rows=tuple(row[:width] for row in shown))
