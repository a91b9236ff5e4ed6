"""Which tasks a run does."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from rejoinder.tasks import (
    SUITES,
    ModelKind,
    Reference,
    Suite,
    Task,
    TaskError,
    check_counts_overall,
    find_task,
    load_sound_task,
    load_suite,
    needs_of,
    why_not_applicable,
)

Tasks = Reference | Iterable[Reference] | None


@dataclass(frozen=True)
class Selection:
    tasks: list[Task]
    suite: str | None
    """Its name, if one suite is all that was chosen."""
    notes: list[str]
    has_own_suite: bool
    overall: dict[str, dict[str, float]]
    """For each overall score that the suites state, the weight of each of its tasks."""
    limit: int | None

    @property
    def is_everything(self) -> bool:
        """True if no task was asked for in particular, so that one which a model cannot score is only left out."""
        return self.suite == "all"

    def applicable(self, model: ModelKind) -> tuple[list[Task], dict[str, str]]:
        """The tasks that the model can do, and why it cannot do the others."""
        possible = []
        reasons = {}
        for task in self.tasks:
            reason = why_not_applicable(needs_of(task.spec), model)
            if reason:
                reasons[task.name] = reason
            else:
                possible.append(task)
        return possible, reasons


def select(tasks: Tasks = None, suite: Reference | None = None, limit: int | None = None) -> Selection:
    """Load the tasks and their data. This comes before the model, so that a mistake costs no waiting."""
    if limit is not None and limit < 1:
        raise TaskError(f"The limit must be at least 1, not {limit}.")
    suites, singles = _suites_and_files(tasks, suite)
    loaded: dict[str, Task] = {}
    for path in _all_files(suites, singles):
        task = load_sound_task(path)
        if loaded.setdefault(task.name, task).hash != task.hash:
            raise TaskError(f"{loaded[task.name].path} and {task.path} are both named '{task.name}'. Rename one.")
    overall = {name: weights for each in suites for name, weights in each.overall_scores().items()}
    for weights in overall.values():
        for name in weights:
            check_counts_overall(loaded[name].spec)
    return Selection(
        tasks=[task.limited(limit) for task in loaded.values()],
        suite=suites[0].name if len(suites) == 1 and not singles else None,
        notes=[each.note for each in suites if each.note],
        has_own_suite=not all(each.is_builtin for each in suites),
        overall=overall,
        limit=limit,
    )


def task_files(tasks: Tasks, suite: Reference | None) -> list[Path]:
    """The files of the suite's tasks and of the named ones."""
    return _all_files(*_suites_and_files(tasks, suite))


def _all_files(suites: list[Suite], singles: list[Path]) -> list[Path]:
    return list(dict.fromkeys([*(path for suite in suites for path in suite.tasks), *singles]))


def _suites_and_files(tasks: Tasks, suite: Reference | None) -> tuple[list[Suite], list[Path]]:
    named = _references(tasks)
    if tasks is not None and not named:
        raise TaskError("The list of tasks is empty. `rejoinder tasks list` shows the built-in ones.")
    if not suite and not named:
        suite = "standard"
    suites = [load_suite(suite)] if suite else []
    suites += [load_suite(name) for name in named if name in SUITES]
    return suites, [find_task(name) for name in named if name not in SUITES]


def _references(tasks: Tasks) -> list[Reference]:
    if tasks is None:
        return []
    if isinstance(tasks, str) and not Path(tasks).is_file():
        return [name.strip() for name in tasks.split(",") if name.strip()]
    if isinstance(tasks, str | PathLike):
        return [tasks]
    return list(tasks)
