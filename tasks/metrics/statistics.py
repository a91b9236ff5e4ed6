"""Statistics as functions of how often each cluster is counted, which is all that the jackknife needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from math import prod

import numpy as np
from numpy.typing import NDArray

from ..seeded import draw
from .bounds import ANY, MINUS_ONE_TO_ONE, ZERO_TO_ONE, Bounds
from .formula import Floats

_TINY_SCORES = 1e-4
WEIGHTS_AT_ONCE = 500_000
_MOST_SPLITS = 100
_FEWEST_SPLITS = 5
_RATED_STIMULI_TO_SPLIT = 20_000

Weighted = Callable[[Floats], Floats]
"""From a matrix of weights, with a column for each observation, to a value for each of its rows."""


class Scale(Enum):
    """The values that a statistic can take."""

    SHARE = "from 0 to 1"
    CORRELATION = "from -1 to 1"
    NUMBER = "any"

    @property
    def bounds(self) -> Bounds:
        return {Scale.SHARE: ZERO_TO_ONE, Scale.CORRELATION: MINUS_ONE_TO_ONE, Scale.NUMBER: ANY}[self]


@dataclass(frozen=True, eq=False)
class Ratio:
    """A `Weighted` that shows its sums, so that a cluster can be left out by subtraction."""

    amounts: Floats
    sizes: Floats

    def __call__(self, weights: Floats) -> Floats:
        return (weights @ self.amounts) / (weights @ self.sizes)


@dataclass(frozen=True)
class Statistic:
    clusters: tuple[str, ...]
    """Sorted, so that the order of the data does not matter."""
    cluster_of: NDArray[np.intp]
    weighted: Weighted
    n: int
    ties: int = 0
    scale: Scale = Scale.NUMBER
    sizes: Floats | None = None
    """How much each observation counts, if they differ and `weighted` is no `Ratio`."""
    outcomes: Floats | None = None
    """What the model made of each observation, if `weighted` is no `Ratio`. It shows where two runs differ at all."""
    bounds: Bounds | None = None
    """The values that it can take, if they are not those of its scale. A difference of two shares is such a share."""

    @classmethod
    def over(
        cls,
        clusters: Sequence[str],
        weighted: Weighted,
        *,
        scale: Scale = Scale.NUMBER,
        n: int | None = None,
        ties: int = 0,
    ) -> "Statistic":
        """`clusters` has each observation's cluster."""
        index = {name: position for position, name in enumerate(sorted(set(clusters)))}
        cluster_of = np.array([index[name] for name in clusters], dtype=np.intp)
        return cls(tuple(index), cluster_of, weighted, len(clusters) if n is None else n, ties, scale)

    def at(self, counts: Floats) -> Floats:
        """The value for each row of `counts`, which has a column for each cluster. NaN where it is undefined."""
        if not self.clusters:
            return np.full(len(counts), np.nan)
        step = max(1, WEIGHTS_AT_ONCE // len(self.cluster_of))
        with np.errstate(all="ignore"):
            blocks = (counts[first : first + step] for first in range(0, len(counts), step))
            return np.concatenate([self.weighted(block.take(self.cluster_of, axis=1)) for block in blocks])

    @property
    def observation_sizes(self) -> Floats:
        if isinstance(self.weighted, Ratio):
            return self.weighted.sizes
        return np.ones(len(self.cluster_of)) if self.sizes is None else self.sizes

    @property
    def value(self) -> float:
        return float(self.at(np.ones((1, len(self.clusters))))[0])


def mean(values: Floats) -> Weighted:
    return Ratio(values, np.ones(len(values)))


def correlation(x: Floats, y: Floats, *, ranked: bool) -> Weighted:
    largest = np.abs(x).max(initial=0)
    if 0 < largest < _TINY_SCORES:
        x = x / largest  # Or their spread would pass for none.
    as_x, as_y = (_ranks(values) if ranked else _constant(values) for values in (x, y))

    def weighted(weights: Floats) -> Floats:
        def dot(first: Floats, second: Floats) -> Floats:
            return np.asarray(np.einsum("ij,ij->i", first, second))

        total = weights.sum(1)
        a, b = (values - (dot(weights, values) / total)[:, None] for values in (as_x(weights), as_y(weights)))
        spread_a, spread_b = dot(weights * a, a), dot(weights * b, b)
        varies = np.minimum(spread_a, spread_b) > 1e-20 * total
        return np.where(varies, dot(weights * a, b) / np.sqrt(spread_a * spread_b), np.nan)

    return weighted


def _constant(values: Floats) -> Weighted:
    return lambda weights: np.broadcast_to(values, weights.shape)


def _levels(values: Floats) -> tuple[NDArray[np.intp], Weighted]:
    """Each value's place among the distinct values, and a function that sums weights for each of those."""
    order = np.argsort(values, kind="stable")
    _, level_of, sizes = np.unique(values, return_inverse=True, return_counts=True)
    starts = np.cumsum(sizes) - sizes
    return level_of, lambda weights: np.add.reduceat(weights.take(order, axis=1), starts, axis=1)


def _ranks(values: Floats) -> Weighted:
    """Mid-ranks, as if each observation were repeated as often as its weight says."""
    level_of, per_level = _levels(values)

    def ranks(weights: Floats) -> Floats:
        counts = per_level(weights)
        return np.asarray((counts.cumsum(1) - counts / 2).take(level_of, axis=1))

    return ranks


def best_f1(scores: Floats, correct: NDArray[np.bool_]) -> Weighted:
    """F1 at the best threshold. A threshold cannot part equal scores."""
    _, per_level = _levels(-scores)

    def weighted(weights: Floats) -> Floats:
        hits, accepted = per_level(weights * correct).cumsum(1), per_level(weights).cumsum(1)
        return np.asarray((2 * hits / (accepted + hits[:, -1:])).max(1))

    return weighted


def accepted_at_best_f1(scores: Floats, correct: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which candidates pass the best threshold, or the highest of several that are equally good."""
    level_of, _ = _levels(-scores)
    hits = np.bincount(level_of, correct).cumsum()
    accepted = np.bincount(level_of).cumsum()
    return np.asarray(level_of <= np.argmax(hits / (accepted + hits[-1])))


def split_half(ratings: Sequence[Sequence[float]], names: Sequence[str], *, median: bool) -> Weighted:
    """Spearman between random halves of each stimulus's ratings, stepped up by Spearman and Brown's formula."""
    splits = min(_MOST_SPLITS, max(_FEWEST_SPLITS, _RATED_STIMULI_TO_SPLIT // max(1, len(ratings))))
    halves = np.empty((2, splits, len(ratings)))
    random = np.random.RandomState()
    for index, (given, name) in enumerate(zip(ratings, names, strict=True)):
        random.seed(draw("split", name) % 2**32)
        dealt = np.sort(given)[random.random_sample((splits, len(given))).argsort(1)]
        for side, half in enumerate((dealt[:, ::2], dealt[:, 1::2])):
            halves[side, :, index] = np.median(half, axis=1) if median else half.mean(1)
    agreements = [correlation(first, second, ranked=True) for first, second in zip(*halves.round(9), strict=True)]

    def weighted(weights: Floats) -> Floats:
        r = np.mean([agreement(weights) for agreement in agreements], axis=0)
        return np.asarray(2 * r / (1 + np.abs(r)))

    return weighted


def top_credit(scores: Sequence[float], correct: Sequence[bool], k: int) -> float:
    """The chance that the best k hold as many correct candidates as they can, when ties fall at random."""
    cutoff = sorted(scores, reverse=True)[k - 1]
    above, tied = _around(cutoff, scores, correct)
    places = k - len(above)
    fewer, more = sorted((places, sum(tied)))
    if sum(above) + fewer < min(k, sum(correct)):
        return 0.0
    # Every open place must go to a correct candidate or, if those are fewer, each of them must get an open place.
    return float(prod((more - drawn) / (len(tied) - drawn) for drawn in range(fewer)))


def reciprocal_rank(scores: Sequence[float], correct: Sequence[bool]) -> float:
    """The expected reciprocal rank of the first correct candidate, when ties fall at random."""
    best = max(score for score, right in zip(scores, correct, strict=True) if right)
    above, tied = _around(best, scores, correct)
    size, right = len(tied), sum(tied)
    expected = 0.0
    none_so_far = 1.0
    for passed in range(size - right + 1):
        comes_next = right / (size - passed)
        expected += none_so_far * comes_next / (len(above) + passed + 1)
        none_so_far *= 1 - comes_next
    return expected


def _around(cutoff: float, scores: Sequence[float], correct: Sequence[bool]) -> tuple[list[bool], list[bool]]:
    pairs = list(zip(scores, correct, strict=True))
    return [right for score, right in pairs if score > cutoff], [right for score, right in pairs if score == cutoff]
