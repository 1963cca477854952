"""Users' jobs, from raw files with default options. Our own results are measured again whenever the source
changes; the peers' results and the embeddings are kept."""

from benchmarks.jobs.forms import another_form
from benchmarks.jobs.rare import class_promises, rare_class
from benchmarks.jobs.scope import false_alarms, one_class_missing, out_of_scope
from benchmarks.jobs.texts import against_setfit, best_effort, text

PARTS = (
    text,
    another_form,
    out_of_scope,
    one_class_missing,
    false_alarms,
    rare_class,
    class_promises,
    against_setfit,
    best_effort,
)
