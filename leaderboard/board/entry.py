"""An entry on disk: `entry.json`, `result.json` and `items.jsonl.gz`. Released entries must keep opening."""

import gzip
import json
import re
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict

from rejoinder.tasks import atomic

from ..runs.description import Answer
from ..runs.files import ITEMS, MOST_UNPACKED_BYTES, PACKED_ITEMS, RESULT, Run, read_checked, read_run
from ..runs.result import Result, ResultError, TaskResult

ENTRY = "entry.json"
LONGEST_NAME = 80

_MOST_BYTES = {ENTRY: 2**14, RESULT: 2**20, PACKED_ITEMS: 2**22}
# A folder's name becomes a page's name and part of a link.
_SLUG = re.compile(r"[a-z0-9][a-z0-9._-]{0,79}")
_LOCAL_PATH = re.compile(r"[/\\]|~[\w.-]*[/\\]|\.\.?[/\\]|[A-Za-z]:[/\\]|file:")
_PATH_IN_A_SENTENCE = re.compile(rf"(?<![\w:/.])({_LOCAL_PATH.pattern})[^\s'\"]+")


def checked_name(name: str) -> str:
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable() or name != name.strip():
        raise ResultError(f"A name is 1 to {LONGEST_NAME} printable characters, with no space at either end")
    return name


class Answers(BaseModel):
    """What only the submitter knows. A later field needs a default."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    format_version: Literal[1]
    name: Annotated[str, AfterValidator(checked_name)]
    trained_on: dict[str, Answer]
    """By corpus. One that is not listed counts as unknown."""


@dataclass(frozen=True)
class Submission:
    """A run or an entry that has been read, but not yet checked."""

    run: Run
    answers: Answers | None
    """None for a run."""


def read_submission(path: Path) -> Submission:
    folder = path if path.is_dir() else path.parent
    if (folder / ENTRY).exists() and path in (folder, folder / RESULT, folder / ENTRY):
        return read_entry(folder)
    _check_size(folder / RESULT if path is folder else path, _MOST_BYTES[RESULT])
    _check_size(folder / ITEMS, MOST_UNPACKED_BYTES)
    return Submission(read_run(path, is_trusted=False), None)


def read_entry(folder: Path) -> Submission:
    if folder.is_symlink() or not _SLUG.fullmatch(folder.resolve().name):
        raise ResultError("An entry is a real folder, named in a-z, 0-9, '.', '_' and '-'. Use `rejoinder submit`.")
    for name, most in _MOST_BYTES.items():
        if (folder / name).is_symlink() or not (folder / name).is_file():
            raise ResultError(f"{name} is missing, or is not a plain file. Make entries with `rejoinder submit`.")
        _check_size(folder / name, most)
    extra = sorted({file.name for file in folder.iterdir()} - {*_MOST_BYTES, ".DS_Store"})
    if extra:
        raise ResultError(f"An entry holds only {', '.join(_MOST_BYTES)}. Remove {extra[0]}.")
    answers, run = read_answers(folder), read_run(folder, is_trusted=False)
    if without_paths(run.result) != run.result:
        raise ResultError(f"{RESULT} names a local path. Make entries with `rejoinder submit`, which removes them.")
    return Submission(run, answers)


def read_answers(folder: Path) -> Answers:
    return read_checked(folder / ENTRY, Answers)


def write_entry(folder: Path, run: Run, answers: Answers) -> None:
    parts = {ENTRY: answers.model_dump(), RESULT: without_paths(run.result).as_dict()}
    files = {name: json.dumps(content, indent=1).encode() + b"\n" for name, content in parts.items()}
    for name, content in (files | {PACKED_ITEMS: gzip.compress(run.items, mtime=0)}).items():
        with atomic(folder / name) as draft:
            draft.write_bytes(content)


def without_paths(result: Result) -> Result:
    """Of each path on the submitter's machine, only the last part is kept."""
    model = result.model
    changes: dict[str, Any] = {"id": model.id if model.commit else _last_part(model.id)}
    if model.is_served:
        changes["id"] = f"openai:{_scrubbed(model.id.removeprefix('openai:'))}"
    if model.warnings:
        own_name_only = [text.replace(model.id, changes["id"]) for text in model.warnings]
        changes["warnings"] = [
            _PATH_IN_A_SENTENCE.sub(lambda path: _last_part(path[0]), text) for text in own_name_only
        ]
    if model.training:
        changes["training"] = _scrubbed(model.training)
    tasks = {name: _task_without_paths(task) for name, task in result.tasks.items()}
    return result.model_copy(update={"model": model.model_copy(update=changes), "tasks": tasks})


def _task_without_paths(task: TaskResult) -> TaskResult:
    changes: dict[str, Any] = {"file": None} if task.file else {}
    if task.definition and "data" in task.definition:
        changes["definition"] = task.definition | {"data": _scrubbed(task.definition["data"])}
    return task.model_copy(update=changes)


def _scrubbed(value: Any) -> Any:
    if isinstance(value, dict):
        return {_scrubbed(key): _scrubbed(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(_scrubbed, value))
    return _last_part(value) if isinstance(value, str) and _LOCAL_PATH.match(value) else value


def _last_part(path: str) -> str:
    # Windows paths split at either slash.
    return PureWindowsPath(path).name or "model"


def _check_size(path: Path, most: int) -> None:
    if path.is_file() and path.stat().st_size > most:
        raise ResultError(f"{path.name} is over {most // 1024:,} KiB, which is the limit for a board.")
