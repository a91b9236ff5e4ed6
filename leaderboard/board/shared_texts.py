"""A run asks the model each question once, so a text that several stimuli share has one score in all of them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rejoinder.tasks import Columns, ModelKind, Stimulus, Task, TextTask

from ..runs.result import Result, ResultError
from .noise import noise_of

# A stored mean has eight decimals, and its total may be that of a thousand tokens.
_ROUNDING = 1e-5


class _Askers(NamedTuple):
    """With an entry for each request of each stimulus of each task."""

    stimuli: list[tuple[Task, Stimulus]]
    first_to_ask: NDArray[np.intp]


# Most entries of a board have the same tasks.
_known: dict[object, _Askers] = {}


def check_one_score_for_each_text(result: Result, tasks: Mapping[str, Task], columns: Mapping[str, Columns]) -> None:
    """Exactly within one run. Between the runs that an entry was put together from, up to their noise."""
    runs: dict[str, dict[str, Task]] = {}
    for name, task in tasks.items():
        earlier = result.tasks[name].carried_from
        runs.setdefault(earlier.created if earlier else "", {})[name] = task
    for own_tasks in runs.values():
        _check(own_tasks, columns, result.model.abilities, noise=0)
    if len(runs) > 1:
        _check(
            tasks,
            columns,
            result.model.abilities,
            noise=noise_of("bfloat16" if result.model.is_served else result.model.dtype),
        )


def _check(tasks: Mapping[str, Task], columns: Mapping[str, Columns], model: ModelKind, noise: float) -> None:
    stored = {
        name: task.kind.answers_in(columns[name], model)
        for name, task in tasks.items()
        if isinstance(task.kind, TextTask)
    }
    scored = [(tasks[name], len(own)) for name, own in stored.items() if own]
    if not scored:
        return
    answers = np.concatenate([np.column_stack(stored[task.name]).ravel() for task, _ in scored])
    # A slot that was widened has the score of another stretch than the one that it asked for.
    widened = [columns[task.name].get("straddling_tokens", np.zeros(len(task.stimuli))).repeat(n) for task, n in scored]
    is_as_asked = np.concatenate(widened) == 0
    askers = _askers(scored, model)
    differs = ~np.isclose(answers, answers[askers.first_to_ask], rtol=noise, atol=_ROUNDING + noise)
    differs &= is_as_asked & is_as_asked[askers.first_to_ask]
    if differs.any():
        later = int(differs.argmax())
        first_task, first = askers.stimuli[askers.first_to_ask[later]]
        later_task, second = askers.stimuli[later]
        raise ResultError(
            f"{first_task.place(first)} and {later_task.place(second)} give one text two scores. "
            "Submit the files as `rejoinder run` wrote them."
        )


def _askers(scored: list[tuple[Task, int]], model: ModelKind) -> _Askers:
    """Each task comes with the number of a stimulus's requests whose answers its record holds."""
    # The data's hashes tell a sorted sheet, whose stimuli are in another order.
    key = (model, *((task.name, task.scoring_hash, *task.data_hashes.values()) for task, _ in scored))
    if key not in _known:
        stimuli: list[tuple[Task, Stimulus]] = []
        first_to_ask = []
        first: dict[object, int] = {}
        for task, count in scored:
            for stimulus in task.stimuli:
                # A stimulus that asks nothing still has its place among the answers.
                for request in task.kind.requests(stimulus, model)[:count] or [None]:
                    first_to_ask.append(first.setdefault(request, len(stimuli)))
                    stimuli.append((task, stimulus))
        _known[key] = _Askers(stimuli, np.array(first_to_ask))
    return _known[key]
