"""What every kind of metric shares. A metric is a pure function of a task's stimuli and their records."""

import copy
import math
import statistics as averages
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ..abilities import Ability, ModelKind
from ..definition.document import Key, Mistake
from ..definition.metric_keys import MetricSpec
from ..definition.spec import REGION, TaskSpec
from ..errors import suggest
from ..measures import MEASURES, WRONG_SCORE, Measure, Of
from ..sources import name_key, plain_label
from ..stimuli.building import Stimulus, by_item
from ..stimuli.matching import alike, matches, value_of
from . import statistics
from .bounds import ANY, UP_TO_ZERO, ZERO_TO_ONE, Bounds
from .formula import Floats
from .intervals import estimate_of
from .jackknife import jackknife
from .measures import Record
from .statistics import Scale, Statistic

FIGURES_REVISION = 2
"""Today's definitions. Raise it when the same scores give other figures, so that stored ones are derived afresh."""

METRIC_KINDS: dict[str, type["Metric"]] = {}
"""By `key`. A class enters when it is defined."""

_OPTIONS = ("per_item", "raw", "measure", "average_over")
_KEY_FOR = {Of.RESPONSE: "response", Of.WRONG_CONTEXT: "response", Of.SENTENCE: "text", Of.RATINGS: "ratings"}


class Finding(NamedTuple):
    """What the report's item browser says of one item."""

    item: str
    agreement: tuple[float, ...]
    """Sorts the worst first."""
    summary: str
    focus: int | None = None
    """The stimulus that the summary is about."""


class Metric(ABC):
    """A kind of metric sets `key` and `scale`, and writes `compute`. All else has a default.

    Stimuli are named by their `indices` in `stimuli`, and `records` always has one for each of `stimuli`.
    """

    key: ClassVar[str]
    """How a task file asks for it, as in `compute: KEY`."""
    scale: ClassVar[Scale]
    revision: ClassVar[int] = 1
    """Raise it when a correction changes the figures, so that stored ones are derived afresh."""
    options: ClassVar[tuple[str, ...]] = ("measure",)
    """Which of `per_item`, `raw`, `measure` and `average_over` mean something for it."""
    requires: ClassVar[tuple[tuple[str, ...], ...]] = (("score",),)
    """The task must have one key out of each of these groups."""
    ignores_scores: ClassVar[bool] = False
    ranks_stimuli: ClassVar[bool] = True
    """True if an item's stimuli are best read in the order of their scores."""
    combines_regions: ClassVar[bool] = False
    """True if it knows that the regions of a text are its parts, and not its rivals."""
    is_always_drawn: ClassVar[bool] = False
    """A report draws other metrics only if they have a `chance` or a `human` to be read against."""

    def __init_subclass__(cls) -> None:
        if "key" in vars(cls):
            METRIC_KINDS[cls.key] = cls

    def __init__(self, name: str, task: TaskSpec, factors: Sequence[str], stimuli: Sequence[Stimulus]) -> None:
        self.name = name
        self.spec = task.metrics[name]
        self.task = task
        self.factors = factors
        self.stimuli = stimuli
        self.place: Key = ("metrics", name)
        self.model: ModelKind | None = None
        self.whole = self
        """The metric on all of the task's items, of which this may be a sample."""
        chosen = matches(stimuli, self.spec.where, factors, (*self.place, "where"))
        self.indices = [index for index, wanted in enumerate(chosen) if wanted]
        """The stimuli that the metric uses."""
        if not self.indices:
            raise Mistake((*self.place, "where"), "no stimulus has all these values at once.")
        self.correct = [False] * len(stimuli)
        self.prepare()
        self.breakdowns = self._breakdowns()
        self._check_every_item()

    @classmethod
    def check_definition(cls, name: str, task: TaskSpec) -> None:
        """Refuse what is wrong with the metric `name` before any data is read."""
        spec = task.metrics[name]
        place = ("metrics", name)
        for option in _OPTIONS:
            if getattr(spec, option) and option not in cls.options:
                raise Mistake((*place, option), f"'{option}' has no meaning for this metric. Remove it.")
        if spec.raw and not spec.measure:
            raise Mistake((*place, "raw"), "'raw' has no meaning for this metric. Remove it.")
        if spec.chance is not None and cls.scale is not Scale.NUMBER and abs(spec.chance) > 1:
            raise Mistake((*place, "chance"), "chance is a share, as in 0.5 or 1/3, and not a percentage.")
        if spec.blind and (spec.blind == name or spec.blind not in task.metrics):
            others = [other for other in task.metrics if other != name]
            raise Mistake((*place, "blind"), f"`blind` names another metric. {suggest(spec.blind, others)}")
        chosen = [region for column, values in spec.where.items() if name_key(column) == REGION for region in values]
        if task.scored_regions and not cls.combines_regions and len(chosen) != 1:
            example = f"`where: {{{REGION}: {task.scored_regions[0]}}}`"
            raise Mistake(place, f"the metric '{name}' reads one score for each text. Choose its region: {example}.")
        if task.scored_regions and cls.combines_regions and spec.measured and spec.measured.is_baseline:
            raise Mistake((*place, "measure"), f"'{spec.measure}' is of a whole text, and this task scores regions.")
        if spec.measured and spec.measured.of is Of.WRONG_CONTEXT and name == task.headline:
            raise Mistake((*place, "measure"), "the score after a wrong context is a baseline, and not a headline.")
        required = list(cls.requires)
        if spec.measured and spec.measured.of in _KEY_FOR:
            required.append((_KEY_FOR[spec.measured.of],))
        for keys in required:
            if not any(getattr(task, key) for key in keys):
                if task.prompt and keys == ("score",):
                    advice = "compute accuracy, expected_rating or distance, or use `holds` or `mean`"
                    raise Mistake(place, f"the metric '{name}' is not for a task with a prompt. There, {advice}.")
                listed = " or ".join(f"`{key}`" for key in keys)
                raise Mistake(place, f"the metric '{name}' needs the task to have {listed}.")

    @classmethod
    def needs(cls, spec: MetricSpec) -> tuple[Ability, ...]:
        """What a model must give, beyond what the task needs."""
        return (Ability.RESPONSE_TOKENS,) if spec.measured and spec.measured.of is Of.RESPONSE else ()

    def prepare(self) -> None:  # noqa: B027 (most kinds need nothing)
        """Work out what needs no scores, and raise a `Mistake` if the metric would be the same for every model."""

    def check_item(self, members: Sequence[int], hint: str) -> None:  # noqa: B027
        """Raise a `Mistake` that ends in `hint` if the item with these stimuli cannot be counted."""

    @abstractmethod
    def compute(self, records: Sequence[Record], indices: Sequence[int]) -> Statistic:
        """The metric over the stimuli `indices`. Its interval and its paired test follow from the statistic."""

    def data_read(self) -> list[object]:
        """Whatever else of the data decides the figures, for the task's hash. The order of the rows must not show."""
        return []

    @property
    def null_value(self) -> float | None:
        """What its p is a test of. With None it has no p."""
        return (self.spec.chance or 0.0) if self.scale is Scale.CORRELATION and not self.ignores_scores else None

    def blind_baseline(self) -> float | None:
        """What such a score can earn without the context, if that follows from the items and is more than chance."""
        return None

    def order_of_findings(self) -> str:
        return "The items are in the order of the data."

    def findings(self, records: Sequence[Record]) -> Iterator[Finding]:
        for item in self.items(self.indices):
            yield Finding(item, (), "Counted in the headline")

    def rated_values(self, records: Sequence[Record]) -> dict[int, float]:
        """What a report plots against the ratings, by the stimulus whose ratings go with each value."""
        return dict(zip(self.indices, self.scores(records, self.indices).tolist(), strict=True))

    @property
    def formula_text(self) -> str:
        return ""

    @property
    def chance_in_groups(self) -> float | None:
        """None if the groups of a breakdown may differ in it."""
        return self.spec.chance

    @property
    def is_baseline(self) -> bool:
        return self.ignores_scores or bool(self.spec.measured and self.spec.measured.is_baseline)

    @property
    def ignores_model(self) -> bool:
        """True if it needs no records at all. A probe's baseline still depends on the model's tokens."""
        return self.is_baseline and not self.task.probe

    @property
    def multiplies_by_tokens(self) -> bool:
        """True if it asks for totals, and the records hold means."""
        if self.spec.measure != "total_logprob" or self.task.score is None:
            return False
        assert self.model, "what a record holds depends on the kind of model, so use `for_model`"
        return self.task.score.method(self.model).is_per_token

    @property
    def score_bounds(self) -> Bounds:
        """What the measured values lie between: for this kind of model or, before `for_model`, for any."""
        if self.task.prompt:
            return ZERO_TO_ONE
        measures = self.measures_read()
        return UP_TO_ZERO if measures and all(measure.is_a_logprob for measure in measures) else ANY

    def measures_read(self) -> list[Measure]:
        """What may be measured. A pair scorer's own number is no measure."""
        if self.spec.measured:
            return [self.spec.measured]
        scoring = self.task.score
        has_tokens = self.task.text or (self.model and Ability.RESPONSE_TOKENS in self.model.gives)
        if not (scoring and has_tokens):
            return []
        methods = [scoring.method(self.model)] if self.model else [scoring.causal, scoring.masked]
        return [MEASURES[method.measure or "total_logprob"] for method in methods]

    def can_read(self, records: Sequence[Record]) -> bool:
        """False for the wrong-context baseline of a run that has no such scores."""
        is_of_wrong_contexts = self.spec.measured is not None and self.spec.measured.of is Of.WRONG_CONTEXT
        return not is_of_wrong_contexts or WRONG_SCORE in records[0]

    def for_model(self, model: ModelKind) -> Self:
        """The metric as it reads the records of this kind of model."""
        metric = copy.copy(self)
        metric.model = model
        return metric

    def items(self, indices: Sequence[int]) -> dict[str, list[int]]:
        return by_item(self.stimuli, indices)

    def over_stimuli(self, indices: Sequence[int], weighted: statistics.Weighted, **counts: int) -> Statistic:
        """A statistic that has an observation for each of `indices`."""
        clusters = [self.stimuli[index].cluster_key for index in indices]
        return Statistic.over(clusters, weighted, scale=self.scale, **counts)

    def mean_over_items(self, values: dict[str, float], indices: Sequence[int], ties: int = 0) -> Statistic:
        member_of = {self.stimuli[index].item: index for index in indices}
        mean = statistics.mean(np.array(list(values.values())))
        return self.over_stimuli([member_of[item] for item in values], mean, ties=ties)

    def ratings(self, indices: Sequence[int], aggregate: str | None = None) -> Floats:
        """Each stimulus's ratings, averaged in the task's way unless `aggregate` names another."""
        if aggregate is None and self.task.ratings:
            aggregate = self.task.ratings.aggregate
        average = averages.median if aggregate == "median" else averages.fmean
        return np.array([average(self.stimuli[index].ratings) for index in indices], dtype=float).round(9)

    def scores(self, records: Sequence[Record], indices: Sequence[int]) -> Floats:
        """What the model gave each stimulus, signed so that higher is more expected."""
        measure, values = self.spec.measured, _Values(self, records, indices)
        return np.asarray(measure.directed(values)) if measure and not measure.is_baseline else values["score"]

    def measured(self, records: Sequence[Record], indices: Sequence[int]) -> Floats:
        """What the metric reads of each stimulus: the model's score, or the baseline that `measure` names."""
        measure, values = self.spec.measured, _Values(self, records, indices)
        if measure is None:
            return values["score"]
        return np.asarray(measure.formula(values) if self.spec.raw else measure.directed(values))

    def statistic(self, records: Sequence[Record], indices: Sequence[int] | None = None) -> Statistic:
        """Over all the stimuli that the metric uses, unless `indices` names some of them."""
        if indices is None:
            indices = self.indices
        if not indices:
            return Statistic.over([], statistics.mean(np.empty(0)))
        return self.compute(records, indices)

    def summary(self, records: Sequence[Record]) -> dict[str, Any]:
        """The metric as `result.json` holds it."""
        null = self.null_value
        summary = estimate(self.statistic(records), null)
        if self.spec.chance is not None:
            summary["chance"] = self.spec.chance
        if (blind := self.blind_baseline()) is not None:
            summary["blind"] = blind
        if self.is_baseline:
            summary["baseline"] = True
        if self.revision > 1:
            summary["revision"] = self.revision
        for columns, groups in self.breakdowns.items():
            summary.setdefault("by", {})[columns] = {
                label: estimate(self.statistic(records, group), null) for label, group in groups.items()
            }
        return summary

    def narrowed(self, stimuli: Sequence[Stimulus]) -> Self:
        """The same metric on some of its items, which need not have every value that the full data was checked for."""
        whole = self.whole
        items = {stimulus.item for stimulus in stimuli}
        used = set(whole.indices)
        kept = [index for index, stimulus in enumerate(whole.stimuli) if stimulus.item in items]
        metric = copy.copy(self)
        metric.stimuli = stimuli
        metric.correct = [whole.correct[index] for index in kept]
        metric.indices = [position for position, index in enumerate(kept) if index in used]
        metric.breakdowns = metric._breakdowns()
        return metric

    def _breakdowns(self) -> dict[str, dict[str, list[int]]]:
        return {", ".join(columns): self._groups(columns) for columns in self.spec.by}

    def _groups(self, columns: Sequence[str]) -> dict[str, list[int]]:
        cells = [
            [value_of(self.stimuli[index], name, self.factors, (*self.place, "by")) for index in self.indices]
            for name in map(name_key, columns)
        ]
        forms = [alike(column) for column in cells]
        members: dict[tuple[str, ...], list[int]] = {}
        spellings: dict[tuple[str, ...], set[str]] = {}
        for index, *values in zip(self.indices, *cells, strict=True):
            group = tuple(form(value) for form, value in zip(forms, values, strict=True))
            members.setdefault(group, []).append(index)
            spellings.setdefault(group, set()).add(", ".join(map(plain_label, values)))
        # Of a label's spellings, the choice must not depend on the order of the rows.
        groups: dict[str, list[int]] = {}
        for group, indices in members.items():
            groups.setdefault(min(spellings[group]), []).extend(indices)
        return dict(sorted(groups.items()))

    def _check_every_item(self) -> None:
        split_by_where = " (or `where` splits the item up)."
        hint = split_by_where if self.spec.where else "."
        if self.task.items_are_row_numbers:
            hint += " If an item has several rows, name its column with `item`. `rows_per_item` under `data` makes one."
        for members in self.items(self.indices).values():
            self.check_item(members, hint)
        for groups in self.breakdowns.values():
            for group in groups.values():
                for members in self.items(group).values():
                    self.check_item(members, split_by_where if self.spec.where else " (or `by` splits the item up).")


@dataclass
class _Values:
    """What a measure's formula reads of some stimuli."""

    metric: Metric
    records: Sequence[Record]
    indices: Sequence[int]

    def __getitem__(self, name: str) -> Floats:
        metric = self.metric
        if name == "words":
            return np.array([len(metric.stimuli[index].text.split()) for index in self.indices], dtype=float)
        if name.endswith("_rating"):
            return metric.ratings(self.indices, name.removesuffix("_rating"))
        if name == "logprob" and metric.task.score:
            assert metric.model, "what a record holds depends on the kind of model, so use `for_model`"
            return np.asarray(metric.task.score.method(metric.model).logprob_in(self))
        return np.array([self.records[index][name] for index in self.indices], dtype=float)


class ItemMean(Metric):
    """A metric that gives each item a value, and averages those. Such a kind writes `item_values` alone."""

    @abstractmethod
    def item_values(self, records: Sequence[Record], indices: Sequence[int]) -> tuple[dict[str, float], int]:
        """Each item's value, and how many of them a tie decided."""

    def compute(self, records: Sequence[Record], indices: Sequence[int]) -> Statistic:
        values, ties = self.item_values(records, indices)
        return self.mean_over_items(values, indices, ties)

    def order_of_findings(self) -> str:
        return f"First come the items where {self.formula_text or self.name} is lowest."

    def findings(self, records: Sequence[Record]) -> Iterator[Finding]:
        values, _ = self.item_values(records, self.indices)
        for item, value in values.items():
            if math.isfinite(value):
                yield Finding(item, (value,), f"Value {value:z.3g}")
            else:
                yield Finding(item, (math.inf,), "Undefined")


def estimate(statistic: Statistic, null: float | None = None) -> dict[str, Any]:
    """A statistic's value, interval and counts, as `result.json` holds them, and its p against a `null` value."""
    figures = estimate_of(jackknife(statistic), null) | {"n": statistic.n}
    if statistic.ties:
        figures["ties"] = statistic.ties
    return figures
