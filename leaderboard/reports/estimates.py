"""Figures that a result does not hold, derived from its scores: any breakdown, mean scores, today's overall scores."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rejoinder.tasks import Statistic, Task, TaskError, check_counts_overall, estimate, statistics

from ..runs.figures import overall_result
from ..runs.files import Run
from ..runs.result import Estimate, Overall
from .sections import ScoredRun, TaskSection


class OverallRow(NamedTuple):
    name: str
    by_run: dict[str, Overall]
    """By the runs' labels."""


def mean_score(task: Task, entry: ScoredRun, scores: Sequence[float], indices: Sequence[int]) -> Estimate:
    """With an interval over the task's clusters. An empty region has no score to speak of, and is left out."""
    scored = [index for index in indices if entry.records[index].get("tokens") != 0]
    clusters = [task.stimuli[index].cluster_key for index in scored]
    values = np.array([scores[index] for index in scored], dtype=float)
    return Estimate(**estimate(Statistic.over(clusters, statistics.mean(values))))


def in_reading_order(labels: Sequence[str]) -> list[str]:
    """Labels that are all numbers go by their value, so that 10 follows 9."""
    try:
        return sorted(labels, key=float)
    except ValueError:
        return list(labels)


def overall_rows(parts: Sequence[TaskSection]) -> list[OverallRow]:
    """Runs share a row only if their overall scores weigh the same tasks alike, on the same items."""
    rows: dict[object, OverallRow] = {}
    runs = {entry.label: entry.run for section in parts for entry in section.entries}
    for label, run in runs.items():
        own = {
            section.name: number
            for number, section in enumerate(parts)
            if any(entry.label == label for entry in section.entries)
        }
        for name, stored in run.result.overall.items():
            if not stored.weights.keys() <= own.keys():
                continue
            key = (name, frozenset((own[task], weight) for task, weight in stored.weights.items()))
            title = f"overall: {name}"
            if any(run.result.tasks[task].partial for task in stored.weights):
                title += " (partial)"
            today = _todays_overall(run, stored, [parts[own[task]] for task in stored.weights])
            if today:
                rows.setdefault(key, OverallRow(title, {})).by_run[label] = today
    return list(rows.values())


def _todays_overall(run: Run, stored: Overall, parts: Sequence[TaskSection]) -> Overall | None:
    tasks = {section.name: section.task for section in parts if section.task}
    entries = {section.name: entry for section in parts for entry in section.entries if entry.run is run}
    if not any(entry.has_new_figures for entry in entries.values()):
        return stored
    try:
        for section in parts:
            if section.task is None:
                raise TaskError(section.why_not_loaded)
            check_counts_overall(section.task.spec)
    except TaskError as error:
        warnings.warn(f"An overall score is left out, since it is out of date. {error}", stacklevel=2)
        return None
    records = {name: entry.records for name, entry in entries.items()}
    return overall_result(stored.weights, tasks, records, run.result.model.abilities)
