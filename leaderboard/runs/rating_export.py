"""A run as a table with a row for each rater's answer, which is what a mixed-effects model takes."""

import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rejoinder.tasks import FLAWS, RaterAnswer, Stimulus, Task, TaskError, answers_to, by_item, by_question, name_key

from .export import ExportRow, described, id_columns
from .files import Run
from .result import ResultError

_ANSWER_COLUMNS = ("rater", "rating", "rating_column")


class _Rated(NamedTuple):
    """What people rated: one text, or an item in all its conditions."""

    stimuli: list[Stimulus]
    columns: ExportRow


def rating_rows(run: Run) -> Iterator[ExportRow]:
    """Each answer is there once. Tasks without ratings give no rows."""
    for name in run.result.tasks:
        try:
            task = run.task(name)
        except (TaskError, ResultError):
            definition = run.result.tasks[name].definition
            if definition is None or "ratings" in definition:
                raise
            continue
        yield from _rows_of_task(run, task)


def _rows_of_task(run: Run, task: Task) -> Iterator[ExportRow]:
    spec = task.spec.ratings
    if spec is None:
        return
    units = list(
        _rated_items(run, task) if task.spec.rates_whole_items or task.spec.prompt else _rated_texts(run, task)
    )
    answers = [list(answers_to(unit.stimuli[0], spec)) for unit in units]
    has_lists = any(answer.is_listed for given in answers for answer in given)
    columns_are_raters = not spec.rater and len(spec.columns) > 1 and not has_lists
    if not spec.rater and not columns_are_raters:
        warnings.warn(f"{task.name}: the data does not say who gave each rating, so `rater` is empty.", stacklevel=2)
    left_out = {name_key(column) for column in (*spec.columns, *spec.counts)} | _columns_of_conditions(units)
    for unit, given in zip(units, answers, strict=True):
        # A factor may have one of our names.
        known = {f"factor_{name}" if name in _ANSWER_COLUMNS else name: cell for name, cell in unit.columns.items()}
        for answer in given:
            own: ExportRow = {"rater": answer.column if columns_are_raters else answer.rater, "rating": answer.rating}
            if len(spec.columns) > 1 and not columns_are_raters:
                own["rating_column"] = answer.column
            yield known | own | _sheet(answer, left_out)


def _rated_texts(run: Run, task: Task) -> Iterator[_Rated]:
    for stimulus, record in zip(task.stimuli, run.records(task), strict=True):
        # Nobody rated the negatives, which only share the true response's row.
        if not task.spec.negatives or task.conditions(stimulus)["candidate"] == "true":
            yield _Rated([stimulus], described(run, task, stimulus) | dict(record))


def _rated_items(run: Run, task: Task) -> Iterator[_Rated]:
    """The conditions' scores stand side by side, since a row for each would count every answer several times."""
    records = run.records(task)
    metrics = task.metrics_for(run.result.model.abilities)
    contrasts = {name: metric.rated_values(records) for name, metric in metrics.items() if metric.spec.contrast}
    for item, members in by_item(task.stimuli).items():
        for indices in _rated_together(task, members):
            stimuli = [task.stimuli[index] for index in indices]
            ratings = stimuli[0].ratings
            columns = id_columns(run, task.name, item, _shared_levels(task, stimuli))
            columns |= {"cluster": stimuli[0].cluster, "mean_rating": sum(ratings) / len(ratings)}
            for name, values in contrasts.items():
                columns |= {f"contrast_{name}": values[index] for index in indices if index in values}
            for index, stimulus in zip(indices, stimuli, strict=True):
                condition = stimulus.condition[-1] if task.spec.prompt else ".".join(stimulus.condition)
                columns[f"score_{condition}"] = records[index]["score"]
            for flaw in FLAWS:
                count = sum(records[index].get(flaw, 0) for index in indices)
                if count:
                    columns[flaw] = count
            yield _Rated(stimuli, columns)


def _rated_together(task: Task, members: Sequence[int]) -> list[list[int]]:
    """Out of one item's stimuli: the options of each question, or else the texts that have the same ratings."""
    if task.spec.prompt:
        return by_question(task.stimuli, members)
    rated_alike: dict[tuple[float, ...], list[int]] = {}
    for index in members:
        rated_alike.setdefault(tuple(sorted(task.stimuli[index].ratings)), []).append(index)
    return list(rated_alike.values())


def _shared_levels(task: Task, stimuli: Sequence[Stimulus]) -> dict[str, str]:
    first, *others = map(task.conditions, stimuli)
    return {factor: level for factor, level in first.items() if all(other[factor] == level for other in others)}


def _columns_of_conditions(units: Sequence[_Rated]) -> set[str]:
    """Those that differ between the rows of an item which was rated as a whole."""
    return {
        column
        for unit in units
        for other in unit.stimuli[1:]
        for column, cell in unit.stimuli[0].row.items()
        if other.row.get(column, cell) != cell
    }


def _sheet(answer: RaterAnswer, left_out: set[str]) -> ExportRow:
    cells = answer.row.items()
    return {f"data_{column}": cell for column, cell in cells if isinstance(cell, str) and column not in left_out}
