"""The overall score and the order. Each entry's figures follow from its own scores, so a new one moves no other."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rejoinder.tasks import Statistic, Task, resamples

from ..paired import ALPHA, Jackknife, jackknife, p_values, weighted_sum
from ..result import Estimate
from .builtin import builtin_task, can_do, ranked_tasks, standard_names
from .folder import Refused, check_board
from .verification import Verified


class Place(NamedTuple):
    rank: int
    """Equal scores share it."""
    level_with: list[str]
    """The entries that the paired test cannot separate from this one, best first."""


@dataclass(frozen=True)
class Standings:
    entries: list[Verified]
    """The ranked ones, best first, and then the others by name."""
    overall: dict[str, Estimate]
    places: dict[str, Place]
    task_places: dict[str, dict[str, Place]]
    """For each ranked task, among all the entries that have it."""
    refused: list[Refused]


def standings(board: Path) -> Standings:
    """Every headline is recomputed, and an entry that fails is left out."""
    checked = list(check_board(board, every_metric=False))
    entries = {entry.slug: entry for entry in checked if isinstance(entry, Verified)}
    tasks = ranked_tasks()
    spreads = {
        task.name: {slug: jackknife(entry.headlines[task.name]) for slug, entry in entries.items() if _has(entry, task)}
        for task in tasks
    }
    scales = {task.name: _scale(task, len(tasks)) for task in tasks}
    ranked = [slug for slug, entry in entries.items() if not why_unranked(entry)]
    overall = {slug: overall_score(entries[slug].headlines, scales) for slug in ranked}
    constant = sum(offset for _, offset in scales.values())
    places = _places(
        {slug: weighted_sum([(w, spreads[name][slug]) for name, (w, _) in scales.items()], constant) for slug in ranked}
    )
    others = sorted(entries.keys() - places.keys(), key=lambda slug: entries[slug].name.casefold())
    return Standings(
        [entries[slug] for slug in (*places, *others)],
        overall,
        places,
        {name: _places(spread) for name, spread in spreads.items()},
        [verdict for verdict in checked if isinstance(verdict, Refused)],
    )


def why_unranked(entry: Verified) -> str | None:
    missing = [name for name in standard_names() if name not in entry.headlines]
    if not all(can_do(entry.result.model.kind, name) for name in missing):
        return "this kind of model can do only the response tasks"
    if missing:
        return f"it was not run on {', '.join(missing)}"
    undefined = [task.name for task in ranked_tasks() if not _has(entry, task)]
    return f"its headline is undefined on {', '.join(undefined)}" if undefined else None


def overall_score(headlines: Mapping[str, Statistic], scales: Mapping[str, tuple[float, float]]) -> Estimate:
    """The sum of weight times headline plus offset, with its bootstrap interval.

    Tasks with the same clusters are resampled together, since an item that is hard in one is often hard in the next.
    """
    seeds: dict[tuple[str, ...], int] = {}
    value, draws = 0.0, np.zeros(1)
    for name, (weight, offset) in scales.items():
        statistic = headlines[name]
        blocks = resamples(len(statistic.clusters), seeds.setdefault(statistic.clusters, len(seeds)))
        value += weight * statistic.value + offset
        draws = draws + weight * np.concatenate([statistic.at(counts) for counts in blocks]) + offset
    low, high = np.nanquantile(draws, [0.025, 0.975])
    return Estimate(value=round(value, 10), ci=(round(low, 10), round(high, 10)), n=len(scales))


def chance(task: Task) -> float | None:
    return task.spec.metrics[task.headline].chance


@cache
def people(name: str) -> Estimate | str | None:
    """What people do on a task's headline: a figure from the raters' data, or the task's own words."""
    task = builtin_task(name)
    human = task.spec.metrics[task.headline].human
    if human in task.metrics and task.metrics[human].is_baseline:
        summary = task.metrics[human].summary([])
        return Estimate(value=summary["value"], ci=summary["ci"], n=summary["n"])
    return human


def _scale(task: Task, tasks: int) -> tuple[float, float]:
    """The weight and offset that take chance to 0, and the maximum, which is 1 for every headline, to 1 / `tasks`."""
    floor = chance(task) or 0.0
    weight = 1 / (1 - floor) / tasks
    return weight, -floor * weight


def _has(entry: Verified, task: Task) -> bool:
    return task.name in entry.headlines and math.isfinite(entry.headlines[task.name].value)


def _places(spreads: Mapping[str, Jackknife]) -> dict[str, Place]:
    values = {slug: round(spread.value, 10) for slug, spread in spreads.items()}
    order = sorted(values, key=lambda slug: (-values[slug], slug))
    # Not corrected for the number of pairs, or a new entry would change what is said of two others.
    level = ~(p_values([spreads[slug] for slug in order]) < ALPHA)
    np.fill_diagonal(level, False)
    ranks: dict[float, int] = {}
    return {
        slug: Place(ranks.setdefault(values[slug], row + 1), [order[other] for other in np.flatnonzero(level[row])])
        for row, slug in enumerate(order)
    }
