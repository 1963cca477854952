"""A model's files: from a folder, else from the Hugging Face cache, and only then from the Hub."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from fewlabel.errors import InputError

LONGEST_WAIT = 86_400


def model_folder(
    model: str, names: list[str], cache: str | None = None, revision: str | None = None
) -> Path | None:
    """A folder with those of the files that the model has. None if it is neither a folder nor owner/name."""
    if Path(model).is_dir():
        return Path(model)
    if model.count("/") != 1:
        return None
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    download = partial(snapshot_download, model, revision=revision, allow_patterns=names, cache_dir=cache)
    if _cache_knows(model, names[0], cache, revision):
        with suppress(LocalEntryNotFoundError):
            return Path(download(local_files_only=True))
    return Path(download())


def _cache_knows(model: str, name: str, cache: str | None, revision: str | None) -> bool:
    """Whether the cache can tell if the model has this file. Another program may have fetched only some."""
    from huggingface_hub import get_cached_repo_tree, try_to_load_from_cache
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    with suppress(CachedRepoTreeNotFoundError):
        return bool(get_cached_repo_tree(model, revision=revision, cache_dir=cache))
    return try_to_load_from_cache(model, name, cache, revision) is not None


def cache_first[T](load: Callable[[bool], T]) -> T:
    """Load through Transformers, quietly. `load` takes `local_files_only`."""
    from huggingface_hub import constants
    from transformers.utils import logging

    logging.disable_progress_bar()
    # The Hub's telemetry makes a request of its own, even for local files.
    before, constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_TELEMETRY, True
    try:
        return load(True)
    except Exception:  # Each missing file fails in its own way.
        return load(False)
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY = before


def read_json(path: Path) -> Any:
    """A missing file holds no settings."""
    return json.loads(path.read_bytes()) if path.is_file() else {}


def agrees(settings: dict[str, Any], **expected: Any) -> bool:
    """Whether each of these settings is absent, or as expected."""
    return all(settings.get(name, value) == value for name, value in expected.items())


@contextmanager
def loading(model: str, kind: str) -> Iterator[None]:
    """Turn a failure to load a model into advice."""
    from huggingface_hub import constants

    # Users of a mirror set this to years, which overflows the system call that httpcore2 2.19 waits in.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)
    try:
        yield
    except Exception as error:  # The hub, the network and the model's own files each fail in their own way.
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot load the {kind} model {model!r} ({reason:.200}). To work offline, "
            f"give a local folder or no model: --{kind}-model none, or {kind}_model=None in Python."
        ) from error


@contextmanager
def trying(model: str, kind: str, wanted: str, example: str) -> Iterator[None]:
    """Turn the failure of a loaded model's trial run into advice."""
    try:
        yield
    except (ValueError, TypeError, AttributeError, LookupError) as error:
        reason = str(error).strip().partition("\n")[0].partition(". ")[0]
        raise InputError(
            f"The {kind} model {model!r} is no {wanted} ({reason:.200}). Choose one such as {example} "
            f"with --{kind}-model, or {kind}_model in Python."
        ) from error
