"""Read results of format 1, which had one hash for a task and did not hold its definition."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

from rejoinder.tasks import NAMED, Task, build_task, read_task

from .result import TaskResult

_NOT_HASHED: dict[str, Any] = {
    **dict.fromkeys(("extends", "name", "description", "example", "citation", "licence", "corpus", "data"), True),
    "metrics": {"__all__": {"description", "human"}},
}


@cache
def _builtin_tasks() -> dict[str, dict[str, Any]]:
    """For each built-in task as 0.1.0 had it: its `old_hash`, and the fields that format 2 would have written."""
    return dict(json.loads(Path(__file__).with_name("format_1_tasks.json").read_bytes()))


def migrated(name: str, recorded: TaskResult) -> TaskResult:
    """A built-in task's result, as format 2 has it. Any other gets no scoring hash: only its file can tell that."""
    known = _builtin_tasks().get(name)
    if known is None or recorded.hash != known["old_hash"]:
        return recorded.model_copy(update={"scoring_hash": None, "definition": None})
    return recorded.model_copy(update={field: known[field] for field in ("hash", "scoring_hash", "definition")})


def task_if_unchanged(path: Path, recorded: TaskResult) -> Task | None:
    """A user's task as 0.1.0 loaded it, if that is the task that was run."""
    bases = {name: known["definition"] for name, known in _builtin_tasks().items()}
    task = build_task(*read_task(path, bases))
    return task if old_hash(task) == recorded.hash else None


def old_hash(task: Task) -> str:
    digest = hashlib.sha256(json.dumps(task.spec.model_dump(exclude=_NOT_HASHED, exclude_defaults=True)).encode())
    for s in task.all_stimuli:
        digest.update(json.dumps([s.item, s.condition, s.cluster, s.context, s.text, s.spans, s.ratings]).encode())
    if task.spec.data and task.spec.data.source not in NAMED:
        selections = [
            (metric.indices, metric.correct, [sorted(groups.values()) for groups in metric.breakdowns.values()])
            for metric in task.metrics.values()
        ]
        digest.update(json.dumps(selections).encode())
    return digest.hexdigest()
