"""Say how much work a run would be, by planning all of it and timing a little."""

import time
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from tabulate import tabulate

from rejoinder.model_adapters import Adapter, Request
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

    def tokens(some: Sequence[Task]) -> int:
        count = 0
        for start, group in by_start(some, model).items():
            adapter = model.starting_with(start)
            wanted = list(dict.fromkeys(all_requests(group, model.abilities)))
            cached = model.cache(start).read(wanted)
            count += adapter.plan([request for request in wanted if request not in cached]).tokens
        return count

    rows: list[dict[str, Any]] = []
    with naming_the_item(tasks, model):
        for task in tasks:
            work = tokens([task])
            items = task.item_count
            seconds = None
            if isinstance(task.kind, ScoredTask):
                sample = all_requests([task.limited(min(_ITEMS_TO_TIME, items))], model.abilities)
                seconds = work * _seconds_per_token(model.starting_with(start_of(task, model)), sample) if work else 0
            rows.append(
                {"task": task.name, "items": items, "stimuli": len(task.stimuli), "tokens": work, "seconds": seconds}
            )
        pooled = tokens(tasks)
    total = {key: sum(row[key] or 0 for row in rows) for key in ("items", "stimuli", "tokens", "seconds")}
    seconds = total["seconds"] * pooled / max(1, total["tokens"])
    return [*rows, {"task": "all, sharing work", **total, "tokens": pooled, "seconds": seconds}]


def _seconds_per_token(adapter: Adapter, requests: Sequence[Request]) -> float:
    steps = adapter.plan(list(dict.fromkeys(requests))).steps
    started, done = time.perf_counter(), 0
    for step in steps:
        done += step.tokens
        if time.perf_counter() - started > _SECONDS_TO_TIME:
            break
    return (time.perf_counter() - started) / max(1, done)


def estimate_table(rows: Sequence[dict[str, Any]]) -> str:
    cells = [
        (
            row["task"],
            *(f"{row[key]:,}" for key in ("items", "stimuli", "tokens")),
            "not estimated" if row["seconds"] is None else str(timedelta(seconds=round(row["seconds"]))),
        )
        for row in rows
    ]
    headers = ("Task", "Items", "Stimuli", "Tokens to run", "Time")
    return tabulate(cells, headers, disable_numparse=True, colalign=("left", *["right"] * 4))
