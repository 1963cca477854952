"""An evaluation as lines of text, or as JSON."""

import json
from dataclasses import asdict
from itertools import zip_longest
from typing import Any

from fewlabel.cli.terminal import one_line
from fewlabel.report.verdict import accuracy_in_words, gain_in_words, with_interval
from fewlabel.review.evaluation import Evaluation
from fewlabel.review.intervals import LEVEL


def describe_scores(evaluation: Evaluation, classes: list[Any], scored_on: str) -> list[str]:
    lines = [*accuracy_in_words(evaluation), *gain_in_words(evaluation)]
    if scores := evaluation.scores.values():
        counts = next(iter(scores)).confusion.sum(axis=1)
        rows = [
            ["", "rows", *evaluation.scores],
            ["Accuracy", f"{counts.sum():,}", *(with_interval(own.accuracy) for own in scores)],
            ["Macro-F1", "", *(with_interval(own.macro_f1) for own in scores)],
            ["Recall"],
            *(
                [f"  {name!s:.40}", f"{counts[code]:,}", *(with_interval(own.recall[code]) for own in scores)]
                for code, name in enumerate(classes)
            ),
        ]
        lines += ["", f"Scores on the {scored_on}, with {LEVEL:.0%} intervals:", *_aligned(rows)]
    return [*lines, *[""] * bool(evaluation.notes), *evaluation.notes]


def scores_as_json(evaluation: Evaluation, classes: list[Any]) -> str:
    methods = {
        name: {
            "accuracy": asdict(scores.accuracy),
            "macro_f1": asdict(scores.macro_f1),
            # Answers may add a last class that has no label, and so no name here.
            "recall": {
                str(own): recall and asdict(recall)
                for own, recall in zip(classes, scores.recall, strict=False)
            },
        }
        for name, scores in evaluation.scores.items()
    }
    found = {"scored_rows": len(evaluation.rows), "too_few": bool(evaluation.too_few), "level": LEVEL}
    return json.dumps(found | {"methods": methods, "notes": evaluation.notes}, indent=2)


def _aligned(rows: list[list[str]]) -> list[str]:
    rows = [[one_line(cell) for cell in row] for row in rows]  # Escapes take room.
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    return ["   ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=False)) for row in rows]
