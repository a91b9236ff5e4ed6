"""A run on disk: `result.json`, the scores in `items.jsonl`, and the scores of each token in `tokens.jsonl`."""

import gzip
import hashlib
import io
import json
import warnings
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import jsonlines
from pydantic import BaseModel, ValidationError

from rejoinder.tasks import SUITES, Record, Suite, Task, TaskError, load_suite
from rejoinder.tasks.measures import WRONG_SCORE

from .derived import todays_figures
from .description import Answer, Description
from .migration import migrated, with_own_tasks
from .result import Result, ResultError, TaskResult
from .task_files import task_of_run

RESULT, ITEMS, TOKENS = "result.json", "items.jsonl", "tokens.jsonl"
PACKED_ITEMS = f"{ITEMS}.gz"
"""What a leaderboard entry has in place of `items.jsonl`."""
MOST_UNPACKED_BYTES = 32 * 2**20
IDS = ("task", "item", "conditions", "key")
"""The fields of a line that name its stimulus."""

Checked = TypeVar("Checked", bound=BaseModel)
Line = dict[str, Any]


def stimulus_lines(task: Task, values: Sequence[Mapping[str, Any]]) -> list[Line]:
    """A line for each stimulus: its ids and its values, and none of its text."""
    return [{**ids, **value} for ids, value in zip(task.stimulus_ids, values, strict=True)]


def as_jsonl(lines: Iterable[Line]) -> bytes:
    buffer = io.BytesIO()
    with jsonlines.Writer(buffer, dumps=json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode) as writer:
        writer.write_all(lines)
    return buffer.getvalue()


def read_checked(path: Path, kind: type[Checked], migrate: Callable[[bytes], bytes] = bytes) -> Checked:
    """A JSON file that has a `format_version`, as its model."""
    try:
        return kind.model_validate_json(migrate(path.read_bytes()), strict=True)
    except OSError as error:
        raise ResultError(f"Cannot read {path}: {error.strerror}. Give a folder that `rejoinder run` wrote.") from None
    except ValidationError as failure:
        errors = failure.errors()
    if any(error["loc"] == ("format_version",) and error["type"] == "literal_error" for error in errors):
        raise ResultError(f"{path} is not in a format that this Rejoinder knows. If a newer one wrote it, upgrade.")
    where = ".".join(map(str, errors[0]["loc"])) or "the file"
    raise ResultError(f"{path} is not valid. At {where}: {errors[0]['msg'].removeprefix('Value error, ')}.")


def read_result(path: Path) -> Result:
    return read_checked(path, Result, migrated)


@cache
def _suites_with_a_score() -> list[Suite]:
    return [suite for suite in map(load_suite, SUITES) if suite.overall]


def _name_today(name: str, weights: Mapping[str, float]) -> str:
    """A score over tasks that its suite has since replaced must not pass for today's."""
    for suite in _suites_with_a_score():
        if suite.overall_scores().get(name, weights).keys() != weights.keys():
            return f"{name} (earlier edition)"
    return name


class OnBoard(NamedTuple):
    """What a board says of an entry. It takes the place of what the entry's result says."""

    name: str
    trained_on: Mapping[str, Answer]
    tasks: Mapping[str, Task]
    overall_weights: Mapping[str, Mapping[str, float]]


@dataclass(frozen=True)
class Run:
    folder: Path
    result: Result
    items: bytes
    """The content of `items.jsonl`."""
    on_board: OnBoard | None = None
    """Of an entry."""

    @property
    def overall_weights(self) -> Mapping[str, Mapping[str, float]]:
        """By the name of each overall score that it stores, or that it has all the built-in tasks for."""
        if self.on_board:
            return self.on_board.overall_weights
        built_in = {name for name, recorded in self.result.tasks.items() if recorded.file is None}
        weights = {}
        for name, overall in self.result.overall.items():
            is_of_a_built_in_suite = not self.result.has_own_suite and overall.weights.keys() <= built_in
            weights[_name_today(name, overall.weights) if is_of_a_built_in_suite else name] = overall.weights
        for suite in _suites_with_a_score():
            if suite.name not in weights and suite.overall.keys() <= built_in:
                weights = suite.overall_scores() | weights
        return weights

    @property
    def description(self) -> Description:
        return Description(self.result, self.on_board.trained_on if self.on_board else {})

    @cached_property
    def lines(self) -> dict[str, list[Line]]:
        return _by_task(self.items, self.folder / ITEMS)

    def task(self, name: str) -> Task:
        """The task on the items that were run. It is an error if its stimuli have changed since."""
        if name not in self._tasks:
            of_board = self.on_board.tasks if self.on_board else {}
            task = of_board.get(name) or task_of_run(name, self.result.tasks[name], self.folder)
            if task.spec.has_wrong_contexts and self._has_other_wrong_contexts(task):
                warnings.warn(
                    f"The clusters of {name} have changed since {self.folder} was run, and its wrong contexts with "
                    "them. That baseline is left out until you run the task again.",
                    stacklevel=2,
                )
            keys = self.sampled_keys(name)
            if keys:
                self._tasks[name] = task.on_items({s.item for s in task.all_stimuli if s.item_key in keys})
            else:
                self._tasks[name] = task.limited(self.result.limit)
        return self._tasks[name]

    @cached_property
    def _tasks(self) -> dict[str, Task]:
        return {}

    def sampled_keys(self, name: str) -> frozenset[str]:
        """The items that `--limit` drew by row number, which it would not draw again from a sorted sheet."""
        if not self.result.tasks[name].partial:
            return frozenset()
        return frozenset(line["key"] for line in self.lines.get(name, []) if "key" in line)

    def headline_hash(self, name: str) -> str | None:
        """Of today's headline, with its ratings. None if this run no longer finds its task."""
        try:
            return self.task(name).headline_hash
        except (ResultError, TaskError):
            return None

    def figures(self, task: Task) -> TaskResult:
        return todays_figures(self.result, task, self.records)

    def records(self, task: Task) -> list[Record]:
        """The scores, in the order of the task's stimuli."""
        records = _aligned(task, self.lines.get(task.name, []), self.folder / ITEMS)
        if self._has_other_wrong_contexts(task):
            for record in records:
                record.pop(WRONG_SCORE, None)
        return list(records)

    def _has_other_wrong_contexts(self, task: Task) -> bool:
        """A context that was another cluster's when it was scored may now be of the response's own."""
        return self.result.tasks[task.name].wrong_contexts_hash not in (None, task.wrong_contexts_hash)

    def tokens(self, task: Task) -> list[Line]:
        """For each stimulus, `logprobs` and their `offsets` in its text. Both are empty for a pair scorer or probe."""
        return _aligned(task, self._token_lines.get(task.name, []), self.folder / TOKENS)

    @cached_property
    def _token_lines(self) -> dict[str, list[Line]]:
        return _by_task(_read(self.folder / TOKENS), self.folder / TOKENS)


def read_run(path: str | PathLike[str], *, is_trusted: bool = True) -> Run:
    """`path` is the folder of a run or an entry, or its `result.json`. Only a trusted one gets other files opened."""
    file = Path(path) / RESULT if Path(path).is_dir() else Path(path)
    result = read_result(file)
    source = file.parent / ITEMS
    if (file.parent / PACKED_ITEMS).exists() and not source.exists():
        source = file.parent / PACKED_ITEMS
        items = _unpack(source)
    else:
        items = _read(source)
    if hashlib.sha256(items).hexdigest() != result.items_sha256:
        raise ResultError(f"{source} is not the file that {file.name} was computed from.")
    return Run(file.parent, with_own_tasks(result, file.parent) if is_trusted else result, items)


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
            conditions = line.get("conditions")
            levels = conditions.values() if isinstance(conditions, dict) else [None]
            names = [line.get("task"), line.get("item"), line.get("key", ""), *levels]
            if not all(isinstance(name, str) for name in names):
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
        stimulus_id = (str(line.get("key", line["item"])), frozenset(line["conditions"].items()))
        if stimulus_id in found:
            raise ResultError(f"{named(line['item'], line['conditions'])} is there twice.")
        found[stimulus_id] = line
    has_keys = any("key" in line for line in lines)
    ordered = []
    for stimulus in task.stimuli:
        conditions = task.conditions(stimulus)
        match = found.pop((stimulus.item_key if has_keys else stimulus.item, frozenset(conditions.items())), None)
        if match is None:
            raise ResultError(f"{named(stimulus.item, conditions)} is missing.")
        ordered.append({key: value for key, value in match.items() if key not in IDS})
    for extra in found.values():
        raise ResultError(f"{named(extra['item'], extra['conditions'])} is not in the task.")
    return ordered
