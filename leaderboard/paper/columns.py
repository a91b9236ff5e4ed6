"""The columns of a table of results: each is one run, or the mean of several."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..reports.wording import run_labels
from ..runs.description import identity
from ..runs.files import Run
from ..runs.labels import labels_of, model_name
from ..runs.result import ResultError


class Column(NamedTuple):
    name: str
    runs: dict[str, Run]
    """By the labels that the sections know them by."""


def columns_of(runs: Sequence[Run], names: Sequence[str] = (), mean_over: str | None = None) -> list[Column]:
    """Runs share a column if they differ only in the number after `mean_over`, or are given one name."""
    labelled = dict(zip(run_labels(runs), runs, strict=True))
    if mean_over is None:
        groups = [(model_name(run), {label: run}) for label, run in labelled.items()]
    else:
        groups = _alike_but_for(mean_over, labelled)
    own_names = labels_of([name for name, _ in groups], [next(iter(members.values())) for _, members in groups])
    if names and len(names) != len(groups):
        raise ResultError(f"Give --name once for each of the {len(groups)} columns, in order: {'; '.join(own_names)}.")
    columns: dict[str, dict[str, Run]] = {}
    for name, (_, members) in zip(names or own_names, groups, strict=True):
        columns.setdefault(name, {}).update(members)
    for name, members in columns.items():
        _check_none_twice(name, list(members.values()))
    return [Column(name, members) for name, members in columns.items()]


def _alike_but_for(word: str, runs: dict[str, Run]) -> list[tuple[str, dict[str, Run]]]:
    numbered = re.compile(rf"[-_.]?(?<![a-z]){re.escape(word)}[-_= ]?\d+", re.IGNORECASE)
    groups: dict[object, tuple[str, dict[str, Run]]] = {}
    for label, run in runs.items():
        name, model = numbered.sub("", model_name(run)), run.result.model
        key = (name, model.kind, model.dtype, *sorted(model.options.items()))
        groups.setdefault(key, (name, {}))[1][label] = run
    if len(groups) == len(runs):
        raise ResultError(
            f"No two of these models have names that differ only in a number after '{word}'. To average any runs, "
            "give them the same --name."
        )
    return list(groups.values())


def _check_none_twice(column: str, runs: Sequence[Run]) -> None:
    seen: dict[object, Run] = {}
    for run in runs:
        earlier = seen.setdefault((run.result.model.id, identity(run.result.model)), run)
        if earlier is not run:
            raise ResultError(
                f"{earlier.folder} and {run.folder} are runs of one model, which would count twice in the mean "
                f"'{column}'. Leave one out."
            )
