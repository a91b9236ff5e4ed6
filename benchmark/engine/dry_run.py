"""Say how much work a run would be, by planning all of it and timing a little."""

import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

from tabulate import tabulate

from rejoinder.model_adapters import Adapter, Plan, Request
from rejoinder.tasks import ScoredTask, Task

from .cached_model import CachedModel
from .score_table import all_requests, by_start, naming_the_item
from .selection import Selection
from .start_tokens import start_of

_ITEMS_TO_TIME = 20
_SECONDS_TO_TIME = 1.5


def estimate(model: CachedModel, selection: Selection) -> list[dict[str, Any]]:
    """A row for each task by itself, then one for all together. Cached scores are not counted."""
    tasks, _ = selection.applicable(model.abilities)

    def plans(some: Sequence[Task]) -> Iterator[Plan]:
        for start, group in by_start(some, model).items():
            adapter = model.starting_with(start)
            wanted = list(dict.fromkeys(all_requests(group, model.abilities)))
            cached = model.cache(start).read(wanted)
            yield adapter.plan([request for request in wanted if request not in cached])

    def work(some: Sequence[Task]) -> dict[str, int]:
        made = list(plans(some))
        counts = {"tokens": sum(plan.tokens for plan in made)}
        if is_served:
            counts["requests"] = sum(plan.calls or 0 for plan in made)
        return counts

    # A server is not timed, since its requests may cost money.
    is_served = model.description.engine == "served"
    rows: list[dict[str, Any]] = []
    with naming_the_item(tasks, model):
        for task in tasks:
            row: dict[str, Any] = {"task": task.name, "items": task.item_count, "stimuli": len(task.stimuli)}
            row |= work([task]) | {"seconds": None}
            if isinstance(task.kind, ScoredTask) and not is_served:
                sample = all_requests([task.limited(min(_ITEMS_TO_TIME, task.item_count))], model.abilities)
                adapter = model.starting_with(start_of(task, model))
                row["seconds"] = row["tokens"] * _seconds_per_token(adapter, sample) if row["tokens"] else 0
            rows.append(row)
        pooled = work(tasks)
    total = {key: sum(row[key] or 0 for row in rows) for key in ("items", "stimuli", "tokens", "seconds")}
    seconds = None if is_served else total["seconds"] * pooled["tokens"] / max(1, total["tokens"])
    return [*rows, {"task": "all, sharing work", **total, **pooled, "seconds": seconds}]


def _seconds_per_token(adapter: Adapter, requests: Sequence[Request]) -> float:
    steps = adapter.plan(list(dict.fromkeys(requests))).steps
    started, done = time.perf_counter(), 0
    for step in steps:
        done += step.tokens
        if time.perf_counter() - started > _SECONDS_TO_TIME:
            break
    return (time.perf_counter() - started) / max(1, done)


def estimate_table(rows: Sequence[dict[str, Any]]) -> str:
    if "requests" in rows[0]:
        counts = [
            (row["task"], *(f"{row[key]:,}" for key in ("items", "stimuli", "requests", "tokens"))) for row in rows
        ]
        return _table(counts, ("Task", "Items", "Stimuli", "Requests", "Tokens, about"))
    cells = [
        (
            row["task"],
            *(f"{row[key]:,}" for key in ("items", "stimuli", "tokens")),
            "not estimated" if row["seconds"] is None else str(timedelta(seconds=round(row["seconds"]))),
        )
        for row in rows
    ]
    return _table(cells, ("Task", "Items", "Stimuli", "Tokens to run", "Time"))


def _table(cells: Sequence[Sequence[str]], headers: Sequence[str]) -> str:
    return tabulate(cells, headers, disable_numparse=True, colalign=("left", *["right"] * 4))
