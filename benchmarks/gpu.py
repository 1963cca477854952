"""A CUDA GPU beside its machine's processors, and beside the peers on that GPU. It runs only when named."""

import os
import tempfile
from unittest.mock import patch

from benchmarks import peer_gcn, synthetic
from benchmarks.datasets import load
from benchmarks.harness import best_seconds, print_table
from benchmarks.jobs.text_sets import load_texts
from fewlabel import Classifier
from fewlabel.data.defaults import ENGLISH_TEXT_MODEL
from fewlabel.encoders.pretrained.text import embed_texts
from fewlabel.encoders.pretrained.text_model import choose_text_model

DEVICES = ("cpu", "cuda")
FITS = (
    *((name, None, method) for name in ("cora", "pubmed") for method in ("auto", "deeplp", "gam")),
    *(("dense", 100_000, method) for method in ("auto", "spreading", "gam")),
    *(("linked", 100_000, method) for method in ("auto", "deeplp", "gam")),
    ("dense", 1_000_000, "spreading"),
)


def _fit(data, method, device):
    """Seconds and accuracy."""
    shown, model = data.per_class(10, 0), Classifier(method, device=device, random_state=0)
    seconds = best_seconds(lambda: model.fit(data.x, shown, graph=data.edges), 1)
    return seconds, data.accuracy(model.transduction_, data.hidden(shown))


def fits():
    def row(name, rows, method):
        data = synthetic.KINDS[name](rows) if rows else load(name)
        for device in DEVICES:
            _fit(synthetic.linked(200), method, device)
        seconds, accuracies = zip(*(_fit(data, method, device) for device in DEVICES), strict=True)
        peer = "-" if rows else peer_gcn.seconds_for(name, device="cuda")
        return [f"{name}, {rows:,}" if rows else name, method, *seconds, peer, *accuracies]

    header = ["Input", "Method", "cpu, s", "cuda, s", "PyG on cuda, s", "cpu, accuracy", "cuda, accuracy"]
    print_table("One fit, at ten labels a class", header, (row(*own) for own in FITS), 2)


def embedding(name=ENGLISH_TEXT_MODEL, devices=DEVICES):
    """Ours includes writing to the cache. The peer gets the better of two batch sizes."""
    from sentence_transformers import SentenceTransformer

    texts = load_texts("agnews").x["text"].tolist()
    model = choose_text_model(name, texts)

    def uncached(device):
        with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, FEWLABEL_CACHE=cache):
            embed_texts(texts, model, device)

    def row(device):
        peer, repeats = SentenceTransformer(name, device=device), 3 if device == "cuda" else 1
        embed_texts(texts[:10], model, device)
        own = best_seconds(lambda: uncached(device), repeats)
        theirs = min(
            best_seconds(lambda size=size: peer.encode(texts, prompt=model.prompt, batch_size=size), repeats)
            for size in (32, 256)
        )
        return [device, own, theirs, theirs / own]

    header = ["Device", "fewlabel, s", "Sentence Transformers, s", "Times as fast"]
    print_table(f"Embedding {len(texts):,} texts", header, map(row, devices), 2)


PARTS = (fits, embedding)
