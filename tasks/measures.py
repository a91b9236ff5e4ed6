"""The table of measures: all that a task's `score` or a metric's `measure` can name.

A measure is a formula over what a run stores, so a new one can be computed for old runs too.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Protocol

import numpy as np

WRONG_SCORE = "wrong_score"


class Of(Enum):
    """What is measured, which decides the values that a formula can read."""

    RESPONSE = auto()
    """Its surprisals: `total`, `mean`, `max`, `var`, `relative` and `relative_total`; and its number of `tokens`."""
    WRONG_CONTEXT = auto()
    """A response's `wrong_score`, which a run stores only if a metric asks for it."""
    SENTENCE = auto()
    """The `logprob` of a sentence or a slot, and its number of `tokens`. With `needs_language`, also the
    `unigram_logprob` of its words and their number, `unigram_words`."""
    TEXT = auto()
    """The number of `words`, which no model has a part in."""
    RATINGS = auto()
    """People's `mean_rating` and `median_rating`."""


class Values(Protocol):
    def __getitem__(self, name: str, /) -> Any:
        """One stimulus's number, or an array with one for each of several."""


@dataclass(frozen=True)
class Measure:
    name: str
    of: Of
    words: str
    formula: Callable[[Values], Any]
    higher_is_better: bool = False
    compares: str | None = None
    """`mean` or `total`, if it compares that surprisal in context with that with none. It then needs a context."""
    negated_words: str | None = None
    """Its words once it is `directed`, where there are plainer ones than "minus" in front of `words`."""
    needs_language: bool = False
    for_scores: bool = True
    for_metrics: bool = True
    is_a_logprob: bool = False
    """True if it is a log-probability once it is `directed`, and so never above 0."""

    def directed(self, values: Values) -> Any:
        """Signed so that higher is more expected."""
        return self.formula(values) if self.higher_is_better else -self.formula(values)

    @property
    def directed_words(self) -> str:
        return self.words if self.higher_is_better else self.negated_words or f"minus {self.words}"

    @property
    def is_baseline(self) -> bool:
        return self.of in (Of.TEXT, Of.RATINGS)


_TABLE = (
    Measure(
        "total",
        Of.RESPONSE,
        "total surprisal in context",
        lambda values: values["total"],
        negated_words="total log-probability in context",
        is_a_logprob=True,
    ),
    Measure(
        "mean",
        Of.RESPONSE,
        "mean token surprisal in context",
        lambda values: values["mean"],
        negated_words="mean token log-probability in context",
        is_a_logprob=True,
    ),
    Measure(
        "max",
        Of.RESPONSE,
        "highest token surprisal in context",
        lambda values: values["max"],
        negated_words="lowest token log-probability in context",
        is_a_logprob=True,
    ),
    Measure(
        "var",
        Of.RESPONSE,
        "mean squared change in surprisal from token to token",
        lambda values: values["var"],
        negated_words="evenness of surprisal (its mean squared change from token to token, negated)",
    ),
    Measure(
        "relative",
        Of.RESPONSE,
        "mean token surprisal in context minus that with no context",
        lambda values: values["relative"],
        compares="mean",
        negated_words="drop in mean token surprisal that the context brings",
    ),
    Measure(
        "relative_total",
        Of.RESPONSE,
        "total surprisal in context minus that with no context",
        lambda values: values["relative_total"],
        compares="total",
        negated_words="drop in total surprisal that the context brings",
    ),
    Measure(
        "fit",
        Of.RESPONSE,
        "gain in total log-probability that the context brings, over the square root of the number of tokens",
        # The noise of a sum grows with the root of its length.
        lambda values: -values["relative_total"] / np.sqrt(values["tokens"]),
        higher_is_better=True,
        compares="total",
    ),
    Measure(
        "wrong_context",
        Of.WRONG_CONTEXT,
        "task's own score after another cluster's context",
        lambda values: values[WRONG_SCORE],
        higher_is_better=True,
        for_scores=False,
    ),
    Measure(
        "mean_alone",
        Of.RESPONSE,
        "mean token surprisal with no context",
        # Rounded, so that one response gets the same value whichever context it was stored with.
        lambda values: np.round(values["mean"] - values["relative"], 6),
        negated_words="mean token log-probability with no context",
        for_scores=False,
        is_a_logprob=True,
    ),
    Measure(
        "sentence_total",
        Of.SENTENCE,
        "total log-probability",
        lambda values: values["logprob"],
        higher_is_better=True,
        for_metrics=False,
        is_a_logprob=True,
    ),
    Measure(
        "sentence_mean",
        Of.SENTENCE,
        "mean token log-probability",
        # An empty slot has no tokens, and scores 0.
        lambda values: values["logprob"] / np.maximum(1, values["tokens"]),
        higher_is_better=True,
        is_a_logprob=True,
    ),
    Measure(
        "slor",
        Of.SENTENCE,
        "log-probability minus that of its words' frequencies, over the number of words (SLOR)",
        lambda values: (values["logprob"] - values["unigram_logprob"]) / values["unigram_words"],
        higher_is_better=True,
        needs_language=True,
        for_metrics=False,
    ),
    Measure(
        "total_logprob",
        Of.SENTENCE,
        "total log-probability",
        lambda values: values["logprob"],
        higher_is_better=True,
        for_scores=False,
        is_a_logprob=True,
    ),
    Measure("length", Of.TEXT, "number of words", lambda values: values["words"], for_scores=False),
    Measure(
        "mean_rating",
        Of.RATINGS,
        "mean rating",
        lambda values: values["mean_rating"],
        higher_is_better=True,
        for_scores=False,
    ),
    Measure(
        "median_rating",
        Of.RATINGS,
        "median rating",
        lambda values: values["median_rating"],
        higher_is_better=True,
        for_scores=False,
    ),
)
MEASURES = {measure.name: measure for measure in _TABLE}


def scores_of(measured: Of) -> list[str]:
    return [measure.name for measure in _TABLE if measure.of is measured and measure.for_scores]


def of_a_model(name: str | None) -> str | None:
    """The name, unless it is that of a baseline, which leaves the model's own score as the task gives it."""
    return name if name and not MEASURES[name].is_baseline else None
