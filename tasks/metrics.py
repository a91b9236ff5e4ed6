"""Metrics: pure functions of a task's stimuli and their scores. What can be checked without scores is checked first."""

import copy
import math
import re
import statistics as averages
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import statistics
from .design import CANDIDATE, TRUE_CANDIDATE
from .document import Key, Mistake
from .errors import suggest
from .formula import Floats, Formula
from .matching import alike, matches, value_of
from .sources import name_key, plain_label
from .spec import BASELINE_MEASURES, SURPRISAL_MEASURES, TaskSpec
from .statistics import Statistic
from .stimuli import Stimulus

Record = Mapping[str, float]
"""A stimulus's row of the scores table. `score` is higher for what the model expects more."""

_PROBE_COUNTS = {"probe_accuracy": "probe_correct", "position_accuracy": "position_correct"}


class Metric:
    def __init__(self, name: str, task: TaskSpec, factors: Sequence[str], stimuli: Sequence[Stimulus]) -> None:
        self.name, self.spec = name, task.metrics[name]
        self._task, self._factors, self._stimuli = task, factors, stimuli
        self._key: Key = ("metrics", name)
        self._kind: str = self.spec.compute or next(key for key in ("holds", "mean", "top") if getattr(self.spec, key))
        self.is_baseline = self.spec.measure in BASELINE_MEASURES or self._kind in ("ceiling", "position_accuracy")
        self._whole = self
        self._check_needs()
        chosen = matches(stimuli, self.spec.where, factors, (*self._key, "where"))
        self.indices = [index for index, wanted in enumerate(chosen) if wanted]
        """The stimuli that the metric uses."""
        if not self.indices:
            raise Mistake((*self._key, "where"), "no stimulus has all these values at once.")
        if source := self.spec.holds or self.spec.mean:
            self._formula = Formula(source, (*self._key, self._kind), is_claim=self._kind == "holds")
            self._check_cells()
        self.correct = [False] * len(stimuli)
        if self._kind in ("top", "mrr", "f1"):
            wanted = task.correct or {CANDIDATE: [TRUE_CANDIDATE]}
            self.correct = matches(stimuli, wanted, factors, ("correct",))
        self._breakdowns = {", ".join(columns): self._groups(columns) for columns in self.spec.by}
        for indices in (self.indices, *(group for groups in self._breakdowns.values() for group in groups.values())):
            self._check_items(indices)
        self._check_defined()

    @property
    def selection(self) -> tuple[list[int], list[bool], list[list[list[int]]]]:
        """What `where`, `correct` and `by` made of the whole data."""
        whole = self._whole
        return whole.indices, whole.correct, [sorted(groups.values()) for groups in whole._breakdowns.values()]

    def narrowed(self, stimuli: Sequence[Stimulus]) -> "Metric":
        """The same metric on some of its items, which need not have every value that the full data was checked for."""
        whole = self._whole
        items, used = {stimulus.item for stimulus in stimuli}, set(whole.indices)
        kept = [index for index, stimulus in enumerate(whole._stimuli) if stimulus.item in items]
        metric = copy.copy(self)
        metric._stimuli, metric.correct = stimuli, [whole.correct[index] for index in kept]
        metric.indices = [position for position, index in enumerate(kept) if index in used]
        metric._breakdowns = {", ".join(columns): metric._groups(columns) for columns in self.spec.by}
        return metric

    def _check_needs(self) -> None:
        task, kind, measure = self._task, self._kind, self.spec.measure or ""
        needs = {
            "`ratings`": (kind in ("spearman", "pearson", "ceiling") or "rating" in measure, task.ratings),
            "`correct` or `negatives`": (kind in ("top", "mrr", "f1"), task.correct or task.negatives),
            "`response`": (measure in SURPRISAL_MEASURES, task.response),
            "`probe`": (kind in _PROBE_COUNTS, task.probe),
            "`score`": (kind not in _PROBE_COUNTS, task.score),
        }
        for what, (needed, given) in needs.items():
            if needed and not given:
                raise Mistake(self._key, f"the metric '{self.name}' needs the task to have {what}.")

    def _check_defined(self) -> None:
        """Refuse a metric that would be the same, or undefined, for every model."""
        if self._kind == "f1" and len({self.correct[index] for index in self.indices}) < 2:
            raise Mistake(self._key, "F1 needs both correct and wrong candidates.")
        if self._kind == "ceiling" and all(len(self._stimuli[index].ratings) < 2 for index in self.indices):
            raise Mistake(self._key, "a ceiling needs the single ratings, and each text has only one or their mean.")
        if self.spec.per_item and all(len(members) < 2 for members in self._items(self.indices)):
            raise Mistake(self._key, "`per_item` needs items with several texts. Name their column with `item`.")

    def _check_cells(self) -> None:
        key = (*self._key, self._kind)
        known = dict.fromkeys(".".join(stimulus.condition) for stimulus in self._stimuli)
        if not self._factors:
            raise Mistake(key, "a formula compares conditions, and this task has no `conditions`.")
        if len(known) < len({stimulus.condition for stimulus in self._stimuli}):
            raise Mistake(key, "dots in the levels' names make two conditions read alike. Rename the levels.")
        for cell in self._formula.cells:
            if cell not in known:
                reordered = [name for name in known if sorted(name.split(".")) == sorted(cell.split("."))]
                raise Mistake(
                    key,
                    f"there is no condition '{cell}'. Conditions are written {'.'.join(self._factors)}. "
                    + suggest((reordered or [cell])[0], known)
                    + " Put one with a hyphen or other sign in quotes." * bool(re.search(r"[^\w.]", "".join(known))),
                )
        unquoted = re.sub(r"""'[^']*'|"[^"]*\"""", "", (self.spec.holds or self.spec.mean or "").casefold())
        if split := next((name for name in known if re.search(r"\w[-+*/]\w", name) and name in unquoted), None):
            raise Mistake(key, f"{split} is a condition and a calculation. Write '{split}', or put spaces in it.")
        if clash := next((number for number in self._formula.numbers if number in known), None):
            number = clash + ("0" if "." in clash else ".0")
            raise Mistake(key, f"{clash} is a number and a condition. Write '{clash}' or, for the number, {number}.")

    def _groups(self, columns: Sequence[str]) -> dict[str, list[int]]:
        labels: dict[tuple[str, ...], str] = {}
        groups: dict[str, list[int]] = {}
        cells = [
            [value_of(self._stimuli[index], name, self._factors, (*self._key, "by")) for index in self.indices]
            for name in map(name_key, columns)
        ]
        forms = list(map(alike, cells))
        for index, *values in zip(self.indices, *cells, strict=True):
            group = tuple(form(value) for form, value in zip(forms, values, strict=True))
            label = labels.setdefault(group, ", ".join(map(plain_label, values)))
            groups.setdefault(label, []).append(index)
        return dict(sorted(groups.items()))

    def _items(self, indices: Sequence[int]) -> list[list[int]]:
        items: dict[str, list[int]] = {}
        for index in indices:
            items.setdefault(self._stimuli[index].item, []).append(index)
        return list(items.values())

    def _cells(self, members: Sequence[int]) -> list[int]:
        index_of = {".".join(self._stimuli[index].condition): index for index in members}
        return [index_of[cell] for cell in self._formula.cells]

    def _check_items(self, indices: Sequence[int]) -> None:
        narrowed = "where" if self.spec.where else "" if indices is self.indices else "by"
        hint = f" (or `{narrowed}` splits the item up)." if narrowed else "."
        for members in self._items(indices):
            item = f"item {self._stimuli[members[0]].item}"
            if self._kind in ("holds", "mean"):
                try:
                    self._cells(members)
                except KeyError as missing:
                    hint += "" if self._task.item else " If an item has several rows, name its column with `item`."
                    raise Mistake(self._key, f"{item} lacks the condition {missing}{hint}") from None
            elif self._kind in ("top", "mrr"):
                right = sum(self.correct[index] for index in members)
                if right in (0, len(members)):
                    raise Mistake(self._key, f"{item} has no {'wrong' if right else 'correct'} candidate{hint}")
                if right > 1 and self._task.negatives:
                    raise Mistake(
                        self._key, f"{item} has a true response in {right} conditions. Pick one with `where`."
                    )
                if (self.spec.top or 1) >= len(members):
                    raise Mistake(self._key, f"{item} has only {len(members)} candidates, so `top` could not fail.")

    def applies_to(self, records: Sequence[Record]) -> bool:
        return self.spec.measure not in SURPRISAL_MEASURES or self.spec.measure in records[0]

    def statistic(self, records: Sequence[Record], indices: Sequence[int] | None = None) -> Statistic:
        """`records` has a row for each of the task's stimuli, in their order."""
        indices = self.indices if indices is None else indices
        if not indices:
            return Statistic.over([], statistics.mean(np.empty(0)))
        if self._kind in ("holds", "mean", "top", "mrr") or self.spec.per_item:
            credit, ties = self.item_values(records, indices)
            cluster_of = {self._stimuli[index].item: self._stimuli[index].cluster for index in indices}
            values = np.array(list(credit.values()))
            return Statistic.over([cluster_of[item] for item in credit], statistics.mean(values), ties=ties)
        if self._kind in _PROBE_COUNTS:
            indices = [index for index in indices if records[index]["tested_tokens"]]
        elif self._kind == "ceiling":
            indices = [index for index in indices if len(self._stimuli[index].ratings) > 1]
        stimuli = [self._stimuli[index] for index in indices]
        clusters = [stimulus.cluster for stimulus in stimuli]
        if self._kind in _PROBE_COUNTS:
            right, tested = (
                np.array([records[index][column] for index in indices], dtype=float)
                for column in (_PROBE_COUNTS[self._kind], "tested_tokens")
            )
            return Statistic.over(clusters, statistics.ratio(right, tested), n=int(tested.sum()))
        if self._kind == "ceiling":
            names = [f"{stimulus.item} {stimulus.condition}" for stimulus in stimuli]
            weighted = statistics.split_half([s.ratings for s in stimuli], names, median=self._aggregate == "median")
        elif self._kind == "f1":
            correct = np.array([self.correct[index] for index in indices])
            weighted = statistics.best_f1(self._measured(records, indices), correct)
        else:
            weighted = self._correlation(records, indices)
        return Statistic.over(clusters, weighted)

    def item_values(self, records: Sequence[Record], indices: Sequence[int]) -> tuple[dict[str, float], int]:
        """For a metric that is a mean over items: each item's value, and how many of them a tie decided."""
        items = {self._stimuli[members[0]].item: members for members in self._items(indices)}
        if self.spec.per_item:
            # An item whose ratings are all equal has no order to agree with. A model that gives no order earns 0.
            rated = {item: members for item, members in items.items() if np.ptp(self._rated(members)) > 0}
            with np.errstate(all="ignore"):
                found = {item: self._correlation(records, m)(np.ones((1, len(m))))[0] for item, m in rated.items()}
            return {item: float(np.nan_to_num(value)) for item, value in found.items()}, 0
        scores = dict(zip(indices, self._measured(records, indices).tolist(), strict=True))
        if self._kind in ("holds", "mean"):
            table = np.array([[scores[index] for index in self._cells(members)] for members in items.values()])
            values, ties = self._formula.evaluate(table.reshape(len(items), len(self._formula.cells)))
            return dict(zip(items, values.tolist(), strict=True)), ties
        credit, ties = {}, 0
        for item, members in items.items():
            ranked, correct = [scores[index] for index in members], [self.correct[index] for index in members]
            if self.spec.top:
                credit[item] = statistics.top_credit(ranked, correct, self.spec.top)
                ties += 0 < credit[item] < 1
            else:
                credit[item] = statistics.reciprocal_rank(ranked, correct)
                ties += ranked.count(max(s for s, right in zip(ranked, correct, strict=True) if right)) > 1
        return credit, ties

    @property
    def _aggregate(self) -> str:
        return self._task.ratings.aggregate if self._task.ratings else "mean"

    def _rated(self, indices: Sequence[int], aggregate: str | None = None) -> Floats:
        average = averages.median if (aggregate or self._aggregate) == "median" else averages.fmean
        return np.array([average(self._stimuli[index].ratings) for index in indices], dtype=float).round(9)

    def _measured(self, records: Sequence[Record], indices: Sequence[int]) -> Floats:
        measure = self.spec.measure
        if measure in ("mean_rating", "median_rating"):
            return self._rated(indices, measure.removesuffix("_rating"))
        if measure == "length":
            values = np.array([len(self._stimuli[index].text.split()) for index in indices], dtype=float)
        else:
            values = np.array([records[index][measure or "score"] for index in indices], dtype=float)
        return -values if measure and not self.spec.raw else values

    def _correlation(self, records: Sequence[Record], indices: Sequence[int]) -> statistics.Weighted:
        ranked = self._kind == "spearman"
        return statistics.correlation(self._measured(records, indices), self._rated(indices), ranked=ranked)

    def summary(self, records: Sequence[Record]) -> dict[str, Any]:
        """The metric as `result.json` holds it."""
        statistic = self.statistic(records)
        summary = _estimate(statistic)
        if self._kind in ("spearman", "pearson") and not self.spec.per_item:
            summary["p"] = statistics.correlation_p(statistic.value, statistic.n)
        if self.spec.chance is not None:
            summary["chance"] = self.spec.chance
        if self.is_baseline:
            summary["baseline"] = True
        if self._breakdowns:
            summary["by"] = {
                name: {label: _estimate(self.statistic(records, group)) for label, group in groups.items()}
                for name, groups in self._breakdowns.items()
            }
        return summary


def _estimate(statistic: Statistic) -> dict[str, Any]:
    value = statistic.value
    interval = statistic.interval() if math.isfinite(value) else None
    return {
        "value": round(value, 10) if math.isfinite(value) else None,
        "ci": [round(end, 10) for end in interval] if interval else None,
        "n": statistic.n,
        **({"ties": statistic.ties} if statistic.ties else {}),
    }
