"""Read an edition. A board's tasks come from its edition or this installation, and never from a submission."""

from copy import copy
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from rejoinder.tasks import (
    MODEL_KINDS,
    ModelKind,
    Section,
    Task,
    TaskSpec,
    Weight,
    beside,
    builtin_tasks,
    check_counts_overall,
    load_task,
    needs_of,
    read_document,
    read_task,
    suggest,
    validated,
    why_not_applicable,
)

from ..runs.migration import as_scored
from ..runs.result import ResultError, TaskResult

EDITION_FILE = "edition.yaml"


class FrozenTask(Section):
    file: str | None = None
    """Relative to the edition's file. A built-in task has none."""
    version: int
    scoring_hash: str
    headline: str
    headline_hash: str
    weight: Weight
    """A task of weight 0 is needed for a rank and shown, but is not in the overall score."""
    family: str | None = None
    """A model that can do only some families is ranked within those."""


class EditionSpec(Section):
    format_version: Literal["1"]
    name: str
    order: int = 0
    """Of the built-in editions on the site."""
    title: str = ""
    about: str = "Each task is scaled so that chance is 0 and the maximum is 1, and the score is their weighted mean."
    families: dict[str, str] = Field(default_factory=dict)
    """What the site says of each."""
    ranked_apart: dict[str, str] = Field(default_factory=dict)
    """The kinds of model that have a ranking of their own, each with the reason."""
    tasks: Annotated[dict[str, FrozenTask], Field(min_length=1)]


class Edition:
    def __init__(self, spec: EditionSpec, path: Path) -> None:
        self.name = spec.name
        self.kind: str | None = None
        """The kind of model that it ranks, if that is ranked apart."""
        self.path = path
        self.stated = spec
        self.is_own = path.name == EDITION_FILE
        """A lab's edition may share its name with a built-in one, and mean something else."""
        self.frozen = spec.tasks
        self.weights = {name: task.weight for name, task in spec.tasks.items() if task.weight}
        self.families: dict[str, dict[str, float]] = {}
        for name, task in spec.tasks.items():
            if task.family and task.weight:
                self.families.setdefault(task.family, {})[name] = task.weight
        self._specs: dict[str, TaskSpec] = {}
        self._tasks: dict[str, Task] = {}

    def rankings(self) -> list["Edition"]:
        """Itself, and the same tasks for each kind of model that is ranked apart."""
        rankings = [self]
        for kind in self.stated.ranked_apart:
            apart = copy(self)
            apart.name, apart.kind = f"{self.name}_{kind}", kind
            rankings.append(apart)
        return rankings

    def is_for(self, kind: str) -> bool:
        return kind == self.kind if self.kind else kind not in self.stated.ranked_apart

    @property
    def overall_scores(self) -> dict[str, dict[str, float]]:
        """The weights of its overall score and of each family's, under the names that a run gives them."""
        name = self.stated.name
        return {name: self.weights} | {f"{name}.{family}": weights for family, weights in self.families.items()}

    def knows(self, name: str) -> bool:
        """Any built-in task may be on a board, though only the edition's own count for a rank."""
        return name in self._specs or name in self.frozen or name in builtin_tasks()

    def spec(self, name: str) -> TaskSpec:
        """Today's definition of a task. This reads no data."""
        if name not in self._specs:
            self._specs[name], _ = read_task(self._reference(name))
        return self._specs[name]

    def task(self, name: str) -> Task:
        """A task with today's metrics. It is an error if it is no longer the task that the edition froze."""
        if name not in self._tasks:
            reference = self._reference(name)
            if isinstance(reference, Path):
                task = load_task(reference)
            else:
                task = _builtin_task(name, self.spec(name).model_dump_json())
            if name in self.frozen:
                task = as_scored(task, self.frozen[name].scoring_hash)
                self._check_unchanged(name, task)
            self._tasks[name] = task
        return self._tasks[name]

    def task_of(self, name: str, recorded: TaskResult) -> Task:
        """As `task`. One that counts for no rank here may have been scored under an earlier release's defaults."""
        return self.task(name) if name in self.frozen else as_scored(self.task(name), recorded.scoring_hash)

    def can_do(self, model: ModelKind, name: str) -> bool:
        return why_not_applicable(needs_of(self.spec(name)), model) is None

    def corrections(self) -> list[str]:
        """A sentence for each task whose headline has been corrected since the edition was frozen."""
        return [
            f"The way of computing the score on {name} has been corrected (version {self.spec(name).version}). Every "
            "model is shown by the corrected score, which may differ from one quoted earlier."
            for name, frozen in self.frozen.items()
            if self.task(name).headline_hash != frozen.headline_hash
        ]

    def _reference(self, name: str) -> str | Path:
        if not self.knows(name):
            raise ResultError(
                f"'{name}' is not a built-in task, nor one of the edition '{self.name}', so this board cannot check "
                "it. Run again without it, and the scores will come from the cache. For a board of your own tasks, "
                "see `rejoinder leaderboard new`."
            )
        file = self.frozen[name].file if name in self.frozen else None
        return beside(self.path.resolve().parent, file) if file else name

    def _check_unchanged(self, name: str, task: Task) -> None:
        frozen = self.frozen[name]
        if task.name != name:
            change = f"is now named {task.name}"
        elif task.scoring_hash != frozen.scoring_hash:
            change = "has other stimuli, or another way of scoring them"
        elif task.headline != frozen.headline:
            change = f"has the headline {task.headline} in place of {frozen.headline}"
        elif task.spec.version < frozen.version:
            change = f"is at version {task.spec.version}, which is before {frozen.version}"
        else:
            if frozen.weight:
                check_counts_overall(task.spec)
            return
        raise ResultError(
            f"Since {self.path} was frozen, {name} {change}. Restore the task, or start another board with "
            "`rejoinder leaderboard new`."
        )


@lru_cache(maxsize=64)
def _builtin_task(name: str, definition: str) -> Task:
    """Built-in data is fixed, so the task is the same for as long as its `definition` is."""
    return load_task(name)


def read_edition(path: Path) -> Edition:
    document = read_document(path)
    edition = Edition(validated(EditionSpec, document), path)
    if not edition.weights:
        raise document.error(("tasks",), "every weight is 0. Give a task a weight above that.")
    for kind in edition.stated.ranked_apart:
        if kind not in MODEL_KINDS:
            raise document.error(("ranked_apart", kind), f"'{kind}' is no kind of model. {suggest(kind, MODEL_KINDS)}")
    return edition


def builtin_editions() -> list[Edition]:
    """Every YAML file in this folder is one."""
    return sorted(map(read_edition, Path(__file__).parent.glob("*.yaml")), key=lambda edition: edition.stated.order)


def builtin_edition(name: str = "standard") -> Edition:
    return read_edition(Path(__file__).with_name(f"{name}.yaml"))
