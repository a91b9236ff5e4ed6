"""What a board's tables say in each cell, whatever their format."""

from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

from rejoinder.tasks import Task, estimate, needs_of, why_not_applicable

from ..pages import figure, interval
from ..runs.result import Estimate
from .ranking import Place
from .verification import Verified

TRAINED = "†"
_MOST_RANGES = 4


class BoardCell(NamedTuple):
    """A figure, or the words that stand in place of one."""

    text: str
    value: float | None = None
    ci: tuple[float, float] | None = None
    trained: bool = False

    @property
    def interval(self) -> str:
        return interval(self.ci)


def estimate_cell(figures: Estimate | None, *, trained: bool = False) -> BoardCell:
    if figures is None:
        return BoardCell("")
    return BoardCell(figure(figures.value), figures.value, figures.ci, trained)


def headline_cell(entry: Verified, task: Task) -> BoardCell:
    if task.name in entry.headline_figures:
        return estimate_cell(entry.headline_figures[task.name], trained=entry.trained_on(task) == "yes")
    if why_not_applicable(needs_of(task.spec), entry.result.model.abilities):
        return BoardCell("n/a")
    return BoardCell("not run")


def chance_cell(task: Task) -> BoardCell:
    chance = task.spec.metrics[task.headline].chance
    return BoardCell("") if chance is None else BoardCell(figure(chance), chance)


def people_cell(task: Task) -> BoardCell:
    """What people do on a task's headline: a figure from the raters' data, or the task's own words."""
    human = task.spec.metrics[task.headline].human or ""
    if human not in task.metrics:
        return BoardCell(human)
    if task.metrics[human].ignores_model:
        return estimate_cell(Estimate(**estimate(task.metrics[human].statistic([]))))
    return BoardCell("")


def level_ranks(slug: str, places: Mapping[str, Place], *, brief: bool = True) -> str:
    """The ranks that an entry cannot be separated from, as in `1, 3-5`."""
    others = places[slug].level_with
    ranks = sorted({places[other].rank for other in others})
    spans = [[rank for _, rank in span] for _, span in groupby(enumerate(ranks), lambda pair: pair[1] - pair[0])]
    if brief and len(spans) > _MOST_RANGES:
        return f"{len(others)} among {ranks[0]}-{ranks[-1]}"
    return ", ".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans) or "none"
