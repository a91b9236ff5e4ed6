"""From a task's scores to what a result says of it."""

from collections.abc import Mapping, Sequence

from pydantic import ValidationError

from rejoinder.tasks import (
    BUILTIN,
    CAUSAL,
    FIGURES_REVISION,
    INTERVAL_METHOD,
    ModelKind,
    Record,
    Task,
    TaskSpec,
    overall_estimate,
    overall_terms,
)

from .result import AnswerTally, MetricResult, Overall, ResultError, TaskResult


def task_result(
    task: Task, records: Sequence[Record], model: ModelKind = CAUSAL, start_token: str | None = None
) -> TaskResult:
    """`records` has one for each of the task's stimuli, from a model of the kind `model`."""
    summaries = task.summarize(records, model)
    figures = TaskResult(
        version=task.spec.version,
        hash=task.hash,
        scoring_hash=task.scoring_hash,
        wrong_contexts_hash=task.wrong_contexts_hash,
        data_hashes=task.data_hashes,
        file=file_of(task),
        definition=task.spec.resolved(),
        interval_method=INTERVAL_METHOD,
        figures_revision=FIGURES_REVISION,
        headline=task.headline,
        items=task.item_count,
        partial=task.is_partial,
        truncated_stimuli=sum(bool(record.get("truncated_tokens")) for record in records),
        unknown_tokens=int(sum(record.get("unknown_tokens", 0) for record in records)),
        straddling_tokens=int(sum(record.get("straddling_tokens", 0) for record in records)),
        start_token=start_token,
        metrics={name: MetricResult(**summary) for name, summary in summaries.items()},
    )
    if tally := task.kind.tally(task.stimuli, records):
        figures.answers = AnswerTally(**tally)
    return figures


def file_of(task: Task) -> str | None:
    return None if task.path.parent == BUILTIN else str(task.path)


def overall_result(
    weights: Mapping[str, float], tasks: Mapping[str, Task], records: Mapping[str, Sequence[Record]], model: ModelKind
) -> Overall:
    """All three mappings are by task name."""
    specs = {name: tasks[name].spec for name in weights}
    headlines = {name: tasks[name].headline_for(model).statistic(records[name]) for name in weights}
    figures = overall_estimate(overall_terms(weights, specs, headlines))
    return Overall(**figures, weights=dict(weights), interval_method=INTERVAL_METHOD)


def stored_definition(name: str, recorded: TaskResult) -> TaskSpec:
    try:
        return TaskSpec.model_validate(recorded.definition)
    except ValidationError:
        raise ResultError(
            f"The result's definition of {name} is not valid. If a newer Rejoinder wrote it, upgrade."
        ) from None


def definitions_of(task: Task) -> tuple[int, str, dict[str, int]]:
    """Today's definitions: what decides a task's figures, besides its file and the scores."""
    return FIGURES_REVISION, INTERVAL_METHOD, {name: metric.revision for name, metric in task.metrics.items()}
