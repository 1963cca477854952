import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from fewlabel import Classifier, InputError, Partitions, on_ray
from fewlabel.graph.neighbours import nearest_others
from fewlabel.methods import NGM
from fewlabel.nn import Schedule
from fewlabel.runtime.tasks import run_each, run_over

pytestmark = pytest.mark.slow


@pytest.fixture
def data(planted):
    return planted(size=6000, labels=20, gap=2.0)


@pytest.fixture
def folder(data, tmp_path):
    """Six files. Only the first has labels, so the others lack the column's type."""
    table = pl.DataFrame(data.x).with_columns(id=pl.int_range(6000) * 7)
    (tmp_path / "rows").mkdir()
    for part in range(6):
        names = [f"class {code}" if code >= 0 else None for code in data.y[1000 * part :][:1000]]
        table.slice(1000 * part, 1000).with_columns(kind=pl.Series(names)).write_parquet(
            tmp_path / f"rows/{part}.parquet"
        )
    return tmp_path / "rows"


def killing_once(marker):
    """A function that ends the process that calls it first."""

    def die():
        if not marker.exists():
            marker.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)

    return die


def test_the_commands_label_and_predict_a_folder_as_a_local_run_does(cluster, data, folder):
    def accuracy(words):
        command = [Path(sys.executable).with_name("fewlabel"), *words.split(), "-o", "out.parquet"]
        done = subprocess.run(command, cwd=folder.parent, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        out = pl.read_parquet(folder.parent / "out.parquet")
        assert out["id"].to_list() == list(range(0, 42000, 7))
        return np.mean(out["predicted_label"].str.slice(-1).cast(int).to_numpy() == data.truth)

    local = accuracy("label rows --target kind --id id")
    assert local > 0.9
    assert accuracy(
        f"label rows --target kind --id id --save model --ray {cluster.address}"
    ) == pytest.approx(local, abs=0.005)
    assert accuracy(f"predict model rows --ray {cluster.address}") == pytest.approx(
        accuracy("predict model rows"), abs=0.005
    )


def test_tasks_run_on_both_nodes_and_come_back_in_order(joined):
    def place(item):
        import time

        import ray

        time.sleep(0.5)
        return item, ray.get_runtime_context().get_node_id()

    with on_ray(joined):
        items, nodes = zip(*run_each(place, range(12), "Testing"), strict=True)
    assert items == tuple(range(12)) and len(set(nodes)) == 2


def test_neighbours_and_folds_match_the_local_ones(joined, data, monkeypatch):
    monkeypatch.setattr("fewlabel.graph.neighbours.EXACT_PAIRS", 0)
    monkeypatch.setattr("fewlabel.graph.cells.SHARD_NEIGHBOURS", 10_000)
    model = Classifier("spreading", random_state=0).fit(data.x, data.y, data.edges)

    def results():
        return nearest_others(data.x, 10).positions, model.insights.evaluate(("poisson",)).probabilities

    with on_ray(joined):
        shared = results()
    for there, here in zip(shared, results(), strict=True):
        assert np.isclose(there, here, atol=1e-4).mean() > 0.999


def test_every_row_arrives_when_a_worker_is_killed_half_way(joined, folder, tmp_path):
    reader, task = killing_once(tmp_path / "reader"), killing_once(tmp_path / "task")

    def ids(rows):
        return (rows["id"][0] == 21000 and reader()) or rows["id"].to_list()

    with on_ray(joined):
        pieces = list(run_over(ids, Partitions.open(folder), "Testing"))
        squares = list(run_each(lambda item: (item == 3 and task()) or item**2, range(6), "Testing"))
    assert (tmp_path / "reader").exists() and (tmp_path / "task").exists()
    assert np.concatenate(pieces).tolist() == list(range(0, 42000, 7)) and squares == [0, 1, 4, 9, 16, 25]


def test_a_team_trains_as_well_as_one_worker_even_if_a_member_is_killed(joined, data, tmp_path):
    die, steps = killing_once(tmp_path / "trainer"), []

    def watch(step):
        import torch

        steps.append(step.batch_size)
        if len(steps) == 100 and torch.distributed.is_initialized():
            (tmp_path / f"rank {torch.distributed.get_rank()} took {step.batch_size}").touch()
            die()
        return torch.zeros(())

    def accuracy():
        method = NGM("gcn", (watch,), Schedule(200, batch_size=256))
        return data.accuracy(Classifier(method, random_state=0).fit(data.x, data.y, data.edges))

    with on_ray(joined):
        shared = accuracy()
    assert {"trainer", "rank 0 took 128", "rank 1 took 128"} <= {path.name for path in tmp_path.iterdir()}
    assert shared == pytest.approx(accuracy(), abs=0.005)


def test_a_mistake_that_a_worker_finds_keeps_its_message(joined, data, folder):
    model = Classifier("spreading").fit(pl.DataFrame(data.x), data.y)
    with on_ray(joined), pytest.raises(InputError, match=r"^[^\n]*column_3[^\n]*$"):
        model.predict(Partitions.open(folder).drop("column_3"))
