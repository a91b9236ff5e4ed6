"""Order a task's items from the worst disagreement, with people or with the task's prediction, to the least."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rejoinder.tasks import Metric, Task

from .sections import Entry, by_item, is_correlation, ratings


class Finding(NamedTuple):
    item: str
    agreement: tuple[float, ...]
    """Sorts the worst first."""
    summary: str
    focus: int | None = None
    """The stimulus that the summary is about."""


def worst_first(task: Task, entry: Entry) -> tuple[str, list[Finding]]:
    """A sentence that explains the order, and every item in it. The headline decides what counts as disagreement."""
    metric = task.metrics[task.headline]
    if task.spec.probe:
        rule, found = "First come the items whose tokens the probe gets wrong most.", _probed(task, entry)
    elif formula := metric.spec.holds or metric.spec.mean:
        rule = f"First come the items where {formula} " + ("fails most." if metric.spec.holds else "is lowest.")
        found = _predicted(task, metric, entry)
    elif is_correlation(metric) or metric.spec.compute == "ceiling":
        rule = "First come the items with the widest gap between people's and the model's percentile for a stimulus."
        found = _rated(task, metric, entry)
    else:
        rule, found = "First come the items whose correct candidates rank lowest.", _ranked(task, metric, entry)
    if not task.spec.ranked:
        rule += " This is a control, so neither outcome is a mistake."
    findings = {finding.item: finding for finding in sorted(found, key=lambda finding: finding.agreement)}
    others = [Finding(item, (), "Not counted in the headline") for item in by_item(task) if item not in findings]
    return rule, [*findings.values(), *others]


def _probed(task: Task, entry: Entry) -> Iterator[Finding]:
    for item, members in by_item(task, task.metrics[task.headline].indices).items():
        right, tested = (sum(entry.records[i][key] for i in members) for key in ("probe_correct", "tested_tokens"))
        if tested:
            yield Finding(item, (right / tested,), f"{right} of {tested} tokens right")


def _predicted(task: Task, metric: Metric, entry: Entry) -> Iterator[Finding]:
    values, _ = metric.item_values(entry.records, metric.indices)
    margins = _margins(task, metric, entry)
    for item, value in values.items():
        if not math.isfinite(value):
            yield Finding(item, (math.inf,), "Undefined")
        elif metric.spec.mean:
            yield Finding(item, (value,), f"Value {value:z.3g}")
        else:
            outcome = {0.0: "Fails", 1.0: "Holds"}.get(value, "Tied")
            by = f" by {abs(margins[item]):.3g}" if item in margins and outcome != "Tied" else ""
            yield Finding(item, (value, margins.get(item, 0.0)), outcome + by)


def _margins(task: Task, metric: Metric, entry: Entry) -> dict[str, float]:
    """How far `a > b` is from a tie, or the weakest of several such joined by `and`. Other claims have no margin."""
    claim, differences = metric.spec.holds or "", []
    for part in re.split(r"\band\b", claim):
        match = re.fullmatch(r"([^<>]+)([<>])([^<>]+)", part)
        if not match or re.search(r"\b(or|not)\b", part) or not (_is_whole(match[1]) and _is_whole(match[3])):
            return {}
        higher, lower = (match[1], match[3]) if match[2] == ">" else (match[3], match[1])
        differences.append(f"({higher}) - ({lower})")
    margin = metric.spec.model_copy(update={"holds": None, "mean": f"min({', '.join(differences)})", "by": []})
    spec = task.spec.model_copy(update={"metrics": {metric.name: margin}})
    as_metric = Metric(metric.name, spec, task.factors, task.all_stimuli).narrowed(task.stimuli)
    return as_metric.item_values(entry.records, as_metric.indices)[0]


def _is_whole(side: str) -> bool:
    return side.count("(") == side.count(")") and not side.count("'") % 2 and not side.count('"') % 2


def _rated(task: Task, metric: Metric, entry: Entry) -> Iterator[Finding]:
    items, rated, scores = by_item(task, metric.indices), ratings(task), entry.scores(metric)
    people: dict[int, float] = {}
    model: dict[int, float] = {}
    for pool in items.values() if metric.spec.per_item else [metric.indices]:
        people |= _percentiles(rated, pool)
        model |= _percentiles(scores, pool)
    for item, members in items.items():
        gap, worst = max((abs(model[index] - people[index]), index) for index in members)
        summary = (
            f"Rated {rated[worst]:.3g}: percentile {people[worst]:.0f} for people, {model[worst]:.0f} for the model"
        )
        yield Finding(item, (-gap,), summary, worst)


def _percentiles(values: Sequence[float], indices: Sequence[int]) -> dict[int, float]:
    """Equal values share the middle of their range."""
    pool = np.array([values[index] for index in indices])
    below, up_to = np.sort(pool).searchsorted(pool, "left"), np.sort(pool).searchsorted(pool, "right")
    return dict(zip(indices, (50 * (below + up_to) / len(pool)).tolist(), strict=True))


def _ranked(task: Task, metric: Metric, entry: Entry) -> Iterator[Finding]:
    scores = entry.scores(metric)
    credit = metric.item_values(entry.records, metric.indices)[0] if metric.spec.top else {}
    for item, members in by_item(task, metric.indices).items():
        if not (correct := sorted((i for i in members if metric.correct[i]), key=lambda index: -scores[index])):
            continue
        places = [
            (1 + sum(scores[i] > scores[right] for i in members), sum(scores[i] >= scores[right] for i in members))
            for right in correct
        ]
        shown = " and ".join(str(first) if first == last else f"{first} to {last} (tied)" for first, last in places)
        depth = sum(first + last for first, last in places) / len(places) / len(members)
        behind = max(scores[index] for index in members) - scores[correct[-1]]
        summary = f"Correct candidate{'s' * (len(correct) > 1)} ranked {shown} of {len(members)}"
        yield Finding(item, (credit.get(item, 0.0), -depth, -behind), summary, correct[-1])
