import errno
import sqlite3
from functools import partial

import numpy as np
import pytest

from fewlabel.encoders.memory_maps import allocate
from fewlabel.encoders.pretrained.store import cached_embeddings
from fewlabel.errors import InputError


def embedded(count):
    """The rows that were not in the cache."""
    asked = []

    def embed(rows):
        asked.extend(rows)
        return np.array([[3.0, 4.0]] * len(rows))

    vectors = cached_embeddings("m", range(count), lambda row: b"%d" % row, embed)
    assert np.allclose(vectors, [[0.6, 0.8]] * count)
    return asked


def failing(code):
    def fail(*args, **kwargs):
        raise OSError(code, "the reason")

    return fail


def test_a_read_only_cache_still_serves_what_it_holds(tmp_path, monkeypatch):
    embedded(2)
    monkeypatch.setattr("pathlib.Path.touch", failing(errno.EROFS))
    assert embedded(2) == []
    with pytest.warns(UserWarning, match="the reason.*FEWLABEL_CACHE") as said:
        assert embedded(200) == [*range(2, 200)]
    assert len(said) == 1 and str(tmp_path / "cache") in str(said[0].message)


def test_a_full_cache_costs_no_embeddings(monkeypatch):
    class Full(sqlite3.Connection):
        def __init__(self, *args, **kwargs):
            super().__init__(*args, **kwargs)
            self.execute("PRAGMA max_page_count = 3")

    monkeypatch.setattr("sqlite3.connect", partial(sqlite3.connect, factory=Full))
    with pytest.warns(UserWarning, match="disk is full.*FEWLABEL_CACHE"):
        assert len(embedded(500)) == 500


def test_a_cache_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "cache").touch()
    with pytest.warns(UserWarning, match="FEWLABEL_CACHE"):
        embedded(1)
    with pytest.raises(InputError, match=r"0\.4 GB .*cache .*FEWLABEL_CACHE"):
        allocate((10**8,), on_disk=True)


def test_rows_too_large_for_the_disk_are_refused():
    with pytest.raises(InputError, match=r"No space left.*FEWLABEL_CACHE"):
        allocate((10**17,), on_disk=True)
