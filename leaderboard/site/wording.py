"""What the site calls things."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from rejoinder.tasks import BUILTIN, Task

from ..editions import Edition
from ..runs.description import Description

_BUILTIN: dict[str, Any] = YAML(typ="safe").load(Path(__file__).with_name("wording.yaml"))
_SIZES = ((10**9, "B"), (10**6, "M"), (10**3, "K"))


def words(name: str) -> str:
    return name.replace("_", " ")


def title(name: str) -> str:
    return words(name[:1].upper() + name[1:])


def is_builtin(task: Task) -> bool:
    return task.path.parent == BUILTIN


def task_title(task: Task) -> str:
    if is_builtin(task) and task.name in _BUILTIN["tasks"]:
        return str(_BUILTIN["tasks"][task.name])
    return title(task.name)


def stem(edition: Edition) -> str:
    """For the names of its files. A lab's name for an edition may be no name for a file."""
    if not edition.is_own:
        return edition.name
    return f"overall_{edition.kind}" if edition.kind else "overall"


def size(parameters: int) -> str:
    """As in 82M or 1.5B."""
    rounded = float(f"{parameters:.3g}")
    for unit, letter in _SIZES:
        if rounded >= unit:
            decimals = 1 if rounded < 10 * unit else 0
            return f"{round(parameters / unit, decimals):g}{letter}"
    return str(parameters)


def model_summary(description: Description) -> str:
    """The line under a model's name: its kind, its size and whatever is unusual."""
    model = description.result.model
    parts = [words(model.kind)]
    if model.parameters:
        parts.append(size(model.parameters))
    if model.weights_hash:
        parts.append("local weights")
    return ", ".join([*parts, *description.labels])
