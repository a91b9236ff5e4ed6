"""A run as a tidy long table."""

import warnings
from collections.abc import Iterator
from typing import Any

from rejoinder.tasks import FLAWS, Stimulus, Task, TaskError, name_key

from .files import IDS, Run
from .result import ResultError
from .tokens import checked_tokens

ExportRow = dict[str, Any]

_OWN_COLUMNS = {
    *("model", "checkpoint", "setting", "task", "item", "cluster", "condition", "text", "context", "mean_rating"),
    *("score", "tokens", "total", "mean", "max", "var", "relative", "relative_total"),
    *FLAWS,
    *("outside", "unanswered", "unlisted"),
    *("tested_tokens", "probe_correct", "position_correct"),
    *("position", "token", "start", "end", "surprisal"),
}


def item_rows(run: Run) -> Iterator[ExportRow]:
    """A row for each item in each condition."""
    for name in run.result.tasks:
        try:
            task = run.task(name)
        except (TaskError, ResultError) as error:
            warnings.warn(f"{error} Its scores are exported without their text.", stacklevel=2)
            for line in run.lines.get(name, []):
                scores = {key: value for key, value in line.items() if key not in IDS}
                yield id_columns(run, name, line["item"], line["conditions"]) | scores
            continue
        columns = _sheet_columns(task)
        for stimulus, record in zip(task.stimuli, run.records(task), strict=True):
            yield described(run, task, stimulus) | dict(record) | _sheet(columns, stimulus)


def token_rows(run: Run) -> Iterator[ExportRow]:
    """A row for each scored token."""
    left_out = []
    for task in map(run.task, run.result.tasks):
        lines = checked_tokens(run, task)
        if lines is None:
            left_out.append(task.name)
            continue
        columns = _sheet_columns(task)
        for stimulus, tokens in zip(task.stimuli, lines, strict=True):
            ids = id_columns(run, task.name, stimulus.item, task.conditions(stimulus))
            sheet = _sheet(columns, stimulus)
            for position, (logprob, (start, end)) in enumerate(
                zip(tokens["logprobs"], tokens["offsets"], strict=True), 1
            ):
                token = {"position": position, "token": stimulus.text[start:end], "start": start, "end": end}
                yield ids | token | {"surprisal": -logprob} | sheet
    if left_out:
        warnings.warn(
            f"These tasks of {run.folder} are not scored token by token, and are left out: {', '.join(left_out)}. "
            "Use --per item for them.",
            stacklevel=2,
        )


def id_columns(run: Run, task: str, item: str, conditions: dict[str, str]) -> ExportRow:
    levels = {f"factor_{name}" if name in _OWN_COLUMNS else name: level for name, level in conditions.items()}
    model = run.result.model
    return {
        "model": model.id,
        "checkpoint": model.checkpoint,
        "setting": " ".join((model.kind, model.dtype, *(f"{name}={value}" for name, value in model.options.items()))),
        "task": task,
        "item": item,
        "condition": ".".join(conditions.values()),
    } | levels


def described(run: Run, task: Task, stimulus: Stimulus) -> ExportRow:
    row = id_columns(run, task.name, stimulus.item, task.conditions(stimulus)) | {"cluster": stimulus.cluster}
    if stimulus.context is not None:
        row["context"] = "\n".join(stimulus.context)
    if stimulus.ratings:
        row["mean_rating"] = sum(stimulus.ratings) / len(stimulus.ratings)
    return row | {"text": stimulus.text}


def _sheet_columns(task: Task) -> list[str]:
    """A stimulus loses a column in which its raters differ, and a column with gaps would mislead."""
    rows = [stimulus.row for stimulus in task.all_stimuli]
    # Where each text has one rater, that column would be kept, and name the participants.
    rater = task.spec.ratings and task.spec.ratings.rater
    columns = [column for column in rows[0] if not rater or column != name_key(rater)]
    return [column for column in columns if all(isinstance(row.get(column), str) for row in rows)]


def _sheet(columns: list[str], stimulus: Stimulus) -> ExportRow:
    """The data's own columns, under a prefix so that none can hide one of ours."""
    return {f"data_{column}": stimulus.row[column] for column in columns}
