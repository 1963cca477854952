"""The ids of fitted nodes. A model keeps their salted hashes, and knows an id only when a file names it."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from fewlabel.data.files.ids import unpadded

# Put before a number, it stands in for an id that no file has named.
_UNNAMED = "\x1e"


def hashed_ids(ids: pl.Series, outside: pl.Series) -> dict[str, Any]:
    # The salt comes from all the ids, so that the same command gives the same bytes.
    salt, plain = hashlib.blake2b(ids.str.join("\0")[0].encode(), digest_size=16).digest(), unpadded(ids)
    ids = plain if plain.is_unique().all() else ids
    return {"salt": salt, "id_hashes": _hashes(ids, salt), "outside_hashes": _hashes(outside, salt)}


def fitted_ids(kept: Mapping[str, Any], named: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The ids of the fitted rows and of the outside nodes, as far as they are among those `named`."""
    if "salt" not in kept:  # Format 1 kept the ids themselves.
        return pl.Series(kept.get("ids", []), dtype=pl.String), pl.Series(
            kept.get("outside", []), dtype=pl.String
        )
    padded = named.filter(named != unpadded(named))
    hashes = _hashes(pl.concat([named, unpadded(padded)]), kept["salt"])
    names = pl.DataFrame({"hash": hashes, "id": pl.concat([named, padded])}).unique("hash", keep="first")
    every = pl.Series(np.concatenate([kept["id_hashes"], kept["outside_hashes"]]))
    unnamed = _UNNAMED + pl.int_range(len(every), eager=True).cast(pl.String)
    found = every.replace_strict(names["hash"], names["id"], default=None, return_dtype=pl.String)
    found = found.zip_with(found.is_first_distinct() & found.is_not_null(), unnamed)
    return found[: len(kept["id_hashes"])], found[len(kept["id_hashes"]) :]


def _hashes(ids: pl.Series, salt: bytes) -> np.ndarray:
    digests = (hashlib.blake2b(own.encode(), digest_size=8, salt=salt).digest() for own in ids.to_list())
    return np.frombuffer(b"".join(digests), "<i8")
