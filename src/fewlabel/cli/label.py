"""`fewlabel label`: a file in, the same file labelled out."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fewlabel.cli.options import PATH, Settings, input_options, model_options, output_option
from fewlabel.cli.terminal import progress_bars, say
from fewlabel.data.files.sources import Sources
from fewlabel.errors import InputError

if TYPE_CHECKING:
    from fewlabel.classifier import Classifier


@click.command(no_args_is_help=True)
@input_options
@output_option
@click.option("--save", type=PATH, help="Also save the model, for `fewlabel predict`.")
@model_options
def label(sources: Sources, settings: Settings, output: Path | None, save: Path | None) -> None:
    """Label every row of TABLE from the few that have a label.

    TABLE is a CSV, Excel, Parquet, JSON Lines or NumPy file, or a folder of images.
    """
    label_file(sources, settings, output, save)


def label_file(sources: Sources, settings: Settings, output: Path | None, save: Path | None) -> "Classifier":
    with progress_bars("Labelling"):
        from fewlabel.data.files.load import OUTPUT_COLUMNS, load_inputs
        from fewlabel.data.files.write import check_fits, choose_output

        output = choose_output(output, sources, "labelled", also_written=[save] if save else [])
        inputs = load_inputs(sources, dict(settings.column))
        if inputs.table.target is None and not sources.labels:
            raise InputError("Name the column of labels with --target, or a file of labels with --labels.")
        check_fits(inputs.table, output, len(OUTPUT_COLUMNS))

        from fewlabel.cli.results import write_labelled
        from fewlabel.cli.summary import describe_fit

        model = settings.classifier(inputs.y).fit(inputs.X, inputs.y, graph=inputs.graph)
        lines = describe_fit(model, inputs)
        lines += write_labelled(
            inputs.table, model.classes_, model.label_distributions_, model.label_source_, output
        )
        if save:
            model.save(
                save, {"id": inputs.table.id, "ids": [] if inputs.ids is None else inputs.ids.to_list()}
            )
            lines.append(f"Saved the model as {save}. It holds the encoded rows, so guard it like the data.")
    say(lines)
    return model
