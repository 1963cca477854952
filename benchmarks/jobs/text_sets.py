"""The raw texts of the jobs."""

from functools import cache

import numpy as np
import pandas as pd

from benchmarks.datasets import Dataset, folder

ENGLISH = ("sst2", "trec", "agnews", "sms_spam", "banking77")
TEXT_SETS = (*ENGLISH, "sib_deu", "sib_zho", "sib_tha")


@cache
def load_texts(name):
    frame = pd.read_csv(folder() / "text" / f"{name}.csv.gz", keep_default_na=False)
    frame = frame.sample(min(len(frame), 6000 if name == "banking77" else 3000), random_state=0)
    return Dataset(frame[["text"]], np.unique(frame["label"], return_inverse=True)[1])
