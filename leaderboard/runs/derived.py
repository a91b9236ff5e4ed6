"""Today's figures, from a run's scores. They are kept in the user's cache, under a hash of all that decides them."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

import rejoinder.tasks
from rejoinder.tasks import Record, Task, atomic, cache_folder

from . import figures
from .result import Result, TaskResult

_AS_RECORDED = ("file", "start_token", "wrong_contexts_hash", "carried_from")


def todays_figures(result: Result, task: Task, records: Callable[[Task], Sequence[Record]]) -> TaskResult:
    """`records` reads the scores that `result.items_sha256` names. No stored figure has a part in this."""
    model, recorded = result.model.abilities, result.tasks[task.name]
    scores = (result.items_sha256, model.name, sorted(model.gives), sorted(task.sample or ()))
    definition = (task.name, task.hash, task.spec.resolved(), task.data_hashes, figures.definitions_of(task))
    key = sha256(json.dumps([scores, recorded.wrong_contexts_hash, definition, _code()]).encode()).hexdigest()
    path = cache_folder() / "figures" / f"{key}.json"
    try:
        found = TaskResult.model_validate_json(path.read_bytes())
    except (OSError, ValueError):
        found = figures.task_result(task, records(task), model)
        with suppress(OSError), atomic(path) as draft:
            draft.write_bytes(found.model_dump_json(exclude_unset=True).encode())
    return found.model_copy(update={name: getattr(recorded, name) for name in _AS_RECORDED})


@cache
def _code() -> list[str]:
    """An install from git can change how a figure is computed and keep its version number."""
    files = [Path(figures.__file__), *sorted(Path(rejoinder.tasks.__file__).parent.rglob("*.py"))]
    libraries = map(version, ("numpy", "scipy", "scikit-learn"))
    return [sha256(b"".join(file.read_bytes() for file in files)).hexdigest(), *libraries]
