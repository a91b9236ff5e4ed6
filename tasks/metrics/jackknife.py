"""How a statistic moves when one cluster is left out. Intervals and the paired test both rest on this."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .bounds import Bounds
from .formula import Floats
from .statistics import WEIGHTS_AT_ONCE, Ratio, Scale, Statistic

_MOST_GROUPS = 2000

Clusters = tuple[str, ...]


class Sample(NamedTuple):
    """What one sample of clusters says of a value. The arrays have a number for each cluster, or group of clusters."""

    deviations: Floats
    """Centred pseudo-values, scaled so that their squares add up to the value's variance. NaN if that is unknown."""
    freedom: float
    parts: Floats
    """Equal for two runs wherever they did the same."""


class Component(NamedTuple):
    """One statistic, with all that its interval rests on."""

    value: float
    clusters: Clusters
    cluster_sizes: Floats
    sample: Sample
    scale: Scale
    bounds: Bounds
    is_mean: bool
    weight: float = 1.0
    """What it is multiplied by in a sum."""


@dataclass(frozen=True)
class Jackknife:
    """One run's statistic, or a weighted sum of several. `value` is NaN where it is undefined."""

    value: float
    bounds: Bounds
    components: tuple[Component, ...]

    @property
    def is_additive(self) -> bool:
        """True if the samples' parts add up to the value, apart from a constant."""
        return all(component.is_mean for component in self.components)

    @cached_property
    def samples(self) -> dict[Clusters, Sample]:
        """Statistics with the same cluster names are added cluster by cluster, which keeps their covariance.

        Where names agree by accident that does no harm. Statistics over other clusters count as independent.
        """
        samples: dict[Clusters, Sample] = {}
        for component in self.components:
            weight, sample = component.weight, component.sample
            so_far = samples.get(component.clusters, Sample(np.zeros(1), math.inf, np.zeros(1)))
            samples[component.clusters] = Sample(
                so_far.deviations + weight * sample.deviations,
                min(so_far.freedom, sample.freedom),
                so_far.parts + weight * sample.parts,
            )
        return samples


def jackknife(statistic: Statistic) -> Jackknife:
    component = Component(
        value=statistic.value,
        clusters=statistic.clusters,
        cluster_sizes=np.asarray(np.bincount(statistic.cluster_of, statistic.observation_sizes), dtype=float),
        sample=_sample(statistic),
        scale=statistic.scale,
        bounds=statistic.bounds or statistic.scale.bounds,
        is_mean=isinstance(statistic.weighted, Ratio),
    )
    return Jackknife(component.value, component.bounds, (component,))


def _sample(statistic: Statistic) -> Sample:
    """The statistic is computed once without each cluster or, if they are very many, each group of clusters."""
    group_of = _groups(len(statistic.clusters))

    def per_group(observations: Floats) -> Floats:
        return np.asarray(np.bincount(group_of[statistic.cluster_of], observations), dtype=float)

    sizes = per_group(statistic.observation_sizes)
    weighted = statistic.weighted
    if np.count_nonzero(sizes) < 2:
        unknown = np.full(max(1, len(sizes)), np.nan)
        return Sample(unknown, 1.0, unknown)
    with np.errstate(all="ignore"):
        if isinstance(weighted, Ratio):
            amounts = per_group(weighted.amounts)
            without = (amounts.sum() - amounts) / (sizes.sum() - sizes)
            parts = amounts / sizes.sum()
        else:
            without = _without_each_group(statistic, group_of, len(sizes))
            parts = without
            if statistic.outcomes is not None:
                # Unequal factors, so that two changes in one cluster do not cancel.
                parts = per_group(statistic.outcomes * (2 + np.cos(np.arange(len(statistic.outcomes)))))
        scale, freedom = _allowing_for_sizes(sizes)
        return Sample(scale * (without.mean() - without), freedom, parts)


def weighted_sum(terms: Iterable[tuple[float, Jackknife]], constant: float = 0.0) -> Jackknife:
    """`constant` plus the sum of weight times statistic."""
    value = constant
    bounds = Bounds(constant, constant)
    components: list[Component] = []
    for weight, term in terms:
        value += weight * term.value
        bounds += Bounds(weight, weight) * term.bounds
        components += [component._replace(weight=weight * component.weight) for component in term.components]
    return Jackknife(value, bounds, tuple(components))


@lru_cache(maxsize=16)
def _groups(clusters: int) -> NDArray[np.intp]:
    """Each cluster's group. Groups of whole clusters are as independent as the clusters, and keep the cost linear."""
    if clusters <= _MOST_GROUPS:
        return np.arange(clusters)
    # Dealt at random: in order, a design that repeats every few items would fill each group with items of one sort.
    # RandomState, unlike NumPy's newer generators, promises the same stream in every version.
    return np.random.RandomState(0).permutation(clusters) % _MOST_GROUPS


def _without_each_group(statistic: Statistic, group_of: NDArray[np.intp], groups: int) -> Floats:
    step = max(1, WEIGHTS_AT_ONCE // len(group_of))
    blocks = (np.arange(first, min(first + step, groups)) for first in range(0, groups, step))
    return np.concatenate([statistic.at((group_of != block[:, None]).astype(float)) for block in blocks])


def _allowing_for_sizes(sizes: Floats) -> tuple[float, float]:
    """The factor that makes the variance of a mean unbiased, and Bell and McCaffrey's degrees of freedom.

    For G clusters of equal size they are the textbook's, the root of (G - 1) / G and G - 1. Where a few large clusters
    hold most of the data, G - 1 would claim far more than is known about the variance.
    """
    shares = sizes / sizes.sum()
    odds = shares / (1 - shares)
    pull = shares * odds
    freedom = 1 / (shares @ shares + pull @ (pull.sum() - pull))
    return 1 / math.sqrt(odds.sum()), float(freedom)
