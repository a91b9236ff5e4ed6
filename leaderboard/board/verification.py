"""Does a result follow from its scores? Nothing that a submission names is opened, imported or run."""

import hashlib
import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rejoinder.tasks import Record, Statistic, Task

from ..result import ModelRecord, Result, ResultError, TaskResult, task_result
from .builtin import KINDS, builtin_task, can_do, standard_names
from .entry import Answer, Answers, Submission
from .records import checked_records

# Figures are stored to ten decimals. Platforms add in different orders, which can move the last of them.
TOLERANCE = 1e-9

_HUB_ID = re.compile(r"(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)
_COMMIT = re.compile(r"[0-9a-f]{40}")
_SHA256 = re.compile(r"[0-9a-f]{64}")
_LIMITED = "This run used --limit, so it holds only a sample of the items. Run it without --limit."
_AS_WRITTEN = "Submit the files as `rejoinder run` wrote them."


@dataclass(frozen=True)
class Verified:
    folder: Path
    result: Result
    answers: Answers | None
    headlines: dict[str, Statistic]
    """Recomputed from the scores."""
    score_hashes: frozenset[tuple[str, str]]
    """One for each task, to notice the same scores under another name."""
    records: dict[str, list[Record]]
    """Kept only after a full verification: a whole board's would not fit in memory."""

    @property
    def slug(self) -> str:
        return self.folder.name

    @property
    def name(self) -> str:
        return self.answers.name if self.answers else self.result.model.id

    def trained_on(self, task: Task) -> Answer:
        return self.answers.trained_on.get(task.spec.corpus, "unknown") if self.answers else "unknown"


def verify(submission: Submission, *, every_metric: bool = True) -> Verified:
    """Raise `ResultError` with the first reason to refuse it.

    Without `every_metric`, which is over ten times as quick, only the headlines are recomputed.
    """
    result = submission.run.result
    _check_model(result.model, submission.answers)
    _check_tasks(result)
    headlines, hashes = {}, set()
    scores = checked_records(submission.run)
    for name, records in scores.items():
        task, recorded = builtin_task(name), result.tasks[name]
        headlines[name] = task.metrics[task.headline].statistic(records)
        _check_headline(task, recorded, records, headlines[name])
        if every_metric:
            _check_figures(name, _figures(recorded), _figures(task_result(task, records)))
        if not task.spec.probe:
            hashes.add((name, hashlib.sha256(np.array([row["score"] for row in records], float).data).hexdigest()))
    kept = scores if every_metric else {}
    return Verified(submission.run.folder, result, submission.answers, headlines, frozenset(hashes), kept)


def identity(model: ModelRecord) -> str:
    """Equal for one checkpoint scored in one way, under whichever of its names."""
    key = [model.commit or model.weights_hash, model.base, model.kind, model.dtype, model.options]
    return hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()


def known_corpora(model: ModelRecord) -> set[str]:
    """What the checkpoint's own training record says it saw, in lower case."""
    corpus = (model.training or {}).get("corpus")
    return {name.casefold() for name in (corpus if isinstance(corpus, list) else [corpus]) if isinstance(name, str)}


def _check_model(model: ModelRecord, answers: Answers | None) -> None:
    if model.kind not in KINDS:
        raise ResultError(f"The board knows no model kind '{model.kind}'. It takes: {', '.join(KINDS)}.")
    if model.commit is None:
        pinned = _SHA256.fullmatch(model.weights_hash or "")
    else:
        pinned = _COMMIT.fullmatch(model.commit) if _HUB_ID.fullmatch(model.id) and not model.weights_hash else None
    if not pinned:
        raise ResultError(
            "The model is not pinned. It needs a Hub id with a full commit, or else a SHA-256 of its weights, which "
            "for an adapter of your own is its `fingerprint`."
        )
    for corpus, answer in answers.trained_on.items() if answers else ():
        if answer != "yes" and corpus.casefold() in known_corpora(model):
            raise ResultError(f"The model's training record names {corpus}, so the answer for it must be yes.")


def _check_tasks(result: Result) -> None:
    if result.partial or any(task.partial for task in result.tasks.values()):
        raise ResultError(_LIMITED)
    if not result.tasks:
        raise ResultError("This run holds no task. Run the model on a task that it can do.")
    kind = result.model.kind
    for name, recorded in result.tasks.items():
        task = builtin_task(name)
        again = "Run it again with this version of Rejoinder."
        if recorded.version != task.spec.version:
            raise ResultError(f"{name} was run at version {recorded.version}, and is at {task.spec.version}. {again}")
        if recorded.hash != task.hash or recorded.data_hashes != task.data_hashes:
            raise ResultError(f"{name} was run with another definition or other data than the built-in task. {again}")
        if task.limited(result.limit).is_partial:
            raise ResultError(_LIMITED)
        if not can_do(kind, name):
            raise ResultError(f"A {kind} model cannot do {name}. {_AS_WRITTEN}")
    for name in result.not_applicable:
        if can_do(kind, name):
            raise ResultError(f"{name} is marked not applicable, but a {kind} model can do it. {_AS_WRITTEN}")


def _check_headline(task: Task, recorded: TaskResult, records: Sequence[Record], statistic: Statistic) -> None:
    metrics = {name for name, metric in task.metrics.items() if metric.applies_to(records)}
    if recorded.headline != task.headline or recorded.metrics.keys() != metrics:
        raise ResultError(f"{task.name} does not have the task's own headline and metrics. {_AS_WRITTEN}")
    value = statistic.value if math.isfinite(statistic.value) else None
    found: dict[str, Any] = {"value": value, "n": statistic.n}
    # The other tasks' intervals take too long for a large board, and decide no rank.
    if task.name in standard_names():
        found["ci"] = None if value is None else statistic.interval()
    claimed = recorded.metrics[task.headline].model_dump(include=set(found))
    _check_figures(f"{task.name}.metrics.{task.headline}", claimed, found)


def _figures(result: TaskResult) -> dict[str, Any]:
    figures = result.model_dump(exclude={"file"})
    for metric in figures["metrics"].values():
        # A task's remark on people may be reworded without a new version.
        if isinstance(metric["human"], str):
            metric["human"] = None
    return figures


def _check_figures(where: str, claimed: Any, found: Any) -> None:
    if difference := next(_differences(where, claimed, found), None):
        raise ResultError(f"{difference}. {_AS_WRITTEN}")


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
