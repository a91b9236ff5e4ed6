"""Agreement with people where they judged a whole item, and the model's judgment is a contrast of its conditions."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...definition.document import Mistake
from .. import statistics
from ..formula import Floats
from ..measures import Record
from ..metric import Finding
from ..statistics import Scale, Statistic
from .agreement import WIDEST_GAP_FIRST, percentiles
from .formulas import OfConditions

# Scores are stored to eight decimals, and their differences must not part two equal contrasts.
_ROUNDING = 1e-7


def _equalled(values: Floats, within: Floats) -> Floats:
    """Each run of values that lie `within` of their neighbours becomes its lowest."""
    order = np.argsort(values)
    in_order = values[order]
    starts_a_run = np.concatenate([[True], ~(np.diff(in_order) <= np.maximum(within[order][:-1], within[order][1:]))])
    result = np.empty(len(values))
    result[order] = in_order[starts_a_run][np.cumsum(starts_a_run) - 1]
    return result


class Contrast(OfConditions):
    """Spearman's correlation, over the items, of a formula's value with the item's rating."""

    key = "contrast"
    scale = Scale.CORRELATION
    requires = (("ratings",), ("score",))
    is_claim = False

    def check_item(self, members: Sequence[int], hint: str) -> None:
        super().check_item(members, hint)
        if len({tuple(sorted(self.stimuli[index].ratings)) for index in members}) > 1:
            item = self.stimuli[members[0]].item
            raise Mistake(self.place, f"a contrast needs one rating for an item, and the rows of item {item} differ.")

    def compute(self, records: Sequence[Record], indices: Sequence[int]) -> Statistic:
        contrasts = self._contrasts(records, indices)
        values = np.array(list(contrasts.values()))
        if not np.isfinite(values).all():
            values = np.zeros(len(values))  # An order of the others alone would pass for the whole.
        firsts = list(contrasts)
        return self.over_stimuli(firsts, statistics.correlation(values, self.ratings(firsts), ranked=True))

    def _contrasts(self, records: Sequence[Record], indices: Sequence[int]) -> dict[int, float]:
        """By each item's first stimulus."""
        values, _ = self.item_values(records, indices)
        largest = float(np.abs(self.measured(records, indices)).max())
        gains = self.formula.gains(self._table(records, self.items(indices)))
        equalled = _equalled(np.array(list(values.values())), min(1.0, largest) * _ROUNDING * gains)
        return {members[0]: float(value) for members, value in zip(self.items(indices).values(), equalled, strict=True)}

    def rated_values(self, records: Sequence[Record]) -> dict[int, float]:
        return self._contrasts(records, self.indices)

    def order_of_findings(self) -> str:
        return WIDEST_GAP_FIRST

    def findings(self, records: Sequence[Record]) -> Iterator[Finding]:
        contrasts = self.rated_values(records)
        ratings = self.ratings(list(contrasts))
        ranks = zip(percentiles(ratings), percentiles(np.array(list(contrasts.values()))), strict=True)
        for (first, contrast), rating, (people, model) in zip(contrasts.items(), ratings, ranks, strict=True):
            summary = f"Rated {rating:.3g}: percentile {people:.0f}. Contrast {contrast:z.3g}: percentile {model:.0f}"
            yield Finding(self.stimuli[first].item, (-abs(model - people),), summary)
