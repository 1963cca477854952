"""`fewlabel predict`: new rows, labelled by a saved model."""

from pathlib import Path

import click

from fewlabel.cli.options import (
    PATH,
    date_order_option,
    device_option,
    doubt_options,
    new_rows_options,
    output_option,
)
from fewlabel.cli.settings import Doubt
from fewlabel.cli.terminal import say
from fewlabel.cli.working import working
from fewlabel.data.files.access import as_private_as
from fewlabel.data.files.sources import Sources


@click.command(no_args_is_help=True)
@click.argument("model_file", metavar="MODEL", type=PATH)
@new_rows_options
@date_order_option
@output_option
@doubt_options
@device_option
def predict(
    model_file: Path,
    sources: Sources,
    column: tuple[tuple[str, str], ...],
    doubt: Doubt,
    output: Path | None,
    device: str,
) -> None:
    """Label the new rows in TABLE with a MODEL that `fewlabel label --save` wrote.

    Links in --edges may join new rows to each other and to the rows that the model was fitted on.
    """
    with working("Predicting", sources.ray), as_private_as([model_file, *sources.paths]):
        from fewlabel.classifier import Classifier
        from fewlabel.cli.results import with_doubt, write_labelled
        from fewlabel.cli.summary import describe_labels, describe_new_rows
        from fewlabel.data.files.new_rows import load_new_rows
        from fewlabel.data.files.sheets import OUTPUT_COLUMNS
        from fewlabel.data.files.write import check_fits, choose_output

        path = choose_output(output, sources, "labelled", also_read=[model_file])
        model = Classifier.load(model_file).set_params(device=device)
        least = doubt.least_confidence(model)
        readings = () if model.encoder_ is None else model.encoder_.readings
        inputs = load_new_rows(sources, readings, dict(column), model.extra_, model.n_nodes_)
        check_fits(inputs.table, path, len(OUTPUT_COLUMNS))

        new = model.label(
            None if model.encoder_ is None else inputs.X,
            inputs.graph,
            len(inputs.table),
            inputs.outside_nodes,
        )
        lines = describe_new_rows(model, inputs, new.notes)
        source = with_doubt(new.source, new.probabilities, least)
        lines += describe_labels(new.labels, new.probabilities, source, least)
        lines += write_labelled(inputs.table, model.classes_, new.probabilities, source, path, not output)
    say(lines)
