"""Metrics of how well the scores pick out an item's correct candidates."""

import copy
from abc import abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...definition.document import Mistake
from ...stimuli.design import CANDIDATE, TRUE_CANDIDATE
from ...stimuli.matching import matches
from .. import statistics
from ..blind_scorer import by_commonness, by_record_elsewhere
from ..measures import Record
from ..metric import Finding, ItemMean, Metric
from ..statistics import Scale, Statistic

_NOTABLE_LEAD = 0.005


class _OfCandidates(Metric):
    scale = Scale.SHARE
    requires = (("correct", "negatives"), ("score",))

    def prepare(self) -> None:
        wanted = self.task.correct or {CANDIDATE: [TRUE_CANDIDATE]}
        self.correct = matches(self.stimuli, wanted, self.factors, ("correct",))

    def blind_baseline(self) -> float | None:
        # A score that subtracts the same with no context cancels any taste for a response.
        is_immune = any(measure.compares for measure in self.measures_read())
        is_blind = self.is_baseline or self.spec.measure == "wrong_context"
        if not self.task.response or self.spec.blind or is_blind or is_immune:
            return None
        whole = self.whole
        draws_negatives = self.task.negatives and self.task.negatives.sample
        tastes = (by_commonness if draws_negatives else by_record_elsewhere)(whole.stimuli, whole.correct)
        items = {stimulus.item for stimulus in self.stimuli}
        tastes = [taste for taste, stimulus in zip(tastes, whole.stimuli, strict=True) if stimulus.item in items]
        blind = self._value_with(tastes)
        return round(blind, 10) if blind > self._value_with([0] * len(tastes)) + _NOTABLE_LEAD else None

    def _value_with(self, scores: Sequence[float]) -> float:
        metric = copy.copy(self)
        metric.spec = self.spec.model_copy(update={"measure": None})
        return metric.statistic([{"score": score} for score in scores]).value

    def order_of_findings(self) -> str:
        return "First come the items whose correct candidates rank lowest."

    def findings(self, records: Sequence[Record]) -> Iterator[Finding]:
        for item, members in self.items(self.indices).items():
            scores = dict(zip(members, self.scores(records, members).tolist(), strict=True))
            correct = sorted((index for index in members if self.correct[index]), key=lambda index: -scores[index])
            if not correct:
                continue
            ascending = sorted(scores.values())
            places = [_places(scores[index], ascending) for index in correct]
            shown = " and ".join(str(first) if first == last else f"{first} to {last} (tied)" for first, last in places)
            depth = sum(first + last for first, last in places) / len(places) / len(members)
            behind = max(scores.values()) - scores[correct[-1]]
            subject = "Correct candidates" if len(correct) > 1 else "Correct candidate"
            yield Finding(item, (-depth, -behind), f"{subject} ranked {shown} of {len(members)}", correct[-1])


def _places(score: float, ascending: Sequence[float]) -> tuple[int, int]:
    """The first and the last rank that a score may have, given its ties."""
    return 1 + len(ascending) - bisect_right(ascending, score), len(ascending) - bisect_left(ascending, score)


class RankingCredit(_OfCandidates, ItemMean):
    """Each item earns a credit from the order of its candidates."""

    @abstractmethod
    def credit(self, scores: list[float], correct: list[bool]) -> tuple[float, bool]:
        """One item's credit, and whether a tie decided it."""

    def check_item(self, members: Sequence[int], hint: str) -> None:
        item = f"item {self.stimuli[members[0]].item}"
        right = sum(self.correct[index] for index in members)
        if right == 0:
            raise Mistake(self.place, f"{item} has no correct candidate{hint}")
        if right == len(members):
            raise Mistake(self.place, f"{item} has no wrong candidate{hint}")
        if right > 1 and self.task.negatives:
            raise Mistake(self.place, f"{item} has a true response in {right} conditions. Pick one with `where`.")

    def item_values(self, records: Sequence[Record], indices: Sequence[int]) -> tuple[dict[str, float], int]:
        scores = dict(zip(indices, self.measured(records, indices).tolist(), strict=True))
        credits = {}
        ties = 0
        for item, members in self.items(indices).items():
            own_scores = [scores[index] for index in members]
            credits[item], is_tied = self.credit(own_scores, [self.correct[index] for index in members])
            ties += is_tied
        return credits, ties

    def findings(self, records: Sequence[Record]) -> Iterator[Finding]:
        credits, _ = self.item_values(records, self.indices)
        for finding in super().findings(records):
            yield finding._replace(agreement=(credits[finding.item], *finding.agreement))


class Top(RankingCredit):
    """The share of items whose best k candidates hold as many correct ones as they can."""

    key = "top"

    def check_item(self, members: Sequence[int], hint: str) -> None:
        super().check_item(members, hint)
        if self._places_counted >= len(members):
            item = self.stimuli[members[0]].item
            raise Mistake(self.place, f"item {item} has only {len(members)} candidates, so `top` could not fail.")

    @property
    def _places_counted(self) -> int:
        return self.spec.top or 1

    def credit(self, scores: list[float], correct: list[bool]) -> tuple[float, bool]:
        credit = statistics.top_credit(scores, correct, self._places_counted)
        return credit, 0 < credit < 1


class MeanReciprocalRank(RankingCredit):
    key = "mrr"

    def credit(self, scores: list[float], correct: list[bool]) -> tuple[float, bool]:
        best = max(score for score, right in zip(scores, correct, strict=True) if right)
        return statistics.reciprocal_rank(scores, correct), scores.count(best) > 1


class BestF1(_OfCandidates):
    """F1 of accepting every candidate above one threshold, at the best threshold."""

    key = "f1"

    def prepare(self) -> None:
        super().prepare()
        if len({self.correct[index] for index in self.indices}) < 2:
            raise Mistake(self.place, "F1 needs both correct and wrong candidates.")

    def compute(self, records: Sequence[Record], indices: Sequence[int]) -> Statistic:
        correct = np.array([self.correct[index] for index in indices])
        scores = self.measured(records, indices)
        statistic = self.over_stimuli(indices, statistics.best_f1(scores, correct))
        accepted = statistics.accepted_at_best_f1(scores, correct)
        # F1 is about as precise as a share of the correct candidates, however many wrong ones there are.
        return replace(statistic, sizes=correct.astype(float), outcomes=accepted.astype(float))
