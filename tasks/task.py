"""A task with its stimuli built and its metrics checked."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from .abilities import CAUSAL, Ability, ModelKind, why_not_applicable
from .definition.document import Mistake
from .definition.spec import TaskSpec
from .errors import TaskError
from .identity import figures_hash, scoring_hash, wrong_contexts_hash
from .kinds import TaskKind, kind_of_task
from .metrics.measures import Record
from .metrics.metric import Metric
from .metrics.registry import build_metrics, check_metrics, kind_of_metric
from .preparation import Preparation
from .stimuli.added_factors import regions_together
from .stimuli.building import Stimulus, sampled_items


def needs_of(spec: TaskSpec) -> tuple[Ability, ...]:
    """What a model must give to get the task's headline. This reads no data."""
    headline = kind_of_metric(spec.headline, spec)
    return (*kind_of_task(spec).needs, *headline.needs(spec.metrics[spec.headline]))


@dataclass(frozen=True)
class Task:
    name: str
    path: Path
    spec: TaskSpec
    kind: TaskKind
    factors: tuple[str, ...]
    all_stimuli: list[Stimulus]
    data_hashes: dict[str, str]
    metrics: dict[str, Metric]
    preparation: Preparation | None = None
    sample: frozenset[str] | None = None
    """The items that a limited run scores."""

    @cached_property
    def stimuli(self) -> list[Stimulus]:
        """All the stimuli, or those of the `sample`."""
        if self.sample is None:
            return self.all_stimuli
        return [stimulus for stimulus in self.all_stimuli if stimulus.item in self.sample]

    @cached_property
    def whole_texts(self) -> list[Stimulus]:
        """As `stimuli`, but a text whose regions are scored stands once, with all their spans and no `region` level."""
        return regions_together(self.stimuli) if self.spec.scored_regions else self.stimuli

    @property
    def is_partial(self) -> bool:
        return len(self.stimuli) < len(self.all_stimuli)

    @property
    def item_count(self) -> int:
        return len({stimulus.item for stimulus in self.stimuli})

    @property
    def headline(self) -> str:
        return self.spec.headline

    @cached_property
    def scoring_hash(self) -> str:
        """The identity of what is scored: every stimulus, and the way of scoring it."""
        return scoring_hash(self.spec, self.factors, self.all_stimuli)

    @cached_property
    def wrong_contexts_hash(self) -> str | None:
        """Kept out of `scoring_hash`, so that a change of clusters costs a run only its baseline."""
        return wrong_contexts_hash(self.all_stimuli)

    @cached_property
    def hash(self) -> str:
        """The identity of the figures: what is scored, and the metrics, ratings, clusters and groups."""
        return figures_hash(self.scoring_hash, self.spec, self.all_stimuli, self.metrics)

    @cached_property
    def headline_hash(self) -> str:
        """As `hash`, but blind to the other metrics."""
        return figures_hash(
            self.scoring_hash, self.spec, self.all_stimuli, {self.headline: self.metrics[self.headline]}
        )

    def limited(self, items: int | None) -> "Task":
        """The task on a seeded sample of so many whole items, or on all of them for None."""
        if items is None:
            return self.on_items(None)
        return self.on_items(sampled_items([stimulus.item for stimulus in self.all_stimuli], items, "limit"))

    def on_items(self, items: Collection[str] | None) -> "Task":
        sample = replace(self, sample=None if items is None else frozenset(items))
        if not sample.is_partial and not self.is_partial:
            return self
        return replace(sample, metrics={name: metric.narrowed(sample.stimuli) for name, metric in self.metrics.items()})

    def with_metrics_of(self, other: TaskSpec) -> "Task":
        """These stimuli under the metrics of another definition, such as the one that an earlier result holds."""
        changes: dict[str, Any] = {"metrics": other.metrics, "correct": other.correct}
        if self.spec.ratings and other.ratings:
            changes["ratings"] = other.ratings
        spec = self.spec.model_copy(update=changes)
        if spec == self.spec:
            return self
        try:
            check_metrics(spec)
            metrics = build_metrics(spec, self.factors, self.all_stimuli)
        except Mistake as mistake:
            raise TaskError(f"{self.name}: {mistake}") from None
        return replace(self, spec=spec, metrics=metrics, sample=None).on_items(self.sample)

    def with_keys(self, changes: Mapping[str, Any]) -> "Task":
        """The same stimuli, with other keys for how they are scored."""
        spec = self.spec.model_copy(update=changes)
        return replace(self, spec=spec, kind=kind_of_task(spec))

    def conditions(self, stimulus: Stimulus) -> dict[str, str]:
        return dict(zip(self.factors, stimulus.condition, strict=True))

    def place(self, stimulus: Stimulus) -> str:
        """Names a stimulus in a message."""
        return f"{self.name}, {stimulus.label}"

    @cached_property
    def stimulus_ids(self) -> list[dict[str, Any]]:
        """What names each of `stimuli` in a run's files, without its text."""
        all_ids = []
        for stimulus in self.stimuli:
            ids = {"task": self.name, "item": stimulus.item, "conditions": self.conditions(stimulus)}
            if self.spec.items_are_row_numbers:
                ids["key"] = stimulus.item_key
            all_ids.append(ids)
        return all_ids

    def metrics_for(self, model: ModelKind) -> dict[str, Metric]:
        """Those that a model of this kind has the scores for."""
        return {
            name: metric.for_model(model)
            for name, metric in self.metrics.items()
            if why_not_applicable(metric.needs(metric.spec), model) is None
        }

    def headline_for(self, model: ModelKind) -> Metric:
        return self.metrics[self.headline].for_model(model)

    def summarize(self, records: Sequence[Record], model: ModelKind = CAUSAL) -> dict[str, dict[str, Any]]:
        """Every metric as `result.json` holds it. `records` has one for each of `stimuli`, from a `model`."""
        metrics = self.metrics_for(model).items()
        summaries = {name: metric.summary(records) for name, metric in metrics if metric.can_read(records)}
        for name, summary in summaries.items():
            human = self.spec.metrics[name].human
            if human in summaries:
                summary["human"] = summaries[human]["value"]
                if self.spec.metrics[human].kind == "ceiling":
                    summary["human_is_ceiling"] = True
            elif human:
                summary["human"] = _number_or_text(human)
            blind = self.spec.metrics[name].blind
            if blind in summaries:
                summary["blind"] = summaries[blind]["value"]
        return summaries


def _number_or_text(text: str) -> float | str:
    try:
        return float(text) if math.isfinite(float(text)) else text
    except ValueError:
        return text
