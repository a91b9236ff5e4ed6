"""Write a run's folder, so that it is whole and takes nothing away."""

import hashlib
import json
import os
import warnings
from pathlib import Path

from rejoinder.tasks import atomic

from .description import identity
from .files import ITEMS, RESULT, TOKENS, read_result
from .outputs import check_output, data_of, file_hash, folder_lock
from .result import Result, ResultError
from .task_files import note_task_file

_NAMES = (RESULT, ITEMS, TOKENS)


def write_run(folder: Path, result: Result, items: bytes, tokens: bytes) -> Result:
    """Returns the result as it was written, which names its task files from `folder`.

    `result.json` goes first and comes back last, so it never stands beside another run's scores.
    """
    for task in result.tasks.values():
        note_task_file(task)
    result = _relative_to(folder.resolve(), result)
    text = json.dumps(result.as_dict(), indent=1) + "\n"
    with (
        folder_lock(folder),
        atomic(folder / RESULT) as new_result,
        atomic(folder / ITEMS) as new_items,
        atomic(folder / TOKENS) as new_tokens,
    ):
        for name in _NAMES:
            check_output(folder / name, data_of([result]))
        new_result.write_bytes(text.encode())
        new_items.write_bytes(items)
        new_tokens.write_bytes(tokens)
        if _holds_only(folder, result, {ITEMS: items, TOKENS: tokens}):
            (folder / RESULT).unlink(missing_ok=True)
        else:
            _set_aside(folder)
    return result


def _holds_only(folder: Path, result: Result, scores: dict[str, bytes]) -> bool:
    """Whether writing this run would lose nothing. Two models can share a name, so the scores are compared too."""
    for name, content in scores.items():
        if (folder / name).exists() and (folder / name).read_bytes() != content:
            return False
    try:
        return not (folder / RESULT).exists() or _subject(read_result(folder / RESULT)) == _subject(result)
    except ResultError:
        return False


def _subject(result: Result) -> object:
    tasks = {name: (task.hash, task.items) for name, task in result.tasks.items()}
    return result.model.id, identity(result.model), tasks


def _set_aside(folder: Path) -> None:
    """Their new folder is named by their content, so they replace nothing that was set aside before."""
    files = [folder / name for name in _NAMES if (folder / name).exists()]
    content = " ".join(f"{file.name} {file_hash(file)}" for file in files)
    kept = folder / f"earlier-{hashlib.sha256(content.encode()).hexdigest()[:8]}"
    kept.mkdir(exist_ok=True)
    for file in files:
        file.replace(kept / file.name)
    warnings.warn(f"{folder} held another run, or files with a run's names, now in {kept}.", stacklevel=2)


def _relative_to(folder: Path, result: Result) -> Result:
    tasks = dict(result.tasks)
    for name, task in tasks.items():
        # On Windows no relative path leads to another drive.
        if task.file and Path(task.file).drive == folder.drive:
            tasks[name] = task.model_copy(update={"file": Path(os.path.relpath(task.file, folder)).as_posix()})
    return result.model_copy(update={"tasks": tasks})
