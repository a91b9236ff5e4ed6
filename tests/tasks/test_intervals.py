"""The default intervals: against textbook values, and in seeded simulations whose true values are known."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from rejoinder.tasks import FEWEST_CLUSTERS_TO_COVER, Scale, Statistic, Term, estimate, load_task, overall_estimate
from rejoinder.tasks.metrics import statistics

COVERAGE = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "coverage.py"))
TEN_BY_TEN = np.repeat(np.arange(10), 10)


def interval(statistic):
    return tuple(estimate(statistic)["ci"])


def interval_of_sum(terms):
    return tuple(overall_estimate(dict(enumerate(terms)))["ci"])


def over(clusters, weighted, scale):
    return Statistic.over(list(map(str, clusters)), weighted, scale=scale)


def mean_of(values, clusters=None, scale=Scale.SHARE):
    clusters = range(len(values)) if clusters is None else clusters
    return over(clusters, statistics.mean(np.asarray(values, dtype=float)), scale)


@pytest.mark.parametrize("items", [8, 9, 12, 13, 30, 100])
def test_a_share_of_independent_items_covers_at_every_rate_and_is_no_wider_than_the_exact_interval(items):
    hits = np.arange(items + 1)
    low, high = np.array([interval(mean_of([1] * k + [0] * (items - k))) for k in hits]).T
    rates = np.linspace(0.001, 0.999, 999)[:, None]
    coverage = (stats.binom.pmf(hits, items, rates) * ((low <= rates) & (rates <= high))).sum(1)
    assert coverage.min() >= 0.93
    assert np.mean(high - low) < np.mean([np.ptp(stats.binomtest(k, items).proportion_ci()) for k in hits])


@pytest.mark.parametrize(("hits", "items"), [(12, 12), (29, 30), (0, 40), (210, 300)])
def test_a_share_of_independent_items_spans_wilson_s_interval_and_the_exact_one_at_93_percent(hits, items):
    test = stats.binomtest(hits, items)
    ends = [*test.proportion_ci(method="wilson"), *test.proportion_ci(0.93)]
    assert interval(mean_of([1] * hits + [0] * (items - hits))) == pytest.approx((min(ends), max(ends)))


def test_copies_of_an_item_in_its_cluster_add_nothing():
    values = [1] * 9 + [0] * 3
    assert interval(mean_of(values * 10, list(range(12)) * 10)) == pytest.approx(interval(mean_of(values)))


def test_a_mean_over_equal_clusters_has_student_s_interval_of_their_means():
    values = np.random.RandomState(0).normal(size=(10, 10))
    expected = stats.ttest_1samp(values.mean(1), 0).confidence_interval()
    assert interval(mean_of(values.ravel(), TEN_BY_TEN, Scale.NUMBER)) == pytest.approx(tuple(expected))


def test_a_correlation_has_the_jackknife_s_interval_on_fisher_s_z():
    x, noise = np.random.RandomState(0).normal(size=(2, 100))
    y = x + noise
    r = stats.spearmanr(x, y)[0]
    without = [stats.spearmanr(x[cluster != TEN_BY_TEN], y[cluster != TEN_BY_TEN])[0] for cluster in range(10)]
    expected = np.tanh(stats.t.interval(0.95, 9, np.arctanh(r), np.sqrt(9 * np.var(without)) / (1 - r**2)))
    assert interval(over(TEN_BY_TEN, statistics.correlation(x, y, ranked=True), Scale.CORRELATION)) == pytest.approx(
        expected
    )


STUDIES = {name: (study, sizes) for name, study, sizes in COVERAGE["DESIGNS"] + COVERAGE["PAIRS"]}


@pytest.mark.parametrize(
    "name",
    [
        "Share 0.95, 10 clusters of 10, ICC 0.3",
        "Share 0.6, 8 clusters of 3 to 50, ICC 0.2",
        "Share, 20 items, 80% of them tied",
        "MRR 0.95, 20 items",
        "Token accuracy 0.9, 10 items, ICC 0.1",
        "F1 0.9, 30 items of 5 candidates",
        "Spearman 0.4, 8 clusters of 3 to 50, ICC 0.5",
        "Pearson 0.98, 8 clusters of 10, ICC 0.5",
        "Spearman per item 0.9, 12 items of 4 texts",
        "Mean, 10 clusters of 2 and two of 40, ICC 0.3",
        "Difference of two shares 0.07, 30 items",
        "Distance 0.1, 8 items",
        "Overall, four shares of 0.7 on the same 30 items",
        "Overall, four shares of 0.9 on 30 items each",
        "Shares 0.75 and 0.7, alike, 10 items",
        "Shares 0.9 and 0.7, 8 clusters of 3 to 50",
        "Spearman 0.95 and 0.5, 8 texts",
        "Spearman 0.5 and 0.4, alike, 10 clusters of 10",
        "Overall, a share and a correlation, 8 clusters of 3 to 50",
    ],
)
def test_intervals_cover_without_needless_width(name):
    is_pair = name in [pair[0] for pair in COVERAGE["PAIRS"]]
    found = COVERAGE["measure"](*STUDIES[name], 400, is_pair=is_pair, observations=60_000)
    assert found.coverage >= 0.92
    assert found.width < (2.2 if is_pair else 1.8) * found.spread


def test_twelve_of_twelve_on_every_task_is_no_point():
    one = interval(mean_of([1] * 12))
    same = [Term(mean_of([1] * 12), 1 / 4) for _ in range(4)]
    others = [Term(mean_of([1] * 12, range(12 * n, 12 * n + 12)), 1 / 4) for n in range(4)]
    assert interval_of_sum(same) == pytest.approx(one)
    assert interval_of_sum(others) == pytest.approx((1 - (1 - one[0]) / 2, 1))


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(0, 9)), min_size=2, max_size=20))
def test_an_interval_holds_its_value_stays_in_its_scale_and_ignores_the_order(rows):
    def estimates(rows):
        x, y, clusters = np.array(rows, dtype=float).T
        yield 0, estimate(mean_of(x / 3, clusters))
        yield 0, estimate(over(clusters, statistics.best_f1(x, y > 1), Scale.SHARE))
        yield -1, estimate(mean_of(x / 1.5 - 1, clusters, Scale.CORRELATION))
        yield -1, estimate(over(clusters, statistics.correlation(x, y, ranked=True), Scale.CORRELATION))

    for (lowest, found), (_, backwards) in zip(estimates(rows), estimates(rows[::-1]), strict=True):
        if found["value"] is not None and len({row[2] for row in rows}) > 1:
            assert lowest <= found["ci"][0] <= found["value"] <= found["ci"][1] <= 1
            assert found["ci"][0] < found["ci"][1]
            assert backwards["ci"] == pytest.approx(found["ci"], abs=1e-9)


def test_a_repeating_design_of_many_items_keeps_its_width():
    values = np.arange(100_000) % 10 > 0
    found = interval(mean_of(values, [f"{n:06}" for n in range(100_000)]))
    assert np.ptp(found) == pytest.approx(np.ptp(stats.binomtest(90_000, 100_000).proportion_ci()), rel=0.05)


def test_too_few_clusters_are_recorded():
    few, enough = (mean_of(np.arange(n) % 2) for n in (FEWEST_CLUSTERS_TO_COVER - 1, FEWEST_CLUSTERS_TO_COVER))
    assert estimate(few)["few_clusters"] == overall_estimate({"a": Term(few), "b": Term(enough)})["few_clusters"] == 7
    assert "few_clusters" not in estimate(enough)
    assert estimate(mean_of([1, 0], "aa")) == {"value": 0.5, "ci": None, "n": 2, "few_clusters": 1}


def test_a_task_s_metrics_get_the_interval_of_their_scale(tmp_path):
    (tmp_path / "a.csv").write_text("word\n" + "".join(f"w{n}\n" for n in range(12)))
    (tmp_path / "a.yaml").write_text(
        "data: a.csv\ncontext: Well?\nresponse: '{{word}} {{reply}}'\nconditions: {reply: [good, bad]}\nscore: total\n"
        "correct: {reply: good}\nmetrics: {a: {holds: good > bad}, b: {top: 1}, c: {compute: mrr}, d: {compute: f1}}\n"
    )
    task = load_task(tmp_path / "a.yaml")
    found = task.summarize([{"score": float(stimulus.condition == ("good",))} for stimulus in task.stimuli])
    assert [found[name]["ci"] for name in "abcd"] == [pytest.approx([0.035 ** (1 / 12), 1])] * 4
