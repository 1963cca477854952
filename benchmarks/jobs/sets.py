"""The sets of the jobs that change which classes there are, each studied once."""

from functools import cache, lru_cache

import numpy as np

from benchmarks.datasets import GRAPHS, TABLES, Dataset, load
from benchmarks.jobs.text_sets import TEXT_SETS, load_texts
from fewlabel import Classifier
from fewlabel.data.points import as_points
from fewlabel.evidence.labels import encode_labels
from fewlabel.views.views import views_of

SETS = (*TEXT_SETS, *TABLES, "adult", *GRAPHS)
MOST_ROWS = 6000


@cache
def load_set(name):
    data = load_texts(name) if name in TEXT_SETS else load(name)
    if data.edges is not None or len(data.y) <= MOST_ROWS:
        return data
    return data.among(np.sort(np.random.default_rng(0).permutation(len(data.y))[:MOST_ROWS]))


class Studied:
    """Its fits share one study of the rows."""

    def __init__(self, data: Dataset):
        self.data, self.encoded = data, Classifier().encoded(data.x, len(data.y), data.edges, 0)

    def fit(self, shown, seed, **options):
        model, labels = Classifier(random_state=seed, **options), encode_labels(shown)
        return model.fit_encoded(*self.encoded, labels, model.evidence(labels))

    @property
    def views(self):
        return views_of(self.encoded[1])

    @property
    def points(self):
        """For a peer: the same embeddings or columns, if there are any."""
        if (features := self.encoded[1].features) is None:
            return None
        return next((own.values for own in features.blocks if own.kind == "embedding"), as_points(features))


@lru_cache(maxsize=1)
def studied(name):
    return Studied(load_set(name))
