"""Tell which token a model was trained to start a document with, from its scores on a few sentences."""

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")

SENTENCES = (
    "The weather was cold, so we stayed at home and read until it got dark.",
    "Scientists have found a new kind of frog in the forests of northern Peru.",
    "I think that you should call her tomorrow and ask what she would like.",
    "Many people who live in large cities do not own a car or a house.",
)

# In nats a token. Both are far above rounding, even in half precision; docs/scoring.md has real models' figures.
_CLEARLY_BETTER = 0.2
_LOST_WITHOUT = 1.0


def best_start(surprisals: Mapping[T, float]) -> T:
    """The first of those that are about as good as the best, so that no near tie is settled by rounding."""
    lowest = min(surprisals.values())
    return next(start for start, surprisal in surprisals.items() if surprisal <= lowest + _CLEARLY_BETTER)


def is_needed(surprisal_with: float, surprisal_without: float) -> bool:
    """Whether even a sentence must have the start. Both figures leave out the sentences' first tokens."""
    return surprisal_without - surprisal_with > _LOST_WITHOUT
