"""Say how much work a run would be, by planning all of it and timing a little."""

import time
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from tabulate import tabulate

from rejoinder.model_adapters import Adapter, Request
from rejoinder.tasks import Task

from .cached_model import CachedModel
from .score_table import Refusals, all_requests, naming_the_item
from .selection import Selection

_ITEMS_TO_TIME = 20
_SECONDS_TO_TIME = 1.5


def estimate(model: CachedModel, selection: Selection) -> list[dict[str, Any]]:
    """A row for each task by itself, then one for all together. Cached scores are not counted."""
    tasks, _ = selection.applicable(model.abilities)
    tasks = Refusals(model, may_be_left_out=selection.is_everything).others_of(tasks)

    def work(some: Sequence[Task]) -> dict[str, int]:
        wanted = all_requests(some, model.abilities)
        known = model.known(wanted)
        plan = adapter.plan([request for request in wanted if request not in known])
        return {"tokens": plan.tokens} if plan.calls is None else {"tokens": plan.tokens, "requests": plan.calls}

    adapter = model.adapter
    # A server is not timed, since its requests may cost money.
    is_served = model.description.engine == "served"
    rows: list[dict[str, Any]] = []
    with naming_the_item(tasks, model):
        for task in tasks:
            row: dict[str, Any] = {"task": task.name, "items": task.item_count, "stimuli": len(task.stimuli)}
            row |= work([task]) | {"seconds": None}
            if not is_served:
                sample = all_requests([task.limited(min(_ITEMS_TO_TIME, task.item_count))], model.abilities)
                row["seconds"] = row["tokens"] * _seconds_per_token(adapter, sample) if row["tokens"] else 0
            rows.append(row)
        pooled = work(tasks)
    total = {key: sum(row[key] or 0 for row in rows) for key in ("items", "stimuli", "tokens", "seconds")}
    seconds = None if is_served else total["seconds"] * pooled["tokens"] / max(1, total["tokens"])
    return [*rows, {"task": "all, sharing work", **total, **pooled, "seconds": seconds}]


def _seconds_per_token(adapter: Adapter, requests: Sequence[Request]) -> float:
    steps = adapter.plan(requests).steps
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
            str(timedelta(seconds=round(row["seconds"]))),
        )
        for row in rows
    ]
    return _table(cells, ("Task", "Items", "Stimuli", "Tokens to run", "Time"))


def _table(cells: Sequence[Sequence[str]], headers: Sequence[str]) -> str:
    return tabulate(cells, headers, disable_numparse=True, colalign=("left", *["right"] * 4))
