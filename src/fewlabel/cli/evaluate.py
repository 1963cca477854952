"""`fewlabel evaluate`: how good the labels are likely to be, and against what."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fewlabel.cli.options import input_options, model_options
from fewlabel.cli.settings import Settings
from fewlabel.cli.terminal import say
from fewlabel.cli.working import working
from fewlabel.data.files.sources import SourceFiles
from fewlabel.errors import InputError
from fewlabel.method_names import METHOD_NAMES

if TYPE_CHECKING:
    import polars as pl

    from fewlabel.data.files.load import Inputs


@click.command(no_args_is_help=True)
@input_options
@click.option(
    "--against",
    type=click.Choice(METHOD_NAMES),
    multiple=True,
    metavar="METHOD",
    help="Also score this method. Repeat it.",
)
@click.option(
    "--truth",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Score against this file of answers instead of hiding labels.",
)
@click.option("--group", metavar="COLUMN", help="Hide rows that share this column's value together.")
@click.option("--folds", type=click.IntRange(2), default=5, show_default=True, metavar="N")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
@model_options
def evaluate(
    sources: SourceFiles,
    settings: Settings,
    against: tuple[str, ...],
    truth: Path | None,
    group: str | None,
    folds: int,
    as_json: bool,
) -> None:
    """Estimate the accuracy on TABLE by hiding some of its labels at a time, beside a baseline."""
    if truth and group:
        raise InputError(
            "--group decides which labels are hidden together, and --truth hides none. Give one."
        )
    with working("Evaluating", sources.ray):
        from fewlabel.cli.fitting import fit, load_labelled
        from fewlabel.data.files.load import load_answers
        from fewlabel.data.label_spellings import as_typed

        inputs = load_labelled(sources, settings, group)
        notes, answers, groups = inputs.notes, None, None
        if truth:
            texts, answer_notes = load_answers(truth, sources, inputs)
            answers, notes = as_typed(texts, inputs.y), notes + answer_notes
        if group:
            groups = _groups(inputs, group)
            if groups.name in getattr(inputs.X, "columns", ()):
                settings = replace(settings, column=(*settings.column, (groups.name, "ignore")))
                notes += (
                    f"Left out {group!r}. To label with the model scored here, add --column {group}=ignore.",
                )

        model = fit(inputs, settings)

        from fewlabel.cli.scores import describe_scores, scores_as_json

        evaluation = model.insights.evaluate(against, folds, groups, answers)
    evaluation = replace(
        evaluation, notes=notes + (model.encoder_.leaks_in_words if model.encoder_ else ()) + evaluation.notes
    )
    if as_json:
        click.echo(scores_as_json(evaluation, model.classes_.tolist()))
    else:
        say(describe_scores(evaluation, model.classes_.tolist(), "answers" if truth else "hidden labels"))


def _groups(inputs: Inputs, group: str) -> pl.Series:
    from fewlabel.data.columns.column_names import find_columns
    from fewlabel.data.files.ids import id_keys

    table = inputs.table
    name = find_columns([group], table.columns, table.path.name)[0]
    if name == table.target:
        raise InputError(
            "--group names the column of labels. Name one that ties related rows, such as a customer."
        )
    return id_keys(table.cells[name])
