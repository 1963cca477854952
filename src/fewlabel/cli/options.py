"""Options that several commands share. Each group reaches its command as one object."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fewlabel.data.defaults import COLUMN_TYPES, DEFAULT_IMAGE_MODEL, DEFAULT_TEXT_MODEL
from fewlabel.data.files.sources import ONLY_BLANKS, Sources
from fewlabel.names import METHOD_NAMES

if TYPE_CHECKING:
    from fewlabel.classifier import Classifier

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
PATH = click.Path(path_type=Path)


@dataclass(frozen=True)
class Settings:
    method: str = "auto"
    effort: str = "normal"
    class_share: tuple[tuple[str, float], ...] = ()
    column: tuple[tuple[str, str], ...] = ()
    text_model: str = DEFAULT_TEXT_MODEL
    image_model: str = DEFAULT_IMAGE_MODEL
    device: str = "auto"
    seed: int = 0

    def classifier(self, y: Sequence[Any]) -> "Classifier":
        """`y` tells which label each name in --class-share means, since it may be a number."""
        from fewlabel.classifier import Classifier
        from fewlabel.data.labels import class_key

        labels = {class_key(str(label)): label for label in set(y) - {None}} if self.class_share else {}
        return Classifier(
            self.method,
            effort=self.effort,
            class_shares={labels.get(class_key(name), name): share for name, share in self.class_share}
            or None,
            text_model=None if self.text_model.lower() == "none" else self.text_model,
            image_model=None if self.image_model.lower() == "none" else self.image_model,
            column_types=dict(self.column) or None,
            device=self.device,
            random_state=self.seed,
        )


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
        "--sheet", metavar="NAME", help="Sheet of a workbook.  [default: the first with the target]"
    ),
    click.option(
        "--encoding", metavar="NAME", help="Of text files that are not UTF-8, UTF-16 or Windows-1252."
    ),
)
new_rows_options = _grouped("sources", Sources, click.argument("table", type=PATH), *_FILE_OPTIONS)
input_options = _grouped(
    "sources",
    Sources,
    click.argument("table", type=PATH, required=False),
    click.option("--target", metavar="COLUMN", help="Column of labels, blank where a row has none."),
    click.option(
        "--labels", type=PATH, multiple=True, help="File of ids and labels. Repeat it; later files win."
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
device_option = click.option("--device", default=Settings.device, metavar="NAME", help="auto, cpu, cuda, ...")
output_option = click.option(
    "-o",
    "--output",
    type=PATH,
    help="A .csv, .tsv, .xlsx, .parquet or .jsonl file.  [default: TABLE.labelled]",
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
        help="A class's share of all rows, if you know it. Repeat it for every class.",
    ),
    click.option(
        "--column",
        type=_Pair("NAME=TYPE", click.Choice(COLUMN_TYPES)),
        multiple=True,
        help=f"Read a column as: {', '.join(COLUMN_TYPES)}.",
    ),
    *(
        click.option(f"--{kind}-model", metavar="NAME", default=model, show_default=True, help=text)
        for kind, model, text in [
            ("text", DEFAULT_TEXT_MODEL, "Hub model or folder; none counts words only, offline."),
            ("image", DEFAULT_IMAGE_MODEL, "Hub model or folder; none uses pixels, offline."),
        ]
    ),
    device_option,
    click.option(
        "--seed", type=click.IntRange(0, 2**32 - 1), default=Settings.seed, metavar="N", show_default=True
    ),
)
