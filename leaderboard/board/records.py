"""A submission's scores: every stimulus exactly once, and each record consistent in itself."""

from collections.abc import Mapping, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json

from rejoinder.tasks import FLAWS, Columns, ModelKind, Record, ScoredTask, Task

from ..runs.files import ITEMS, Run
from ..runs.result import ResultError
from .shared_texts import check_one_score_for_each_text

_LARGEST = 1e15


def checked_records(run: Run, tasks: Mapping[str, Task]) -> dict[str, list[Record]]:
    """For each task of the result, its records in the order of the stimuli."""
    found = _as_written(run.items, tasks)
    if found is None:
        strays = sorted(run.lines.keys() - tasks.keys())
        if strays:
            raise ResultError(f"{ITEMS} has scores for '{strays[0]}', which is not among the result's tasks.")
        found = {name: run.records(task) for name, task in tasks.items()}
    model = run.result.model.abilities
    columns = {name: _checked_columns(task, model, found[name]) for name, task in tasks.items()}
    check_one_score_for_each_text(run.result, tasks, columns)
    return found


def _as_written(items: bytes, tasks: Mapping[str, Task]) -> dict[str, list[Record]] | None:
    """The quick way, for lines exactly as `rejoinder run` orders them. `Run.records` explains any other file."""
    lines = items.splitlines()
    if len(lines) != sum(len(task.stimuli) for task in tasks.values()):
        return None
    found = {}
    start = 0
    for name, task in tasks.items():
        try:
            records = list(map(from_json, lines[start : start + len(task.stimuli)]))
            for field in task.stimulus_ids[0]:
                if [record.pop(field) for record in records] != list(map(itemgetter(field), task.stimulus_ids)):
                    return None
        except (ValueError, KeyError, TypeError, AttributeError):
            return None
        found[name] = records
        start += len(records)
    return found


def _checked_columns(task: Task, model: ModelKind, records: Sequence[Record]) -> Columns:
    def refusal(index: int, cause: str) -> ResultError:
        return ResultError(
            f"{task.place(task.stimuli[index])}: {cause}. Submit the files as `rejoinder run` wrote them."
        )

    fields = (*task.kind.fields(model), *(name for name in task.kind.optional_fields if name in records[0]))
    shapes = set(map(tuple, records))
    for shape in shapes:
        wrong = sorted(set(shape).difference(FLAWS) ^ set(fields))
        if wrong:
            cause = "is missing" if wrong[0] in fields else f"is not among a {model.name} model's scores"
            raise refusal(list(map(tuple, records)).index(shape), f"'{wrong[0]}' {cause}")
    flaws = [flaw for flaw in FLAWS if any(flaw in shape for shape in shapes)]
    columns: Columns = {}
    for name in (*fields, *flaws):
        values = list(map(itemgetter(name), records)) if name in fields else [row.get(name, 0) for row in records]
        is_count = name in task.kind.counts or name in FLAWS
        column = _numbers(values, is_count)
        if column is None:
            index = next(index for index, value in enumerate(values) if _numbers([value], is_count) is None)
            raise refusal(index, f"'{name}' is not {'a count' if is_count else 'a finite number'}")
        columns[name] = column
    for cause, holds in chain(task.kind.rules(model, columns), task.kind.joint_rules(task.stimuli, model, columns)):
        if not holds.all():
            raise refusal(int(holds.argmin()), cause)
    if isinstance(task.kind, ScoredTask) and task.spec.score and task.spec.score.method(model).may_be_empty:
        for index, stimulus in enumerate(task.stimuli):
            is_empty = not task.kind.requests(stimulus, model)
            if is_empty != (columns["tokens"][index] == 0):
                raise refusal(index, "an empty slot has a score" if is_empty else "no token was scored")
    return columns


def _numbers(values: Sequence[Any], are_counts: bool) -> NDArray[np.float64] | None:
    types, lowest = ({int}, 0) if are_counts else ({int, float}, -_LARGEST)
    if not set(map(type, values)) <= types:
        return None
    try:
        column = np.array(values, dtype=float)
    except OverflowError:
        return None
    return column if ((column >= lowest) & (column <= _LARGEST)).all() else None
