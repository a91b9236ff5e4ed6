"""A run on disk: `result.json`, the scores in `items.jsonl`, and the scores of each token in `tokens.jsonl`."""

import gzip
import hashlib
import io
import json
import secrets
import warnings
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import jsonlines
from pydantic import BaseModel, ValidationError

from rejoinder.tasks import Record, Task, atomic, load_task

from .result import Result, ResultError

RESULT, ITEMS, TOKENS = "result.json", "items.jsonl", "tokens.jsonl"
PACKED_ITEMS = f"{ITEMS}.gz"
"""What a leaderboard entry has in place of `items.jsonl`."""
MOST_UNPACKED_BYTES = 32 * 2**20
_IDENTITY = ("task", "item", "conditions")

Checked = TypeVar("Checked", bound=BaseModel)
Line = dict[str, Any]


def stimulus_lines(task: Task, values: Sequence[Mapping[str, Any]]) -> list[Line]:
    """A line for each stimulus: its ids and its values, and none of its text."""
    return [
        {"task": task.name, "item": stimulus.item, "conditions": task.conditions(stimulus), **value}
        for stimulus, value in zip(task.stimuli, values, strict=True)
    ]


def as_jsonl(lines: Iterable[Line]) -> bytes:
    buffer = io.BytesIO()
    with jsonlines.Writer(buffer, dumps=json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode) as writer:
        writer.write_all(lines)
    return buffer.getvalue()


def run_id(result: Result) -> str:
    """Short, and equal for two runs only if the model, its options and the stimuli are."""
    model = result.model.model_dump(include={"id", "commit", "weights_hash", "base", "kind", "dtype", "options"})
    tasks = {name: (task.hash, task.items) for name, task in result.tasks.items()}
    return hashlib.sha256(json.dumps([model, tasks], sort_keys=True).encode()).hexdigest()[:8]


def write_run(folder: Path, result: Result, items: bytes, tokens: bytes) -> None:
    """`result.json` goes first and comes back last, so it never stands beside another run's scores."""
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


def read_checked(path: Path, kind: type[Checked]) -> Checked:
    """A JSON file that has a `format_version`, as its model."""
    try:
        return kind.model_validate_json(path.read_bytes(), strict=True)
    except OSError as error:
        raise ResultError(f"Cannot read {path}: {error.strerror}. Give a folder that `rejoinder run` wrote.") from None
    except ValidationError as failure:
        errors = failure.errors()
    if any(error["loc"] == ("format_version",) and error["type"] == "literal_error" for error in errors):
        raise ResultError(f"{path} is not in a format that this Rejoinder knows. If a newer one wrote it, upgrade.")
    where = ".".join(map(str, errors[0]["loc"])) or "the file"
    raise ResultError(f"{path} is not valid. At {where}: {errors[0]['msg'].removeprefix('Value error, ')}.")


def read_result(path: Path) -> Result:
    return read_checked(path, Result)


@dataclass(frozen=True)
class Run:
    folder: Path
    result: Result
    items: bytes
    """The content of `items.jsonl`."""

    @cached_property
    def lines(self) -> dict[str, list[Line]]:
        return _by_task(self.items, self.folder / ITEMS)

    def task(self, name: str) -> Task:
        """The task as it was run. It is an error if its file or data have changed since."""
        recorded = self.result.tasks[name]
        task = load_task(recorded.file or name)
        if task.hash != recorded.hash:
            raise ResultError(f"The task '{name}' or its data has changed since {self.folder} was run. Run it again.")
        return task.limited(self.result.limit)

    def records(self, task: Task) -> list[Record]:
        """The scores, in the order of the task's stimuli."""
        return list(_aligned(task, self.lines.get(task.name, []), self.folder / ITEMS))

    def tokens(self, task: Task) -> list[Line]:
        """For each stimulus, `logprobs` and their `offsets` in its text. Both are empty for a pair scorer or probe."""
        return _aligned(task, self._token_lines.get(task.name, []), self.folder / TOKENS)

    @cached_property
    def _token_lines(self) -> dict[str, list[Line]]:
        return _by_task(_read(self.folder / TOKENS), self.folder / TOKENS)


def read_run(path: str | PathLike[str]) -> Run:
    """`path` is the folder of a run or of a leaderboard entry, or its `result.json`."""
    file = Path(path) / RESULT if Path(path).is_dir() else Path(path)
    result, plain, packed = read_result(file), file.parent / ITEMS, file.parent / PACKED_ITEMS
    source = packed if packed.exists() and not plain.exists() else plain
    items = _unpack(source) if source is packed else _read(source)
    if hashlib.sha256(items).hexdigest() != result.items_sha256:
        raise ResultError(f"{source} is not the file that {file.name} was computed from.")
    return Run(file.parent, result, items)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ResultError(f"Cannot read {path}: {error.strerror}. `rejoinder run` writes it.") from None


def _unpack(path: Path) -> bytes:
    try:
        with gzip.open(path) as file:
            content = file.read(MOST_UNPACKED_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise ResultError(f"{path} is damaged: {error}. Submit the run again.") from None
    if len(content) > MOST_UNPACKED_BYTES:
        raise ResultError(f"{path} unpacks to over {MOST_UNPACKED_BYTES // 2**20} MiB, which no entry needs.")
    return content


def _by_task(content: bytes, path: Path) -> dict[str, list[Line]]:
    lines: dict[str, list[Line]] = {}
    try:
        for number, line in enumerate(jsonlines.Reader(io.BytesIO(content)).iter(type=dict), 1):
            task, item, conditions = (line.get(key) for key in _IDENTITY)
            if not isinstance(conditions, dict) or not all(
                isinstance(x, str) for x in (task, item, *conditions.values())
            ):
                raise ResultError(f"{path}, line {number}: expected `task`, `item` and `conditions`, as text.")
            lines.setdefault(line["task"], []).append(line)
    except (jsonlines.InvalidLineError, RecursionError) as error:
        raise ResultError(f"{path} is damaged: {error}.") from None
    return lines


def _aligned(task: Task, lines: Sequence[Line], path: Path) -> list[Line]:
    def named(item: str, conditions: Mapping[str, str]) -> str:
        return f"{path}: {task.name}, item {item} {'.'.join(conditions.values())}".rstrip()

    found: dict[tuple[str, frozenset[tuple[str, str]]], Line] = {}
    for line in lines:
        if found.setdefault((line["item"], frozenset(line["conditions"].items())), line) is not line:
            raise ResultError(f"{named(line['item'], line['conditions'])} is there twice.")
    ordered = []
    for stimulus in task.stimuli:
        conditions = task.conditions(stimulus)
        if (match := found.pop((stimulus.item, frozenset(conditions.items())), None)) is None:
            raise ResultError(f"{named(stimulus.item, conditions)} is missing.")
        ordered.append({key: value for key, value in match.items() if key not in _IDENTITY})
    if extra := next(iter(found.values()), None):
        raise ResultError(f"{named(extra['item'], extra['conditions'])} is not in the task.")
    return ordered
