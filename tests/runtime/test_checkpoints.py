import signal
import subprocess
import sys

import numpy as np
import pytest

from fewlabel import Classifier, checkpoints
from fewlabel.data import archive
from fewlabel.methods import GAM, Auto, Supervised
from fewlabel.nn import Schedule
from fewlabel.runtime.checkpoints import job
from fewlabel.runtime.tasks import run_each

METHODS = [Auto("best"), GAM("gcn", rounds=2, schedule=Schedule(8)), Supervised("gat", schedule=Schedule(20))]

KILLED = """
import os, signal, sys
import numpy as np, torch
from fewlabel import Classifier, checkpoints, show_progress
from fewlabel.methods import GAM
from fewlabel.nn import Schedule

steps = []

def watch(step):
    steps.append(1)
    if len(steps) == int(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)
    return torch.zeros(())

def fit():
    method = GAM("gcn", rounds=2, penalties=(watch,), schedule=Schedule(10))
    model = Classifier(method, device="cpu", random_state=0)
    return model.fit(*np.load("data.npz").values()).label_distributions_

with show_progress(), checkpoints("kept", seconds=0):
    resumed = fit()
print(len(steps), np.array_equal(resumed, fit()))
"""


@pytest.fixture
def saves(monkeypatch):
    """Counts the checkpoints, and stops the program in place of number `last`."""
    save, counts = archive.save, {"made": 0, "last": None}

    def counted(*arguments):
        counts["made"] += 1
        if counts["made"] == counts["last"]:
            raise KeyboardInterrupt
        save(*arguments)

    monkeypatch.setattr(archive, "save", counted)
    return counts


@pytest.mark.parametrize("method", METHODS, ids=["auto", "gam", "supervised"])
def test_a_stopped_fit_goes_on_to_the_same_result(method, planted, saves, tmp_path):
    data = planted(size=90)

    def fit():
        with checkpoints(tmp_path, seconds=0):
            return (
                Classifier(method, device="cpu", random_state=0)
                .fit(data.x, data.y, data.edges)
                .label_distributions_
            )

    whole, total = fit(), saves["made"]
    saves.update(made=0, last=2 * total // 3)
    with pytest.raises(KeyboardInterrupt):
        fit()
    saves.update(made=0, last=None)
    assert np.array_equal(fit(), whole)
    assert saves["made"] <= total // 2 + 1 and not list(tmp_path.iterdir())


def test_a_killed_process_loses_only_its_last_step(planted, tmp_path):
    data = planted(size=90)
    np.savez(tmp_path / "data.npz", data.x, data.y, data.edges)
    killed, resumed = (
        subprocess.run([sys.executable, "-c", KILLED, step], cwd=tmp_path, capture_output=True, text=True)
        for step in ("16", "0")
    )
    assert killed.returncode == -signal.SIGKILL
    assert resumed.stdout == "15 True\n" and "Continuing" in resumed.stderr


def test_only_the_same_job_reuses_a_step_and_a_damaged_one_runs_again(tmp_path):
    def run(data, option):
        ran = []
        with pytest.raises(KeyboardInterrupt), checkpoints(tmp_path, seconds=0), job(data, option):
            assert list(
                run_each(lambda item: ran.append(item) or 2 * item, [1, 2], "Testing", "doubles")
            ) == [2, 4]
            raise KeyboardInterrupt
        return ran

    assert [run(np.zeros(3), "a"), run(np.zeros(3), "a")] == [[1, 2], []]
    max(tmp_path.glob("*/*"), key=lambda path: archive.load(path).get("state")).write_bytes(b"cut off")
    assert [run(np.zeros(3), "a"), run(np.ones(3), "a"), run(np.zeros(3), "b")] == [[2], [1, 2], [1, 2]]


def test_a_fit_outlives_a_folder_that_cannot_be_written(planted, tmp_path):
    data = planted(size=90)
    (tmp_path / "file").touch()
    with pytest.warns(match="No more checkpoints"), checkpoints(tmp_path / "file", seconds=0):
        assert data.accuracy(Classifier("spreading").fit(data.x, data.y, data.edges)) > 0.85


def test_a_step_is_found_by_what_it_holds_whatever_ran_before_it(tmp_path):
    def run(*factors):
        ran, results = [], []
        with pytest.raises(KeyboardInterrupt), checkpoints(tmp_path, seconds=0), job("data"):
            for factor in factors:
                results += run_each(lambda own: ran.append(own) or 10 * own, [factor], "Testing", factor)
            raise KeyboardInterrupt
        return ran, results

    assert run(1, 2) == ([1, 2], [10, 20])
    assert run(3, 2, 1) == ([3], [30, 20, 10])
