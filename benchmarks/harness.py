"""Resumable measurements and Markdown tables.

A benchmark is a module whose `PARTS` each print some tables, and it is listed in `__main__.py`.
It wraps each costly measurement in `@remembered`, so that a second run continues the first.
"""

import hashlib
import json
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cache, wraps
from pathlib import Path
from typing import Any

RESULTS = Path(__file__).parent / "results"
SOURCE = Path(__file__).parent.parent / "src"
PLOTS = Path(__file__).parent.parent / "docs" / "plots"


def remembered(measure: Callable[..., Any]) -> Callable[..., Any]:
    """Keeps each call's JSON result in `results/`, by the `repr` of its arguments."""
    path = RESULTS / f"{measure.__module__.removeprefix('benchmarks.')}.{measure.__name__}.jsonl"

    @wraps(measure)
    def recall(*arguments: Any) -> Any:
        key = repr(arguments)
        for line in path.read_text().splitlines() if path.exists() else []:
            if (entry := json.loads(line))["arguments"] == key:
                return entry["result"]
        line = json.dumps({"arguments": key, "result": measure(*arguments)})
        RESULTS.mkdir(exist_ok=True)
        with path.open("a") as file:
            file.write(line + "\n")
        return json.loads(line)["result"]

    return recall


@cache
def source_version() -> str:
    """As an argument of a remembered measurement, it has that made again when the package changes."""
    files = sorted(path for path in SOURCE.rglob("*") if path.suffix in (".py", ".json"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]


def best_seconds(job: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]], digits: int = 1) -> None:
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        cells = (f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def figure(rows: int, columns: int) -> tuple[Any, Any]:
    from matplotlib.figure import Figure

    drawing = Figure(figsize=(4.2 * columns, 3.2 * rows), layout="constrained")
    return drawing, drawing.subplots(rows, columns, squeeze=False)


def save_plot(drawing: Any, name: str) -> None:
    PLOTS.mkdir(exist_ok=True)
    drawing.savefig(PLOTS / f"{name}.png", dpi=90)
