"""95% intervals over a task's clusters.

A result names the method of its intervals. A method stays here after a better one takes its place, so that the
intervals in earlier results can still be checked.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from .jackknife_intervals import jackknife_interval
from .statistics import Statistic, resamples

FEWEST_CLUSTERS_TO_COVER = 8
"""With fewer, an interval may miss the true value far more often than one time in twenty."""


class Term(NamedTuple):
    """`weight` times the statistic, plus `offset`."""

    statistic: Statistic
    weight: float = 1.0
    offset: float = 0.0


Interval = tuple[float, float]


def _percentile_bootstrap(terms: Sequence[Term]) -> Interval | None:
    # Statistics with the same clusters are resampled together: an item that is hard in one is often hard in the next.
    seeds: dict[tuple[str, ...], int] = {}
    draws = np.zeros(1)
    for statistic, weight, offset in terms:
        seed = seeds.setdefault(statistic.clusters, len(seeds))
        values = np.concatenate([statistic.at(counts) for counts in resamples(len(statistic.clusters), seed)])
        draws = draws + weight * values + offset
    draws = draws[np.isfinite(draws)]
    if not len(draws):
        return None
    low, high = np.quantile(draws, [0.025, 0.975])
    return float(low), float(high)


def _jackknife(terms: Sequence[Term]) -> Interval | None:
    ends = jackknife_interval([(term.weight, term.statistic) for term in terms])
    if ends is None:
        return None
    offset = sum(term.offset for term in terms)
    return ends[0] + offset, ends[1] + offset


INTERVAL_METHODS: dict[str, Callable[[Sequence[Term]], Interval | None]] = {
    "percentile": _percentile_bootstrap,
    "jackknife": _jackknife,
}
INTERVAL_METHOD = "jackknife"


def interval_of_sum(terms: Sequence[Term], method: str = INTERVAL_METHOD) -> Interval | None:
    """There is none if a statistic has a single cluster."""
    if any(len(term.statistic.clusters) < 2 for term in terms):
        return None
    return INTERVAL_METHODS[method](terms)


def interval(statistic: Statistic, method: str = INTERVAL_METHOD) -> Interval | None:
    return interval_of_sum([Term(statistic)], method)


def few_clusters(statistics: Iterable[Statistic], method: str) -> dict[str, int]:
    """What a result holds beside an interval that rests on too few clusters. Bootstrapped results never held it."""
    fewest = min(len(statistic.clusters) for statistic in statistics)
    if method == "percentile" or fewest >= FEWEST_CLUSTERS_TO_COVER:
        return {}
    return {"few_clusters": fewest}
