"""A paired test over clusters: does the difference between two runs survive leaving out any one cluster?

Take `jackknife(statistic)` once for each run and task, and add tasks up with `weighted_sum`. Then `difference` tests
one pair of runs and `p_values` every pair, without reading a score again.

The test is Student's t on the differences of the runs' jackknife pseudo-values. A percentile bootstrap would be too
narrow with ten clusters. Independent samples of clusters are combined by Welch and Satterthwaite's rule.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rejoinder.tasks import Statistic

from ..runs.result import ResultError

ALPHA = 0.05
FEWEST_CLUSTERS = 6
"""One run wins all of five clusters by luck more than 5% of the time, so fewer than six are never tested."""

_MOST_GROUPS = 2000
_ROWS_AT_ONCE = 250
_ROUNDING_NOISE = 1e-10

Floats = NDArray[np.float64]
Clusters = tuple[str, ...]


@dataclass(frozen=True)
class Tested:
    """A value and its test against zero. `ci` excludes zero only if `p` is under `ALPHA`.

    `value` is None if a statistic is undefined. `ci` and `p` are None then too, and also if there are under
    `FEWEST_CLUSTERS` clusters or leaving one out makes a statistic undefined.
    """

    value: float | None
    ci: tuple[float, float] | None
    p: float | None


@dataclass(frozen=True)
class Jackknife:
    """One run's statistic, or a weighted sum of several. `value` is NaN where it is undefined."""

    value: float
    deviations: Mapping[Clusters, Floats]
    """For each sample of clusters, its pseudo-values minus their mean."""


def jackknife(statistic: Statistic) -> Jackknife:
    """The only costly step: the statistic is computed once without each cluster."""
    clusters = len(statistic.clusters)
    if clusters < FEWEST_CLUSTERS:
        return Jackknife(statistic.value, {statistic.clusters: np.full(1, np.nan)})
    # The cost is quadratic, and groups of whole clusters are as independent as the clusters are.
    groups = min(clusters, _MOST_GROUPS)
    group_of = np.arange(clusters) % groups
    blocks = np.array_split(np.arange(groups), math.ceil(groups / _ROWS_AT_ONCE))
    without = np.concatenate([statistic.at((group_of != block[:, None]).astype(float)) for block in blocks])
    return Jackknife(statistic.value, {statistic.clusters: (groups - 1) * (without.mean() - without)})


def weighted_sum(terms: Iterable[tuple[float, Jackknife]], constant: float = 0.0) -> Jackknife:
    """`constant` plus the sum of weight times statistic.

    Statistics with the same cluster names are added cluster by cluster, which keeps their covariance. Where names
    agree by accident that does no harm. Statistics over other clusters count as independent.
    """
    value = constant
    deviations: dict[Clusters, Floats] = {}
    for weight, term in terms:
        value += weight * term.value
        for clusters, spread in term.deviations.items():
            deviations[clusters] = deviations.get(clusters, 0.0) + weight * spread
    return Jackknife(value, deviations)


def difference(a: Jackknife, b: Jackknife) -> Tested:
    """`a` minus `b`, with its 95% interval and two-sided p. Equal values give p = 1."""
    _check_paired([a, b])
    return _tested(weighted_sum([(1, a), (-1, b)]))


def p_values(runs: Sequence[Jackknife]) -> Floats:
    """The symmetric matrix of `difference(a, b).p` for every pair, with NaN for None. Not corrected."""
    _check_paired(runs)
    found = np.full((len(runs), len(runs)), np.nan)
    if not runs:
        return found
    values = np.array([run.value for run in runs])
    samples = [np.stack([run.deviations[clusters] for run in runs]) for clusters in runs[0].deviations]
    for row in range(len(runs)):
        _, _, p = _t_test(values[row:] - values[row], [sample[row:] - sample[row] for sample in samples])
        found[row, row:] = found[row:, row] = p
    return found


def holm(p: Sequence[float]) -> list[float]:
    """Holm's corrected p-values, in the order given: the chance of any false finding among them stays at `ALPHA`."""
    corrected, highest = [1.0] * len(p), 0.0
    for rank, index in enumerate(sorted(range(len(p)), key=p.__getitem__)):
        corrected[index] = highest = min(1.0, max(highest, (len(p) - rank) * p[index]))
    return corrected


def _check_paired(runs: Sequence[Jackknife]) -> None:
    if any(run.deviations.keys() != runs[0].deviations.keys() for run in runs):
        raise ResultError("These runs were scored on different items, so they cannot be paired. Run the same tasks.")


def _tested(found: Jackknife) -> Tested:
    from scipy.special import stdtrit

    if not math.isfinite(found.value):
        return Tested(None, None, None)
    value = found.value if abs(found.value) > _ROUNDING_NOISE else 0.0
    (error,), (freedom,), (p,) = _t_test(np.array([value]), [spread[None] for spread in found.deviations.values()])
    if math.isnan(p):
        return Tested(value, None, None)
    margin = float(stdtrit(freedom, 1 - ALPHA / 2) * error)
    return Tested(value, (value - margin, value + margin), float(p))


def _t_test(values: Floats, samples: Sequence[Floats]) -> tuple[Floats, Floats, Floats]:
    """Standard errors, degrees of freedom and p. Each sample has a row for each value and a column for each cluster."""
    from scipy.special import stdtr

    sizes = np.array([sample.shape[1] for sample in samples])[:, None]
    with np.errstate(all="ignore"):
        variances = np.array([np.einsum("ij,ij->i", sample, sample) for sample in samples]) / (sizes * (sizes - 1))
        error = np.sqrt(variances.sum(0))
        error[error < _ROUNDING_NOISE] = 0
        freedom = np.where(error > 0, error**4 / (variances**2 / (sizes - 1)).sum(0), 1)
        p = np.where(np.abs(values) > _ROUNDING_NOISE, 2 * stdtr(freedom, -np.abs(values) / error), 1)
    # However alike the clusters are, one run wins them all by luck this often.
    p = np.maximum(p, 0.5 ** (sizes.sum() - 1))
    return error, freedom, np.where(np.isfinite(values + error), p, np.nan)
