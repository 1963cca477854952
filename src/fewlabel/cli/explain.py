"""`fewlabel explain`: why a row got its label."""

from typing import TYPE_CHECKING

import click

from fewlabel.cli.options import input_options, model_options
from fewlabel.cli.settings import Settings
from fewlabel.cli.terminal import say
from fewlabel.cli.working import working
from fewlabel.data.files.sources import SourceFiles
from fewlabel.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from fewlabel.labeller import Labeller
    from fewlabel.report.rows import RowText


@click.command(no_args_is_help=True)
@input_options
@click.option(
    "--row",
    "wanted",
    required=True,
    multiple=True,
    metavar="ID",
    help="A row's id or, in a table without ids, its line. Repeat it.",
)
@model_options
def explain(sources: SourceFiles, settings: Settings, wanted: tuple[str, ...]) -> None:
    """Show the labelled rows and the neighbours that count most for a row's label."""
    with working("Explaining", sources.ray):
        from fewlabel.cli.fitting import fit, load_labelled, row_cells, row_names

        inputs = load_labelled(sources, settings)
        names = row_names(inputs)
        rows = [_find(own, names) for own in wanted]

        model = fit(inputs, settings)

        from fewlabel.report.rows import RowText

        text = RowText.of(model, row_cells(inputs), names)
        lines = [line for row in rows for line in ("", *_reasons(model, row, text))]
    say([*inputs.notes, *lines[1:]])


def _find(wanted: str, names: pl.Series) -> int:
    kind = names[0].partition(" ")[0]
    for name in f"{kind} {wanted.strip()}", wanted:
        if (row := names.index_of(name)) is not None:
            return row
    advice = "" if kind == "id" else " To find a row by its id, name that column with --id."
    raise InputError(
        f"There is no {kind} {wanted!r}. The rows run from {names[0]:.40} to {names[-1]:.40}.{advice}"
    )


def _reasons(model: Labeller, row: int, text: RowText) -> list[str]:
    beliefs, source = model.label_distributions_[row], model.label_source_[row]
    lines = [f"{text.name(row)}  {text.line(row)}"]
    if source == "unsupported":
        return [*lines, "It has no label: its cells are blank, and no link leads to a row that says more."]
    if source == "given":
        lines.append(f"Its label was given: {model.transduction_[row]}.")
        if row in model.suspects_:
            favoured = model.insights.suspect_labels().filter(row=row)["favoured"][0]
            lines.append(f"That looks wrong: the evidence favours {favoured}.")
    elif source == "unfamiliar":
        lines.append(
            f"It is unfamiliar, so it has no label. The nearest class is {model.transduction_[row]}."
        )
    else:
        best, second = (-beliefs).argsort(kind="stable")[:2]
        lines.append(
            f"Predicted {model.classes_[best]} with a confidence of {model.confidence_[row]:.0%}; "
            f"next comes {model.classes_[second]} with {beliefs[second]:.0%}."
        )
    reasons = model.insights.why(row)
    for heading, table in (
        ("Labelled rows that count most:", reasons.labelled),
        ("Its closest neighbours, as given or predicted:", reasons.neighbours),
    ):
        lines += [heading] * bool(len(table))
        lines += [
            f"  {weight:4.0%}  {label}  ({text.name(other)})  {text.line(other)}"
            for other, label, weight in table.iter_rows()
        ]
    return lines
