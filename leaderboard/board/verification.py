"""Does a result follow from its scores? Nothing that a submission names is opened, imported or run."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rejoinder.tasks import Record, ScoredTask, Statistic, Task, estimate

from ..editions import Edition
from ..runs.figures import are_current, file_of
from ..runs.files import Run, read_run
from ..runs.result import Estimate, ModelRecord, Result, ResultError, TaskResult
from ..runs.revisions import doubt_of
from . import stored_figures
from .claims import check_answers, check_notes, check_pinned
from .entry import Answer, Answers, Submission
from .records import checked_records
from .stored_figures import AS_WRITTEN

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
    headline_figures: dict[str, Estimate]
    superseded: list[str]
    """The tasks whose stored figures follow an earlier definition or method."""
    score_hashes: frozenset[tuple[str, str]]
    """One for each task, to notice the same scores under another name."""
    records: dict[str, list[Record]]
    """Kept only after a full verification: a whole board's would not fit in memory."""

    @property
    def slug(self) -> str:
        return self.folder.name

    @property
    def name(self) -> str:
        return self.answers.name if self.answers else self.result.model.id

    @property
    def doubt(self) -> str | None:
        return doubt_of(self.result)

    def trained_on(self, task: Task) -> Answer:
        return self.answers.trained_on.get(task.spec.corpus, "unknown") if self.answers else "unknown"

    def figures(self) -> dict[str, TaskResult]:
        """Today's figures for every metric. Superseded ones take about a second to derive."""
        if not self.superseded:
            return self.result.tasks
        run = read_run(self.folder)
        return {name: run.figures(task) for name, task in self.tasks.items()}


def verify(submission: Submission, edition: Edition, *, every_metric: bool = True) -> Verified:
    """Raise `ResultError` with the first reason to refuse it.

    Without `every_metric`, which is over ten times as quick, only the headlines are recomputed.
    """
    run = submission.run
    check_pinned(run.result.model)
    check_notes(run.result)
    tasks = _checked_tasks(run, edition)
    if submission.answers:
        check_answers(submission.answers, run.result.model, tasks.values())
    records = checked_records(run, tasks)
    _check_stored_figures(run, edition, records, every_metric=every_metric)
    superseded = [name for name, task in tasks.items() if not are_current(run.recorded(name), task)]
    model = run.result.model.abilities
    headlines = {name: task.headline_for(model).statistic(records[name]) for name, task in tasks.items()}
    headline_figures: dict[str, Estimate] = {}
    for name, task in tasks.items():
        if name in superseded:
            headline_figures[name] = Estimate(**estimate(headlines[name]))
        else:
            headline_figures[name] = run.result.tasks[name].metrics[task.headline]
    return Verified(
        folder=run.folder,
        result=run.result,
        answers=submission.answers,
        tasks=tasks,
        headlines=headlines,
        headline_figures=headline_figures,
        superseded=superseded,
        score_hashes=frozenset(
            (name, _score_hash(records[name])) for name, task in tasks.items() if isinstance(task.kind, ScoredTask)
        ),
        records=records if every_metric else {},
    )


def _score_hash(records: list[Record]) -> str:
    return hashlib.sha256(np.array([record["score"] for record in records], float).data).hexdigest()


def identity(model: ModelRecord) -> str:
    """Equal for one checkpoint scored in one way, under whichever of its names."""
    served_name = model.id.replace("\\", "/").rpartition("/")[2].removeprefix("openai:")
    key = [model.commit or model.weights_hash or served_name, model.base, model.kind, model.dtype, model.options]
    return hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()


def _checked_tasks(run: Run, edition: Edition) -> dict[str, Task]:
    result = run.result
    model = result.model.abilities
    if result.partial or any(task.partial for task in result.tasks.values()):
        raise ResultError(_LIMITED)
    if not result.tasks:
        raise ResultError("This run holds no task. Run the model on a task that it can do.")
    tasks = {name: edition.task(name) for name in result.tasks}
    for name, task in tasks.items():
        recorded = run.recorded(name)
        if recorded.version > task.spec.version:
            raise ResultError(
                f"{name} was run at version {recorded.version}, and this board has version {task.spec.version}. "
                "Upgrade Rejoinder or the board's task file."
            )
        if recorded.scoring_hash is None and file_of(task):
            raise ResultError(
                f"{name} was run with Rejoinder 0.1.0, which recorded too little for a board. Run it again."
            )
        if recorded.scoring_hash != task.scoring_hash:
            raise ResultError(
                f"{name} was run with another definition or other data than this board's task, so its scores are of "
                "other stimuli. Run it again on the board's task, with this version of Rejoinder."
            )
        if task.limited(result.limit).is_partial:
            raise ResultError(_LIMITED)
        if not edition.can_do(model, name):
            raise ResultError(f"A {model.name} model cannot do {name}. {AS_WRITTEN}")
    for name in result.not_applicable:
        if edition.knows(name) and edition.can_do(model, name):
            raise ResultError(f"{name} is marked not applicable, but a {model.name} model can do it. {AS_WRITTEN}")
    return tasks


def _check_stored_figures(run: Run, edition: Edition, records: dict[str, list[Record]], *, every_metric: bool) -> None:
    model = run.result.model.abilities
    # Format 1 has no checksum. Its tasks are all built in, and known by their hashes.
    has_checksums = run.result.format_version > 1
    recomputable = {}
    for name in run.result.tasks:
        recorded = run.recorded(name)
        as_run = stored_figures.as_it_was_run(edition.task(name), recorded)
        if as_run:
            stored_figures.check_headline(as_run, recorded, records[name], model)
            if every_metric:
                stored_figures.check_every_metric(as_run, recorded, records[name], model)
        if as_run and not stored_figures.corrected_metrics(as_run, recorded):
            recomputable[name] = as_run
        elif has_checksums:
            stored_figures.check_unedited(name, recorded)
    for overall in run.result.overall.values():
        if not (overall.weights and overall.weights.keys() <= records.keys()):
            raise ResultError(f"An overall score is not of this run's tasks. {AS_WRITTEN}")
        if every_metric and overall.weights.keys() <= recomputable.keys():
            stored_figures.check_overall(overall, recomputable, records, model)
