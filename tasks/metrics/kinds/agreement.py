"""Metrics of agreement with people's ratings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from ...definition.document import Mistake
from ...stimuli.stimulus import by_question
from .. import statistics
from ..bounds import ZERO_TO_ONE
from ..formula import Floats
from ..measures import Record
from ..metric import Finding, Metric
from ..statistics import Scale, Statistic

WIDEST_GAP_FIRST = "First come the items with the widest gap between people's and the model's percentile."


class _OfRatings(Metric):
    scale = Scale.CORRELATION
    requires: ClassVar[tuple[tuple[str, ...], ...]] = (("ratings",), ("score",))

    def order_of_findings(self) -> str:
        return WIDEST_GAP_FIRST

    def findings(self, records: Sequence[Record]) -> Iterator[Finding]:
        items = self.items(self.indices)
        people: dict[int, float] = {}
        model: dict[int, float] = {}
        for pool in items.values() if self.spec.per_item else [self.indices]:
            people.update(zip(pool, percentiles(self.ratings(pool)), strict=True))
            model.update(zip(pool, percentiles(self.scores(records, pool)), strict=True))
        for item, members in items.items():
            gap, worst = max((abs(model[index] - people[index]), index) for index in members)
            rating = self.ratings([worst])[0]
            summary = f"Rated {rating:.3g}: percentile {people[worst]:.0f} for people, {model[worst]:.0f} for the model"
            yield Finding(item, (-gap,), summary, worst)


def percentiles(values: Floats) -> list[float]:
    """Equal values share the middle of their range."""
    in_order = np.sort(values)
    below = in_order.searchsorted(values, "left")
    up_to = in_order.searchsorted(values, "right")
    return [float(share) for share in 50 * (below + up_to) / len(values)]


class _Correlation(_OfRatings):
    options = ("per_item", "raw", "measure")
    of_ranks: ClassVar[bool]

    def prepare(self) -> None:
        if self.task.rates_whole_items and any(len(members) > 1 for members in self.items(self.indices).values()):
            raise Mistake(self.place, "each item has one rating here. Use `contrast`, or pick one text with `where`.")
        if self.spec.per_item and all(len(members) < 2 for members in self.items(self.indices).values()):
            raise Mistake(self.place, "`per_item` needs items with several texts. Name their column with `item`.")
        if self.task.prepare and self._texts_share_their_ratings():
            raise Mistake(
                self.place,
                "in every item, all the texts have the very same ratings. Does the JOIN in `prepare` lack the column "
                "of the conditions, as in `USING (item, condition)`? If whole items were rated, use `contrast`.",
            )

    def _texts_share_their_ratings(self) -> bool:
        sharing = []
        for members in self.items(self.indices).values():
            stimuli = [self.stimuli[index] for index in members]
            if len({(stimulus.context, stimulus.text) for stimulus in stimuli}) > 1:
                sharing.append(len({tuple(sorted(stimulus.ratings)) for stimulus in stimuli}) == 1)
        return bool(sharing) and all(sharing)

    def compute(self, records: Sequence[Record], indices: Sequence[int]) -> Statistic:
        if self.spec.per_item:
            return self.mean_over_items(self._within_items(records, indices), indices)
        statistic = self.over_stimuli(indices, self._correlation(records, indices))
        return replace(statistic, outcomes=self.measured(records, indices))

    def _correlation(self, records: Sequence[Record], indices: Sequence[int]) -> statistics.Weighted:
        return statistics.correlation(self.measured(records, indices), self.ratings(indices), ranked=self.of_ranks)

    def _within_items(self, records: Sequence[Record], indices: Sequence[int]) -> dict[str, float]:
        values = {}
        for item, members in self.items(indices).items():
            # An item whose ratings are all equal has no order to agree with. A model that gives no order earns 0.
            if np.ptp(self.ratings(members)) > 0:
                with np.errstate(all="ignore"):
                    (value,) = self._correlation(records, members)(np.ones((1, len(members))))
                values[item] = float(np.nan_to_num(value))
        return values


class Spearman(_Correlation):
    key = "spearman"
    of_ranks = True


class Pearson(_Correlation):
    key = "pearson"
    of_ranks = False


class Ceiling(_OfRatings):
    """The noise ceiling: how well the texts' true ratings would correlate with this panel's.

    It is the root of the raters' reliability, and undefined where the ratings show no true difference between texts.
    """

    key = "ceiling"
    revision = 3
    options = ()
    requires = (("ratings",), ("score", "prompt"))
    ignores_scores = True

    def prepare(self) -> None:
        if all(len(self.stimuli[index].ratings) < 2 for index in self.indices):
            raise Mistake(self.place, "a ceiling needs the single ratings, and each text has only one or their mean.")

    def compute(self, records: Sequence[Record], indices: Sequence[int]) -> Statistic:
        if self.task.rates_whole_items:
            items = self.items(indices).values()
            indices = [min(members, key=lambda index: self.stimuli[index].condition) for members in items]
        levels = len(self.factors)
        if self.task.prompt:
            indices = [options[0] for options in by_question(self.stimuli, indices)]
            levels -= 1
        indices = [index for index in indices if len(self.stimuli[index].ratings) > 1]
        stimuli = [self.stimuli[index] for index in indices]
        seeds = [f"{stimulus.item_key} {stimulus.condition[:levels]}" for stimulus in stimuli]
        by_median = self.task.ratings is not None and self.task.ratings.aggregate == "median"
        reliability = statistics.split_half([stimulus.ratings for stimulus in stimuli], seeds, median=by_median)
        statistic = self.over_stimuli(indices, lambda weights: np.sqrt(np.maximum(reliability(weights), 0)))
        # A reliability is a share of the variance between texts. Where texts are rated alike, a high rating in one
        # half is missing from the other, and the negative correlation that follows says nothing of the raters.
        if statistic.value > 0 and np.ptp(self.ratings(indices)) > 0:
            return replace(statistic, bounds=ZERO_TO_ONE)
        return self.over_stimuli(indices, lambda weights: np.full(len(weights), np.nan))
