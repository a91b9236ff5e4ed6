"""Which tasks a run does."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from rejoinder.tasks import SUITES, Reference, Task, TaskError, find_task, load_suite, load_task

Tasks = Reference | Iterable[Reference] | None


@dataclass(frozen=True)
class Selection:
    tasks: list[Task]
    suite: str | None
    notes: list[str]
    limit: int | None


def select(tasks: Tasks = None, suite: Reference | None = None, limit: int | None = None) -> Selection:
    """Load the tasks and their data. This comes before the model, so that a mistake costs no waiting."""
    if limit is not None and limit < 1:
        raise TaskError(f"The limit must be at least 1, not {limit}.")
    paths, name, notes = task_files(tasks, suite)
    loaded: dict[str, Task] = {}
    for path in paths:
        task = load_task(path)
        if loaded.setdefault(task.name, task).hash != task.hash:
            raise TaskError(f"{loaded[task.name].path} and {task.path} are both named '{task.name}'. Rename one.")
    return Selection([task.limited(limit) for task in loaded.values()], name, notes, limit)


def task_files(tasks: Tasks, suite: Reference | None) -> tuple[list[Path], str | None, list[str]]:
    """The files of the suite's tasks and the named ones, the suite's name if that is all, and its notes."""
    if isinstance(tasks, str) and not Path(tasks).is_file():
        named: list[Reference] = [name.strip() for name in tasks.split(",") if name.strip()]
    else:
        named = [tasks] if isinstance(tasks, str | PathLike) else list(tasks or ())
    if tasks is not None and not named:
        raise TaskError("The list of tasks is empty. `rejoinder tasks list` shows the built-in ones.")
    suites = [load_suite(name) for name in ([suite] if suite else []) + [name for name in named if name in SUITES]]
    singles = [find_task(name) for name in named if name not in SUITES]
    if not suites and not singles:
        suites = [load_suite("standard")]
    paths = [*(path for entry in suites for path in entry.tasks), *singles]
    name = suites[0].name if len(suites) == 1 and not singles else None
    return list(dict.fromkeys(paths)), name, [entry.note for entry in suites if entry.note]
