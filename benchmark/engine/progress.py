"""Show how far scoring or training has come, on standard error."""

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
    log, done = ProgressLog("Scoring", plan.tokens), 0
    say(f"Scoring {plan.tokens:,} tokens.")
    for step in plan.steps:
        done += step.tokens
        log.update(done)
        yield step


class ProgressLog:
    """A line now and then, with the time that is left. Work `done_before` took none of this run's time."""

    def __init__(self, activity: str, total: int, done_before: int = 0) -> None:
        self._activity, self._total, self._done_before = activity, total, done_before
        self._started = time.monotonic()
        self._due = self._started + _SECONDS_BETWEEN_LOG_LINES / 6

    def update(self, done: int) -> None:
        now = time.monotonic()
        if now >= self._due and done > self._done_before:
            seconds_each = (now - self._started) / (done - self._done_before)
            left = timedelta(seconds=round(seconds_each * (self._total - done)))
            say(f"{self._activity}: {done / self._total:.0%} done, {left} left.")
            self._due = now + _SECONDS_BETWEEN_LOG_LINES
