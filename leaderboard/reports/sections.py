"""The runs, regrouped by task: what a report has to show."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from rejoinder.tasks import Metric, Record, Task, TaskError, record

from ..result import ResultError, TaskResult
from ..run_files import TOKENS, Line, Run
from .comparison import load_as_run
from .wording import run_labels

_ROUNDING_PER_TOKEN = 1e-5


@dataclass
class Entry:
    """One run's part in a section."""

    label: str
    run: Run
    result: TaskResult
    records: list[Record] = field(default_factory=list)
    tokens: list[Line] | None = None

    def scores(self, metric: Metric) -> list[float]:
        """What the metric reads of each stimulus, signed so that higher is more expected."""
        measure = metric.spec.measure or ""
        return [-row[measure] if measure in row else row["score"] for row in self.records]


@dataclass
class Section:
    """The runs that did one task on the same items. `task` is None if it can no longer be loaded."""

    name: str
    entries: list[Entry]
    task: Task | None = None
    title: str = ""
    problems: list[str] = field(default_factory=list)

    @property
    def headline(self) -> str:
        return self.entries[0].result.headline

    @property
    def is_control(self) -> bool:
        return bool(self.task and not self.task.spec.ranked)

    @cached_property
    def metrics(self) -> list[str]:
        """Those that any of the runs has, the headline first."""
        names = dict.fromkeys(name for entry in self.entries for name in entry.result.metrics)
        return sorted(names, key=lambda name: name != self.headline)


def sections(runs: Sequence[Run]) -> list[Section]:
    found: dict[tuple[str, str, int], Section] = {}
    for label, run in zip(run_labels(runs), runs, strict=True):
        for name, result in run.result.tasks.items():
            section = found.setdefault((name, result.hash, result.items), Section(name, []))
            section.entries.append(Entry(label, run, result))
    for section in found.values():
        _load(section)
        result = section.entries[0].result
        versions = {digest for name, digest, _ in found if name == section.name}
        marks = {
            "control": section.is_control,
            f"partial, n={result.items}": result.partial,
            f"hash {result.hash[:8]}": len(versions) > 1,
        }
        shown = "; ".join(mark for mark, applies in marks.items() if applies)
        section.title = f"{section.name} ({shown})" if shown else section.name
    names = [name for name, _, _ in found]
    return sorted(found.values(), key=lambda section: names.index(section.name))


def by_item(task: Task, indices: Sequence[int] | None = None) -> dict[str, list[int]]:
    items: dict[str, list[int]] = {}
    for index in range(len(task.stimuli)) if indices is None else indices:
        items.setdefault(task.stimuli[index].item, []).append(index)
    return items


def ratings(task: Task) -> list[float]:
    """Each stimulus's ratings, averaged as the task's metrics do."""
    median = task.spec.ratings and task.spec.ratings.aggregate == "median"
    return [round((statistics.median if median else statistics.fmean)(s.ratings), 9) for s in task.stimuli]


def correct_candidates(task: Task) -> list[bool]:
    """Only the metrics that rank candidates know which are correct, and the headline need not be one."""
    return [any(flags) for flags in zip(*(metric.correct for metric in task.metrics.values()), strict=True)]


def is_correlation(metric: Metric) -> bool:
    return metric.spec.compute in ("spearman", "pearson")


def _load(section: Section) -> None:
    try:
        section.task = task = load_as_run(section.name, [entry.run for entry in section.entries])
    except (ResultError, TaskError) as error:
        section.problems.append(f"{section.name} has no figures or items. {error}")
        return
    for entry in section.entries:
        entry.records = entry.run.records(task)
        _check_headline(task, entry)
        if entry.records and "tokens" in entry.records[0]:
            try:
                entry.tokens = _checked_tokens(task, entry)
            except ResultError as error:
                section.problems.append(f"{entry.label} is shown without token surprisals. {error}")


def _check_headline(task: Task, entry: Entry) -> None:
    """The tables come from `result.json` and the items from `items.jsonl`. They must tell one story."""
    value = task.metrics[task.headline].statistic(entry.records).value
    stated = entry.result.metrics.get(entry.result.headline)
    if stated and (not math.isfinite(value) if stated.value is None else abs(stated.value - value) < 1e-8):
        return
    raise ResultError(f"In {entry.run.folder}, the headline of {task.name} is not what the scores give. Run it again.")


def _checked_tokens(task: Task, entry: Entry) -> list[Line]:
    """No hash ties `tokens.jsonl` to its run, so see that the tokens add up to the scores."""
    lines, method = entry.run.tokens(task), task.method(entry.run.result.model.kind)
    column = "total" if task.spec.response else "score"
    for line, row in zip(lines, entry.records, strict=True):
        try:
            logprobs = line["logprobs"]
            value = -math.fsum(logprobs) if task.spec.response else record(method, [logprobs])["score"]
            fits = abs(value - row[column]) <= _ROUNDING_PER_TOKEN * len(logprobs)
            fits &= len(logprobs) == len([int(end) - int(start) for start, end in line["offsets"]])
        except (KeyError, TypeError, ValueError, ZeroDivisionError):
            fits = False
        if not fits:
            raise ResultError(f"{entry.run.folder / TOKENS} does not match the run's scores. Run it again.")
    return lines
