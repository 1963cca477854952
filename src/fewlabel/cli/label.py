"""`fewlabel label`: a file in, the same file labelled out."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fewlabel.cli.options import (
    PATH,
    details_option,
    doubt_options,
    input_options,
    model_options,
    output_option,
)
from fewlabel.cli.settings import Doubt, Settings
from fewlabel.cli.terminal import say
from fewlabel.cli.working import working
from fewlabel.data.files.access import as_private_as
from fewlabel.data.files.sources import SourceFiles
from fewlabel.errors import InputError

if TYPE_CHECKING:
    from fewlabel.data.files.load import Inputs
    from fewlabel.labeller import Labeller


@click.command(no_args_is_help=True)
@input_options
@output_option
@details_option
@click.option("--save", type=PATH, help="Also save the model, for `fewlabel predict`.")
@click.option("--report", type=PATH, help="Also evaluate, and write the findings as one .html file.")
@doubt_options
@model_options
def label(
    sources: SourceFiles,
    settings: Settings,
    doubt: Doubt,
    output: Path | None,
    save: Path | None,
    report: Path | None,
    details: bool,
) -> None:
    """Label every row of TABLE from the few that have a label.

    TABLE is a CSV, Excel, Parquet, JSON Lines or NumPy file, or a folder of images.
    """
    if doubt.precision and settings.method != "auto":
        raise InputError("Only the auto method can aim at a --precision. Use --min-confidence with others.")
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write {report.name}: a report's name must end in .html.")
    label_file(sources, settings, doubt, output, save, report, details)


def label_file(
    sources: SourceFiles,
    settings: Settings,
    doubt: Doubt,
    output: Path | None = None,
    save: Path | None = None,
    report: Path | None = None,
    details: bool = False,
) -> Labeller:
    with working("Labelling", sources.ray), as_private_as(sources.paths):
        from fewlabel.cli.details import detail_columns, detail_count
        from fewlabel.cli.fitting import fit, load_labelled, row_cells, row_names
        from fewlabel.data.files.sheets import OUTPUT_COLUMNS
        from fewlabel.data.files.write import check_fits, choose_output

        path = choose_output(output, sources, "labelled", also_written=[p for p in (save, report) if p])
        inputs = load_labelled(sources, settings)
        detailed = detail_count(len(set(inputs.y) - {None}) + bool(settings.other)) if details else 0
        check_fits(inputs.table, path, len(OUTPUT_COLUMNS) + detailed)

        from fewlabel.cli import summary
        from fewlabel.cli.results import with_doubt, write_labelled

        model = fit(inputs, settings)
        least = doubt.least_confidence(model.model_)
        labelled = with_doubt(model.insights.labelled, least)
        lines = summary.describe_inputs(model, inputs) + summary.describe_labels(labelled, least)
        lines += summary.describe_shares(model) + summary.describe_unfamiliar(model, inputs)
        lines += [model.explanation_] if model.explanation_ else []
        lines += summary.describe_suspects(model, inputs)
        more = detail_columns(model.classes_, labelled, model.insights.suspect_labels()) if details else []
        say(lines + write_labelled(inputs.table, model.classes_, labelled, more, path, not output))
        with as_private_as(_images(model, inputs) if save or report else []):
            if save:
                model.save(save, inputs.for_model())
                say([f"Saved the model as {save}."])
            if report:
                from fewlabel.report import write_report

                write_report(model, report, row_cells(inputs), row_names(inputs), inputs.table.path.name)
                say([f"Wrote {report}. It quotes some rows, so guard it like the data."])
    return model


def _images(model: Labeller, inputs: Inputs) -> list[Path]:
    """The files that a table's cells name. A model holds what they show."""
    import polars as pl

    if model.encoder_ is None or not isinstance(inputs.X, pl.DataFrame):
        return []
    columns = [inputs.X[own.name] for own in model.encoder_.readings if own.type == "image"]
    return [Path(cell) for cells in columns if cells.dtype == pl.String for cell in cells if cell]
