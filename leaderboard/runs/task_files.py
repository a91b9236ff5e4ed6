"""Find the task that a run was made on, after the run or its study folder has moved."""

import os
from collections.abc import Iterator
from contextlib import suppress
from glob import escape
from hashlib import sha256
from pathlib import Path, PureWindowsPath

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

from . import format_1
from .figures import stored_definition
from .result import ResultError, TaskResult


def task_of_run(name: str, recorded: TaskResult, run_folder: Path) -> Task:
    """The task with today's metrics, as long as it still scores the same stimuli. Else the task as it was run.

    Only the run's own file may have corrected ratings or groups. One that is merely nearby could be another study's.
    """
    if recorded.file is None and name in builtin_tasks():
        own_files = [BUILTIN / f"{name}.yaml"]
        nearby = []
    else:
        written = recorded.file or f"{name}.yaml"
        own_files = _own_files(recorded, (run_folder / written).resolve())
        nearby = list(_files_nearby(written, run_folder.resolve()))
    files = list(dict.fromkeys([*own_files, *nearby]))
    failures = []
    for file in files:
        try:
            task = _from_file(name, recorded, file)
        except TaskError as error:
            failures.append(error)
            continue
        if task and (file in own_files or _has_the_same_data(task, recorded)):
            return task
    # With no task file, the stored definition still serves if its data is built in or lies beside the run.
    for file in files or [run_folder / f"{name}.yaml"]:
        task = _from_definition(name, recorded, file)
        if task and (file in own_files or task.hash == recorded.hash):
            return task
    if own_files and failures:
        raise failures[0]
    if own_files:
        raise ResultError(f"The task '{name}' or its data has changed since {run_folder} was run. Run it again.")
    others = f" {files[0]} has other stimuli, ratings or groups." if files else ""
    raise ResultError(
        f"There is no task file {recorded.file or name}, as seen from {run_folder} or from here.{others} "
        "Run this command in the study's folder, or put that folder beside the run."
    )


def _has_the_same_data(task: Task, recorded: TaskResult) -> bool:
    """Whether it differs from the task that was run in nothing but its metrics."""
    if recorded.definition is None:
        return True  # Format 1's one hash has matched already.
    try:
        return task.with_metrics_of(stored_definition(task.name, recorded)).hash == recorded.hash
    except TaskError:
        return False


def note_task_file(recorded: TaskResult) -> None:
    """Keep the file's full path on this machine, for a run that is later moved far away from its study."""
    if recorded.file:
        with suppress(OSError), atomic(_note_on(recorded)) as draft:
            draft.write_bytes(os.fsencode(recorded.file))


def _own_files(recorded: TaskResult, written: Path) -> list[Path]:
    """Where the result says or, failing that, where the file was when the run was made on this machine."""
    if written.is_file():
        return [written]
    with suppress(OSError):
        noted = Path(os.fsdecode(_note_on(recorded).read_bytes()))
        if noted.is_file():
            return [noted]
    return []


def _note_on(recorded: TaskResult) -> Path:
    # Hashed again, since a result's text must not choose a path.
    return cache_folder() / "task-files" / sha256(recorded.hash.encode()).hexdigest()


def _files_nearby(written: str, run_folder: Path) -> Iterator[Path]:
    """The nearest first."""
    # A Windows path splits at either slash.
    path = PureWindowsPath(written)
    parts = [part for part in path.parts if part not in (path.anchor, "..")]
    endings = [Path(*parts[start:]) for start in range(len(parts))]
    candidates = []
    for folder in (Path.cwd(), run_folder, *run_folder.parents):
        candidates += [folder / ending for ending in endings]
    for folder in (Path.cwd(), run_folder.parent):
        for ending in endings:
            candidates += sorted(folder.glob(f"*/{escape(ending.as_posix())}"))
    return (candidate.resolve() for candidate in candidates if candidate.is_file())


def _from_file(name: str, recorded: TaskResult, file: Path) -> Task | None:
    scoring_hash = recorded.scoring_hash
    as_run = None
    if scoring_hash is None:
        as_run = format_1.task_if_unchanged(file, recorded)
        if as_run is None:
            return None
        scoring_hash = as_run.scoring_hash
    today = load_task(file)
    return today if (today.name, today.scoring_hash) == (name, scoring_hash) else as_run


def _from_definition(name: str, recorded: TaskResult, file: Path) -> Task | None:
    if recorded.definition is None:
        return None
    try:
        task = build_task(stored_definition(name, recorded), Document(file))
    except TaskError:
        return None
    return task if (task.name, task.scoring_hash) == (name, recorded.scoring_hash) else None
