"""The map: a sample of the rows in two dimensions, where rows that are alike lie together."""

import json
import textwrap

import numpy as np

from fewlabel.report.findings import Findings
from fewlabel.report.section import Json, Section, as_text, figure

MOST_ROWS, LANDMARKS, MOST_IN_LEGEND, MOST_NAMED = 3000, 600, 100, 12
MOST_HOVER_BYTES = 700
# The ten of Tableau's palette; the classes after them get evenly scattered hues.
COLOURS = (
    "#4e79a7",
    "#f28e2b",
    "#59a14f",
    "#e15759",
    "#b07aa1",
    "#76b7b2",
    "#edc948",
    "#9c755f",
    "#ff9da7",
    "#5c5c5c",
)


def map_section(findings: Findings) -> Section | None:
    rows = _sample(findings.source)
    points = findings.points[rows]
    if len(rows) < 10 or not np.ptp(points, axis=0).any():
        return None
    places = flatten(points).astype(float).round(2)
    ranks = np.argsort(findings.largest_first)
    traces = [
        _trace(findings, rows[own], places[own], ranks, source)
        for source in ("unsupported", "unfamiliar", "predicted", "given")
        if (own := findings.source[rows] == source).any()
    ]
    names = [
        _name(findings.classes[code], places[own])
        for code in findings.largest_first[:MOST_NAMED]
        if len(findings.classes) <= MOST_NAMED
        and (own := (findings.codes[rows] == code) & findings.has_label[rows]).any()
    ]
    shown = sorted(findings.largest_first[:MOST_IN_LEGEND].tolist())
    total = len(findings.codes)
    sample = f" It shows {len(rows):,} of the {total:,} rows." if len(rows) < total else ""
    return Section(
        "map",
        "Map of the rows",
        "Rows that are alike lie together. Colour is the class, paler dots are less certain, and "
        "diamonds are given labels. Grey rows have no label. "
        f"Point at a row for details, or pick a class to see it alone.{sample}",
        figure(traces, {"visible": False}, {"visible": False}, 460, {"annotations": names}),
        legend=tuple((code, findings.classes[code], _colour(ranks[code])) for code in shown),
    )


def flatten(points: np.ndarray) -> np.ndarray:
    """t-SNE is slow, so it places the first rows only, and the others go among their nearest of those."""
    from sklearn.manifold import TSNE
    from sklearn.neighbors import KNeighborsRegressor

    landmarks = np.pad(points[:LANDMARKS], ((0, 0), (0, 1)))[:, : max(2, points.shape[1])]
    perplexity = min(20, len(landmarks) / 4)
    places = TSNE(perplexity=perplexity, max_iter=400, angle=0.8, random_state=0).fit_transform(landmarks)
    if len(points) <= LANDMARKS:
        return places
    # Steep weights keep a row from landing in the gap between two clusters.
    among = KNeighborsRegressor(4, weights=lambda gaps: ((gaps[:, :1] + 1e-9) / (gaps + 1e-9)) ** 4)
    return np.vstack([places, among.fit(points[:LANDMARKS], places).predict(points[LANDMARKS:])])


def _sample(source: np.ndarray) -> np.ndarray:
    """In random order. Given labels are few and worth seeing, so they are taken first, up to a fifth."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(source))
    given = rows[source[rows] == "given"][: MOST_ROWS // 5]
    return rng.permutation(np.concatenate([given, rows[~np.isin(rows, given)]])[:MOST_ROWS])


def _trace(findings: Findings, rows: np.ndarray, places: np.ndarray, ranks: np.ndarray, source: str) -> Json:
    codes = findings.codes[rows]
    marker: Json = {"color": [_colour(rank) for rank in ranks[codes]], "size": 6, "line": {"width": 0}}
    if source == "given":
        marker |= {"symbol": "diamond", "size": 8, "line": {"width": 1, "color": "#1c2330"}}
    elif source == "predicted":
        chance = 1 / len(findings.classes)
        marker["opacity"] = (
            (0.15 + 0.75 * (findings.confidence[rows] - chance).clip(0) / (1 - chance)).round(2).tolist()
        )
    else:
        marker["color"], codes = "#c4c8cf", np.full(len(rows), -1)
    return {
        "mode": "markers",
        "x": places[:, 0].tolist(),
        "y": places[:, 1].tolist(),
        "customdata": codes.tolist(),
        "hovertext": [_hover(findings, row) for row in rows.tolist()],
        "marker": marker,
        "unselected": {"marker": {"opacity": 0.06}},
    }


def _hover(findings: Findings, row: int) -> str:
    source = findings.source[row]
    status = f"{findings.confidence[row]:.0%} confident" if source == "predicted" else source
    text = f"<b>{as_text(findings.label(row), 40)}</b><br>{as_text(findings.text.name(row), 40)}, {status}"
    for line in (line for detail in findings.text.details(row) for line in textwrap.wrap(detail, 40)):
        # The page's size rests on this limit, and escaping can make a character many bytes long.
        if len(json.dumps(longer := f"{text}<br>{as_text(line)}")) > MOST_HOVER_BYTES:
            break
        text = longer
    return text


def _name(name: str, places: np.ndarray) -> Json:
    x, y = places[np.square(places - np.median(places, axis=0)).sum(axis=1).argmin()].tolist()
    style = {"showarrow": False, "bgcolor": "rgba(255,255,255,0.8)", "font": {"size": 13}}
    return {"x": x, "y": y, "text": f"<b>{as_text(name, 20)}</b>"} | style


def _colour(rank: int) -> str:
    if rank < len(COLOURS):
        return COLOURS[rank]
    return f"hsl({rank * 137.5 % 360:.0f},62%,{38 + 10 * (rank % 3)}%)"
