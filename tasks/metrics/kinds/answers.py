"""Metrics of the answers to a prompt. A question that no option answered earns nothing in any of them."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import ClassVar

import numpy as np

from ...definition.document import Mistake
from ...sources import name_key
from ...stimuli.matching import matches
from ...stimuli.stimulus import by_question
from .. import statistics
from ..formula import Floats
from ..measures import Record
from ..metric import Finding, ItemMean, Metric
from ..statistics import Scale, Statistic
from .agreement import WIDEST_GAP_FIRST, percentiles

# Shares are stored to eight decimals, and their rounding must not order two equal answers.
_RATING_DECIMALS = 6


class OfAnswers(Metric):
    options = ()
    ranks_stimuli = False
    reads_ratings: ClassVar[bool] = True

    def prepare(self) -> None:
        if self.task.correct:
            self.correct = matches(self.stimuli, self.task.correct, self.factors, ("correct",))
        self._rating_of: dict[str, float] = {}
        if self.reads_ratings:
            names = dict.fromkeys(stimulus.condition[-1] for stimulus in self.stimuli)
            self._rating_of = {name: self._rating_named(name) for name in names}

    def _rating_named(self, option: str) -> float:
        assert self.task.ratings
        for name, rating in (self.task.ratings.labels | self.task.ratings.counts).items():
            if name_key(name) == option:
                return rating
        try:
            rating = float(option)
        except ValueError:
            rating = np.nan
        if not np.isfinite(rating):
            raise Mistake(
                ("options",),
                f"the metric '{self.name}' needs the rating that the option '{option}' stands for. Name the options "
                "by their ratings, as in {1: Bad, 2: Good}, or as in `labels` or `counts` under `ratings`.",
            )
        return rating

    def data_read(self) -> list[object]:
        return [self._rating_of]

    def questions(self, indices: Sequence[int]) -> list[list[int]]:
        return by_question(self.stimuli, indices)

    def option_ratings(self, options: Sequence[int]) -> Floats:
        return np.array([self._rating_of[self.stimuli[index].condition[-1]] for index in options])

    def peoples_shares(self) -> list[float]:
        """For each stimulus, the share of the answers that have its option's rating."""
        return [s.ratings.count(self._rating_of[s.condition[-1]]) / len(s.ratings) for s in self.stimuli]

    def check_item(self, members: Sequence[int], hint: str) -> None:
        for options in self.questions(members):
            first = self.stimuli[options[0]]
            if first.question and len(options) < len(first.question.options):
                raise Mistake(self.place, f"the metric needs all the options of item {first.item}{hint}")
            self.check_question(options)

    def check_question(self, options: Sequence[int]) -> None:
        """Raise a `Mistake` if the question with these options cannot be counted."""

    def check_one_is_correct(self, options: Sequence[int]) -> None:
        right = sum(self.correct[index] for index in options)
        if right in (0, len(options)):
            lacking = "wrong" if right else "correct"
            raise Mistake(self.place, f"item {self.stimuli[options[0]].item} has no {lacking} option.")

    def check_ratings_are_options(self, options: Sequence[int]) -> None:
        first = self.stimuli[options[0]]
        strays = set(first.ratings).difference(self.option_ratings(options))
        if strays:
            raise Mistake(
                self.place, f"item {first.item} has the rating {min(strays):g}, which is none of its options."
            )

    def rated_values(self, records: Sequence[Record]) -> dict[int, float]:
        """The options of a right-or-wrong question are on no scale, so there is nothing to plot."""
        return {}


class _QuestionMean(OfAnswers, ItemMean):
    """An item's value is the mean over its questions."""

    @abstractmethod
    def question_value(self, records: Sequence[Record], options: Sequence[int]) -> float: ...

    def item_values(self, records: Sequence[Record], indices: Sequence[int]) -> tuple[dict[str, float], int]:
        values = {}
        for item, members in self.items(indices).items():
            values[item] = fmean(self.question_value(records, options) for options in self.questions(members))
        return values, 0


class Accuracy(_QuestionMean):
    """The share of questions whose likeliest option is a correct one."""

    key = "accuracy"
    scale = Scale.SHARE
    requires = (("prompt",), ("correct",))
    reads_ratings = False
    ranks_stimuli = True

    @property
    def chance_in_groups(self) -> float | None:
        sizes = {len(options) for options in self.questions(self.indices)}
        return self.spec.chance if len(sizes) == 1 else None

    def check_question(self, options: Sequence[int]) -> None:
        self.check_one_is_correct(options)

    def question_value(self, records: Sequence[Record], options: Sequence[int]) -> float:
        shares = self.scores(records, options)
        if not shares.any():
            return 0.0
        return statistics.top_credit(shares.tolist(), [self.correct[index] for index in options], 1)

    def item_values(self, records: Sequence[Record], indices: Sequence[int]) -> tuple[dict[str, float], int]:
        values, _ = super().item_values(records, indices)
        questions = self.questions(indices)
        tied = {self.stimuli[options[0]].item for options in questions if 0 < self.question_value(records, options) < 1}
        return values, len(tied)

    def order_of_findings(self) -> str:
        return "First come the wrong answers, and among them those that give the correct option least."

    def findings(self, records: Sequence[Record]) -> Iterator[Finding]:
        credits, _ = self.item_values(records, self.indices)
        for item, members in self.items(self.indices).items():
            correct = [index for index in members if self.correct[index]]
            share = float(self.scores(records, correct).sum()) / len(self.questions(members))
            outcome = {0.0: "Wrong", 1.0: "Right"}.get(credits[item], "Partly right")
            yield Finding(item, (credits[item], share), f"{outcome}, with {share:.0%} on the correct option")


class PeopleAccuracy(_QuestionMean):
    """The share of people's answers that are correct."""

    key = "people_accuracy"
    scale = Scale.SHARE
    requires = (("prompt",), ("correct",), ("ratings",))
    ignores_scores = True

    def check_question(self, options: Sequence[int]) -> None:
        self.check_one_is_correct(options)
        self.check_ratings_are_options(options)

    def question_value(self, records: Sequence[Record], options: Sequence[int]) -> float:
        right = self.option_ratings([index for index in options if self.correct[index]])
        return float(np.isin(self.stimuli[options[0]].ratings, right).mean())


class Distance(_QuestionMean):
    """The total variation distance from people's answers: the share of the model's that would have to change."""

    key = "distance"
    # It has a share's interval. To the views it is none, or it would pass for one where higher is better.
    scale = Scale.NUMBER
    requires = (("prompt",), ("ratings",))
    is_always_drawn = True

    def check_question(self, options: Sequence[int]) -> None:
        self.check_ratings_are_options(options)

    def question_value(self, records: Sequence[Record], options: Sequence[int]) -> float:
        given = np.array(self.stimuli[options[0]].ratings)
        shares, ratings = self.scores(records, options), self.option_ratings(options)
        # Options that stand for one rating count as one.
        overlap = sum(min(shares[ratings == rating].sum(), np.mean(given == rating)) for rating in np.unique(ratings))
        return max(0.0, 1 - float(overlap))

    def compute(self, records: Sequence[Record], indices: Sequence[int]) -> Statistic:
        return replace(super().compute(records, indices), scale=Scale.SHARE)

    def order_of_findings(self) -> str:
        return "First come the items whose answers are furthest from people's."

    def findings(self, records: Sequence[Record]) -> Iterator[Finding]:
        distances, _ = self.item_values(records, self.indices)
        return (Finding(item, (-distance,), f"Distance {distance:.2f}") for item, distance in distances.items())


class ExpectedRating(OfAnswers):
    """Spearman's correlation, over the questions, of people's rating with the mean rating of the model's answer."""

    key = "expected_rating"
    scale = Scale.CORRELATION
    requires = (("prompt",), ("ratings",))

    def _expected(self, records: Sequence[Record], indices: Sequence[int]) -> dict[int, float]:
        """By each question's first option. NaN if it went unanswered."""
        expected = {}
        for options in self.questions(indices):
            shares = self.scores(records, options)
            rating = shares @ self.option_ratings(options) / shares.sum() if shares.any() else np.nan
            expected[options[0]] = round(float(rating), _RATING_DECIMALS)
        return expected

    def compute(self, records: Sequence[Record], indices: Sequence[int]) -> Statistic:
        expected = self._expected(records, indices)
        values = np.array(list(expected.values()))
        is_answered = np.isfinite(values)
        # The middle rank adds nothing to a correlation. Leaving a question out would let a model choose its own.
        values[~is_answered] = np.median(values[is_answered]) if is_answered.any() else 0
        firsts = list(expected)
        statistic = self.over_stimuli(firsts, statistics.correlation(values, self.ratings(firsts), ranked=True))
        return replace(statistic, outcomes=values)

    def rated_values(self, records: Sequence[Record]) -> dict[int, float]:
        return {first: value for first, value in self._expected(records, self.indices).items() if np.isfinite(value)}

    def order_of_findings(self) -> str:
        return WIDEST_GAP_FIRST

    def findings(self, records: Sequence[Record]) -> Iterator[Finding]:
        expected = self.rated_values(records)
        ratings = self.ratings(list(expected))
        ranks = zip(percentiles(ratings), percentiles(np.array(list(expected.values()))), strict=True)
        worst = {item: Finding(item, (0.0,), "Not answered") for item in self.items(self.indices)}
        for (first, value), rating, (people, model) in zip(expected.items(), ratings, ranks, strict=True):
            item = self.stimuli[first].item
            summary = f"People {rating:.3g}: percentile {people:.0f}. The model {value:z.3g}: percentile {model:.0f}"
            finding = Finding(item, (-abs(model - people),), summary)
            if finding.agreement <= worst[item].agreement:
                worst[item] = finding
        return iter(worst.values())
