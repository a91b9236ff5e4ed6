"""A run's finished tasks, cached whole, so that repeating the run repeats no bootstrap."""

from collections.abc import Callable, Sequence
from functools import cache
from hashlib import sha256
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from pydantic import BaseModel

from rejoinder.leaderboard import TaskResult
from rejoinder.tasks import Task

from .scorer import Scorer


class Finished(BaseModel):
    tasks: dict[str, TaskResult]
    items: str
    tokens: str


def recall_or_finish(tasks: Sequence[Task], scorer: Scorer, finish: Callable[[], Finished]) -> Finished:
    # A task's hash leaves out names, labels and human values, which a result also holds.
    scope = (
        [(t.hash, t.name, str(t.path), t.spec.model_dump_json(), t.data_hashes, t.limit) for t in tasks],
        [version(library) for library in ("numpy", "scipy", "scikit-learn")],
        _code_hash(),
    )
    if saved := scorer.cache(scope).read(["finished"]):
        return Finished.model_validate(saved["finished"])
    finished = finish()
    # Asked for again, since loading the model may have shown it to be on another device.
    scorer.cache(scope).write({"finished": finished.model_dump(mode="json", exclude_unset=True)})
    return finished


@cache
def _code_hash() -> str:
    """An install from git can change how a figure is computed and keep its version number."""
    packages = map(import_module, ("rejoinder", "rejoinder.tasks", "rejoinder.leaderboard"))
    files = (file for package in packages for file in sorted(Path(package.__path__[0]).rglob("*.py")))
    return sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
