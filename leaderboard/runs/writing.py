"""Write a run's folder, so that it is whole and takes nothing away."""

import hashlib
import json
import os
import secrets
import warnings
from pathlib import Path

from rejoinder.tasks import atomic

from .files import ITEMS, RESULT, TOKENS, read_result
from .result import Result, ResultError
from .task_files import note_task_file


def run_id(result: Result) -> str:
    """Short, and equal for two runs only if the model, its options and the tasks are."""
    model = result.model.model_dump(include={"id", "commit", "weights_hash", "base", "kind", "dtype", "options"})
    tasks = {name: (task.hash, task.items) for name, task in result.tasks.items()}
    return hashlib.sha256(json.dumps([model, tasks], sort_keys=True).encode()).hexdigest()[:8]


def write_run(folder: Path, result: Result, items: bytes, tokens: bytes) -> Result:
    """Returns the result as it was written, which names its task files from `folder`.

    `result.json` goes first and comes back last, so it never stands beside another run's scores.
    """
    for task in result.tasks.values():
        note_task_file(task)
    result = _relative_to(folder.resolve(), result)
    text = json.dumps(result.as_dict(), indent=1) + "\n"
    with (
        atomic(folder / RESULT) as new_result,
        atomic(folder / ITEMS) as new_items,
        atomic(folder / TOKENS) as new_tokens,
    ):
        new_result.write_bytes(text.encode())
        new_items.write_bytes(items)
        new_tokens.write_bytes(tokens)
        if any((folder / name).exists() for name in (RESULT, ITEMS, TOKENS)):
            _set_aside(folder, result)
    return result


def _set_aside(folder: Path, newer: Result) -> None:
    try:
        older = run_id(read_result(folder / RESULT))
    except ResultError:
        older = secrets.token_hex(4)  # A run that was cut off, or a user's own files of these names.
    if older == run_id(newer):
        (folder / RESULT).unlink(missing_ok=True)
        return
    kept = folder / f"earlier-{older}"
    kept.mkdir(exist_ok=True)
    for name in (RESULT, ITEMS, TOKENS):
        if (folder / name).exists():
            (folder / name).replace(kept / name)
    warnings.warn(f"{folder} held another run, or files with a run's names, now in {kept}.", stacklevel=2)


def _relative_to(folder: Path, result: Result) -> Result:
    tasks = dict(result.tasks)
    for name, task in tasks.items():
        # On Windows no relative path leads to another drive.
        if task.file and Path(task.file).drive == folder.drive:
            tasks[name] = task.model_copy(update={"file": Path(os.path.relpath(task.file, folder)).as_posix()})
    return result.model_copy(update={"tasks": tasks})
