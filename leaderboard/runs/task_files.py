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
    """The task with today's metrics, as long as it still scores the same stimuli. Else the task as it was run."""
    if recorded.file is None and name in builtin_tasks():
        files = [BUILTIN / f"{name}.yaml"]
    else:
        nearby = _likely_files(recorded.file or f"{name}.yaml", run_folder.resolve())
        files = list(dict.fromkeys([*nearby, *_noted_files(recorded)]))
    failures = []
    for file in files:
        try:
            task = _from_file(name, recorded, file)
        except TaskError as error:
            failures.append(error)
            continue
        if task:
            return task
    # With no task file, the stored definition still serves if its data is built in or lies beside the run.
    for file in files or [run_folder / f"{name}.yaml"]:
        task = _from_definition(name, recorded, file)
        if task:
            return task
    if failures:
        raise failures[0]
    if files:
        raise ResultError(f"The task '{name}' or its data has changed since {run_folder} was run. Run it again.")
    raise ResultError(
        f"There is no task file {recorded.file or name}, as seen from {run_folder} or from here. "
        "Run this command in the study's folder, or put that folder beside the run."
    )


def note_task_file(recorded: TaskResult) -> None:
    """Keep the file's full path on this machine, for a run that is later moved far away from its study."""
    if recorded.file:
        with suppress(OSError), atomic(_note_on(recorded)) as draft:
            draft.write_bytes(os.fsencode(recorded.file))


def _noted_files(recorded: TaskResult) -> list[Path]:
    try:
        file = Path(os.fsdecode(_note_on(recorded).read_bytes()))
    except OSError:
        return []
    return [file] if file.is_file() else []


def _note_on(recorded: TaskResult) -> Path:
    # Hashed again, since a result's text must not choose a path.
    return cache_folder() / "task-files" / sha256(str(recorded.scoring_hash).encode()).hexdigest()


def _likely_files(written: str, run_folder: Path) -> Iterator[Path]:
    """The nearest first. Looking widely is safe, since a file is taken only if its stimuli have the run's hash."""
    # A Windows path splits at either slash.
    path = PureWindowsPath(written)
    parts = [part for part in path.parts if part not in (path.anchor, "..")]
    endings = [Path(*parts[start:]) for start in range(len(parts))]
    candidates = [run_folder / written]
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
