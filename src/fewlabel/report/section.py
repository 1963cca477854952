"""The parts that a page is made of."""

from dataclasses import dataclass
from html import escape
from typing import Any

from fewlabel.report.rows import shortened

BLUE, PALE_BLUE, GRID = "#2b62b8", "#c3d7f4", "#e8eaee"
Json = dict[str, Any]


@dataclass(frozen=True)
class Number:
    """A cell that sorts by its value."""

    value: float
    text: str


@dataclass(frozen=True)
class Section:
    """A Plotly `figure`, or a table of `rows`. `legend` has a class code, name and colour for each entry."""

    id: str
    title: str
    note: str
    figure: Json | None = None
    columns: tuple[str, ...] = ()
    rows: tuple[tuple[str | Number, ...], ...] = ()
    legend: tuple[tuple[int, str, str], ...] = ()


def percent(share: float) -> Number:
    return Number(round(float(share), 4), f"{share:.0%}")


def whole(count: int) -> Number:
    return Number(int(count), f"{count:,}")


def as_text(value: Any, length: int = 200) -> str:
    """Plotly reads tags and entities in every label, so users' text needs escaping for it too."""
    return escape(shortened(value, length), quote=False)


def figure(traces: list[Json], x: Json, y: Json, height: int = 300, layout: Json | None = None) -> Json:
    axis = {
        "automargin": True,
        "fixedrange": True,
        "gridcolor": GRID,
        "zeroline": False,
        "ticklabelstandoff": 5,
    }
    common = {
        "height": height,
        "margin": {"l": 10, "r": 20, "t": 10, "b": 10},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": "#333a45"},
        "hovermode": "closest",
        "hoverlabel": {"align": "left", "bgcolor": "white", "font": {"color": "#1c2330"}},
        "dragmode": False,
        "showlegend": False,
        "xaxis": axis | x,
        "yaxis": axis | y,
    }
    return {"data": [{"hoverinfo": "text"} | trace for trace in traces], "layout": common | (layout or {})}


def titled(text: str) -> Json:
    return {"title": {"text": text, "standoff": 10}}


def named_axis(names: list[str]) -> Json:
    """Names stand at numbered ticks, so that Plotly neither merges them nor reads them as dates."""
    # Long names often differ only at the end.
    ticks = [as_text(name if len(name) <= 18 else f"{name[:8]}…{name[-9:]}") for name in names]
    return {"tickvals": list(range(len(names))), "ticktext": ticks, "showgrid": False, "ticks": ""}
