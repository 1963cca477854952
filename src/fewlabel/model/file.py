"""The model file. docs/model-file.md describes the format."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

from fewlabel.data import archive
from fewlabel.errors import InputError
from fewlabel.model.model import Model
from fewlabel.model.tags import TAGS

VERSION = 2


def save_model(
    path: str | PathLike[str], model: Model, extra: dict[str, Any], attributes: dict[str, Any]
) -> None:
    """`attributes` are the options and findings of the fit, which predicting does not need."""
    entries = {"model": model.with_built_head(), "extra": extra, "attributes": attributes}
    archive.save(Path(path), entries, TAGS, VERSION)


def open_model(path: str | PathLike[str], modules: archive.Modules = None) -> Callable[[str], Any]:
    """A function that gives the entry "model", "extra" or "attributes"."""
    if not Path(path).is_file():
        raise InputError(f"There is no model file {path}.")
    opened = archive.load(Path(path), TAGS, modules, newest=VERSION)
    if opened.version != 1:
        return opened.get
    from fewlabel.model.format_1 import migrated

    return migrated(opened).__getitem__
