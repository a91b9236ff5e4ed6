"""Refuse stored figures that claim today's definitions and contradict the scores. No board shows stored figures."""

import json
import math
from collections.abc import Iterator
from typing import Any

from rejoinder.tasks import Task, TaskError, check_counts_overall

from ..runs.derived import todays_figures
from ..runs.figures import definitions_of, overall_result
from ..runs.result import ResultError, TaskResult
from .claims import AS_WRITTEN
from .verification import Verified

# Figures are stored to ten decimals. Platforms add in different orders, which can move the last of them.
_TOLERANCE = 1e-9
_NOT_FIGURES = {"version", "data_hashes", "definition"}


def check_stored_figures(entry: Verified) -> None:
    result = entry.result
    current = {name: task for name, task in entry.tasks.items() if _claims_to_be_current(result.tasks[name], task)}
    for name, task in current.items():
        claimed, found = result.tasks[name], todays_figures(result, task, lambda task: entry.records[task.name])
        _check_figures(name, claimed.model_dump(exclude=_NOT_FIGURES), found.model_dump(exclude=_NOT_FIGURES))
    for overall in result.overall.values():
        if not (overall.weights and overall.weights.keys() <= entry.tasks.keys()):
            raise ResultError(f"An overall score is not of this run's tasks. {AS_WRITTEN}")
        if overall.weights.keys() <= current.keys():
            try:
                for name in overall.weights:
                    check_counts_overall(current[name].spec)
            except TaskError as error:
                raise ResultError(f"{error} {AS_WRITTEN}") from None
            derived = overall_result(overall.weights, current, entry.records, result.model.abilities)
            _check_figures("overall", overall.model_dump(), derived.model_dump())


def _claims_to_be_current(recorded: TaskResult, task: Task) -> bool:
    revision, method, of_metrics = definitions_of(task)
    return (
        (recorded.figures_revision, recorded.interval_method, recorded.hash) == (revision, method, task.hash)
        and all(metric.revision == of_metrics.get(name) for name, metric in recorded.metrics.items())
        # The hash is blind to what a metric says of people and baselines.
        and (recorded.definition or {}).get("metrics") == task.spec.resolved()["metrics"]
    )


def _check_figures(where: str, claimed: Any, found: Any) -> None:
    for difference in _differences(where, claimed, found):
        raise ResultError(f"{difference}. {AS_WRITTEN}")


def _differences(where: str, claimed: Any, found: Any) -> Iterator[str]:
    if isinstance(claimed, dict) and isinstance(found, dict):
        for key in found | claimed:
            yield from _differences(f"{where}.{key}", claimed.get(key), found.get(key))
    elif isinstance(claimed, tuple) and isinstance(found, tuple):
        for end, pair in zip(("low", "high"), zip(claimed, found, strict=True), strict=True):
            yield from _differences(f"{where}.{end}", *pair)
    elif isinstance(claimed, float) and isinstance(found, float):
        if not math.isclose(claimed, found, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE):
            yield f"{where} is {claimed:.10g}, but the scores give {found:.10g}"
    elif claimed != found:
        yield f"{where} is {json.dumps(claimed)[:60]}, but the scores give {json.dumps(found)[:60]}"
