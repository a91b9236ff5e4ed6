"""Find the task that a run was made on, also after the run or its study folder has moved."""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from rejoinder.tasks import (
    BUILTIN,
    Document,
    Task,
    TaskError,
    atomic,
    build_task,
    builtin_tasks,
    cache_folder,
    load_task,
)

from .figures import stored_definition
from .migration import as_scored
from .result import ResultError, TaskResult


def task_of_run(name: str, recorded: TaskResult, run_folder: Path) -> Task:
    """The task with today's metrics, as long as it still scores the same stimuli. Else the task as it was run."""
    file = _file_of(name, recorded, run_folder)
    failure = None
    if file:
        try:
            task = as_scored(load_task(file), recorded.scoring_hash)
            if (task.name, task.scoring_hash) == (name, recorded.scoring_hash):
                return task
        except TaskError as error:
            failure = error
    if recorded.definition:
        with suppress(TaskError):
            task = build_task(
                stored_definition(name, recorded), Document(file or run_folder / _written(name, recorded))
            )
            task = as_scored(task, recorded.scoring_hash)
            # Only beside the run's own file are other ratings a correction. Elsewhere they could be another study's.
            if (task.name, task.scoring_hash) == (name, recorded.scoring_hash) and (file or task.hash == recorded.hash):
                return task
    if file:
        raise failure or ResultError(
            f"The task '{name}' or its data has changed since {run_folder} was run. Run it again."
        )
    raise ResultError(
        f"There is no task file {_written(name, recorded)}, as seen from {run_folder}. Put the run back in its place "
        "beside its study."
    )


def note_task_file(recorded: TaskResult) -> None:
    """Keep the file's full path on this machine, for a run that is later moved far away from its study."""
    if recorded.file:
        with suppress(OSError), atomic(_note_on(recorded)) as draft:
            draft.write_bytes(os.fsencode(recorded.file))


def _written(name: str, recorded: TaskResult) -> str:
    return recorded.file or f"{name}.yaml"


def _file_of(name: str, recorded: TaskResult, run_folder: Path) -> Path | None:
    """Where the result says or, failing that, where the file was when the run was made on this machine."""
    if recorded.file is None and name in builtin_tasks():
        return BUILTIN / f"{name}.yaml"
    files = [(run_folder / _written(name, recorded)).resolve()]
    with suppress(OSError):
        files.append(Path(os.fsdecode(_note_on(recorded).read_bytes())))
    return next((file for file in files if file.is_file()), None)


def _note_on(recorded: TaskResult) -> Path:
    # Hashed again, since a result's text must not choose a path.
    return cache_folder() / "task-files" / sha256(recorded.hash.encode()).hexdigest()
