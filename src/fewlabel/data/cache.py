"""Where downloads and embeddings are kept between runs."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    folder = Path(os.environ.get("FEWLABEL_CACHE") or user_cache_path("fewlabel"))
    # Embeddings reveal much about the texts behind them, so only their owner may read them.
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
