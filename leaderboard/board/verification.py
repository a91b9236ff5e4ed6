"""Are a submission's scores whole, and of the board's tasks? Nothing that it names is opened, imported or run."""

import hashlib
import math
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from rejoinder.tasks import Jackknife, Record, ScoredTask, Statistic, Task, jackknife

from ..editions import Edition
from ..runs.derived import todays_figures
from ..runs.description import Answer, Caution, Description
from ..runs.files import Run, read_run
from ..runs.result import Result, ResultError, TaskResult
from .claims import AS_WRITTEN, check_answers, check_notes, check_pinned
from .entry import Answers, Submission
from .records import checked_records

_LIMITED = "This run used --limit, so it holds only a sample of the items. Run it without --limit."


@dataclass(frozen=True)
class Verified:
    folder: Path
    result: Result
    answers: Answers | None
    tasks: dict[str, Task]
    """As the board has them today."""
    headlines: dict[str, Statistic]
    """Today's, from the stored scores."""
    score_hashes: frozenset[tuple[str, str]]
    """One for each task, to notice the same scores under another name."""
    records: dict[str, list[Record]]
    """Empty once the entry is ranked: a whole board's would not fit in memory."""

    @property
    def slug(self) -> str:
        return self.folder.name

    @property
    def name(self) -> str:
        return self.answers.name if self.answers else self.result.model.id

    @property
    def description(self) -> Description:
        return Description(self.result, self.answers.trained_on if self.answers else {})

    def trained_on(self, task: Task) -> Answer:
        return self.description.trained_on(task.spec.corpora)

    def cautions_on(self, task: str) -> list[Caution]:
        return self.description.cautions_on(self.figures[task])

    def counts_on(self, task: str) -> bool:
        """Whether it has a headline that can be ranked."""
        return (
            task in self.tasks
            and math.isfinite(self.headlines[task].value)
            and not (self.tasks[task].spec.prompt and self.figures[task].is_mostly_outside)
        )

    @cached_property
    def spreads(self) -> dict[str, Jackknife]:
        """What a paired test needs of each headline that counts."""
        return {name: jackknife(headline) for name, headline in self.headlines.items() if self.counts_on(name)}

    @cached_property
    def figures(self) -> dict[str, TaskResult]:
        """Today's, for every metric. Those that are not cached take about a second for each task."""
        read_again = cache(lambda: read_run(self.folder, is_trusted=False))

        def records(task: Task) -> list[Record]:
            if read_again().result != self.result:
                raise ResultError(f"{self.folder} has changed while it was read. Give the command again.")
            return read_again().records(task)

        return {name: todays_figures(self.result, task, records) for name, task in self.tasks.items()}


def verify(submission: Submission, edition: Edition) -> Verified:
    """Raise `ResultError` with the first reason to refuse it. Its stored figures are not looked at."""
    run = submission.run
    check_pinned(run.result.model)
    check_notes(run.result)
    tasks = _checked_tasks(run, edition)
    if submission.answers:
        check_answers(submission.answers, run.result.model, tasks.values())
    records = checked_records(run, tasks)
    model = run.result.model.abilities
    return Verified(
        folder=run.folder,
        result=run.result,
        answers=submission.answers,
        tasks=tasks,
        headlines={name: task.headline_for(model).statistic(records[name]) for name, task in tasks.items()},
        score_hashes=frozenset(
            (name, _score_hash(records[name])) for name, task in tasks.items() if isinstance(task.kind, ScoredTask)
        ),
        records=records,
    )


def _score_hash(records: list[Record]) -> str:
    return hashlib.sha256(np.array([record["score"] for record in records], float).data).hexdigest()


def check_same_stimuli(recorded: TaskResult, task: Task) -> None:
    if recorded.scoring_hash != task.scoring_hash:
        raise ResultError(
            f"{task.name} was run with another definition or other data than this board's task, so its scores are of "
            "other stimuli. Run it again on the board's task, with this version of Rejoinder. A board from before "
            "0.3.0 may need a line added to its task files; see the changelog."
        )


def _checked_tasks(run: Run, edition: Edition) -> dict[str, Task]:
    result = run.result
    model = result.model.abilities
    if result.partial or any(task.partial for task in result.tasks.values()):
        raise ResultError(_LIMITED)
    if not result.tasks:
        raise ResultError("This run holds no task. Run the model on a task that it can do.")
    tasks = {name: edition.task_of(name, recorded) for name, recorded in result.tasks.items()}
    for name, task in tasks.items():
        recorded = result.tasks[name]
        if recorded.version > task.spec.version:
            raise ResultError(
                f"{name} was run at version {recorded.version}, and this board has version {task.spec.version}. "
                "Upgrade Rejoinder or the board's task file."
            )
        check_same_stimuli(recorded, task)
        if task.limited(result.limit).is_partial:
            raise ResultError(_LIMITED)
        if not edition.can_do(model, name):
            raise ResultError(f"A {model.name} model cannot do {name}. {AS_WRITTEN}")
    # That suite also leaves out a task with a text that is too long, which the kind of model does not show.
    for name in result.not_applicable if result.suite != "all" else ():
        if edition.knows(name) and edition.can_do(model, name):
            raise ResultError(f"{name} is marked not applicable, but a {model.name} model can do it. {AS_WRITTEN}")
    return tasks
