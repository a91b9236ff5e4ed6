"""What a board's tables say in each cell, whatever their format."""

from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

from rejoinder.tasks import Task

from ..pages import figure, interval
from ..result import Estimate
from .builtin import can_do
from .ranking import Place, chance, people
from .verification import Verified

TRAINED = "†"
_MOST_RANGES = 4


class Cell(NamedTuple):
    """A figure, or the words that stand in place of one."""

    text: str
    value: float | None = None
    ci: tuple[float, float] | None = None
    trained: bool = False

    @property
    def interval(self) -> str:
        return interval(self.ci)


def estimate_cell(estimate: Estimate | None, *, trained: bool = False) -> Cell:
    return Cell(figure(estimate.value), estimate.value, estimate.ci, trained) if estimate else Cell("")


def headline_cell(entry: Verified, task: Task) -> Cell:
    if recorded := entry.result.tasks.get(task.name):
        return estimate_cell(recorded.metrics[task.headline], trained=entry.trained_on(task) == "yes")
    return Cell("not run" if can_do(entry.result.model.kind, task.name) else "n/a")


def chance_cell(task: Task) -> Cell:
    return Cell("") if chance(task) is None else Cell(figure(chance(task)), chance(task))


def people_cell(task: Task) -> Cell:
    found = people(task.name)
    return Cell(found) if isinstance(found, str) else estimate_cell(found)


def level_ranks(slug: str, places: Mapping[str, Place], *, brief: bool = True) -> str:
    """The ranks that an entry cannot be separated from, as in `1, 3-5`."""
    others = places[slug].level_with
    ranks = sorted({places[other].rank for other in others})
    spans = [[rank for _, rank in span] for _, span in groupby(enumerate(ranks), lambda pair: pair[1] - pair[0])]
    if brief and len(spans) > _MOST_RANGES:
        return f"{len(others)} among {ranks[0]}-{ranks[-1]}"
    return ", ".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans) or "none"
