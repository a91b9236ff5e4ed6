"""Whether a run is finished already. One key decides that, in the cache and in a sweep's folder alike."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from hashlib import sha256
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from pydantic import BaseModel

from rejoinder.leaderboard import Overall, Result, ResultError, TaskResult, read_run

from .engine.cached_model import CachedModel
from .engine.selection import Selection


class RunContent(BaseModel):
    """All of a run that takes time to make."""

    tasks: dict[str, TaskResult]
    refused: dict[str, str]
    """The tasks that were left out for an item which the model cannot score, each with the reason."""
    overall: dict[str, Overall]
    items: str
    tokens: str


def scoring_setup(model: CachedModel) -> str:
    """What decides a model's scores beyond rounding, and is known without loading it."""
    # The identity has a tokenizer's contents, so its name is of no account.
    options = replace(model.options, device="auto", device_map=None, tokenizer=None)
    return repr((model.checkpoint.id, model.identity, options))


def run_key(selection: Selection, model: CachedModel) -> str:
    """Changes with anything that a result holds or is computed from, a group's label or the order of the rows too."""
    tasks = [(task.hash, task.spec.resolved(), task.data_hashes) for task in selection.tasks]
    suite = (selection.suite, selection.notes, selection.overall, selection.limit)
    libraries = [version(library) for library in ("numpy", "scipy", "scikit-learn")]
    return sha256(json.dumps([scoring_setup(model), tasks, suite, libraries, _code_hash()]).encode()).hexdigest()


def recall_or_make(key: str, model: CachedModel, make: Callable[[], RunContent]) -> RunContent:
    saved = model.cache(key).read(["finished"])
    if saved:
        return RunContent.model_validate(saved["finished"])
    content = make()
    # Asked for again, since loading the model may have shown it to be on another device.
    model.cache(key).write({"finished": content.model_dump(mode="json", exclude_unset=True)})
    return content


def finished_in(folder: Path, key: str) -> Result | None:
    try:
        result = read_run(folder).result
    except ResultError:
        return None
    return result if result.key == key else None


@cache
def _code_hash() -> str:
    """An install from git can change how a figure is computed and keep its version number."""
    packages = map(import_module, ("rejoinder", "rejoinder.tasks", "rejoinder.leaderboard"))
    files = (file for package in packages for file in sorted(Path(package.__path__[0]).rglob("*.py")))
    return sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
