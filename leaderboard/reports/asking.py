"""What a model says when it is asked, beside what its probabilities say of the same items."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from rejoinder.tasks import Statistic, Stimulus, Task, estimate

from ..comparison.paired import Tested, difference, jackknife
from ..runs.description import have_same_weights
from ..runs.result import Estimate
from .sections import ScoredRun, TaskSection


class AskedAndRead(NamedTuple):
    asking_task: str
    reading_task: str
    label: str
    """Of the run that was asked."""
    asked: Estimate | None = None
    read: Estimate | None = None
    gain: Tested | None = None
    """Asked minus read."""
    why_not: str = ""


def asked_and_read(parts: Sequence[TaskSection]) -> Iterator[AskedAndRead]:
    for section in parts:
        if section.task and section.task.spec.same_items_as:
            for entry in section.entries:
                yield _side_by_side(section.task, entry, section.task.spec.same_items_as, parts)


def _side_by_side(asking: Task, asked: ScoredRun, name: str, parts: Sequence[TaskSection]) -> AskedAndRead:
    row = AskedAndRead(asking.name, name, asked.label)
    readings = [
        (section.task, entry)
        for section in parts
        for entry in section.entries
        if section.name == name and section.task and _is_same_model(entry, asked)
    ]
    if not readings:
        if name in asked.run.result.not_applicable:
            return row._replace(why_not=f"This model cannot do {name}.")
        return row._replace(why_not=f"No run of this model here has {name}.")
    # The same run's, if it has both.
    reading, read = min(readings, key=lambda found: found[1].run is not asked.run)
    shared = _rows(asking.stimuli) & _rows(reading.stimuli)
    ours, theirs = _whole_items(asking, shared), _whole_items(reading, shared)
    if not ours or _rows(asking.stimuli[i] for i in ours) != _rows(reading.stimuli[i] for i in theirs):
        return row._replace(why_not="The two tasks do not have the same rows of data.")
    first, second = _headline(asking, asked, ours), _headline(reading, read, theirs)
    can_be_paired = first.clusters == second.clusters and first.scale is second.scale
    return row._replace(
        asked=Estimate(**estimate(first)),
        read=Estimate(**estimate(second)),
        gain=difference(jackknife(first), jackknife(second)) if can_be_paired else None,
    )


def _is_same_model(one: ScoredRun, other: ScoredRun) -> bool:
    return one.run is other.run or have_same_weights(one.run.result.model, other.run.result.model)


def _row_of(stimulus: Stimulus) -> str:
    return json.dumps(stimulus.row, sort_keys=True)


def _rows(stimuli: Iterable[Stimulus]) -> set[str]:
    return set(map(_row_of, stimuli))


def _whole_items(task: Task, rows: Collection[str]) -> list[int]:
    """The headline's stimuli, of the items that have no other rows than these."""
    headline = task.metrics[task.headline]
    items = headline.items(headline.indices).values()
    return [i for members in items if all(_row_of(task.stimuli[i]) in rows for i in members) for i in members]


def _headline(task: Task, entry: ScoredRun, indices: Sequence[int]) -> Statistic:
    return task.headline_for(entry.model).statistic(entry.records, indices)
