"""`fewlabel suggest`: a sheet of the rows to label next."""

from dataclasses import replace
from pathlib import Path

import click

from fewlabel.cli.options import PATH, input_options, model_options
from fewlabel.cli.settings import Settings, command_line
from fewlabel.cli.terminal import say
from fewlabel.cli.working import working
from fewlabel.data.files.access import as_private_as
from fewlabel.data.files.sources import SourceFiles
from fewlabel.errors import InputError


@click.command(no_args_is_help=True)
@input_options
@click.option(
    "-n", "count", type=click.IntRange(1, 5000), default=20, show_default=True, help="How many rows."
)
@click.option("-o", "--output", type=PATH, help="A new file for the sheet.  [default: TABLE.round-N]")
@model_options
def suggest(sources: SourceFiles, settings: Settings, count: int, output: Path | None) -> None:
    """Write a sheet of the rows of TABLE that are most worth labelling next.

    Fill it in, and pass it to any command with --labels. TABLE needs no labels to start with.
    """
    with working("Choosing rows", sources.ray), as_private_as(sources.paths):
        from fewlabel.cli.fitting import fit
        from fewlabel.cli.results import describe_protected
        from fewlabel.cli.summary import describe_counts
        from fewlabel.data.files.load import load_inputs
        from fewlabel.data.files.sheets import choose_sheet, content, make_sheet, require_keys, target_name
        from fewlabel.data.files.write import check_fits, write_table
        from fewlabel.evidence.labels import encode_labels

        path = choose_sheet(output, sources)
        inputs = load_inputs(sources, dict(settings.column), new_target=True)
        table, target = inputs.table, target_name(inputs.table, sources.target)
        require_keys(table)
        check_fits(table.keep(slice(count)), path, 3)
        if None not in inputs.y:
            raise InputError("Every row has a label already. `fewlabel label` lists those that look wrong.")
        labelled, classes = len(table) - inputs.y.count(None), len(encode_labels(inputs.y).classes)
        if classes > 1:
            batch = fit(inputs, settings).insights.batch(count, inputs.offered)
        else:
            model = settings.labeller(inputs.y)
            batch = model.first_batch(
                inputs.X, count, inputs.graph, inputs.y, inputs.offered, inputs.outside_nodes
            )
        # Another run may have taken the name meanwhile.
        path = choose_sheet(output, sources)
        sheet, copied = make_sheet(table, target, batch.rows, batch.random), set(content(table))
        originals = {name: own for name, own in table.original_values(batch.rows).items() if name in copied}
        protected = write_table(sheet, path, table.dialect, originals)

    drawn, after = batch.random.sum(), replace(sources, labels=(*sources.labels, path))
    say([describe_counts(inputs, labelled=labelled), *(f"  {note}" for note in inputs.notes)])
    if not labelled and not sources.target:
        say(["  If a column holds labels already, name it with --target and run this again."])
    say(
        [
            f"Wrote {path}: {len(batch.rows) - drawn:,} suggested and {drawn:,} random rows. "
            "The random ones keep the estimate of accuracy fair.",
            *describe_protected(protected),
            f"Fill in its column {target!r}; new classes are welcome. Then run:",
            "",
            f"    {command_line('label', after, settings)}",
            "",
            "With the same options, `evaluate` scores the result and `suggest` starts another round.",
        ]
    )
