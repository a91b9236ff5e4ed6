"""The share of a probe's test tokens that are classified correctly."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from .. import statistics
from ..measures import Record
from ..metric import Finding, Metric
from ..statistics import Scale, Statistic


class _TokenAccuracy(Metric):
    counted: ClassVar[str]
    scale = Scale.SHARE
    options = ()
    requires = (("probe",),)
    ranks_stimuli = False

    def compute(self, records: Sequence[Record], indices: Sequence[int]) -> Statistic:
        indices = [index for index in indices if records[index]["tested_tokens"]]
        right = np.array([records[index][self.counted] for index in indices], dtype=float)
        tested = np.array([records[index]["tested_tokens"] for index in indices], dtype=float)
        return self.over_stimuli(indices, statistics.Ratio(right, tested), n=int(tested.sum()))

    def order_of_findings(self) -> str:
        return "First come the items whose tokens the probe gets wrong most."

    def findings(self, records: Sequence[Record]) -> Iterator[Finding]:
        for item, members in self.items(self.indices).items():
            right = sum(records[index][self.counted] for index in members)
            tested = sum(records[index]["tested_tokens"] for index in members)
            if tested:
                yield Finding(item, (right / tested,), f"{right} of {tested} tokens right")


class ProbeAccuracy(_TokenAccuracy):
    key = "probe_accuracy"
    counted = "probe_correct"


class PositionAccuracy(_TokenAccuracy):
    """Of the same classifier, given only each token's place in the text."""

    key = "position_accuracy"
    counted = "position_correct"
    ignores_scores = True
    is_always_drawn = True
