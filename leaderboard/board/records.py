"""A submission's scores: every stimulus exactly once, and each record consistent in itself."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json

from rejoinder.tasks import Record, Task

from ..result import ResultError
from ..run_files import ITEMS, Run
from .builtin import TOKEN_KINDS, builtin_task

_MEASURES = ("total", "mean", "max", "var", "relative", "relative_total")
_PROBE_COUNTS = ("tested_tokens", "probe_correct", "position_correct")
_FLAWS = ("unknown_tokens", "truncated_tokens")
_COUNTS = ("tokens", *_PROBE_COUNTS, *_FLAWS)
_LARGEST = 1e15
# Scores are stored to eight decimals.
_SLACK = 1e-7

Columns = dict[str, NDArray[np.float64]]


def checked_records(run: Run) -> dict[str, list[Record]]:
    """For each task of the result, its records in the order of the stimuli."""
    tasks = [builtin_task(name) for name in run.result.tasks]
    found = _as_written(run.items, tasks)
    if found is None:
        if strays := sorted(run.lines.keys() - run.result.tasks.keys()):
            raise ResultError(f"{ITEMS} has scores for '{strays[0]}', which is not among the result's tasks.")
        found = {task.name: run.records(task) for task in tasks}
    for task in tasks:
        _check(task, run.result.model.kind, found[task.name])
    return found


def _as_written(items: bytes, tasks: Sequence[Task]) -> dict[str, list[Record]] | None:
    """The quick way, for lines exactly as `rejoinder run` orders them. `Run.records` explains any other file."""
    try:
        lines = list(map(from_json, items.splitlines()))
        identities = [(line.pop("task"), line.pop("item"), line.pop("conditions")) for line in lines]
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
    if identities != list(chain.from_iterable(_identities(task.name) for task in tasks)):
        return None
    found, start = {}, 0
    for task in tasks:
        found[task.name] = lines[start : (start := start + len(task.stimuli))]
    return found


@cache
def _identities(name: str) -> list[tuple[str, str, dict[str, str]]]:
    task = builtin_task(name)
    return [(name, stimulus.item, task.conditions(stimulus)) for stimulus in task.stimuli]


def _fields(task: Task, kind: str) -> tuple[str, ...]:
    if task.spec.probe:
        return _PROBE_COUNTS
    if kind not in TOKEN_KINDS:
        return ("score",)
    return ("score", *(_MEASURES if task.spec.response else ()), "tokens")


def place(task: Task, index: int) -> str:
    stimulus = task.stimuli[index]
    return f"{task.name}, item {stimulus.item} {'.'.join(stimulus.condition)}".rstrip()


def _check(task: Task, kind: str, records: Sequence[Record]) -> None:
    def refusal(index: int, cause: str) -> ResultError:
        return ResultError(f"{place(task, index)}: {cause}. Submit the files as `rejoinder run` wrote them.")

    fields, shapes = _fields(task, kind), set(map(tuple, records))
    for shape in shapes:
        if wrong := sorted(set(shape).difference(_FLAWS) ^ set(fields)):
            cause = "is missing" if wrong[0] in fields else f"is not among a {kind} model's scores"
            raise refusal(list(map(tuple, records)).index(shape), f"'{wrong[0]}' {cause}")
    columns: Columns = {}
    for name in (*fields, *(flaw for flaw in _FLAWS if any(flaw in shape for shape in shapes))):
        values = list(map(itemgetter(name), records)) if name in fields else [row.get(name, 0) for row in records]
        if (column := _numbers(name, values)) is None:
            index = next(index for index, value in enumerate(values) if _numbers(name, [value]) is None)
            raise refusal(index, f"'{name}' is not {'a count' if name in _COUNTS else 'a finite number'}")
        columns[name] = column
    for cause, holds in _rules(task, kind, columns):
        if not holds.all():
            raise refusal(int(holds.argmin()), cause)


def _numbers(name: str, values: Sequence[Any]) -> NDArray[np.float64] | None:
    types, lowest = ({int}, 0) if name in _COUNTS else ({int, float}, -_LARGEST)
    try:
        column = np.array(values, dtype=float) if set(map(type, values)) <= types else None
    except OverflowError:
        return None
    return column if column is not None and ((column >= lowest) & (column <= _LARGEST)).all() else None


def _rules(task: Task, kind: str, columns: Columns) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    """What follows from the measures' definitions, whatever the model."""
    if task.spec.probe:
        tested, probe, position = itemgetter(*_PROBE_COUNTS)(columns)
        yield "more tokens are right than were tested", np.maximum(probe, position) <= tested
    if "tokens" not in columns:
        return
    score, tokens = columns["score"], columns["tokens"]
    yield "no token was scored", tokens > 0
    if not task.spec.response:
        yield "'score' is a log-probability above zero", score <= _SLACK
        return
    total, mean, peak, var, relative, relative_total = itemgetter(*_MEASURES)(columns)
    measure, slack = str(task.method(kind).measure), _SLACK * (tokens + np.abs(total))
    yield f"'score' is not minus '{measure}'", score == -columns[measure]
    yield "'total' is not 'mean' times 'tokens'", np.abs(total - mean * tokens) <= slack
    yield "a surprisal is negative", np.minimum(mean, var) >= -slack
    yield "'max' is not between 'mean' and 'total'", (mean - slack <= peak) & (peak <= total + slack)
    yield "'var' is too large for 'max'", var <= (peak + slack) ** 2 + slack
    mean_alone, total_alone = mean - relative, total - relative_total
    yield "the surprisal without context is negative", np.minimum(mean_alone, total_alone) >= -slack
    # Without its context a response may be split into other tokens, but still into a whole number of them.
    tokens_alone = np.maximum(1, np.round(total_alone / np.maximum(mean_alone, _SLACK)))
    yield "'relative' does not fit 'relative_total'", np.abs(total_alone - mean_alone * tokens_alone) <= 2 * slack
