"""The charts below the map. Each function gives None where it has nothing to show."""

import numpy as np

from fewlabel.report.findings import Findings
from fewlabel.report.listings import mistakes
from fewlabel.report.section import BLUE, PALE_BLUE, Json, Section, as_text, figure, named_axis, titled
from fewlabel.review.population import NO_CLASS

MOST_BARS, MOST_IN_GRID = 15, 15
LEAST_FOR_A_CURVE = 10
PROGRESS = {
    "held_out_accuracy": (
        "Accuracy on hidden labels",
        "The model's own check after each round of learning. It chose by these labels, so this may run high.",
    ),
    "self_labelled": (
        "Rows labelled by the model",
        "Each round, the model adds its surest rows to the labels.",
    ),
    "leave_out_loss": ("Loss on hidden labels", "Lower is better."),
}


def class_sizes(findings: Findings) -> Section:
    codes = findings.largest_first[:MOST_BARS]
    sizes, names = findings.sizes[codes].tolist(), [findings.classes[code] for code in codes]
    some = f" These are the {len(codes)} largest of {len(findings.classes):,}." * (
        len(codes) < len(findings.classes)
    )
    chart = _bars(names, sizes, [f"{size:,}" for size in sizes])
    return Section("sizes", "Class sizes", f"Rows in each class, given and predicted.{some}", chart)


def confusion(findings: Findings) -> Section | None:
    if not findings.evaluation.scores:
        return None
    counts = next(iter(findings.evaluation.scores.values())).confusion
    names = [*findings.classes, NO_CLASS][: len(counts)]
    if len(names) > MOST_IN_GRID:
        return mistakes(names, counts)
    hover = [
        [
            f"{count:,} of {as_text(true)}<br>predicted as {as_text(name)}"
            for name, count in zip(names, row, strict=True)
        ]
        for true, row in zip(names, counts, strict=True)
    ]
    grid = {
        "type": "heatmap",
        "z": (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).round(3).tolist(),
        "text": [[f"{count:,}" if count else "" for count in row] for row in counts],
        "texttemplate": "%{text}",
        "hovertext": hover,
        "colorscale": [[0, "#f4f6fa"], [1, BLUE]],
        "zmin": 0,
        "zmax": 1,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    x, y = (
        named_axis(names) | titled("Predicted"),
        named_axis(names) | titled("True") | {"autorange": "reversed"},
    )
    note = "What the checked labels were predicted as. Counts off the diagonal are mistakes."
    return Section("confusion", "Confusion", note, figure([grid], x, y, max(260, 110 + 22 * len(names))))


def coverage(findings: Findings) -> Section | None:
    probabilities, truth = findings.evaluation.probabilities, findings.evaluation.truth
    if len(truth) < LEAST_FOR_A_CURVE:
        return None
    order = np.argsort(-probabilities.max(axis=1), kind="stable")
    confidence, right = (
        probabilities.max(axis=1)[order],
        np.cumsum((probabilities.argmax(axis=1) == truth)[order]),
    )
    # No threshold can part rows of equal confidence, and the first few rows alone are mostly noise.
    steps = np.linspace(max(LEAST_FOR_A_CURVE // 2, len(truth) // 20), len(truth), 100).astype(int)
    kept = np.unique(np.searchsorted(-confidence, -confidence[steps - 1], side="right"))
    shares, accuracy = kept / len(truth), right[kept - 1] / kept
    hover = [
        f"Confidence of {least:.0%} or more:<br>{share:.0%} of rows, {own:.0%} right"
        for least, share, own in zip(confidence[kept - 1], shares, accuracy, strict=True)
    ]
    x = titled("Rows kept, the surest first") | {"tickformat": ".0%", "range": [0, 1.02]}
    y = titled("Right") | {
        "tickformat": ".0%",
        "range": [max(0, min(0.8, float(accuracy.min()) - 0.1)), 1.02],
    }
    note = f"What leaving doubtful rows blank would gain, judged on the {len(truth):,} checked labels."
    return Section(
        "coverage", "Accuracy against coverage", note, figure([_line(shares, accuracy, hover)], x, y)
    )


def progress(findings: Findings) -> Section | None:
    history = findings.history
    key = next((key for key in PROGRESS if len(history) > 1 and key in history[0]), None)
    if key is None:
        return None
    (name, note), values = PROGRESS[key], np.array([record[key] for record in history])
    unit, style = "Round" if "round" in history[0] else "Step", ".0%" if "accuracy" in key else ",.6g"
    hover = [f"{unit} {step}: {value:{style}}" for step, value in enumerate(values)]
    x = titled(unit) | ({"dtick": 1} if len(values) < 10 else {})
    y = titled(name) | (
        {"tickformat": style, "range": [0, 1.05]} if "accuracy" in key else {"rangemode": "tozero"}
    )
    chart = figure([_line(np.arange(len(values)), values, hover)], x, y)
    return Section("progress", f"Progress over {unit.lower()}s", note, chart)


def column_weights(findings: Findings) -> Section | None:
    weights = findings.column_weights
    if len(weights) < 2:
        return None
    names = sorted(weights, key=lambda name: -weights[name])[:MOST_BARS]
    values = [float(weights[name]) for name in names]
    some = f" These are the top {len(names)} of {len(weights):,}." * (len(names) < len(weights))
    chart = _bars(names, values, [f"{value:.2g}" for value in values])
    return Section(
        "columns", "Column weights", f"How much each column counts in telling classes apart.{some}", chart
    )


def link_agreement(findings: Findings) -> Section | None:
    scores, weighted = findings.link_scores, findings.links_are_weighted
    if not len(scores):
        return None
    counts, ends = np.histogram(scores) if weighted else np.histogram(scores.clip(0, 1), range=(0, 1))
    style = ".2g" if weighted else ".0%"
    bars = {
        "type": "bar",
        "x": ((ends[:-1] + ends[1:]) / 2).tolist(),
        "y": counts.tolist(),
        "hovertext": [
            f"{n:,} links from {ends[i]:{style}} to {ends[i + 1]:{style}}" for i, n in enumerate(counts)
        ],
        "marker": {"color": BLUE},
    }
    title, axis, note = (
        ("Link weights", "Learned weight", "Labels flow along heavy links, and hardly along light ones.")
        if weighted
        else ("Link agreement", "Chance that both ends share a class", "Links on the left look misleading.")
    )
    return Section(
        "links", title, note, figure([bars], titled(axis) | {"tickformat": style}, titled("Links"))
    )


def _bars(names: list[str], values: list[float], texts: list[str]) -> Json:
    """Names lie over their bars, where even a phone has room for long ones."""
    places = list(range(len(names)))
    hover = [f"{as_text(name)}: {text}" for name, text in zip(names, texts, strict=True)]
    bars = {"type": "bar", "orientation": "h", "x": values, "y": places, "hovertext": hover}
    labels = [
        {
            "x": 0,
            "xref": "paper",
            "xanchor": "left",
            "xshift": 4,
            "y": place,
            "showarrow": False,
            "text": as_text(name, 44),
        }
        for place, name in enumerate(names)
    ]
    y = named_axis(texts) | {"autorange": "reversed", "side": "right"}
    return figure(
        [bars | {"marker": {"color": PALE_BLUE}}],
        {"visible": False},
        y,
        30 + 26 * len(names),
        {"annotations": labels},
    )


def _line(x: np.ndarray, y: np.ndarray, hover: list[str]) -> Json:
    style = {"mode": "lines+markers", "line": {"color": BLUE}, "marker": {"size": 4}}
    return {"x": x.round(4).tolist(), "y": y.round(4).tolist(), "hovertext": hover} | style
