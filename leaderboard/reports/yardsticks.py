"""Chance and people in each group of a breakdown, where a result holds them only for the whole task."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rejoinder.tasks import Metric, Task

from .sections import ScoredRun


class Yardsticks(NamedTuple):
    chance: float | None
    people: float | None
    """None unless people's own answers give a figure for just this group."""


def in_groups(task: Task, entry: ScoredRun, metric: Metric, columns: str) -> dict[str, Yardsticks]:
    """By the groups' labels. `columns` names the breakdown as a result does."""
    return {
        label: Yardsticks(_chance(entry, metric, group), _people(task, entry, metric, group))
        for label, group in metric.breakdowns[columns].items()
    }


def _chance(entry: ScoredRun, metric: Metric, group: Sequence[int]) -> float | None:
    if metric.spec.chance is None or metric.chance_in_groups is not None:
        return metric.chance_in_groups
    # A tie earns what a guess would.
    all_tied = [{"score": 1.0}] * len(entry.records)
    return metric.for_model(entry.model).statistic(all_tied, group).value


def _people(task: Task, entry: ScoredRun, metric: Metric, group: Sequence[int]) -> float | None:
    people = task.metrics.get(metric.spec.human or "")
    if people is None or people.name not in entry.result.metrics:
        return None
    members = set(group)
    items = {task.stimuli[index].item for index in group}
    counted = [index for index in people.indices if task.stimuli[index].item in items]
    if not members.issuperset(counted):
        # The group has only a part of its items. A ceiling can be had for that, as it compares no texts.
        if people.spec.kind != "ceiling" or task.spec.prompt:
            return None
        counted = [index for index in counted if index in members]
    value = people.for_model(entry.model).statistic(entry.records, counted).value
    return value if math.isfinite(value) else None
