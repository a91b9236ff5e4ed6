"""Figures that a result does not hold, derived from its scores: any breakdown, mean scores, today's overall scores."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rejoinder.tasks import Scale, Statistic, Task, TaskError, check_counts_overall, estimate, statistics

from ..runs.figures import overall_result
from ..runs.result import Estimate, Overall
from .sections import ScoredRun, TaskSection


class OverallRow(NamedTuple):
    name: str
    by_run: dict[str, Overall]
    """By the runs' labels."""
    score: str
    """The score's name alone."""


def mean_score(task: Task, entry: ScoredRun, scores: Sequence[float], indices: Sequence[int]) -> Estimate:
    return Estimate(**estimate(mean_statistic(task, entry, scores, indices)))


def mean_statistic(task: Task, entry: ScoredRun, scores: Sequence[float], indices: Sequence[int]) -> Statistic:
    """Over the task's clusters. An empty region has no score to speak of, and is left out."""
    scored = [index for index in indices if entry.records[index].get("tokens") != 0]
    return replace(_mean(task, scores, scored), bounds=task.headline_for(entry.model).score_bounds)


def mean_of_people(task: Task, values: Sequence[float], indices: Sequence[int]) -> Estimate:
    """`values` has each stimulus's mean rating or, for an option, the share of people who chose it."""
    return Estimate(**estimate(_mean(task, values, indices)))


def _mean(task: Task, values: Sequence[float], indices: Sequence[int]) -> Statistic:
    clusters = [task.stimuli[index].cluster_key for index in indices]
    mean = statistics.mean(np.array([values[index] for index in indices], dtype=float))
    return Statistic.over(clusters, mean, scale=Scale.SHARE if task.spec.prompt else Scale.NUMBER)


def in_reading_order(labels: Sequence[str]) -> list[str]:
    """Labels that are all numbers go by their value, so that 10 follows 9."""
    try:
        return sorted(labels, key=float)
    except ValueError:
        return list(labels)


def overall_rows(parts: Sequence[TaskSection]) -> list[OverallRow]:
    """A row for each overall score of a run or its board, with every run that did its tasks on the same items."""
    rows: dict[object, OverallRow] = {}
    runs = {entry.label: entry.run for section in parts for entry in section.entries}
    for label, run in runs.items():
        own = {section.name: section for section in parts if any(entry.label == label for entry in section.entries)}
        for name, weights in run.overall_weights.items():
            if not weights.keys() <= own.keys():
                continue
            counted = [own[task] for task in weights]
            key = (name, frozenset((id(own[task]), weight) for task, weight in weights.items()))
            if key in rows:
                continue
            title = f"overall: {name}"
            if any(section.entries[0].result.partial for section in counted):
                title += " (partial)"
            scores = {other: _todays_overall(other, weights, counted) for other in runs}
            rows[key] = OverallRow(title, {other: score for other, score in scores.items() if score}, name)
    return [row for row in rows.values() if row.by_run]


def _todays_overall(label: str, weights: Mapping[str, float], parts: Sequence[TaskSection]) -> Overall | None:
    entries = {section.name: entry for section in parts for entry in section.entries if entry.label == label}
    if len(entries) < len(parts):
        return None
    result = entries[parts[0].name].run.result
    stored = next((overall for overall in result.overall.values() if overall.weights == weights), None)
    is_at_hand = all(section.task for section in parts)
    has_changed = any(entry.has_new_figures for entry in entries.values())
    if stored and not (is_at_hand or has_changed):
        return stored
    tasks = {}
    try:
        for section in parts:
            if section.task is None:
                raise TaskError(section.why_not_loaded)
            check_counts_overall(section.task.spec)
            tasks[section.name] = section.task
    except TaskError as error:
        warnings.warn(f"The overall score of {label} is left out. {error}", stacklevel=2)
        return None
    records = {task: entry.records for task, entry in entries.items()}
    return overall_result(weights, tasks, records, result.model.abilities)
