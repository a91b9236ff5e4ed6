"""A run's token scores. No hash ties `tokens.jsonl` to its run, so they must add up to the run's scores."""

import math

from rejoinder.tasks import Task, TextTask

from .files import TOKENS, Line, Run
from .result import ResultError

_ROUNDING_PER_TOKEN = 1e-5


def checked_tokens(run: Run, task: Task) -> list[Line] | None:
    """A line for each stimulus, or None if the model scored this task as whole items."""
    model = run.result.model.abilities
    if not isinstance(task.kind, TextTask) or "tokens" not in task.kind.fields(model):
        return None
    lines = run.tokens(task)
    for line, record in zip(lines, run.records(task), strict=True):
        try:
            logprobs = line["logprobs"]
            gap = abs(math.fsum(logprobs) - task.kind.total_logprob(record, model))
            fits = gap <= _ROUNDING_PER_TOKEN * len(logprobs)
            fits &= record["tokens"] == len(logprobs) == len(line["offsets"])
            fits &= all(isinstance(start, int) and isinstance(end, int) for start, end in line["offsets"])
        except (KeyError, TypeError, ValueError, OverflowError):
            fits = False
        if not fits:
            raise ResultError(
                f"{run.folder / TOKENS} does not match the run's scores on {task.name}, so it is damaged or from "
                f"another run. Write it again with `rejoinder run ... --out {run.folder}`."
            )
    return lines
