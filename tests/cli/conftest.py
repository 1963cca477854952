import shlex
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from fewlabel.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in an empty folder. With `fails`, returns its one line of error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FEWLABEL_CACHE", str(tmp_path / "cache"))

    def run(command, fails=False):
        words = shlex.split(command)
        quick = ["--method", "spreading"] if words[0] != "predict" and "--method" not in words else []
        result = CliRunner().invoke(main, words + quick, catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        if fails:
            assert len(result.stderr.splitlines()) == 1
        return result.stderr if fails else result.stdout

    return run


@pytest.fixture
def pets(run):
    """pets.csv: fifteen cats then fifteen dogs, far apart, with the first of each labelled."""
    truth = ["cat"] * 15 + ["dog"] * 15
    points = np.random.default_rng(0).normal(size=(30, 2)) + np.repeat([0, 20], 15)[:, None]
    rows = [f"{i:03},{x:.2f},{y:.2f},{'' if i % 15 else truth[i]}" for i, (x, y) in enumerate(points)]
    Path("pets.csv").write_text("\n".join(["id,x,y,kind", *rows, ""]))
    return truth
