"""Intervals from the jackknife's standard error, each in the form that suits its scale, and inside its bounds.

A change to any figure needs a new `FIGURES_REVISION`. `scripts/coverage.py` measures how often they cover.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .bounds import Bounds
from .formula import Floats
from .jackknife import Clusters, Component, Jackknife
from .statistics import Scale

ALPHA = 0.05
INTERVAL_METHOD = "jackknife"
"""What a result calls the method of its intervals."""
FEWEST_CLUSTERS_TO_COVER = 8
"""With fewer, an interval may miss the true value far more often than one time in twenty."""

# Beside Wilson's bound, the exact one may miss this share of ALPHA at one end. A half would be needlessly wide.
_MISSES_AT_ONE_END = 0.7
_SMALLEST_P = 1e-100
_ROUNDING_NOISE = 1e-10
_HALVINGS = 50
_DECIMALS = 10
_TINY = 1e-4

# A sample may lack the rare cluster that fails throughout, and then its spread says too little. So every share is
# given this many observations' worth of the variance that it would have if each cluster gave one answer throughout.
# Both were chosen by simulation. A correlation seldom leaps from one end of its scale to the other.
_DOUBT = {Scale.SHARE: 0.5, Scale.CORRELATION: 0.02}

# Two runs may agree on a whole sample by luck, so the correlation between them is lowered by this much over the
# number of observations. For shares that agree throughout, it gives about the rule of three.
_DOUBT_OF_AGREEMENT = {Scale.SHARE: 5.0, Scale.CORRELATION: 1.0}

Interval = tuple[float, float]


class _Reach(NamedTuple):
    """How far the interval of one term of a sum extends from its value."""

    clusters: Clusters
    deviations: Floats
    below: float
    above: float
    margin: float


def interval_of(found: Jackknife) -> Interval | None:
    """The 95% interval. There is none if the value is undefined, or if nothing says how far it could be off."""
    if any(len(component.clusters) < 2 for component in found.components):
        return None
    return _of_sum(found.value, found.bounds, [_reach(component) for component in found.components])


def interval_of_difference(a: Jackknife, b: Jackknife) -> Interval | None:
    """Of `a` minus `b`, which have the same statistics on the same clusters, in the same order."""
    pairs = zip(a.components, b.components, strict=True)
    return _of_sum(a.value - b.value, a.bounds - b.bounds, [_reach_of_difference(*pair) for pair in pairs])


def estimate_of(found: Jackknife, null: float | None = None) -> dict[str, Any]:
    """The value and its interval as `result.json` holds them, with a p if there is a `null` value to test."""
    if not math.isfinite(found.value):
        return {"value": None, "ci": None}
    ends = interval_of(found)
    size = max(map(abs, ends)) if ends else 1.0
    # A mean of tiny probabilities keeps its digits.
    decimals = _DECIMALS - (math.floor(math.log10(size)) if 0 < size < _TINY else 0)
    figures = {"value": round(found.value, decimals), "ci": ends and [round(end, decimals) for end in ends]}
    if ends and null is not None:
        figures["p"] = _p_against(found, null)
    fewest = min(len(component.clusters) for component in found.components)
    if fewest < FEWEST_CLUSTERS_TO_COVER:
        figures["few_clusters"] = fewest
    return figures


def _p_against(found: Jackknife, null: float) -> float:
    """Two-sided, for one statistic that has an interval: the level at which that interval just reaches `null`."""
    (component,) = found.components
    holding, excluding = _SMALLEST_P, 1.0
    for _ in range(_HALVINGS):
        alpha = math.sqrt(holding * excluding)
        low, high = _ends(component, alpha)
        holding, excluding = (alpha, excluding) if low <= null <= high else (holding, alpha)
    return excluding


def _of_sum(value: float, bounds: Bounds, reaches: Sequence[_Reach]) -> Interval | None:
    """The distances from each term to the ends of its own interval add up as standard errors do (the MOVER method)."""
    samples: dict[Clusters, list[_Reach]] = {}
    for reach in reaches:
        samples.setdefault(reach.clusters, []).append(reach)
    squares = np.zeros(3)
    furthest = np.zeros(3)
    for sample in samples.values():
        distances = np.array([(reach.below, reach.above, reach.margin) for reach in sample])
        correlations = _correlations([reach.deviations for reach in sample], if_constant=1.0)
        squares += (distances * (correlations @ distances)).sum(0)
        furthest += distances.sum(0)
    if not np.isfinite(squares).all():
        return None
    below, above, margin = np.sqrt(np.maximum(squares, 0))
    # A sum is less skewed than its terms, so its short side is taken out to the plain margin, as far as they reach.
    below = min(max(below, margin), furthest[0])
    above = min(max(above, margin), furthest[1])
    if below + above <= _ROUNDING_NOISE * abs(value):
        return None  # Equal values say nothing of how far others could lie.
    return bounds.nearest(float(value - below)), bounds.nearest(float(value + above))


def _reach(component: Component) -> _Reach:
    weight = component.weight
    low, high = sorted(weight * end for end in _ends(component, ALPHA))
    value = weight * component.value
    deviations = weight * component.sample.deviations
    margin = _margin(deviations, component.sample.freedom, ALPHA)
    return _Reach(component.clusters, deviations, value - low, high - value, margin if math.isfinite(margin) else 0.0)


def _reach_of_difference(first: Component, second: Component) -> _Reach:
    """From the two runs' own intervals, as Newcombe (1998) has it for shares and Zou (2007) for correlations."""
    a, b = _reach(first), _reach(second)
    deviations = a.deviations - b.deviations
    margin = _margin(deviations, min(first.sample.freedom, second.sample.freedom), ALPHA)
    if first.scale is Scale.NUMBER:
        margin = margin if margin > _ROUNDING_NOISE * a.margin else 0.0
        return _Reach(a.clusters, deviations, margin, margin, margin)
    agreement = _correlations([a.deviations, b.deviations], if_constant=-1.0)[0, 1]
    if agreement > 0:
        agreement = max(0.0, agreement - _DOUBT_OF_AGREEMENT[first.scale] / first.cluster_sizes.sum())
    below, above = (math.sqrt(x**2 + y**2 - 2 * agreement * x * y) for x, y in ((a.below, b.above), (a.above, b.below)))
    return _Reach(a.clusters, deviations, below, above, margin)


def _correlations(deviations: Sequence[Floats], *, if_constant: float) -> Floats:
    """Between terms over the same clusters. One that does not vary, as with 12 of 12, gets the cautious value."""
    rows = np.array(deviations)
    lengths = np.linalg.norm(rows, axis=1)
    varies = lengths > _ROUNDING_NOISE
    with np.errstate(all="ignore"):
        return np.where(np.outer(varies, varies), rows @ rows.T / np.outer(lengths, lengths), if_constant)


def _margin(deviations: Floats, freedom: float, alpha: float) -> float:
    """Student's t times the standard error. NaN if the value is undefined without one of the clusters."""
    from scipy.special import stdtrit

    return float(-stdtrit(freedom, alpha / 2) * np.linalg.norm(deviations))


def _ends(component: Component, alpha: float) -> Interval:
    value = component.value
    margin = _margin(component.sample.deviations, component.sample.freedom, alpha)
    if component.scale is Scale.NUMBER:
        return value - margin, value + margin
    if math.isnan(margin):
        return component.bounds.low, component.bounds.high
    if component.scale is Scale.SHARE or component.is_mean or abs(value) > 1 - _ROUNDING_NOISE:
        return _as_a_share(component, margin, alpha)
    z, margin_of_z = math.atanh(value), margin / (1 - value**2)
    return math.tanh(z - margin_of_z), math.tanh(z + margin_of_z)


def _as_a_share(component: Component, margin: float, alpha: float) -> Interval:
    """As for the number of independent items that would be as precise: Korn and Graubard's effective sample size."""
    from scipy.special import ndtri

    bounds, sizes = component.bounds, component.cluster_sizes
    share = (bounds.nearest(component.value) - bounds.low) / bounds.width
    z = -float(ndtri(alpha / 2))
    variance = (margin / bounds.width / z) ** 2
    # No share is less precise than it would be if each cluster gave one answer throughout (Kish's effective size).
    fewest_items = float(sizes.sum() ** 2 / (sizes @ sizes))
    added = _DOUBT[component.scale] / float(sizes.sum())
    items = max(fewest_items, (share * (1 - share) + added) / (variance + added / fewest_items))
    return (
        bounds.low + bounds.width * _lowest_share(share, items, z, alpha),
        bounds.high - bounds.width * _lowest_share(1 - share, items, z, alpha),
    )


def _lowest_share(share: float, items: float, z: float, alpha: float) -> float:
    """Wilson's bound, which alone covers as little as 84% near 0 and 1. So an exact binomial bound backs it."""
    from scipy.special import betaincinv

    if share < _ROUNDING_NOISE:
        return 0.0
    hits = share * items
    wilson = (hits + z**2 / 2 - z * math.sqrt(hits * (1 - share) + z**2 / 4)) / (items + z**2)
    exact = float(betaincinv(hits, items - hits + 1, _MISSES_AT_ONE_END * alpha))
    return min(wilson, exact)
