"""The default intervals: against textbook values, and in seeded simulations whose true values are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from rejoinder.tasks import FEWEST_CLUSTERS_TO_COVER, Scale, Statistic, Term, estimate, load_task, overall_estimate
from rejoinder.tasks.metrics import statistics
from rejoinder.tasks.metrics.intervals import interval, interval_of_sum

UNEQUAL = np.repeat(np.arange(8), [3, 5, 8, 10, 14, 20, 30, 50])
TEN_BY_TEN = np.repeat(np.arange(10), 10)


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


def clustered_share(random, rate, icc, clusters):
    rates = random.beta(rate * (1 / icc - 1), (1 - rate) * (1 / icc - 1), clusters[-1] + 1)
    return [mean_of(random.rand(len(clusters)) < rates[clusters], clusters)]


def normal(random, clusters):
    return (random.normal(size=clusters[-1] + 1)[clusters] + random.normal(size=len(clusters))) / 2**0.5


def correlated(random, r, clusters, ranked):
    x = normal(random, clusters)
    y = r * x + (1 - r * r) ** 0.5 * normal(random, clusters)
    return [over(clusters, statistics.correlation(x, y, ranked=ranked), Scale.CORRELATION)]


def tokens(random):
    tested = random.randint(10, 50, 20)
    right = random.binomial(tested, random.beta(19, 1, 20))
    return [over(range(20), statistics.ratio(right.astype(float), tested.astype(float)), Scale.SHARE)]


def f1(random):
    correct = np.tile([True, False], 40)
    return [over(np.arange(80) // 4, statistics.best_f1(2 * correct + random.normal(size=80), correct), Scale.SHARE)]


def best_f1_of_two_normals():
    thresholds = np.linspace(-1, 3, 4001)
    hits, false_alarms = stats.norm.sf(thresholds, 2), stats.norm.sf(thresholds)
    return np.max(2 * hits / (1 + hits + false_alarms))


def three_tasks(random, shared):
    ease = random.normal(size=30 if shared else (3, 30))
    right = ease + random.normal(size=(3, 30)) < 2**0.5 * stats.norm.ppf(0.9)
    return [mean_of(row, None if shared else range(30 * n, 30 * n + 30)) for n, row in enumerate(right)]


STUDIES = {
    "share, equal clusters": (0.95, lambda random: clustered_share(random, 0.95, 0.3, TEN_BY_TEN)),
    "share, unequal clusters": (0.6, lambda random: clustered_share(random, 0.6, 0.2, UNEQUAL)),
    "mostly ties": (0.58, lambda random: [mean_of(random.choice([0, 0.5, 1], 20, p=[0.02, 0.8, 0.18]))]),
    "mrr": (0.75, lambda random: [mean_of(1 / random.choice([1, 2, 4], 12, p=[0.6, 0.2, 0.2]))]),
    "tokens": (0.95, tokens),
    "f1": (best_f1_of_two_normals(), f1),
    "spearman": (6 / np.pi * np.arcsin(0.25), lambda random: correlated(random, 0.5, UNEQUAL, True)),
    "pearson near 1": (0.97, lambda random: correlated(random, 0.97, np.arange(30), False)),
    "per item": (0.76, lambda random: [mean_of(1 - 2 * random.beta(3, 22, 10), scale=Scale.CORRELATION)]),
    "mean": (0, lambda random: [mean_of(normal(random, UNEQUAL), UNEQUAL, Scale.NUMBER)]),
    "difference of shares": (0.07, lambda random: [mean_of(random.rand(30) < 0.07, scale=Scale.NUMBER)]),
    "tasks on the same items": (0.9, lambda random: three_tasks(random, True)),
    "tasks on other items": (0.9, lambda random: three_tasks(random, False)),
}


@pytest.mark.parametrize("name", STUDIES)
def test_intervals_cover_without_needless_width(name):
    truth, draw = STUDIES[name]
    random = np.random.RandomState(0)
    studies = [draw(random) for _ in range(600)]
    low, high = np.array([interval_of_sum([Term(part, 1 / len(study)) for part in study]) for study in studies]).T
    assert np.mean((low <= truth) & (truth <= high)) >= 0.92
    # Against an interval that knew the true standard error.
    values = [np.mean([part.value for part in study]) for study in studies]
    assert np.mean(high - low) < 1.55 * 2 * 1.96 * np.std(values)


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
