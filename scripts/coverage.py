"""How often the 95% intervals cover the true value, and how wide they are: python scripts/coverage.py [ROUNDS]

Each design draws a study from a known population. One very large study gives the true value.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri
from tabulate import tabulate

from rejoinder.tasks import Scale, Statistic, Term, interval_of_sum, statistics

Random = np.random.RandomState
Floats = NDArray[np.float64]
Members = NDArray[np.intp]
"""Each observation's cluster."""
Study = Callable[[Random, Members], list[Statistic]]
"""The statistics whose mean is estimated."""

OBSERVATIONS_FOR_THE_TRUTH = 400_000
UNEQUAL = [3, 5, 8, 10, 14, 20, 30, 50]


def over(members: Members, weighted: statistics.Weighted, scale: Scale, sample: str = "") -> Statistic:
    names = tuple(f"{sample}{cluster}" for cluster in range(members[-1] + 1))
    return Statistic(names, members, weighted, len(members), scale=scale)


def normal(random: Random, members: Members, alike: float) -> Floats:
    """Standard normal values, which correlate by `alike` within a cluster."""
    shared = random.normal(size=members[-1] + 1)[members]
    return np.asarray(alike**0.5 * shared + (1 - alike) ** 0.5 * random.normal(size=len(members)))


def share(random: Random, members: Members, rate: float, icc: float = 0, tied: float = 0) -> list[Statistic]:
    rates = np.full(members[-1] + 1, rate)
    if icc:
        rates = random.beta(rate * (1 / icc - 1), (1 - rate) * (1 / icc - 1), len(rates))
    credit = np.where(random.rand(len(members)) < tied, 0.5, random.rand(len(members)) < rates[members])
    return [over(members, statistics.mean(credit), Scale.SHARE)]


def mrr(random: Random, members: Members, lead: float) -> list[Statistic]:
    true = lead + normal(random, members, 0.2)
    ranks = 1 + (random.normal(size=(9, len(members))) > true).sum(0)
    return [over(members, statistics.mean(1 / ranks), Scale.SHARE)]


def f1(random: Random, members: Members, lead: float) -> list[Statistic]:
    correct = np.arange(len(members)) % 5 == 0
    scores = lead * correct + normal(random, members, 0.2)
    return [replace(over(members, statistics.best_f1(scores, correct), Scale.SHARE), sizes=correct.astype(float))]


def tokens(random: Random, members: Members, rate: float, icc: float) -> list[Statistic]:
    tested = random.randint(10, 50, len(members))
    right = random.binomial(tested, random.beta(rate * (1 / icc - 1), (1 - rate) * (1 / icc - 1), len(members)))
    return [over(members, statistics.ratio(right.astype(float), tested.astype(float)), Scale.SHARE)]


def correlation(random: Random, members: Members, r: float, alike: float = 0, ranked: bool = True) -> list[Statistic]:
    x = normal(random, members, alike)
    y = r * x + (1 - r * r) ** 0.5 * normal(random, members, alike)
    return [over(members, statistics.correlation(x, y, ranked=ranked), Scale.CORRELATION)]


def per_item(random: Random, members: Members, r: float) -> list[Statistic]:
    x, noise = random.normal(size=(2, len(members), 4))
    gaps = x.argsort().argsort() - (r * x + (1 - r * r) ** 0.5 * noise).argsort().argsort()
    return [over(members, statistics.mean(1 - (gaps**2).sum(1) / 10), Scale.CORRELATION)]


def mean(random: Random, members: Members, alike: float = 0, skewed: bool = False) -> list[Statistic]:
    values = random.exponential(size=len(members)) if skewed else normal(random, members, alike)
    return [over(members, statistics.mean(values), Scale.NUMBER)]


def two_shares(random: Random, members: Members) -> list[Statistic]:
    values = random.choice([-1.0, 0.0, 1.0], len(members), p=[0.01, 0.91, 0.08])
    return [over(members, statistics.mean(values), Scale.NUMBER)]


def tasks(random: Random, members: Members, rate: float, shared: bool) -> list[Statistic]:
    """Four shares. If they share their items, an item that is hard in one is often hard in the next."""
    ease = random.normal(size=len(members) if shared else (4, len(members)))
    right = (ease + random.normal(size=(4, len(members)))) / 2**0.5 < ndtri(rate)
    samples = ["", "", "", ""] if shared else ["a", "b", "c", "d"]
    means = [statistics.mean(row.astype(float)) for row in right]
    return [over(members, one, Scale.SHARE, sample) for one, sample in zip(means, samples, strict=True)]


def mixed(random: Random, members: Members) -> list[Statistic]:
    return share(random, members, 0.9, icc=0.1) + correlation(random, members, 0.4, alike=0.3)


DESIGNS: list[tuple[str, Study, Sequence[int]]] = [
    ("Share 0.5, 8 items", partial(share, rate=0.5), [1] * 8),
    ("Share 0.9, 12 items", partial(share, rate=0.9), [1] * 12),
    ("Share 0.99, 12 items", partial(share, rate=0.99), [1] * 12),
    ("Share 0.95, 30 items", partial(share, rate=0.95), [1] * 30),
    ("Share 0.02, 100 items", partial(share, rate=0.02), [1] * 100),
    ("Share 0.7, 300 items", partial(share, rate=0.7), [1] * 300),
    ("Share 0.5, 10 clusters of 10, ICC 0", partial(share, rate=0.5), [10] * 10),
    ("Share 0.95, 10 clusters of 10, ICC 0", partial(share, rate=0.95), [10] * 10),
    ("Share 0.7, 10 clusters of 10, ICC 0.2", partial(share, rate=0.7, icc=0.2), [10] * 10),
    ("Share 0.95, 10 clusters of 10, ICC 0.3", partial(share, rate=0.95, icc=0.3), [10] * 10),
    ("Share 0.6, 8 clusters of 3 to 50, ICC 0.2", partial(share, rate=0.6, icc=0.2), UNEQUAL),
    ("Share 0.9, 8 clusters of 3 to 50, ICC 0.3", partial(share, rate=0.9, icc=0.3), UNEQUAL),
    ("Share 0.9, 8 clusters of 40, ICC 0.3", partial(share, rate=0.9, icc=0.3), [40] * 8),
    ("Share 0.3, 19 clusters of 8 to 44, ICC 0.05", partial(share, rate=0.3, icc=0.05), range(8, 45, 2)),
    ("Share, 20 items, 80% of them tied", partial(share, rate=0.9, tied=0.8), [1] * 20),
    ("MRR 0.6, 8 clusters of 3 to 50", partial(mrr, lead=1.3), UNEQUAL),
    ("MRR 0.95, 20 items", partial(mrr, lead=3.0), [1] * 20),
    ("F1 0.6, 10 items of 5 candidates", partial(f1, lead=1.5), [5] * 10),
    ("F1 0.9, 30 items of 5 candidates", partial(f1, lead=3.0), [5] * 30),
    ("F1 0.6, 100 items of 5 candidates", partial(f1, lead=1.5), [5] * 100),
    ("Token accuracy 0.9, 10 items, ICC 0.1", partial(tokens, rate=0.9, icc=0.1), [1] * 10),
    ("Token accuracy 0.995, 90 items, ICC 0.05", partial(tokens, rate=0.995, icc=0.05), [1] * 90),
    ("Spearman 0.5, 8 texts", partial(correlation, r=0.52), [1] * 8),
    ("Spearman 0.95, 10 texts", partial(correlation, r=0.954), [1] * 10),
    ("Spearman 0.95, 30 texts", partial(correlation, r=0.954), [1] * 30),
    ("Spearman 0.4, 10 clusters of 10, ICC 0.3", partial(correlation, r=0.42, alike=0.3), [10] * 10),
    ("Spearman 0.4, 8 clusters of 3 to 50, ICC 0.5", partial(correlation, r=0.42, alike=0.5), UNEQUAL),
    ("Pearson 0.5, 8 texts", partial(correlation, r=0.5, ranked=False), [1] * 8),
    ("Pearson 0.98, 8 clusters of 10, ICC 0.5", partial(correlation, r=0.98, alike=0.5, ranked=False), [10] * 8),
    ("Spearman per item 0.4, 8 items of 4 texts", partial(per_item, r=0.5), [1] * 8),
    ("Spearman per item 0.9, 12 items of 4 texts", partial(per_item, r=0.97), [1] * 12),
    ("Mean, 8 items", mean, [1] * 8),
    ("Mean, 8 clusters of 3 to 50, ICC 0.3", partial(mean, alike=0.3), UNEQUAL),
    ("Mean, 10 clusters of 2 and two of 40, ICC 0.3", partial(mean, alike=0.3), [2] * 10 + [40] * 2),
    ("Mean of exponential values, 8 items", partial(mean, skewed=True), [1] * 8),
    ("Mean of exponential values, 30 items", partial(mean, skewed=True), [1] * 30),
    ("Difference of two shares 0.07, 30 items", two_shares, [1] * 30),
    ("Overall, four shares of 0.97 on the same 12 items", partial(tasks, rate=0.97, shared=True), [1] * 12),
    ("Overall, four shares of 0.7 on the same 30 items", partial(tasks, rate=0.7, shared=True), [1] * 30),
    ("Overall, four shares of 0.9 on 30 items each", partial(tasks, rate=0.9, shared=False), [1] * 30),
    ("Overall, a share and a correlation, 10 clusters of 10", mixed, [10] * 10),
]


def members_of(sizes: Sequence[int]) -> Members:
    return np.repeat(np.arange(len(sizes)), sizes)


def measure(study: Study, sizes: Sequence[int], rounds: int) -> tuple[float, float]:
    """The share of intervals that cover, and their mean width. A missing interval is a miss."""
    random = Random(0)
    population = study(random, members_of(list(sizes) * (OBSERVATIONS_FOR_THE_TRUTH // sum(sizes))))
    truth = np.mean([statistic.value for statistic in population])
    ends = np.full((rounds, 2), np.nan)
    for row in ends:
        drawn = study(random, members_of(sizes))
        row[:] = interval_of_sum([Term(statistic, 1 / len(drawn)) for statistic in drawn]) or np.nan
    low, high = ends.T
    return float(np.mean((low <= truth) & (truth <= high))), float(np.nanmean(high - low))


def main() -> None:
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    rows = []
    for name, study, sizes in DESIGNS:
        coverage, width = measure(study, sizes, rounds)
        rows.append([name, f"{coverage:.1%}", f"{width:.3f}"])
    headers = ["Design", "Covers", "Width"]
    print(tabulate(rows, headers, tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    main()
