"""SetFit and logistic regression, on the encoder that fewlabel chooses for each set."""

import tempfile
import time

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.harness import remembered
from benchmarks.jobs.text_sets import load_texts

# SetFit's paper draws 20 pairs of each kind for a label. On 77 classes that would take an hour a run.
PAIRS_A_LABEL, MOST_STEPS = 20, 300


@remembered
def setfit(name, k, seed, encoder, prompt):
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    data = load_texts(name)
    texts, shown = (prompt + data.x["text"]).to_numpy(), data.per_class(k, seed)
    examples = Dataset.from_dict({"text": texts[shown >= 0].tolist(), "label": shown[shown >= 0].tolist()})
    model = SetFitModel.from_pretrained(encoder)
    start = time.process_time()
    with tempfile.TemporaryDirectory() as place:
        settings = TrainingArguments(
            output_dir=place,
            num_iterations=PAIRS_A_LABEL,
            max_steps=min(MOST_STEPS, -(-2 * PAIRS_A_LABEL * len(examples) // 16)),
            seed=seed,
            save_strategy="no",
            report_to="none",
            show_progress_bar=False,
        )
        Trainer(model, settings, examples).train()
    predicted = np.asarray(model.predict(texts.tolist(), as_numpy=True))
    return {"accuracy": data.accuracy(predicted, data.hidden(shown)), "seconds": time.process_time() - start}


def logistic(data, x, k, seeds):
    """Class-balanced, with the best of three penalties in hindsight."""

    def accuracy(strength, shown):
        model = LogisticRegression(alpha=1 / strength, class_weight="balanced", max_iter=1000)
        return data.accuracy(model.fit(x[shown >= 0], shown[shown >= 0]).predict(x), data.hidden(shown))

    return max(np.mean([accuracy(c, data.per_class(k, seed)) for seed in seeds]) for c in (1, 10, 100))
