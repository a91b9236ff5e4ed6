"""95% intervals from the jackknife's standard error, each in the form that suits the statistic's scale.

A change to any figure needs a new `FIGURES_REVISION`. `scripts/coverage.py` measures how often they cover.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .formula import Floats
from .jackknife import ROUNDING_NOISE, Clusters, jackknife
from .statistics import Ratio, Scale, Statistic

_Z = 1.959963984540054
_MOST_MISSES_AT_ONE_END = 0.035

# A sample may lack the rare cluster that fails throughout, and then its spread says too little. So every share is
# given this many observations' worth of the variance that it would have if each cluster gave one answer throughout.
# Both were chosen by simulation. An item's correlation seldom leaps from one end of its scale to the other.
_DOUBT_OF_A_SHARE = 0.5
_DOUBT_OF_A_MEAN_CORRELATION = 0.02


class _Estimate(NamedTuple):
    value: float
    margin: float
    """Student's t times the standard error. NaN if the value is undefined without one of the clusters."""
    cluster_sizes: Floats


class _Reach(NamedTuple):
    """How far a term's interval extends from its value."""

    deviations: Floats
    below: float
    above: float
    margin: float


def jackknife_interval(terms: Sequence[tuple[float, Statistic]]) -> tuple[float, float] | None:
    """Of the sum of weight times statistic. There is none if the sum is undefined, or nothing bounds it.

    The distances from each term to the ends of its own interval add up as standard errors do (the MOVER method).
    """
    total = 0.0
    samples: dict[Clusters, list[_Reach]] = {}
    for weight, statistic in terms:
        value, reach = _weighted_reach(weight, statistic)
        total += value
        samples.setdefault(statistic.clusters, []).append(reach)
    squares = np.zeros(3)
    furthest = np.zeros(3)
    for sample in samples.values():
        distances = np.array([(reach.below, reach.above, reach.margin) for reach in sample])
        correlations = _correlations(np.array([reach.deviations for reach in sample]))
        squares += (distances * (correlations @ distances)).sum(0)
        furthest += distances.sum(0)
    if not np.isfinite(squares).all():
        return None
    below, above, margin = np.sqrt(np.maximum(squares, 0))
    # A sum is less skewed than its terms, so its short side is taken out to the plain margin, as far as they reach.
    below = min(max(below, margin), furthest[0])
    above = min(max(above, margin), furthest[1])
    if below + above <= ROUNDING_NOISE * abs(total):
        return None  # Equal values say nothing of how far others could lie.
    return float(total - below), float(total + above)


def _weighted_reach(weight: float, statistic: Statistic) -> tuple[float, _Reach]:
    from scipy.special import stdtrit

    found = jackknife(statistic)
    (sample,) = found.samples.values()
    margin = float(stdtrit(sample.freedom, 0.975) * np.linalg.norm(sample.deviations))
    sizes = np.asarray(np.bincount(statistic.cluster_of, statistic.observation_sizes), dtype=float)
    estimate = _Estimate(found.value, margin, sizes)
    low, high = sorted(weight * end for end in _ends(statistic, estimate))
    value = weight * found.value
    known_margin = margin if math.isfinite(margin) else 0.0
    return value, _Reach(weight * sample.deviations, value - low, high - value, abs(weight) * known_margin)


def _correlations(deviations: Floats) -> Floats:
    """Between terms over the same clusters. One that does not vary, as with 12 of 12, is taken to go with the rest."""
    lengths = np.linalg.norm(deviations, axis=1)
    varies = lengths > ROUNDING_NOISE
    with np.errstate(all="ignore"):
        correlations = deviations @ deviations.T / np.outer(lengths, lengths)
    return np.where(np.outer(varies, varies), correlations, 1.0)


def _ends(statistic: Statistic, estimate: _Estimate) -> tuple[float, float]:
    if statistic.scale is Scale.SHARE:
        return _of_share(estimate, _DOUBT_OF_A_SHARE)
    if _is_difference_of_shares(statistic):
        return _of_signed_share(estimate, _DOUBT_OF_A_SHARE)
    if statistic.scale is Scale.NUMBER:
        return estimate.value - estimate.margin, estimate.value + estimate.margin
    if isinstance(statistic.weighted, Ratio) or abs(estimate.value) > 1 - ROUNDING_NOISE:
        return _of_signed_share(estimate, _DOUBT_OF_A_MEAN_CORRELATION)
    return _on_fishers_z(estimate)


def _is_difference_of_shares(statistic: Statistic) -> bool:
    """As is the mean of `(a > b) - (c > d)`. The halves are ties."""
    weighted = statistic.weighted
    if not isinstance(weighted, Ratio):
        return False
    return bool(np.isin(weighted.amounts / weighted.sizes, (-1, -0.5, 0, 0.5, 1)).all())


def _of_share(estimate: _Estimate, doubt: float) -> tuple[float, float]:
    """As for the number of independent items that would be as precise: Korn and Graubard's effective sample size."""
    if math.isnan(estimate.margin):
        return 0.0, 1.0
    share = min(max(estimate.value, 0.0), 1.0)
    sizes = estimate.cluster_sizes
    # No share is less precise than it would be if each cluster gave one answer throughout (Kish's effective size).
    fewest_items = float(sizes.sum() ** 2 / (sizes @ sizes))
    added = doubt / float(sizes.sum())
    variance = (estimate.margin / _Z) ** 2
    items = max(fewest_items, (share * (1 - share) + added) / (variance + added / fewest_items))
    return _lowest_share(share, items), 1 - _lowest_share(1 - share, items)


def _lowest_share(share: float, items: float) -> float:
    """Wilson's bound, which alone covers as little as 84% near 0 and 1. So an exact binomial bound backs it."""
    from scipy.special import betaincinv

    if share < ROUNDING_NOISE:
        return 0.0
    hits = share * items
    wilson = (hits + _Z**2 / 2 - _Z * math.sqrt(hits * (1 - share) + _Z**2 / 4)) / (items + _Z**2)
    exact = float(betaincinv(hits, items - hits + 1, _MOST_MISSES_AT_ONE_END))
    return max(0.0, min(wilson, exact))


def _of_signed_share(estimate: _Estimate, doubt: float) -> tuple[float, float]:
    """For a mean of values from -1 to 1."""
    low, high = _of_share(estimate._replace(value=(estimate.value + 1) / 2, margin=estimate.margin / 2), doubt)
    return 2 * low - 1, 2 * high - 1


def _on_fishers_z(estimate: _Estimate) -> tuple[float, float]:
    if math.isnan(estimate.margin):
        return -1.0, 1.0
    z = math.atanh(estimate.value)
    margin = estimate.margin / (1 - estimate.value**2)
    return math.tanh(z - margin), math.tanh(z + margin)
