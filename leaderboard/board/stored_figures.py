"""Check a result's figures against its scores, by the definition and the methods that it was run with."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rejoinder.tasks import (
    INTERVAL_METHODS,
    NAMED,
    ModelKind,
    Record,
    Task,
    TaskError,
    check_counts_overall,
    estimate,
)

from ..runs.figures import checksum, overall_result, stored_definition, task_result
from ..runs.result import Estimate, Overall, ResultError, TaskResult

# Figures are stored to ten decimals. Platforms add in different orders, which can move the last of them.
TOLERANCE = 1e-9
AS_WRITTEN = "Submit the files as `rejoinder run` wrote them."

# A stored definition is the submitter's text, and must not set the board much more work than its own does.
_MOST_RETIRED_METRICS = 50


def as_it_was_run(task: Task, recorded: TaskResult) -> Task | None:
    """The task under the metrics that the result holds. None if its ratings, clusters or groups have changed since."""
    _check_interval_method(recorded.interval_method)
    definition = stored_definition(task.name, recorded)
    as_run = None
    if len(definition.metrics) <= len(task.metrics) + _MOST_RETIRED_METRICS:
        try:
            as_run = task.with_metrics_of(definition)
        except TaskError:
            as_run = None
    if as_run and as_run.hash == recorded.hash:
        # A user's file gets another hash whenever it is sorted or saved again. Named data does not.
        if task.spec.data and task.spec.data.source in NAMED and recorded.data_hashes != task.data_hashes:
            raise ResultError(f"{task.name} names other data than it was run with. {AS_WRITTEN}")
        return as_run
    if recorded.hash == task.hash:
        raise ResultError(f"{task.name} holds another definition than it was run with. {AS_WRITTEN}")
    return None


def check_unedited(name: str, recorded: TaskResult) -> None:
    """For figures that can no longer be recomputed. Nothing shows them, since today's take their place."""
    if recorded.figures_sha256 != checksum(recorded):
        raise ResultError(f"The figures of {name} do not match their checksum. {AS_WRITTEN}")


def check_headline(as_run: Task, recorded: TaskResult, records: Sequence[Record], model: ModelKind) -> None:
    if recorded.headline != as_run.headline or recorded.metrics.keys() != as_run.metrics_for(model).keys():
        raise ResultError(f"{as_run.name} does not have the task's own headline and metrics. {AS_WRITTEN}")
    if as_run.headline in corrected_metrics(as_run, recorded):
        return
    figures = Estimate(**estimate(as_run.headline_for(model).statistic(records), recorded.interval_method))
    found = figures.model_dump(include={"value", "ci", "n"})
    claimed = recorded.metrics[as_run.headline].model_dump(include=set(found))
    _check_figures(f"{as_run.name}.metrics.{as_run.headline}", claimed, found)


def check_every_metric(as_run: Task, recorded: TaskResult, records: Sequence[Record], model: ModelKind) -> None:
    corrected = corrected_metrics(as_run, recorded)
    not_derived = {"version", "data_hashes", "file", "definition", "figures_sha256", "carried_from"}
    claimed = recorded.model_dump(exclude=not_derived)
    found = task_result(as_run, records, model, recorded.interval_method, recorded.start_token).model_dump(
        exclude=not_derived
    )
    for name, metric in as_run.metrics_for(model).items():
        found["metrics"][name]["revision"] = min(metric.revision, recorded.metrics[name].revision)
        if name in corrected:
            found["metrics"][name] = claimed["metrics"][name]
        for field, other in (("human", metric.spec.human), ("blind", metric.spec.blind)):
            if other in corrected:
                found["metrics"][name][field] = recorded.metrics[other].value
    _check_figures(as_run.name, claimed, found)


def corrected_metrics(as_run: Task, recorded: TaskResult) -> set[str]:
    """Those whose code has been corrected since, so that their stored figures cannot be recomputed."""
    if recorded.figures_sha256 is None and recorded.version == as_run.spec.version:
        # Format 1 has no checksum to fall back on. A correction that moved a task's figures raised its version.
        return set()
    return {name for name, stored in recorded.metrics.items() if stored.revision < as_run.metrics[name].revision}


def check_overall(
    overall: Overall, tasks: Mapping[str, Task], records: Mapping[str, Sequence[Record]], model: ModelKind
) -> None:
    _check_interval_method(overall.interval_method)
    try:
        for name in overall.weights:
            check_counts_overall(tasks[name].spec)
    except TaskError as error:
        raise ResultError(f"{error} {AS_WRITTEN}") from None
    found = overall_result(overall.weights, tasks, records, model, overall.interval_method)
    _check_figures("overall", overall.model_dump(), found.model_dump())


def _check_interval_method(name: str) -> None:
    if name not in INTERVAL_METHODS:
        raise ResultError(f"This Rejoinder knows no interval method '{name}'. If a newer one wrote it, upgrade.")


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
        if not math.isclose(claimed, found, rel_tol=TOLERANCE, abs_tol=TOLERANCE):
            yield f"{where} is {claimed:.10g}, but the scores give {found:.10g}"
    elif claimed != found:
        yield f"{where} is {json.dumps(claimed)[:60]}, but the scores give {json.dumps(found)[:60]}"
