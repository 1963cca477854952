"""The `fewlabel` command. Each subcommand imports its heavy libraries only once it runs."""

import warnings
from typing import Any

import click

from fewlabel.cli.demo import demo
from fewlabel.cli.evaluate import evaluate
from fewlabel.cli.explain import explain
from fewlabel.cli.label import label
from fewlabel.cli.predict import predict
from fewlabel.cli.suggest import suggest
from fewlabel.cli.terminal import one_line, show_warning
from fewlabel.errors import InputError


class _Commands(click.Group):
    """Turns what a user can put right into one line and a non-zero exit."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = show_warning
                return super().invoke(ctx)
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:
            raise click.UsageError(one_line(error.format_message())) from error
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            raise click.ClickException(one_line(str(error))) from error
        except MemoryError as error:
            raise click.ClickException("Out of memory. Try fewer rows or columns.") from error


@click.group(
    cls=_Commands,
    commands=[demo, label, evaluate, suggest, explain, predict],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="fewlabel", prog_name="fewlabel")
def main() -> None:
    """Label every row from a few labels."""
