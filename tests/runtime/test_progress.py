import itertools
import sys

import pytest

from fewlabel import InputError, on_ray, show_progress
from fewlabel.runtime import progress


def test_a_log_gets_the_time_left_every_half_minute_and_only_if_asked(monkeypatch, capsys):
    clock = itertools.count(step=20)
    monkeypatch.setattr(progress.time, "monotonic", lambda: next(clock))
    assert list(progress.track("abcde", "Reading")) == list("abcde")
    with show_progress():
        assert list(progress.track("abcde", "Reading")) == list("abcde")
    lines = ["Reading: 2 of 5, about 0:01:00 left", "Reading: 4 of 5, about 0:00:20 left"]
    assert capsys.readouterr().err.splitlines() == lines


def test_missing_ray_is_one_line_with_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match=r"^Ray is not installed. Run: pip install \"ray\S+\"$"), on_ray():
        pass
