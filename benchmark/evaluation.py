"""Run one model on some tasks."""

import copy
import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from rejoinder.leaderboard import (
    FORMAT_VERSION,
    ModelRecord,
    Result,
    as_jsonl,
    file_of,
    overall_result,
    stimulus_lines,
    task_result,
    write_run,
)
from rejoinder.model_adapters import Options, Plan, Step
from rejoinder.tasks import Reference, Task

from .engine.cached_model import SCORING_REVISION, CachedModel, model_for
from .engine.progress import say, with_progress
from .engine.score_table import Refusals, score_tables, start_text
from .engine.selection import Selection, Tasks, select
from .finished import RunContent, recall_or_make, run_key
from .flaws import warn_of_flaws

_TOKENS_WORTH_A_WARNING = 200_000


class UnsavedRun(NamedTuple):
    result: Result
    items: bytes
    tokens: bytes

    def save(self, folder: Path) -> Result:
        """Returns the result as it was written."""
        return write_run(folder, self.result, self.items, self.tokens)


def load(model: Any, tokenizer: Any = None, **options: Any) -> CachedModel:
    """Load a model once, to pass it to `evaluate`, `surprisal` or `table_surprisal` in place of its name.

    Args:
        model: As for `evaluate`. A transformers model is copied, so that training it further changes no score.
        tokenizer: As for `evaluate`.
        **options: As for `evaluate`. They hold for every later call.
    """
    if tokenizer is not None:
        model = copy.deepcopy(model)
    ready = model_for(model, tokenizer, options, cache=False)
    ready.adapter  # noqa: B018 (this loads it)
    return ready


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
    """Evaluate a model on some tasks.

    Args:
        model: A Hub id, `id@revision`, a folder, a loaded transformers model, an adapter of your own, or what `load`
            returned.
        tokenizer: The tokenizer of a loaded model, or the folder or Hub id of one for a checkpoint that has none.
        tasks: Names of built-in tasks and paths of task files, as a list or joined by commas.
        suite: A built-in suite's name or a suite file. With no `tasks` and no `suite`, the standard suite runs.
        limit: Score only a seeded sample of so many items of each task.
        out: The folder to write the run's files into. Without it, nothing is written.
        cache: Whether to read and write cached scores.
        progress: Whether to show progress on standard error.
        **options: How the model is loaded and scored. Each of the command line's model flags is a keyword, as in
            `dtype="bfloat16"` or `start_token="none"`.

    Returns:
        What `result.json` holds.

    Raises:
        TaskError: A task or its data cannot be used.
        ModelError: The model cannot be used as asked.
    """
    if not isinstance(model, CachedModel):
        Options(**options)  # A wrong option is refused before any data is downloaded.
    selection = select(tasks, suite, limit)
    if out is not None:
        check_writable(Path(out))
    made = run(model_for(model, tokenizer, options, cache=cache), selection, progress=progress)
    result = made.result if out is None else made.save(Path(out))
    return result.as_dict()


def check_writable(folder: Path) -> None:
    """Fail now rather than after hours of scoring."""
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()


def run(model: CachedModel, selection: Selection, *, progress: bool) -> UnsavedRun:
    tasks, not_applicable = selection.applicable(model.abilities)
    key = run_key(selection, model)
    content = recall_or_make(key, model, lambda: _content(tasks, selection, model, progress=progress))
    tasks = [task for task in tasks if task.name not in content.refused]
    items = content.items.encode()
    result = Result(
        format_version=FORMAT_VERSION,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        model=_model_record(model),
        suite=selection.suite,
        limit=selection.limit,
        partial=any(task.is_partial for task in tasks),
        # The cached content may date from before the study's folder was moved.
        tasks={task.name: content.tasks[task.name].model_copy(update={"file": file_of(task)}) for task in tasks},
        overall=content.overall,
        not_applicable=not_applicable | content.refused,
        notes=selection.notes,
        has_own_suite=selection.has_own_suite,
        libraries={**_own_versions(tasks), **model.versions},
        items_sha256=hashlib.sha256(items).hexdigest(),
        scoring_revision=SCORING_REVISION,
        key=key,
    )
    warn_of_flaws(result, items)
    return UnsavedRun(result, items, content.tokens.encode())


def _content(tasks: Sequence[Task], selection: Selection, model: CachedModel, *, progress: bool) -> RunContent:
    refusals = Refusals(model, may_be_left_out=selection.is_everything)
    tables = score_tables(tasks, model, refusals, partial(_watch, model) if progress else None)
    tasks = [task for task in tasks if task.name in tables]
    records = {name: table.records for name, table in tables.items()}
    by_name = {task.name: task for task in tasks}
    overall = {
        name: overall_result(weights, by_name, records, model.abilities)
        for name, weights in selection.overall.items()
        if weights.keys() <= records.keys()
    }
    return RunContent(
        tasks={
            task.name: task_result(task, records[task.name], model.abilities, start_token=start_text(task, model))
            for task in tasks
        },
        refused=refusals.reasons,
        overall=overall,
        items=as_jsonl(line for task in tasks for line in stimulus_lines(task, records[task.name])).decode(),
        tokens=as_jsonl(line for task in tasks for line in stimulus_lines(task, tables[task.name].tokens)).decode(),
    )


def _watch(model: CachedModel, plan: Plan) -> Iterator[Step]:
    if model.abilities.is_masked and plan.tokens > _TOKENS_WORTH_A_WARNING:
        say(
            "A masked model reads a text once for each token scored (pseudo-log-likelihood), so this takes many "
            "times as long as for a causal model. For a quick look, use --limit 20. A stopped run resumes."
        )
    return with_progress(plan)


def _model_record(model: CachedModel) -> ModelRecord:
    checkpoint = model.checkpoint
    return ModelRecord(
        id=checkpoint.id,
        commit=checkpoint.commit,
        weights_hash=checkpoint.weights_hash,
        base=checkpoint.base.fingerprint if checkpoint.base else None,
        **asdict(model.description),
        training=checkpoint.training,
        signature=model.signature_hash,
    )


def _own_versions(tasks: Sequence[Task]) -> dict[str, str]:
    libraries = ["rejoinder", "numpy", *(library for task in tasks for library in task.kind.libraries)]
    return {library: version(library) for library in libraries}
