"""Show how far scoring has come, on standard error."""

import sys
import time
from collections.abc import Iterator
from datetime import timedelta

from rejoinder.model_adapters import Plan, Step

_SECONDS_BETWEEN_LOG_LINES = 30


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def with_progress(plan: Plan) -> Iterator[Step]:
    """A bar in a terminal, and a line now and then in a job's log."""
    return _bar(plan) if sys.stderr.isatty() else _log(plan)


def _bar(plan: Plan) -> Iterator[Step]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn, TimeRemainingColumn

    columns = ("Scoring", BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), "so far,", TimeRemainingColumn())
    console = Console(stderr=True)
    with Progress(*columns, "left", console=console, speed_estimate_period=300, refresh_per_second=2) as bar:
        tokens = bar.add_task("", total=plan.tokens)
        for step in plan.steps:
            bar.advance(tokens, step.tokens)
            yield step


def _log(plan: Plan) -> Iterator[Step]:
    started = time.monotonic()
    done, due = 0, started + _SECONDS_BETWEEN_LOG_LINES / 6
    say(f"Scoring {plan.tokens:,} tokens.")
    for step in plan.steps:
        done += step.tokens
        now = time.monotonic()
        if now >= due and done:
            left = timedelta(seconds=round((now - started) * (plan.tokens - done) / done))
            say(f"Scoring: {done / plan.tokens:.0%} done, {left} left.")
            due = now + _SECONDS_BETWEEN_LOG_LINES
        yield step
