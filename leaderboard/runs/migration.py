"""Bring the results of earlier releases into today's format as they are read. No other module knows the old ones.

Format 1 had one hash for a task, and did not hold its definition. Format 2 had a checksum of each task's figures.
"""

import hashlib
import json
import math
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from rejoinder.tasks import NAMED, SUITES, Ability, Task, TaskError, beside, build_task, read_task

from .result import FORMAT_VERSION, Result, TaskResult

_NOT_HASHED: dict[str, Any] = {
    **dict.fromkeys(("extends", "name", "description", "example", "citation", "licence", "corpus", "data"), True),
    "metrics": {"__all__": {"description", "human"}},
}


def migrated(text: bytes) -> bytes:
    """A `result.json` in today's format. A damaged one comes back as it is, for validation to explain."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        result = json.loads(text)
        if result["format_version"] == 1:
            _from_format_1(result)
        if result["format_version"] in (1, 2):
            for task in result["tasks"].values():
                task.pop("figures_sha256", None)
                _from_format_2(task)
            return json.dumps(result | {"format_version": FORMAT_VERSION}).encode()
    return text


def with_own_tasks(result: Result, folder: Path) -> Result:
    """Fill in what format 1 left unsaid of a user's tasks, which only their files can tell."""
    tasks = {name: task if task.definition else _from_its_file(task, folder) for name, task in result.tasks.items()}
    return result.model_copy(update={"tasks": tasks})


def as_scored(task: Task, scoring_hash: str) -> Task:
    """The task under the defaults of 0.2.0, if a stored run or edition with this hash was made under those."""
    if task.scoring_hash == scoring_hash:
        return task
    earlier = _with_earlier_defaults(task)
    return earlier if earlier.scoring_hash == scoring_hash else task


def _with_earlier_defaults(task: Task) -> Task:
    spec = task.spec
    changes: dict[str, Any] = {"start_token": spec.start_token or "if_needed"}
    if spec.words:
        changes["words"] = spec.words.model_copy(update={"word_boundary": bool(spec.words.word_boundary)})
    earlier = task.with_keys(changes)
    if spec.bare_labels:
        # The key did not exist, so no hash held it. The task's kind goes on asking for the bare labels.
        return replace(earlier, spec=earlier.spec.model_copy(update={"bare_labels": False}))
    return earlier


def _from_format_1(result: dict[str, Any]) -> None:
    result["has_own_suite"] = result["suite"] not in (None, *SUITES)
    if result["model"]["engine"] == "custom":
        result["model"].setdefault("lacks", [Ability.TOKEN_STATES])
    for name, task in result["tasks"].items():
        task |= {"scoring_hash": task["hash"], "definition": None, "interval_method": "percentile"}
        known = _builtin_tasks().get(name)
        if known and task["hash"] == known["old_hash"]:
            task |= {field: known[field] for field in ("hash", "scoring_hash", "definition")}


def _from_format_2(task: dict[str, Any]) -> None:
    metrics = task["metrics"]
    definitions = (task.get("definition") or {}).get("metrics", {})
    for name, metric in metrics.items():
        # It took the stimuli as independent, and follows from `value` and `n`. Today's p goes with the interval.
        metric.pop("p", None)
        if definitions:
            is_ceiling = definitions.get(name, {}).get("compute") == "ceiling"
            beside = [other for other in metrics if definitions.get(other, {}).get("human") == name]
        else:
            is_ceiling = metric.get("baseline") and "ceiling" in name.casefold()
            beside = [other for other in metrics if metrics[other].get("human", "") == metric["value"]]
        if is_ceiling:
            _from_reliability(metric)
            for other in beside:
                metrics[other] |= {"human": metric["value"], "human_is_ceiling": True}


def _from_reliability(metric: dict[str, Any]) -> None:
    """A `ceiling` held the raters' reliability. Today's is its square root."""
    for figures in (metric, *(group for groups in metric.get("by", {}).values() for group in groups.values())):
        is_defined = figures["value"] is not None and figures["value"] > 0
        figures["value"] = math.sqrt(figures["value"]) if is_defined else None
        figures["ci"] = [math.sqrt(max(end, 0)) for end in figures["ci"]] if is_defined and figures["ci"] else None


@cache
def _builtin_tasks() -> dict[str, dict[str, Any]]:
    """For each built-in task as 0.1.0 had it: its `old_hash`, and the fields that later formats hold."""
    return dict(json.loads(Path(__file__).with_name("format_1_tasks.json").read_bytes()))


def _from_its_file(recorded: TaskResult, folder: Path) -> TaskResult:
    if recorded.file is None:
        return recorded
    bases = {name: known["definition"] for name, known in _builtin_tasks().items()}
    # The file is named from the folder that the command was given in, which the result does not name.
    for start in (Path.cwd(), *folder.resolve().parents):
        file = beside(start, recorded.file)
        with suppress(TaskError):
            task = build_task(*read_task(file, bases))
            if old_hash(task) == recorded.hash:
                task = _with_earlier_defaults(task)
                hashes = {"hash": task.hash, "scoring_hash": task.scoring_hash}
                return recorded.model_copy(update=hashes | {"file": str(file), "definition": task.spec.resolved()})
    return recorded


def old_hash(task: Task) -> str:
    keys = task.spec.model_dump(exclude=_NOT_HASHED, exclude_defaults=True)
    if keys.get("start_token") == "if_needed":
        del keys["start_token"]
    digest = hashlib.sha256(json.dumps(keys).encode())
    for s in task.all_stimuli:
        cluster = s.cluster if task.spec.cluster or task.spec.dialogues else s.item
        digest.update(json.dumps([s.item, s.condition, cluster, s.context, s.text, s.spans, s.ratings]).encode())
    if task.spec.data and task.spec.data.source not in NAMED:
        selections = [
            (metric.indices, metric.correct, [sorted(groups.values()) for groups in metric.breakdowns.values()])
            for metric in task.metrics.values()
        ]
        digest.update(json.dumps(selections).encode())
    return digest.hexdigest()
