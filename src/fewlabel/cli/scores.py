"""An evaluation as lines of text, or as JSON."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from itertools import zip_longest
from operator import attrgetter
from typing import Any

from fewlabel.cli.terminal import one_line
from fewlabel.report.verdict import accuracy_in_words, gain_in_words, with_interval
from fewlabel.review.evaluation import Evaluation
from fewlabel.review.intervals import LEVEL, Estimate
from fewlabel.review.population import NO_CLASS


def describe_scores(evaluation: Evaluation, classes: list[Any], scored_on: str) -> list[str]:
    lines = [*accuracy_in_words(evaluation, classes), *gain_in_words(evaluation)]
    if scores := evaluation.scores.values():
        counts = next(iter(scores)).confusion.sum(axis=1)
        rows = [
            ["", "rows", *evaluation.scores],
            ["Accuracy", f"{counts.sum():,}", *(with_interval(own.accuracy) for own in scores)],
            ["Macro-F1", "", *(with_interval(own.macro_f1) for own in scores)],
        ]
        for title, measure in ("Recall", attrgetter("recall")), ("Precision", attrgetter("precision")):
            if any(measure(next(iter(scores)))):
                rows += [[title]] + [
                    [
                        f"  {name!s:.40}",
                        f"{counts[code]:,}" * (title == "Recall"),
                        *(with_interval(measure(own)[code]) for own in scores),
                    ]
                    for code, name in enumerate(classes[: len(counts)])
                ]
        lines += ["", f"Scores on the {scored_on}, with {LEVEL:.0%} intervals:", *_aligned(rows)]
    if evaluation.shares:
        shares = [
            [f"  {name!s:.40}", _percentages(own)]
            for name, own in zip([*classes, NO_CLASS], evaluation.shares, strict=False)
        ]
        lines += ["", "Shares of the whole table, if the answers are for random rows:", *_aligned(shares)]
    return [*lines, *[""] * bool(evaluation.notes), *evaluation.notes]


def scores_as_json(evaluation: Evaluation, classes: list[Any]) -> str:
    methods = {
        name: {
            "accuracy": asdict(scores.accuracy),
            "macro_f1": asdict(scores.macro_f1),
            "recall": _by_class(classes, scores.recall),
            "precision": _by_class(classes, scores.precision),
        }
        for name, scores in evaluation.scores.items()
    }
    found: dict[str, Any] = {
        "scored_rows": len(evaluation.rows),
        "too_few": bool(evaluation.too_few),
        "level": LEVEL,
    }
    found |= {"shares": _by_class(classes, evaluation.shares)} if evaluation.shares else {}
    return json.dumps(found | {"methods": methods, "notes": evaluation.notes}, indent=2)


def _by_class(classes: list[Any], estimates: Sequence[Estimate | None]) -> dict[str, Any]:
    """Answers may add a last class that has no label, and so no name here."""
    return {str(name): own and asdict(own) for name, own in zip(classes, estimates, strict=False)}


def _percentages(share: Estimate) -> str:
    return f"{share.value:.1%} ({100 * share.low:.1f}-{100 * share.high:.1f})"


def _aligned(rows: list[list[str]]) -> list[str]:
    rows = [[one_line(cell) for cell in row] for row in rows]  # Escapes take room.
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    return ["   ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=False)) for row in rows]
