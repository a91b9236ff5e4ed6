"""Compare a sample of the submitted scores with the model's own, which is the only way to catch invented ones."""

import math
import secrets
from collections.abc import Callable, Sequence

from rejoinder.tasks import Record, Stimulus, Task

from ..result import ResultError
from .builtin import builtin_task
from .records import place
from .verification import Verified

Rescore = Callable[[Task, Sequence[Stimulus]], Sequence[Record]]

# Batches and hardware change the order of sums. This is the share of a score's size, plus one, that they may move it.
# float32's is set by pythia-70m, whose scores move a hundred times as far as distilgpt2's.
NOISE = {"float32": 1e-3, "float16": 1e-2, "bfloat16": 5e-2}

# A difference of two surprisals is as noisy as they are, however small it is.
_SIZED_BY = {"relative": "mean", "relative_total": "total"}


def spot_check(entry: Verified, count: int, rescore: Rescore) -> int:
    """Rescore `count` stimuli of each task, and return how many that was. A probe has no scores of single stimuli."""
    model, rescored = entry.result.model, 0
    noise = NOISE.get(model.dtype, NOISE["float32"])
    for name, records in entry.records.items():
        task = builtin_task(name)
        if task.spec.probe:
            continue
        # Any seed would tell a submitter which scores have to be real.
        sample = secrets.SystemRandom().sample(range(len(records)), min(count, len(records)))
        measure = task.method(model.kind).measure
        for index, found in zip(sample, rescore(task, [task.stimuli[index] for index in sample]), strict=True):
            if field := _differing_field(records[index], found, measure, noise):
                raise ResultError(
                    f"{place(task, index)}: '{field}' is {records[index].get(field, 0):.7g}, but the model gives "
                    f"{found.get(field, 0):.7g}. Run it again with --no-cache, and submit that."
                )
        rescored += len(sample)
    return rescored


def _differing_field(claimed: Record, found: Record, measure: str | None, noise: float) -> str | None:
    for field in {**found, **claimed}:
        defined_as = measure if field == "score" and measure in found else field
        size = 1 + max(abs(found.get(name, 0)) for name in (field, _SIZED_BY.get(str(defined_as), field)))
        if field == "var":
            size = max(size, 1 + found.get("max", 0) ** 2)
        if measure == "sentence_mean":
            # The tokens' errors average out, and a looser bound would leave room to flip close pairs.
            size /= math.sqrt(found["tokens"])
        allowed = 0 if field.endswith("tokens") else noise * size
        if not abs(claimed.get(field, 0) - found.get(field, 0)) <= allowed:
            return field
    return None
