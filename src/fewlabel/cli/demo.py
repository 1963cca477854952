"""`fewlabel demo`: the label command on handwritten digits, offline."""

from pathlib import Path

import click

from fewlabel.cli.label import label_file
from fewlabel.cli.options import method_option
from fewlabel.cli.settings import Doubt, Settings, command_line
from fewlabel.cli.terminal import say
from fewlabel.data.files.sources import SourceFiles

LABELS_A_CLASS = 3


@click.command()
@click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    default="fewlabel-demo",
    show_default=True,
    help="Where the files go.",
)
@method_option
def demo(folder: Path, method: str) -> None:
    """Label handwritten digits from three labels a class."""
    folder.mkdir(parents=True, exist_ok=True)

    import numpy as np
    import polars as pl
    from sklearn.datasets import load_digits
    from sklearn.linear_model import LogisticRegression

    from fewlabel.cli.results import describe_moved
    from fewlabel.data.files.edits import EditGuard
    from fewlabel.data.files.table import Dialect
    from fewlabel.data.files.write import write_table

    digits, rng = load_digits(), np.random.default_rng(0)
    pixels, truth = digits.data.astype(int), digits.target
    shown = np.concatenate([rng.permutation(np.flatnonzero(truth == d))[:LABELS_A_CLASS] for d in range(10)])
    hidden = np.setdiff1d(np.arange(len(truth)), shown)
    table = pl.DataFrame(pixels, digits.feature_names).with_columns(
        digit=pl.Series(truth).scatter(hidden, None)
    )
    path, guard = folder / "digits.csv", EditGuard()
    write_table(table, path, Dialect(), guard=guard)
    say(describe_moved(guard, path))

    sources, settings = SourceFiles(path, target="digit"), Settings(method)
    say([f"{path} has {len(truth):,} handwritten digits, {len(shown)} of them labelled. Running:", ""])
    say([f"    {command_line('label', sources, settings)}", ""])
    model = label_file(sources, settings, Doubt())

    ours = np.mean(model.transduction_.astype(int)[hidden] == truth[hidden])
    baseline = (
        LogisticRegression(max_iter=1000)
        .fit(pixels[shown], truth[shown])
        .score(pixels[hidden], truth[hidden])
    )
    say(["", f"Accuracy on the {len(hidden):,} rows that had no label:", f"  {ours:6.1%}  fewlabel"])
    say([f"  {baseline:6.1%}  logistic regression on the same {len(shown)} labels"])
