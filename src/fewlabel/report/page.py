"""From findings to one HTML file."""

from os import PathLike
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from fewlabel.data.files.atomic import check_outputs, replacing
from fewlabel.labeller import Labeller
from fewlabel.report import charts, listings, verdict
from fewlabel.report.findings import Findings
from fewlabel.report.map import map_section
from fewlabel.report.rows import RowText, shortened
from fewlabel.review.evaluation import Evaluation

HALF_WIDTH = (
    charts.class_sizes,
    charts.confusion,
    charts.coverage,
    charts.progress,
    charts.column_weights,
    charts.link_agreement,
)
FULL_WIDTH = (
    listings.suspect_labels,
    listings.suspect_links,
    listings.unfamiliar_rows,
    listings.suggestions,
    listings.classes,
)


def write_report(
    model: Labeller,
    path: str | PathLike[str],
    X: Any = None,
    row_names: Any = None,
    title: str = "Labelling report",
    evaluation: Evaluation | None = None,
) -> None:
    """`X` is the fitted table or texts, to quote rows from; `row_names` stand in for their positions.

    Without an `evaluation`, the model is evaluated here, which fits it again for each fold.
    """
    check_outputs([Path(path)], [])
    page = render(Findings.of(model, RowText.of(model, X, row_names), evaluation), title)
    with replacing(Path(path)) as file:
        file.write(page.encode(errors="replace"))


def render(findings: Findings, title: str) -> str:
    from plotly.offline import get_plotlyjs

    templates = Environment(
        loader=PackageLoader("fewlabel.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    headline, basis = verdict.accuracy_in_words(findings.evaluation, findings.classes)
    return templates.get_template("report.html").render(
        title=title,
        findings=findings,
        headline=headline,
        verdict=[basis, *verdict.gain_in_words(findings.evaluation)],
        notes=[shortened(note, 400) for note in findings.evaluation.notes],
        steps=verdict.next_steps(findings),
        map=map_section(findings),
        half_width=[section for make in HALF_WIDTH if (section := make(findings))],
        full_width=[section for make in FULL_WIDTH if (section := make(findings))],
        plotly=get_plotlyjs(),
    )
