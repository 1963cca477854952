"""The `fewlabel` command. A subcommand loads when it is named, and its heavy libraries when it runs."""

import atexit
import gc
import os
import re
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import click

from fewlabel.cli.terminal import one_line, show_warning
from fewlabel.errors import InputError

# Each is the function of its name in the module of its name.
COMMANDS = {
    "demo": "Try it on handwritten digits, offline.",
    "suggest": "Write a sheet of the rows most worth labelling next.",
    "label": "Label every row from the few that have a label.",
    "evaluate": "Estimate the accuracy, beside a baseline.",
    "explain": "Show why a row got its label.",
    "predict": "Label new rows with a saved model.",
}


class _Commands(click.Group):
    def main(self, args: Sequence[str] | None = None, *rest: Any, **options: Any) -> Any:
        if args is None:
            # Imports make many lasting objects. Collecting among them, above all at exit, finds nothing.
            gc.set_threshold(100_000)
            atexit.register(gc.freeze)
        # On Windows, Click would also expand patterns, and open "a1.csv" when given "a[1].csv".
        if args is None and sys.platform == "win32":
            args = list(map(os.path.expanduser, sys.argv[1:]))
        return super().main(args, *rest, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return getattr(import_module(f"fewlabel.cli.{name}"), name) if name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        """Turns what a user can put right into one line and a non-zero exit."""
        try:
            with warnings.catch_warnings():
                warnings.showwarning = show_warning
                return super().invoke(ctx)
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:
            raise click.UsageError(one_line(error.format_message(), err=True)) from error
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            raise click.ClickException(one_line(str(error), err=True)) from error
        except (MemoryError, RuntimeError) as error:
            if (advice := _memory_advice(error)) is None:
                raise
            raise click.ClickException(advice) from error


def _memory_advice(error: Exception) -> str | None:
    """PyTorch raises a RuntimeError, which only its words or the name of its class tell from a bug."""
    text = f"{type(error).__name__}: {error}"
    if isinstance(error, MemoryError) or re.search("DefaultCPUAllocator|bad_alloc", text):
        return "Out of memory. Try fewer rows or columns."
    if re.search("(?i)out ?of ?memory|_ALLOC_FAILED", text):
        return "Out of memory on the GPU. Try --device cpu, or fewer rows or columns."
    return None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="fewlabel", prog_name="fewlabel")
def main() -> None:
    """Label every row from a few labels."""
