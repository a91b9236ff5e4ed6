"""What a board's tables say in each cell, whatever their format."""

import math
from collections.abc import Mapping
from itertools import groupby
from typing import Literal, NamedTuple

from rejoinder.tasks import Metric, Task, estimate, needs_of, why_not_applicable

from ..metric_wording import describe_metric
from ..pages import figure, interval
from ..runs.result import NOISE_CEILING, Estimate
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


class People(NamedTuple):
    basis: Literal["measured", "predicted", "stated", "not measured"]
    """`stated` if the task gives a figure or words, and does not say which of the first two they are."""
    cell: BoardCell
    source: str
    is_ceiling: bool = False

    @property
    def label(self) -> str:
        return NOISE_CEILING if self.is_ceiling else self.basis


def estimate_cell(figures: Estimate | None, *, trained: bool = False) -> BoardCell:
    if figures is None:
        return BoardCell("")
    return BoardCell(figure(figures.value), figures.value, figures.ci, trained)


def headline_cell(entry: Verified, task: Task) -> BoardCell:
    if task.name in entry.tasks:
        return estimate_cell(entry.figures[task.name].metrics[task.headline], trained=entry.trained_on(task) == "yes")
    if why_not_applicable(needs_of(task.spec), entry.result.model.abilities):
        return BoardCell("n/a")
    return BoardCell("not run")


def chance_cell(task: Task) -> BoardCell:
    chance = task.spec.metrics[task.headline].chance
    return BoardCell("") if chance is None else BoardCell(figure(chance), chance)


def model_free_cell(metric: Metric) -> BoardCell:
    """Of a metric that needs no scores, such as the raters' ceiling."""
    return estimate_cell(Estimate(**estimate(metric.statistic([]))))


def people_on(task: Task) -> People:
    """What is known of people on a task's headline. A figure from the raters' data is computed here."""
    spec = task.spec.metrics[task.headline]
    if not spec.human:
        return People("not measured", BoardCell(""), spec.human_source)
    if spec.human in task.metrics:
        metric = task.metrics[spec.human]
        if not metric.ignores_model:
            return People("not measured", BoardCell(""), spec.human_source)
        figures = model_free_cell(metric)
        source = spec.human_source or describe_metric(task.spec, spec.human)
        return People("measured", figures, source, is_ceiling=metric.spec.kind == "ceiling")
    return People(spec.human_basis or "stated", _number_or_words(spec.human), spec.human_source)


def _number_or_words(text: str) -> BoardCell:
    try:
        value = float(text)
    except ValueError:
        return BoardCell(text)
    return BoardCell(text, value if math.isfinite(value) else None)


def people_cell(task: Task) -> BoardCell:
    """For a table that has one line of text for people."""
    people = people_on(task)
    if people.basis == "not measured":
        return BoardCell(people.basis)
    if people.basis == "predicted" or people.is_ceiling:
        return people.cell._replace(text=f"{people.label}: {people.cell.text}")
    return people.cell


def level_ranks(slug: str, places: Mapping[str, Place]) -> str:
    """Whom an entry is too close to call with, as in `ranks 1, 3-5`."""
    others = places[slug].level_with
    ranks = sorted({places[other].rank for other in others})
    if len(ranks) < 2:
        return f"rank {ranks[0]}" if ranks else "no other model"
    spans = [[rank for _, rank in span] for _, span in groupby(enumerate(ranks), lambda pair: pair[1] - pair[0])]
    if len(spans) > _MOST_RANGES:
        return f"{len(others)} models, from rank {ranks[0]} to {ranks[-1]}"
    return "ranks " + ", ".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)
