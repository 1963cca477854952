"""Eight sets of raw texts, against SetFit and logistic regression on the same encoder."""

import time

import numpy as np

from benchmarks.auto import SEEDS, with_mean
from benchmarks.harness import print_table, remembered, source_version
from benchmarks.jobs import text_peers
from benchmarks.jobs.text_sets import TEXT_SETS, load_texts
from fewlabel import Classifier
from fewlabel.encoders.encoder import EncoderOptions, fit_encoder


@remembered
def ours(name, k, seed, effort, version):
    data = load_texts(name)
    shown, start = data.per_class(k, seed), time.process_time()
    model = Classifier(effort=effort, random_state=seed).fit(data.x, shown)
    return {
        "accuracy": data.accuracy(model.transduction_, data.hidden(shown)),
        "seconds": time.process_time() - start,
    }


def _encoded(name):
    """The text model and its embeddings. This fills the cache, which later timings then leave out."""
    encoder, features = fit_encoder(load_texts(name).x, EncoderOptions())
    return encoder.fitted.parts[0].meaning.model, features.blocks[0].values


def text():
    def row(name):
        embeddings, cells = _encoded(name)[1], [name]
        for k in (5, 20):
            cells.append(
                np.mean([ours(name, k, seed, "normal", source_version())["accuracy"] for seed in SEEDS])
            )
            cells.append(text_peers.logistic(load_texts(name), embeddings, k, SEEDS))
        return cells

    header = ["Data", "Auto at 5", "Logistic at 5", "Auto at 20", "Logistic at 20"]
    print_table("Text, by labels a class", header, with_mean(list(map(row, TEXT_SETS))))


def against_setfit(effort="normal"):
    """One seed, since SetFit takes minutes a run."""

    def row(name):
        model = _encoded(name)[0]
        runs = (
            ours(name, 5, 0, effort, source_version()),
            text_peers.setfit(name, 5, 0, model.name, model.prompt),
        )
        return [name, *(run[key] for key in ("accuracy", "seconds") for run in runs)]

    header = ["Data", "Auto", "SetFit", "Auto, CPU s", "SetFit, CPU s"]
    print_table(f"Against SetFit, at {effort} effort", header, with_mean(list(map(row, TEXT_SETS))))


def best_effort():
    against_setfit("best")
