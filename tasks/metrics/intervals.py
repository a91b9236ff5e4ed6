"""95% intervals over a task's clusters."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .jackknife_intervals import jackknife_interval
from .statistics import Statistic

INTERVAL_METHOD = "jackknife"
"""What a result calls the method of its intervals."""
FEWEST_CLUSTERS_TO_COVER = 8
"""With fewer, an interval may miss the true value far more often than one time in twenty."""


class Term(NamedTuple):
    """`weight` times the statistic, plus `offset`."""

    statistic: Statistic
    weight: float = 1.0
    offset: float = 0.0


Interval = tuple[float, float]


def interval_of_sum(terms: Sequence[Term]) -> Interval | None:
    """There is none if a statistic has a single cluster."""
    if any(len(term.statistic.clusters) < 2 for term in terms):
        return None
    ends = jackknife_interval([(term.weight, term.statistic) for term in terms])
    if ends is None:
        return None
    offset = sum(term.offset for term in terms)
    return ends[0] + offset, ends[1] + offset


def interval(statistic: Statistic) -> Interval | None:
    return interval_of_sum([Term(statistic)])


def few_clusters(statistics: Iterable[Statistic]) -> dict[str, int]:
    """What a result holds beside an interval that rests on too few clusters."""
    fewest = min(len(statistic.clusters) for statistic in statistics)
    return {"few_clusters": fewest} if fewest < FEWEST_CLUSTERS_TO_COVER else {}
