"""Write a new edition."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from rejoinder.tasks import Task, atomic, check_counts_overall

from ..runs.figures import file_of
from ..runs.result import ResultError


def freeze(
    path: Path, name: str, tasks: Sequence[Task], weights: Mapping[str, float], families: Mapping[str, Collection[str]]
) -> None:
    """With no `weights`, every task that is not a control counts the same."""
    if path.exists():
        raise ResultError(f"{path} exists already, and an edition is frozen. Start another board in a new folder.")
    weights = weights or {task.name: 1 for task in tasks if task.spec.ranked}
    if not weights:
        raise ResultError("Every one of these tasks is a control, so there is nothing to rank by. Add another task.")
    frozen = {}
    for task in tasks:
        if task.name in weights:
            check_counts_overall(task.spec)
        keys: dict[str, Any] = {}
        if file_of(task):
            keys["file"] = Path(os.path.relpath(task.path, path.resolve().parent)).as_posix()
        frozen[task.name] = keys | {
            "version": task.spec.version,
            "scoring_hash": task.scoring_hash,
            "headline": task.headline,
            "headline_hash": task.headline_hash,
            "weight": weights.get(task.name, 0),
        }
    for family, members in families.items():
        for member in members:
            frozen[member]["family"] = family
    yaml = YAML()
    yaml.width = 120
    with atomic(path) as draft:
        yaml.dump({"format_version": 1, "name": name, "tasks": frozen}, draft)
