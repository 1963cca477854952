"""Finding a publisher's file in a folder, or downloading it into the cache."""

import os
from pathlib import Path

from fewlabel.data.cache import cache_folder
from fewlabel.data.datasets.checksums import CHECKSUMS
from fewlabel.errors import InputError

Folder = str | os.PathLike[str] | None


def fetch(name: str, publisher: str, folder: Folder) -> Path:
    """With a `folder`, nothing is downloaded. A download enters the cache only if its checksum is right."""
    if folder is not None:
        if not (path := Path(folder) / name).is_file():
            raise InputError(f"There is no {name} in {folder}. Get it from {publisher}{name}.")
        return path
    import pooch

    try:
        return Path(pooch.retrieve(publisher + name, CHECKSUMS[name], name, cache_folder() / "datasets"))
    except OSError as error:
        raise InputError(
            f"Cannot download {publisher}{name} ({error!s:.200}). Put the file in a folder, and pass that."
        ) from error
    except ValueError as error:
        raise InputError(
            f"The download of {publisher}{name} has the wrong checksum, and was not kept. If that happens "
            "again and you trust the file, put the data set's files in a folder and pass it as `folder`, "
            "which is read without checksums."
        ) from error
