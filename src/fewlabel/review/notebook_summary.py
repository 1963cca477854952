"""The short summary of a fitted model that notebooks show."""

from collections import Counter
from html import escape

import numpy as np

from fewlabel.model.decision import has_label


def summary_lines(
    labels: np.ndarray, confidence: np.ndarray, sources: np.ndarray, explanation: str, suspects: int
) -> list[str]:
    predicted = confidence[sources == "predicted"]
    sizes = Counter(labels[has_label(sources)].tolist())
    classes = ", ".join(f"{name!s:.40} ({size:,})" for name, size in sizes.most_common(10))
    return [
        ", ".join(f"{count:,} {source}" for source, count in Counter(sources).most_common()),
        f"Mean confidence {predicted.mean():.0%}" if len(predicted) else "",
        f"{len(sizes):,} classes: {classes}{', ...' if len(sizes) > 10 else ''}",
        explanation,
        f"Labels that look wrong: {suspects:,}" if suspects else "",
    ]


def summary_html(method: str, lines: list[str]) -> str:
    items = "".join(f"<li>{escape(line)}</li>" for line in lines if line)
    return f"<b>fewlabel ({escape(method)})</b><ul>{items}</ul>"
