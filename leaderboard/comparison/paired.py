"""A paired test over clusters: does the difference between two runs survive leaving out any one cluster?

Take `jackknife(statistic)` once for each run and task, and add tasks up with `weighted_sum`. Then `difference` tests
one pair of runs and `p_values` every pair, without reading a score again.

The test is Student's t on the differences of the runs' jackknife pseudo-values, and never surer than the exact tests
in `exact.py`. Independent samples of clusters are combined by Welch and Satterthwaite's rule.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rejoinder.tasks import ALPHA, Jackknife, interval_of_difference, jackknife, weighted_sum

from ..runs.result import ResultError
from .exact import Discordance, Floats, lowest_p

__all__ = [
    "ALPHA",
    "FEWEST_CLUSTERS",
    "Jackknife",
    "Tested",
    "difference",
    "holm",
    "jackknife",
    "p_values",
    "weighted_sum",
]

FEWEST_CLUSTERS = 6
"""One run wins all of five clusters by luck more than 5% of the time, so fewer than six are never tested."""

_ROUNDING_NOISE = 1e-10
_SMALLEST_P = 1e-100
_PAIRS_AT_ONCE = 32


@dataclass(frozen=True)
class Tested:
    """A value and its test against zero. `ci` excludes zero only if `p` is under `ALPHA`.

    `value` is None if a statistic is undefined. `ci` and `p` are None then too, and also if there are under
    `FEWEST_CLUSTERS` clusters or leaving one out makes a statistic undefined. Nor is there a `ci` for a figure that
    is no share or correlation, and differs by the same amount everywhere.
    """

    value: float | None
    ci: tuple[float, float] | None
    p: float | None


def difference(a: Jackknife, b: Jackknife) -> Tested:
    """`a` minus `b`, with its 95% interval and two-sided p. Equal values give p = 1."""
    from scipy.special import stdtrit

    _check_paired([a, b])
    value = a.value - b.value
    if not math.isfinite(value):
        return Tested(None, None, None)
    if abs(value) <= _ROUNDING_NOISE:
        value = 0.0
    if not _has_enough_clusters(a):
        return Tested(value, None, None)
    (freedom,), (p,) = _Runs([a, b]).test(1, slice(0, 1))
    if math.isnan(p):
        return Tested(value, None, None)
    ends = interval_of_difference(a, b)
    if ends is None:
        return Tested(value, None, float(p))
    low, high = ends
    if p >= ALPHA:
        low, high = min(low, 0.0), max(high, 0.0)
    elif low <= 0 <= high:
        # The interval allows for rare large differences, which the test need not: they would be as likely either way.
        # This end is that of the t interval which has the test's p.
        nearest = value * float(1 - stdtrit(freedom, ALPHA / 2) / stdtrit(freedom, max(p, _SMALLEST_P) / 2))
        low, high = (nearest, high) if value > 0 else (low, nearest)
    return Tested(value, (low, high), float(p))


def p_values(runs: Sequence[Jackknife]) -> Floats:
    """The symmetric matrix of `difference(a, b).p` for every pair, with NaN for None. Not corrected."""
    _check_paired(runs)
    found = np.full((len(runs), len(runs)), np.nan)
    if not runs or not _has_enough_clusters(runs[0]):
        return found
    stacked = _Runs(runs)
    for row in range(len(runs)):
        # Blocks that fit the processor's cache are quicker than whole rows.
        for first in range(row, len(runs), _PAIRS_AT_ONCE):
            others = slice(first, first + _PAIRS_AT_ONCE)
            _, p = stacked.test(row, others)
            found[row, others] = found[others, row] = p
    return found


def holm(p: Sequence[float]) -> list[float]:
    """Holm's corrected p-values, in the order given: the chance of any false finding among them stays at `ALPHA`."""
    corrected = [1.0] * len(p)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(p)), key=p.__getitem__)):
        highest = min(1.0, max(highest, (len(p) - rank) * p[index]))
        corrected[index] = highest
    return corrected


def _check_paired(runs: Sequence[Jackknife]) -> None:
    if any(run.samples.keys() != runs[0].samples.keys() for run in runs):
        raise ResultError("These runs were scored on different items, so they cannot be paired. Run the same tasks.")


def _has_enough_clusters(run: Jackknife) -> bool:
    return all(len(clusters) >= FEWEST_CLUSTERS for clusters in run.samples)


class _Runs:
    """Paired runs as arrays, with a row for each run."""

    def __init__(self, runs: Sequence[Jackknife]) -> None:
        by_sample = [[run.samples[clusters] for run in runs] for clusters in runs[0].samples]
        self.values = np.array([run.value for run in runs])
        self.deviations = [np.stack([run.deviations for run in sample]) for sample in by_sample]
        self.freedoms = np.column_stack([[run.freedom for run in sample] for sample in by_sample])
        self.parts = np.hstack([np.stack([run.parts for run in sample]) for sample in by_sample])
        self.is_additive = all(run.is_additive for run in runs)

    def test(self, row: int, others: slice) -> tuple[Floats, Floats]:
        """For each of `others` minus the run in `row`: the degrees of freedom, and p."""
        from scipy.special import stdtr

        with np.errstate(all="ignore"):
            distance = np.abs(self.values[others] - self.values[row])
            spreads = (sample[others] - sample[row] for sample in self.deviations)
            variances = np.column_stack([np.einsum("ij,ij->i", spread, spread) for spread in spreads])
            error = np.sqrt(variances.sum(1))
            error[error < _ROUNDING_NOISE] = 0
            freedoms = np.minimum(self.freedoms[others], self.freedoms[row])
            freedom = np.where(error > 0, error**4 / (variances**2 / freedoms).sum(1), 1)
            p = np.where(distance > _ROUNDING_NOISE, 2 * stdtr(freedom, -distance / error), 1)
            discordance = Discordance.of(self.parts[others] - self.parts[row])
            p = np.maximum(p, lowest_p(discordance, is_additive=self.is_additive))
        return freedom, np.where(np.isfinite(distance + error), p, np.nan)
