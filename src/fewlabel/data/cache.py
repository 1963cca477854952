"""Where downloads and embeddings are kept between runs."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_path() -> Path:
    return Path(os.environ.get("FEWLABEL_CACHE") or user_cache_path("fewlabel"))


def cache_folder() -> Path:
    cache_path().mkdir(mode=0o700, parents=True, exist_ok=True)
    return cache_path()
