"""Auto's priors, learned across small tasks. `priors.learn` and then `priors.learn_temperature` rewrite the
package's priors.json.

Run them after any change to the panel or the views, with benchmarks/results/priors deleted.
"""

import json
import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from unittest.mock import patch

import numpy as np
import torch

from benchmarks import auto
from benchmarks.datasets import ALL, EMBEDDINGS
from benchmarks.harness import RESULTS, print_table, remembered, source_version
from benchmarks.priors import temperature
from benchmarks.priors.learning import accuracy, learned, tasks_of
from benchmarks.priors.tasks import GROUPS, SOURCES
from fewlabel.views import priors

CUTS_A_SOURCE = 20


def _in_processes(function, items):
    with ProcessPoolExecutor(None, get_context("spawn"), torch.set_num_threads, (1,)) as pool:
        return list(pool.map(function, items))


def _prepared(number):
    if not (path := RESULTS / "priors" / f"{number}.pickle").exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(tasks_of(number)))
    return path


def _tasks(sources):
    numbers = (own for own in range(CUTS_A_SOURCE * len(SOURCES)) if SOURCES[own % len(SOURCES)] in sources)
    return [task for number in numbers for task in pickle.loads(_prepared(number).read_bytes())]


def _learned_from_all(seed):
    return learned(_tasks(SOURCES), seed, priors.COEFFICIENTS)


def learn():
    _in_processes(_prepared, range(CUTS_A_SOURCE * len(SOURCES)))
    first, second = _in_processes(_learned_from_all, (0, 1))
    # The mean of two runs halves the variance that the order of the tasks leaves.
    for row, own in first.items():
        first[row] = {name: round((value + second[row][name]) / 2, 2) for name, value in own.items()}
    _write(first)


def learn_temperature():
    cuts = _in_processes(temperature.fits_of, range(temperature.CUTS_A_SOURCE * len(SOURCES)))
    _write(temperature.learned([fit for cut in cuts for fit in cut]))


def _write(coefficients):
    every = json.loads(priors.PATH.read_bytes()) | coefficients
    rows = (f"  {json.dumps(row)}: {json.dumps(own)}" for row, own in sorted(every.items()))
    priors.PATH.write_text("{\n" + ",\n".join(rows) + "\n}\n")


@remembered
def without(group, version):
    """With priors that never saw the group: the accuracy on its tasks, and on its sets of the protocol."""
    blind, tasks = learned(_tasks(set(SOURCES) - set(group))), _tasks(group)
    on_tasks = [np.mean([accuracy(task, own) for task in tasks]) for own in ({}, blind)]
    names = [name for name in ALL if (f"{name}.minilm" if name in EMBEDDINGS else name) in group]
    with patch.dict(priors.COEFFICIENTS, blind):
        gains = {
            name: [
                auto.mean(auto.ours.__wrapped__, "accuracy", name, k) - auto.best_peer(name, k)
                for k in auto.LABELS_A_CLASS
            ]
            for name in names
        }
    return {"tasks": on_tasks, "gains": gains}


def _left_out(group):
    return without(group, source_version())


def validate():
    runs = _in_processes(_left_out, GROUPS)
    rows = auto.with_mean([[number, *run["tasks"]] for number, run in enumerate(runs, 1)])
    print_table("Priors alone, by group of sets", ["Group", "Equal", "Learned without it"], rows)
    gains = {name: own for run in runs for name, own in run["gains"].items()}
    header = ["Data", *(f"Gain at {k}" for k in auto.LABELS_A_CLASS)]
    print_table(
        "The protocol, each set left out", header, auto.with_mean([[own, *gains[own]] for own in ALL])
    )


PARTS = (validate,)
