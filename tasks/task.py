"""A task with its stimuli built and its metrics checked."""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from .metrics import Metric, Record
from .sources import NAMED
from .spec import Method, TaskSpec
from .stimuli import Stimulus, sampled_items

# Rewording these, or moving the data file, changes no number.
_NOT_HASHED: dict[str, Any] = {
    **dict.fromkeys(("extends", "name", "description", "example", "citation", "licence", "corpus", "data"), True),
    "metrics": {"__all__": {"description", "human"}},
}


@dataclass(frozen=True)
class Task:
    name: str
    path: Path
    spec: TaskSpec
    factors: tuple[str, ...]
    all_stimuli: list[Stimulus]
    data_hashes: dict[str, str]
    metrics: dict[str, Metric]
    limit: int | None = None

    @cached_property
    def stimuli(self) -> list[Stimulus]:
        """All the stimuli or, under a `limit`, those of a seeded sample of whole items."""
        if self.limit is None:
            return self.all_stimuli
        chosen = sampled_items([stimulus.item for stimulus in self.all_stimuli], self.limit, "limit")
        return [stimulus for stimulus in self.all_stimuli if stimulus.item in chosen]

    @property
    def is_partial(self) -> bool:
        return len(self.stimuli) < len(self.all_stimuli)

    @property
    def headline(self) -> str:
        return next((name for name, metric in self.spec.metrics.items() if metric.headline), next(iter(self.metrics)))

    @cached_property
    def hash(self) -> str:
        """Covers the definition and every stimulus, so equal hashes mean comparable numbers."""
        digest = hashlib.sha256(json.dumps(self.spec.model_dump(exclude=_NOT_HASHED, exclude_defaults=True)).encode())
        for s in self.all_stimuli:
            digest.update(json.dumps([s.item, s.condition, s.cluster, s.context, s.text, s.spans, s.ratings]).encode())
        if self.spec.data and self.spec.data.source not in NAMED:
            # Editing a column that only `where`, `correct` or `by` reads changes numbers too. Named data is fixed.
            digest.update(json.dumps([metric.selection for metric in self.metrics.values()]).encode())
        return digest.hexdigest()

    def limited(self, items: int | None) -> "Task":
        sample = replace(self, limit=items)
        if not sample.is_partial and not self.is_partial:
            return self
        return replace(sample, metrics={name: m.narrowed(sample.stimuli) for name, m in self.metrics.items()})

    def method(self, kind: str) -> Method:
        """How a kind of model scores this task. Whatever is not masked reads left to right."""
        method: Method = getattr(self.spec.score, "masked" if kind == "masked" else "causal")
        return method

    def conditions(self, stimulus: Stimulus) -> dict[str, str]:
        return dict(zip(self.factors, stimulus.condition, strict=True))

    def summarize(self, records: Sequence[Record]) -> dict[str, dict[str, Any]]:
        """Every metric, from a row of scores for each of `stimuli`."""
        summaries = {name: m.summary(records) for name, m in self.metrics.items() if m.applies_to(records)}
        for name, summary in summaries.items():
            if human := self.spec.metrics[name].human:
                summary["human"] = summaries[human]["value"] if human in summaries else _number_or_text(human)
        return summaries


def _number_or_text(text: str) -> float | str:
    try:
        return float(text) if math.isfinite(float(text)) else text
    except ValueError:
        return text
