"""A model's headlines beside what they are to be read against: people, chance and the model's own baselines."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from rejoinder.tasks import Scale, Task

from ..board.cells import BoardCell, estimate_cell, headline_cell, model_free_cell
from ..board.verification import Verified
from ..metric_wording import describe_metric
from ..pages import figure
from ..runs.description import caution_lines
from .rankings import RankingView
from .wording import task_title

NOT_SCORED = "not scored in this run"
_TICK = 0.25
_WHAT_IS_COMPUTED = {"holds", "mean", "top", "compute", "contrast", "where", "raw", "per_item", "average_over"}


class Scores(NamedTuple):
    """One model's, on one task."""

    headline: BoardCell
    baseline: BoardCell
    """Empty if the task has none."""


def baseline_of(task: Task) -> str | None:
    """The metric that the headline must beat, if that differs from model to model."""
    if task.spec.metrics[task.headline].blind:
        return task.spec.metrics[task.headline].blind
    own = [name for name, metric in task.metrics.items() if metric.is_baseline and not metric.ignores_model]
    return next((name for name in own if name != task.headline), None)


def baseline_title(task: Task) -> str:
    baseline = baseline_of(task)
    if baseline and baseline != task.spec.metrics[task.headline].blind:
        return "Position only"
    return (
        "Wrong context" if baseline and task.spec.metrics[baseline].measure == "wrong_context" else "Blind to context"
    )


def describe_baseline(task: Task) -> str:
    baseline = baseline_of(task)
    if baseline:
        return f"{describe_metric(task.spec, baseline)} A model's score is to be read against its own figure for this."
    return (
        "What a liking for some responses would earn on these items, whatever their context. A score that subtracts "
        "the same with no context cancels such a liking, and has no baseline."
    )


def length_baseline(task: Task) -> BoardCell | None:
    """The headline as it comes out if a shorter text always counts as better, where the task has such a metric."""
    headline = task.spec.metrics[task.headline].model_dump(include=_WHAT_IS_COMPUTED)
    for metric in task.metrics.values():
        if metric.spec.measure == "length" and metric.spec.model_dump(include=_WHAT_IS_COMPUTED) == headline:
            return model_free_cell(metric)
    return None


def scores_of(entry: Verified) -> dict[str, Scores]:
    """By task."""
    scores = {}
    for name, task in entry.tasks.items():
        baseline = baseline_of(task)
        if baseline is None:
            blind = entry.figures[name].metrics[task.headline].blind
            cell = BoardCell("") if blind is None else BoardCell(figure(blind), blind)
        elif baseline in entry.figures[name].metrics:
            cell = estimate_cell(entry.figures[name].metrics[baseline])
        elif baseline in task.metrics_for(entry.result.model.abilities):
            cell = BoardCell(NOT_SCORED)
        else:
            cell = BoardCell("none for this kind of model")
        scores[name] = Scores(headline_cell(entry, task), cell)
    return scores


def baseline_texts(task: Task, boards_scores: Iterable[Mapping[str, Scores]]) -> set[str]:
    """Empty if no entry has a baseline on the task."""
    return {scores[task.name].baseline.text for scores in boards_scores if task.name in scores} - {""}


def cautions_by_task(entry: Verified) -> list[str]:
    return caution_lines({task_title(task): entry.cautions_on(name) for name, task in entry.tasks.items()})


def cautions_by_entry(entries: Iterable[Verified], task: Task) -> list[str]:
    return caution_lines({entry.name: entry.cautions_on(task.name) for entry in entries if task.name in entry.tasks})


def task_groups(entry: Verified, views: Sequence[RankingView], further: Sequence[Task]) -> list[tuple[str, list[Task]]]:
    """The entry's tasks under their headings. Rankings share tasks, so a group that adds none is left out."""
    offered = [*((view.title, view.tasks) for view in views), ("Tasks in no ranking", further)]
    groups = [(heading, [task for task in tasks if task.name in entry.tasks]) for heading, tasks in offered]
    names = [{task.name for task in tasks} for _, tasks in groups]
    return [group for group, own in zip(groups, names, strict=True) if own and not any(own < other for other in names)]


def is_drawn(task: Task) -> bool:
    """Shares and correlations end at 1, so they fit one axis."""
    return task.metrics[task.headline].scale is not Scale.NUMBER


def profile_ticks(tasks: Mapping[str, Task], boards_scores: Iterable[Mapping[str, Scores]]) -> list[float]:
    """One axis for every profile of a board, so that two pages can be laid side by side."""
    ends = [0.0]
    for scores in boards_scores:
        for name, (headline, baseline) in scores.items():
            if is_drawn(tasks[name]):
                ends += [headline.value or 0.0, baseline.value or 0.0, *(headline.ci or ())]
    first = math.floor(max(-1.0, min(ends)) / _TICK)
    return [step * _TICK for step in range(first, round(1 / _TICK) + 1)]


def along(value: float, low: float, high: float) -> str:
    """A place on an axis, as an SVG length. A value beyond an end is drawn at that end."""
    share = (value - low) / (high - low)
    return f"{100 * min(1.0, max(0.0, share)):.1f}%"
