"""Tasks that train a classifier on a model's token states. No stimulus has a score that stands by itself."""

from collections.abc import Iterator

import numpy as np

from ..abilities import Ability, ModelKind
from ..definition.document import Key
from ..definition.spec import Probe
from ..sources import name_key
from .base import Columns, Rule, TaskKind


class ProbeTask(TaskKind):
    needs = (Ability.SENTENCE_TOKENS, Ability.TOKEN_STATES)
    counts = ("tested_tokens", "probe_correct", "position_correct")

    def __init__(self, settings: Probe) -> None:
        self.settings = settings

    def marked_names(self) -> dict[str, Key]:
        classes = self.settings.classes
        return {name_key(name): ("probe", "classes", label) for label in classes for name in classes[label]}

    def fields(self, model: ModelKind) -> tuple[str, ...]:
        return self.counts

    def rules(self, model: ModelKind, columns: Columns) -> Iterator[Rule]:
        most_right = np.maximum(columns["probe_correct"], columns["position_correct"])
        yield "more tokens are right than were tested", most_right <= columns["tested_tokens"]

    def explanation(self) -> Iterator[str]:
        yield "The probe's classes are [marked]"
