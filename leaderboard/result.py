"""The format of `result.json`. Released files must keep opening, so a later field needs a default."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from rejoinder.tasks import BUILTIN, Record, Task

FORMAT_VERSION: Literal[1] = 1

Count = Annotated[int, Field(ge=0)]


class ResultError(ValueError):
    """A result cannot be used. The message names the cause and the way out."""


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True)


class Estimate(_Part):
    value: float | None
    """None where it is undefined, as is a correlation with constant scores."""
    ci: tuple[float, float] | None
    """The seeded 95% bootstrap interval over the task's clusters."""
    n: Count
    ties: Count = 0
    """The items whose credit a tie decided."""


class MetricResult(Estimate):
    p: float | None = None
    chance: float | None = None
    human: float | str | None = None
    baseline: bool = False
    """True if the metric does not depend on the model's scores."""
    by: dict[str, dict[str, Estimate]] = {}


class TaskResult(_Part):
    version: int
    hash: str
    """Of the definition and every stimulus."""
    data_hashes: dict[str, str]
    file: str | None = None
    """Where the task file was, unless the task is built in."""
    headline: str
    items: Count
    partial: bool
    """True if `limit` left items out."""
    truncated_stimuli: Count
    """Stimuli whose oldest context was cut to fit the model."""
    unknown_tokens: Count
    metrics: dict[str, MetricResult]

    @property
    def headline_value(self) -> float | None:
        return self.metrics[self.headline].value


class ModelRecord(_Part):
    id: str
    commit: str | None
    weights_hash: str | None
    """Of a folder's or a loaded model's weights, config and tokenizer."""
    base: str | None = None
    """What a PEFT adapter was applied to: `id@commit`, or a hash."""
    kind: str
    architecture: str
    parameters: Count
    dtype: str
    device: str
    engine: str
    options: dict[str, str]
    training: dict[str, Any] | None = None
    """The recipe, data hashes and `corpus` of a checkpoint from `rejoinder train`."""


class Result(_Part):
    """One model's run."""

    format_version: Literal[1]
    created: str
    model: ModelRecord
    suite: str | None
    limit: int | None
    partial: bool
    tasks: dict[str, TaskResult]
    not_applicable: dict[str, str]
    """The tasks that this kind of model cannot do, each with the reason."""
    notes: list[str]
    libraries: dict[str, str]
    items_sha256: str
    """Of `items.jsonl`."""

    def as_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True)


def result_schema() -> dict[str, Any]:
    """What `result.schema.json` holds."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Result.model_json_schema()}


def task_result(task: Task, records: Sequence[Record]) -> TaskResult:
    """Everything that a result says of a task follows from its scores."""
    return TaskResult(
        version=task.spec.version,
        hash=task.hash,
        data_hashes=task.data_hashes,
        file=None if task.path.parent == BUILTIN else str(task.path),
        headline=task.headline,
        items=len({stimulus.item for stimulus in task.stimuli}),
        partial=task.is_partial,
        truncated_stimuli=sum(bool(record.get("truncated_tokens")) for record in records),
        unknown_tokens=int(sum(record.get("unknown_tokens", 0) for record in records)),
        metrics={name: MetricResult(**summary) for name, summary in task.summarize(records).items()},
    )
