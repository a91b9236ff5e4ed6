"""Run one model on some tasks."""

import hashlib
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from rejoinder.leaderboard import (
    FORMAT_VERSION,
    ModelRecord,
    Result,
    as_jsonl,
    stimulus_lines,
    task_result,
    write_run,
)
from rejoinder.model_adapters import Options, Plan, Step
from rejoinder.tasks import Reference, Task

from .finished import Finished, recall_or_finish
from .probe import probe
from .progress import say, with_progress
from .scorer import Scorer
from .scoring import all_requests, naming_the_item, tabulate_scores, why_not_applicable
from .selection import Selection, Tasks, select

_TOKENS_WORTH_A_WARNING = 200_000


class Outcome(NamedTuple):
    result: Result
    items: bytes
    tokens: bytes

    def save(self, folder: Path) -> None:
        write_run(folder, *self)


def evaluate(
    model: Any,
    tokenizer: Any = None,
    *,
    tasks: Tasks = None,
    suite: Reference | None = None,
    limit: int | None = None,
    out: str | PathLike[str] | None = None,
    cache: bool = True,
    progress: bool = True,
    **options: Any,
) -> dict[str, Any]:
    """Evaluate a model and return what `result.json` holds.

    `model` is a Hub id, `id@revision`, a folder, a loaded model with its `tokenizer`, or an adapter of your own.
    `tasks` are names or task files, as a list or joined by commas; with no `tasks` or `suite`, the standard suite runs.
    The run's files are written only if `out` names a folder. `options` are the command line's: `device`, `dtype`,
    `kind`, `pll`, `chat`, `device_map` and `trust_remote_code`. Bad input raises `TaskError` or `ModelError`.
    """
    chosen = Options(**options)
    selection = select(tasks, suite, limit)
    if out is not None:
        check_writable(Path(out))
    outcome = run(Scorer(model, tokenizer, chosen, cache=cache), selection, progress=progress)
    if out is not None:
        outcome.save(Path(out))
    return outcome.result.as_dict()


def check_writable(folder: Path) -> None:
    """Fail now rather than after hours of scoring."""
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()


def applicable(selection: Selection, scorer: Scorer) -> tuple[list[Task], dict[str, str]]:
    """The tasks that the model can do, and why it cannot do the others."""
    reasons = {task.name: why for task in selection.tasks if (why := why_not_applicable(task, scorer.description))}
    return [task for task in selection.tasks if task.name not in reasons], reasons


def run(scorer: Scorer, selection: Selection, *, progress: bool) -> Outcome:
    tasks, not_applicable = applicable(selection, scorer)
    finished = recall_or_finish(tasks, scorer, lambda: _finish(tasks, scorer, progress=progress))
    items = finished.items.encode()
    result = Result(
        format_version=FORMAT_VERSION,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        model=_model_record(scorer),
        suite=selection.suite,
        limit=selection.limit,
        partial=any(task.is_partial for task in tasks),
        tasks=finished.tasks,
        not_applicable=not_applicable,
        notes=selection.notes,
        libraries={**_own_versions(tasks), **scorer.versions},
        items_sha256=hashlib.sha256(items).hexdigest(),
    )
    _warn_of_flaws(result)
    return Outcome(result, items, finished.tokens.encode())


def _finish(tasks: Sequence[Task], scorer: Scorer, *, progress: bool) -> Finished:
    def watch(plan: Plan) -> Iterator[Step]:
        if scorer.description.kind == "masked" and plan.tokens > _TOKENS_WORTH_A_WARNING:
            say(
                "A masked model reads a text once for each token scored (pseudo-log-likelihood), so this takes many "
                "times as long as for a causal model. For a quick look, use --limit 20. A stopped run resumes."
            )
        return with_progress(plan)

    with naming_the_item(tasks, scorer):
        scores = scorer.score(all_requests(tasks, scorer.description), watch if progress else None)
        tables = [
            probe(task, task.spec.probe, scorer)
            if task.spec.probe
            else tabulate_scores(task, task.stimuli, scorer.description, scores)
            for task in tasks
        ]
    scored = list(zip(tasks, tables, strict=True))
    return Finished(
        tasks={task.name: task_result(task, table.records) for task, table in scored},
        items=as_jsonl(line for task, table in scored for line in stimulus_lines(task, table.records)).decode(),
        tokens=as_jsonl(line for task, table in scored for line in stimulus_lines(task, table.tokens)).decode(),
    )


def _model_record(scorer: Scorer) -> ModelRecord:
    checkpoint = scorer.checkpoint
    return ModelRecord(
        id=checkpoint.id,
        commit=checkpoint.commit,
        weights_hash=checkpoint.weights_hash,
        base=checkpoint.base.fingerprint if checkpoint.base else None,
        **asdict(scorer.description),
        training=checkpoint.training,
    )


def _own_versions(tasks: Sequence[Task]) -> dict[str, str]:
    probing = ["scikit-learn"] if any(task.spec.probe for task in tasks) else []
    return {library: version(library) for library in ("rejoinder", "numpy", *probing)}


def _warn_of_flaws(result: Result) -> None:
    for name, task in result.tasks.items():
        if task.unknown_tokens:
            warnings.warn(
                f"{name}: {task.unknown_tokens} tokens are unknown to the tokenizer, so different texts may tie. "
                "items.jsonl marks them.",
                stacklevel=4,
            )
        if task.truncated_stimuli:
            warnings.warn(
                f"{name}: the oldest context of {task.truncated_stimuli} stimuli was cut to fit.", stacklevel=4
            )
