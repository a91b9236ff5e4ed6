"""How often the 95% intervals cover the true value, and how wide they are: python scripts/coverage.py [ROUNDS]

Each design draws a study from a known population. One very large study gives the true value.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri
from tabulate import tabulate

from rejoinder.leaderboard.comparison.paired import difference
from rejoinder.tasks import Jackknife, Scale, Statistic, interval_of, jackknife, statistics, weighted_sum

Random = np.random.RandomState
Floats = NDArray[np.float64]
Members = NDArray[np.intp]
"""Each observation's cluster."""
Two = tuple[float, float]
Study = Callable[[Random, Members], list[Statistic]]
"""The statistics whose mean is estimated."""

OBSERVATIONS_FOR_THE_TRUTH = 400_000
UNEQUAL = [3, 5, 8, 10, 14, 20, 30, 50]
CALLS = range(8, 45, 2)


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
    return [over(members, statistics.Ratio(right.astype(float), tested.astype(float)), Scale.SHARE)]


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
    return [replace(over(members, statistics.mean(values), Scale.SHARE), bounds=Scale.CORRELATION.bounds)]


def distance(random: Random, members: Members, usual: float) -> list[Statistic]:
    return [over(members, statistics.mean(random.beta(2 * usual, 2 * (1 - usual), len(members))), Scale.SHARE)]


def tasks(random: Random, members: Members, rate: float, shared: bool) -> list[Statistic]:
    """Four shares. If they share their items, an item that is hard in one is often hard in the next."""
    ease = random.normal(size=len(members) if shared else (4, len(members)))
    right = (ease + random.normal(size=(4, len(members)))) / 2**0.5 < ndtri(rate)
    samples = ["", "", "", ""] if shared else ["a", "b", "c", "d"]
    means = [statistics.mean(row.astype(float)) for row in right]
    return [over(members, one, Scale.SHARE, sample) for one, sample in zip(means, samples, strict=True)]


def mixed(random: Random, members: Members) -> list[Statistic]:
    return share(random, members, 0.9, icc=0.1) + correlation(random, members, 0.4, alike=0.3)


def two_normals(random: Random, members: Members, together: float, alike: float) -> list[Floats]:
    """Two runs' luck, which correlates by `together`."""
    shared = normal(random, members, alike)
    return [together**0.5 * shared + (1 - together) ** 0.5 * normal(random, members, alike) for _ in range(2)]


def pair_of_shares(
    random: Random, members: Members, rates: Two, together: float = 0.5, alike: float = 0
) -> list[Statistic]:
    lucks = two_normals(random, members, together, alike)
    rights = [luck < ndtri(rate) for luck, rate in zip(lucks, rates, strict=True)]
    return [over(members, statistics.mean(right.astype(float)), Scale.SHARE) for right in rights]


def pair_of_f1(random: Random, members: Members, leads: Two) -> list[Statistic]:
    return [statistic for lead in leads for statistic in f1(random, members, lead)]


def pair_of_correlations(
    random: Random, members: Members, rs: Two, together: float = 0.5, alike: float = 0, ranked: bool = True
) -> list[Statistic]:
    rated = normal(random, members, alike)
    lucks = two_normals(random, members, together, alike)
    scores = [r * rated + (1 - r * r) ** 0.5 * luck for luck, r in zip(lucks, rs, strict=True)]
    return [over(members, statistics.correlation(run, rated, ranked=ranked), Scale.CORRELATION) for run in scores]


def pair_of_suites(random: Random, members: Members, rates: Two) -> list[Statistic]:
    return [statistic for _ in range(4) for statistic in pair_of_shares(random, members, rates, together=0.8)]


def pair_of_mixed(random: Random, members: Members) -> list[Statistic]:
    shares = pair_of_shares(random, members, (0.95, 0.8), alike=0.2)
    return shares + pair_of_correlations(random, members, (0.8, 0.4), alike=0.3)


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
    ("Share 0.3, 19 clusters of 8 to 44, ICC 0.05", partial(share, rate=0.3, icc=0.05), CALLS),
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
    ("Distance 0.1, 8 items", partial(distance, usual=0.1), [1] * 8),
    ("Distance 0.4, 100 items", partial(distance, usual=0.4), [1] * 100),
    ("Overall, four shares of 0.97 on the same 12 items", partial(tasks, rate=0.97, shared=True), [1] * 12),
    ("Overall, four shares of 0.7 on the same 30 items", partial(tasks, rate=0.7, shared=True), [1] * 30),
    ("Overall, four shares of 0.9 on 30 items each", partial(tasks, rate=0.9, shared=False), [1] * 30),
    ("Overall, a share and a correlation, 10 clusters of 10", mixed, [10] * 10),
]


PAIRS: list[tuple[str, Study, Sequence[int]]] = [
    ("Shares 0.6 and 0.5, 8 items", partial(pair_of_shares, rates=(0.6, 0.5), together=0.3), [1] * 8),
    ("Shares 0.95 and 0.1, 8 items", partial(pair_of_shares, rates=(0.95, 0.1), together=0), [1] * 8),
    ("Shares 0.99 and 0.85, 10 items", partial(pair_of_shares, rates=(0.99, 0.85), together=0.5), [1] * 10),
    ("Shares 0.75 and 0.7, alike, 10 items", partial(pair_of_shares, rates=(0.75, 0.7), together=0.98), [1] * 10),
    ("Shares 0.8 and 0.7, alike, 30 items", partial(pair_of_shares, rates=(0.8, 0.7), together=0.98), [1] * 30),
    ("Shares 0.72 and 0.7, alike, 300 items", partial(pair_of_shares, rates=(0.72, 0.7), together=0.999), [1] * 300),
    ("Shares 0.6 and 0.5, 300 items", partial(pair_of_shares, rates=(0.6, 0.5), together=0.5), [1] * 300),
    ("Shares 0.97 and 0.85, 8 clusters of 40", partial(pair_of_shares, rates=(0.97, 0.85), alike=0.5), [40] * 8),
    ("Shares 0.9 and 0.2, 8 clusters of 10", partial(pair_of_shares, rates=(0.9, 0.2), alike=0.5), [10] * 8),
    ("Shares 0.9 and 0.7, 8 clusters of 3 to 50", partial(pair_of_shares, rates=(0.9, 0.7), alike=0.3), UNEQUAL),
    ("Shares 0.35 and 0.3, 19 clusters of 8 to 44", partial(pair_of_shares, rates=(0.35, 0.3), alike=0.05), CALLS),
    ("F1 0.8 and 0.6, 10 items of 5 candidates", partial(pair_of_f1, leads=(2.4, 1.5)), [5] * 10),
    ("Spearman 0.5 and 0.3, 8 texts", partial(pair_of_correlations, rs=(0.52, 0.31)), [1] * 8),
    ("Spearman 0.95 and 0.5, 8 texts", partial(pair_of_correlations, rs=(0.954, 0.52)), [1] * 8),
    ("Spearman 0.9 and -0.8, 8 texts", partial(pair_of_correlations, rs=(0.91, -0.81)), [1] * 8),
    ("Spearman 0.6 and 0.5, alike, 12 texts", partial(pair_of_correlations, rs=(0.62, 0.52), together=0.99), [1] * 12),
    ("Spearman 0.95 and 0.85, 30 texts", partial(pair_of_correlations, rs=(0.954, 0.86)), [1] * 30),
    ("Spearman 0.5 and 0.4, 10 clusters of 10", partial(pair_of_correlations, rs=(0.52, 0.42), alike=0.3), [10] * 10),
    (
        "Spearman 0.5 and 0.4, alike, 10 clusters of 10",
        partial(pair_of_correlations, rs=(0.52, 0.42), together=0.99, alike=0.3),
        [10] * 10,
    ),
    ("Spearman 0.9 and 0.4, 8 of 3 to 50", partial(pair_of_correlations, rs=(0.91, 0.42), alike=0.5), UNEQUAL),
    ("Pearson 0.98 and 0.8, 8 texts", partial(pair_of_correlations, rs=(0.98, 0.8), ranked=False), [1] * 8),
    ("Pearson 0.9 and 0.3, 8 texts", partial(pair_of_correlations, rs=(0.9, 0.3), ranked=False), [1] * 8),
    (
        "Pearson 0.98 and 0.7, 8 clusters of 10",
        partial(pair_of_correlations, rs=(0.98, 0.7), alike=0.5, ranked=False),
        [10] * 8,
    ),
    ("Overall, four shares of 0.97 and 0.9, 12 items", partial(pair_of_suites, rates=(0.97, 0.9)), [1] * 12),
    ("Overall, four shares of 0.7 and 0.5, 30 items", partial(pair_of_suites, rates=(0.7, 0.5)), [1] * 30),
    ("Overall, a share and a correlation, 8 clusters of 3 to 50", pair_of_mixed, UNEQUAL),
]


class Measured(NamedTuple):
    coverage: float
    """A missing interval is a miss."""
    width: float
    spread: float
    """The width of an interval that knew the true standard error."""
    lowest: float
    highest: float


def members_of(sizes: Sequence[int]) -> Members:
    return np.repeat(np.arange(len(sizes)), sizes)


def average(drawn: Sequence[Statistic]) -> Jackknife:
    return weighted_sum((1 / len(drawn), jackknife(statistic)) for statistic in drawn)


def measure(
    study: Study, sizes: Sequence[int], rounds: int, *, is_pair: bool, observations: int = OBSERVATIONS_FOR_THE_TRUTH
) -> Measured:
    """A pair's statistics are those of two runs, in turn, and what is estimated is the first run minus the second."""

    def value_of(drawn: Sequence[Statistic]) -> float:
        values = np.array([statistic.value for statistic in drawn])
        return float(np.mean(values[::2] - values[1::2] if is_pair else values))

    random = Random(0)
    truth = value_of(study(random, members_of(list(sizes) * (observations // sum(sizes)))))
    rows = []
    for _ in range(rounds):
        drawn = study(random, members_of(sizes))
        ends = difference(average(drawn[::2]), average(drawn[1::2])).ci if is_pair else interval_of(average(drawn))
        rows.append((value_of(drawn), *(ends or (np.nan, np.nan))))
    values, low, high = np.array(rows).T
    coverage = np.mean((low <= truth) & (truth <= high))
    figures = (coverage, np.nanmean(high - low), 2 * 1.96 * np.nanstd(values), np.nanmin(low), np.nanmax(high))
    return Measured(*map(float, figures))


def main() -> None:
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    for title, designs in (("One run", DESIGNS), ("Two runs' difference", PAIRS)):
        rows = []
        for name, study, sizes in designs:
            found = measure(study, sizes, rounds, is_pair=designs is PAIRS)
            rows.append([name, f"{found.coverage:.1%}", *(f"{figure:.3f}" for figure in found[1:])])
        headers = [title, "Covers", "Width", "With a known error", "Lowest end", "Highest end"]
        print(tabulate(rows, headers, tablefmt="github", disable_numparse=True), end="\n\n")


if __name__ == "__main__":
    main()
