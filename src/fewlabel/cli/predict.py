"""`fewlabel predict`: new rows, labelled by a saved model."""

from dataclasses import replace
from pathlib import Path

import click

from fewlabel.cli.options import (
    PATH,
    date_order_option,
    details_option,
    device_option,
    doubt_options,
    new_rows_options,
    output_option,
)
from fewlabel.cli.settings import Doubt
from fewlabel.cli.terminal import say
from fewlabel.cli.working import working
from fewlabel.data.files.access import as_private_as
from fewlabel.data.files.sources import SourceFiles


@click.command(no_args_is_help=True)
@click.argument("model_file", metavar="MODEL", type=PATH)
@new_rows_options
@date_order_option
@output_option
@details_option
@doubt_options
@device_option
def predict(
    model_file: Path,
    sources: SourceFiles,
    column: tuple[tuple[str, str], ...],
    doubt: Doubt,
    output: Path | None,
    details: bool,
    device: str,
) -> None:
    """Label the new rows in TABLE with a MODEL that `fewlabel label --save` wrote.

    Links in --edges may join new rows to each other and to the rows that the model was fitted on.
    """
    with working("Predicting", sources.ray), as_private_as([model_file, *sources.paths]):
        from fewlabel.cli.details import detail_columns, detail_count
        from fewlabel.cli.results import with_doubt, write_labelled
        from fewlabel.cli.summary import describe_labels, describe_new_rows
        from fewlabel.data.files.new_rows import load_new_rows
        from fewlabel.data.files.sheets import OUTPUT_COLUMNS
        from fewlabel.data.files.write import check_fits, choose_output
        from fewlabel.model.file import open_model
        from fewlabel.model.model import LINKS_UNUSED

        path = choose_output(output, sources, "labelled", also_read=[model_file])
        entry = open_model(model_file)
        model = entry("model")
        least = doubt.least_confidence(model)
        readings = () if model.encoder is None else model.encoder.readings
        usable = sources if model.takes_links else replace(sources, edges=None)
        inputs = load_new_rows(usable, readings, dict(column), entry("extra"), model.nodes)
        check_fits(inputs.table, path, len(OUTPUT_COLUMNS) + details * detail_count(len(model.classes)))
        X = None if model.encoder is None else inputs.X
        new = model.label(X, inputs.graph, len(inputs.table), inputs.outside_nodes, device)
        lines = describe_new_rows(inputs, new.notes)
        if model.takes_links and not sources.edges:
            lines.append(
                "  The model learned from links too. If the new rows have any, add them with --edges."
            )
        elif sources.edges and not model.takes_links:
            lines.append(f"  {LINKS_UNUSED}")
        new, more = with_doubt(new, least), detail_columns(model.classes, new, None) if details else []
        lines += describe_labels(new, least) + write_labelled(
            inputs.table, model.classes, new, more, path, not output
        )
    say(lines)
