"""Options that several commands share. Each group reaches its command as one object."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from fewlabel.cli.settings import Doubt, Settings
from fewlabel.data.defaults import COLUMN_TYPES, DEFAULT_IMAGE_MODEL, DEFAULT_TEXT_MODEL
from fewlabel.data.files.sources import ONLY_BLANKS, SourceFiles
from fewlabel.method_names import METHOD_NAMES
from fewlabel.runtime.devices import device_name

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
PATH = click.Path(path_type=Path)


class _Pair(click.ParamType):
    def __init__(self, name: str, value_type: click.ParamType) -> None:
        self.name, self.value_type = name, value_type

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[str, Any]:
        name, _, setting = value.rpartition("=")
        if not name:
            self.fail(f"write it as {self.name}.", param, ctx)
        return name, self.value_type.convert(setting, param, ctx)


def _grouped(name: str, kind: Any, *options: Decorator) -> Decorator:
    """Adds the options to a command, which gets those that are fields of `kind` as one argument."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(command)
        def gather(**given: Any) -> Any:
            own = {field.name: given.pop(field.name) for field in fields(kind) if field.name in given}
            return command(**{name: kind(**own)}, **given)

        decorated: Callable[..., Any] = gather
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


_FILE_OPTIONS = (
    click.option(
        "--id", metavar="COLUMN", help="Column of row ids. With --edges or --labels, the default is id."
    ),
    click.option("--edges", type=PATH, help="File of links: two ids a row, and perhaps a weight."),
    click.option(
        "--ends", metavar="COLUMN,COLUMN", help="Columns of --edges with the ids.  [default: found]"
    ),
    click.option(
        "--kinds",
        type=click.IntRange(1, 2),
        metavar="1|2",
        help="1 if links join rows to rows, 2 if to other things, as users to films.  [default: found]",
    ),
    click.option(
        "--header", metavar="LINE", help="The table's header: 3, or 1-2, or none.  [default: found]"
    ),
    click.option(
        "--sheet", metavar="NAME", help="Sheet of a workbook.  [default: the first with the target]"
    ),
    click.option(
        "--encoding", metavar="NAME", help="Of text files that are not UTF-8, UTF-16 or Windows-1252."
    ),
    click.option("--ray", metavar="ADDRESS", help="Share the work on a running Ray cluster; auto finds it."),
)
new_rows_options = _grouped("sources", SourceFiles, click.argument("table", type=PATH), *_FILE_OPTIONS)
input_options = _grouped(
    "sources",
    SourceFiles,
    click.argument("table", type=PATH, required=False),
    click.option("--target", metavar="COLUMN", help="Column of labels, blank where a row has none."),
    click.option(
        "--labels",
        type=PATH,
        multiple=True,
        help="Ids and labels, or a filled-in sheet. Repeat it; later files win.",
    ),
    click.option(
        "--unlabelled",
        metavar="MARK",
        multiple=True,
        help=f"A label that means no label, such as -1; or '{ONLY_BLANKS}' if only blanks do.",
    ),
    *_FILE_OPTIONS,
)

method_option = click.option(
    "--method", type=click.Choice(METHOD_NAMES), default=Settings.method, show_default=True
)
device_option = click.option(
    "--device",
    default=Settings.device,
    metavar="NAME",
    help="auto, cpu, cuda, ...",
    callback=lambda _, __, name: device_name(name),
)
output_option = click.option(
    "-o",
    "--output",
    type=PATH,
    help="A .csv, .tsv, .xlsx, .parquet or .jsonl file.  [default: TABLE.labelled]",
)
details_option = click.option(
    "--details",
    is_flag=True,
    help="Add the runner-up, each class's probability, and what suspect labels look like.",
)
doubt_options = _grouped(
    "doubt",
    Doubt,
    click.option(
        "--min-confidence",
        type=click.FloatRange(0, 1),
        default=0,
        metavar="SHARE",
        help="Leave rows blank below this confidence, such as 0.8.",
    ),
    click.option(
        "--precision",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        metavar="SHARE",
        help="Leave enough rows blank for this share of each class to be right, such as 0.95.",
    ),
)
date_order_option = click.option(
    "--column",
    type=_Pair("NAME=TYPE", click.Choice(["date-dmy", "date-mdy"])),
    multiple=True,
    help="Read a column's dates as date-dmy or date-mdy, where its cells fit both.",
)
model_options = _grouped(
    "settings",
    Settings,
    method_option,
    click.option(
        "--effort",
        type=click.Choice(["fast", "normal", "best"]),
        default=Settings.effort,
        show_default=True,
        help="How much the auto method tries.",
    ),
    click.option(
        "--class-share",
        type=_Pair("NAME=SHARE", click.FloatRange(min=0, min_open=True)),
        multiple=True,
        help="A class's share of all rows, if you know it. Repeat it.",
    ),
    click.option(
        "--other", metavar="NAME", help="The class of rows that fit none of the rest. It needs no labels."
    ),
    click.option("--closed", is_flag=True, help="Every row is of a labelled class, so none is unfamiliar."),
    click.option(
        "--column",
        type=_Pair("NAME=TYPE", click.Choice(COLUMN_TYPES)),
        multiple=True,
        help=f"Read a column as: {', '.join(COLUMN_TYPES)}.",
    ),
    *(
        click.option(f"--{kind}-model", metavar="NAME", default=model, show_default=True, help=text)
        for kind, model, text in [
            (
                "text",
                DEFAULT_TEXT_MODEL,
                "Hub model or folder; auto goes by language; none counts words only.",
            ),
            ("image", DEFAULT_IMAGE_MODEL, "Hub model or folder; none uses pixels, offline."),
        ]
    ),
    device_option,
    click.option(
        "--seed", type=click.IntRange(0, 2**32 - 1), default=Settings.seed, metavar="N", show_default=True
    ),
)
