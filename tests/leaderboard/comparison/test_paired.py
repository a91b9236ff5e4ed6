"""The paired test: against textbook values, and in seeded simulations. `pytest -s` prints the simulated rates."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import gammaln

from rejoinder.leaderboard import ResultError
from rejoinder.leaderboard.comparison import compare_statistics, paired
from rejoinder.leaderboard.comparison.paired import difference, holm, jackknife, p_values, weighted_sum
from rejoinder.tasks import Scale, Statistic
from rejoinder.tasks.metrics import statistics

CONVERSATION = np.repeat(np.arange(19), np.arange(8, 45, 2))
CONTEXT = np.repeat(np.arange(10), 10)
# The normal deviate that an item must pass, which sets how often a model is right.
SHARES = {"share": 0.0, "high_share": -0.8, "low_share": 0.8, "rare_share": 2.5}


def interval(found):
    return difference(found, weighted_sum([(0, found)])).ci


def mean_over(values, clusters=None):
    clusters = range(len(values)) if clusters is None else clusters
    return Statistic.over(list(map(str, clusters)), statistics.mean(np.asarray(values, dtype=float)))


def share_of(values, clusters=None):
    return replace(mean_over(values, clusters), scale=Scale.SHARE)


def correlation_of(scores, rated, clusters):
    correlation = statistics.correlation(np.asarray(scores, dtype=float), np.asarray(rated, dtype=float), ranked=True)
    return Statistic.over(list(map(str, clusters)), correlation, scale=Scale.CORRELATION)


def suite(random, advantage=0.0, items=300):
    """Two models on tasks shaped like the standard suite's. Each has its own luck with every cluster."""
    pairs, leads = {}, (advantage, 0.0)
    ease, luck = random.normal(size=items), random.normal(size=(2, items))
    for name, bar in SHARES.items():
        abilities = ease + 0.5 * luck + random.normal(size=(2, items))
        pairs[name] = [share_of(ability + lead > bar) for ability, lead in zip(abilities, leads, strict=True)]
    ease = random.normal(size=len(CONVERSATION))
    pairs["selection"] = [
        share_of(ease + random.normal(lead, 0.4, 19)[CONVERSATION] + random.normal(size=len(ease)) > 0.8, CONVERSATION)
        for lead in leads
    ]
    rated = np.clip(random.normal(2.3, 1.2, 100) + random.normal(0, 0.4, 10)[CONTEXT], 1, 5).round()
    pairs["spearman"] = []
    for lead in leads:
        slope, offset = random.normal(0.4 + lead, 0.3, 10)[CONTEXT], random.normal(0, 0.4, 10)[CONTEXT]
        scores = slope * (rated - rated.mean()) + offset + random.normal(size=100)
        pairs["spearman"].append(correlation_of(scores, rated, CONTEXT))
    return pairs


def simulate(rounds, advantage):
    random = np.random.RandomState(0)
    found = [compare_statistics(suite(random, advantage)) for _ in range(rounds)]
    rates = {name: float(np.mean([rows[name].p < 0.05 for rows in found])) for name in found[0]}
    rates["any verdict"] = float(np.mean([any("higher" in row.verdict for row in rows.values()) for rows in found]))
    print(f"\n{rounds} rounds, advantage {advantage}: {rates}")
    for row in (row for rows in found for row in rows.values()):
        assert (not row.ci[0] <= 0 <= row.ci[1]) == (row.verdict != "no difference found")
    return rates, found


@pytest.mark.slow
def test_equally_good_models_differ_about_one_time_in_twenty():
    rates, _ = simulate(1000, 0.0)
    # Three standard errors of the simulation either way.
    assert all(0.029 <= rate <= 0.071 for rate in rates.values()), rates


def test_a_better_model_is_found():
    rates, found = simulate(200, 0.5)
    assert min(rates["share"], rates["any verdict"]) > 0.85
    assert rates["selection"] > 0.65
    assert rates["spearman"] > 0.35
    assert not any(row.verdict == "B higher" for rows in found for row in rows.values())


def test_the_overall_score_keeps_its_level():
    random, p = np.random.RandomState(1), []
    for _ in range(600):
        pairs = suite(random, items=100)
        del pairs["rare_share"]
        a, b = (weighted_sum((0.2, jackknife(pair[side])) for pair in pairs.values()) for side in (0, 1))
        p.append(difference(a, b).p)
    print(f"\noverall: {np.mean(np.array(p) < 0.05)}")
    assert 0.023 <= np.mean(np.array(p) < 0.05) <= 0.077


def test_for_a_mean_over_equal_clusters_it_is_the_paired_t_test_of_their_means():
    a, b = np.random.RandomState(0).normal(size=(2, 10, 10))
    found = difference(*(jackknife(mean_over(values.ravel(), CONTEXT)) for values in (a, b)))
    expected = stats.ttest_rel(a.mean(1), b.mean(1))
    assert found.p == pytest.approx(expected.pvalue)
    assert found.ci == pytest.approx(tuple(expected.confidence_interval()))


def test_sums_keep_the_covariance_of_shared_clusters_and_follow_welch_for_others():
    random = np.random.RandomState(0)
    x, y, z = random.normal(size=30), random.normal(size=30), random.normal(0, 3, 8)
    terms = zip((2, 1, -1), (jackknife(mean_over(values)) for values in (x, y, z)), strict=True)
    found = weighted_sum(terms, 2)
    expected = stats.ttest_ind(2 * x + y + 2, z, equal_var=False)
    assert difference(found, weighted_sum([(0, found)])).p == pytest.approx(expected.pvalue)


def test_all_pairs_at_once_agree_with_each_pair():
    random = np.random.RandomState(0)
    runs = [weighted_sum((1, jackknife(mean_over(random.normal(size=n)))) for n in (40, 10)) for _ in range(4)]
    runs += [runs[0], weighted_sum((1, jackknife(mean_over([np.nan] * n))) for n in (40, 10))]
    expected = np.array([[difference(a, b).p for b in runs] for a in runs], dtype=float)
    assert p_values(runs) == pytest.approx(expected, nan_ok=True)
    assert expected[0, 4] == 1
    assert np.isnan(expected[5]).all()


def test_a_clean_sweep_is_no_surer_than_the_sign_test():
    assert difference(jackknife(mean_over([1] * 6)), jackknife(mean_over([0] * 6))).p == 1 / 32
    assert difference(jackknife(mean_over([1] * 5)), jackknife(mean_over([0] * 5))) == paired.Tested(1, None, None)


@pytest.mark.parametrize("items", [20, 300])
def test_right_or_wrong_items_are_no_surer_than_mcnemar_s_exact_test(items):
    for wins, losses in product(range(1, 15), range(7)):
        a = jackknife(share_of([1] * wins + [0] * (items - wins)))
        b = jackknife(share_of([0] * (items - losses) + [1] * losses))
        exact = stats.binomtest(wins, wins + losses).pvalue
        for found in (difference(a, b), difference(b, a)):
            assert found.p >= exact * (1 - 1e-9)
            assert (found.p < 0.05) == (exact < 0.05) == (not found.ci[0] <= 0 <= found.ci[1])
            assert found.ci[0] < found.value < found.ci[1]


def test_a_clean_sweep_has_the_sign_test_s_interval():
    found = difference(jackknife(share_of([1] * 12)), jackknife(share_of([0] * 12)))
    assert found.ci == pytest.approx([2 * end - 1 for end in stats.binomtest(12, 12).proportion_ci(0.93)])


@pytest.mark.parametrize("items", [10, 30, 300])
def test_the_same_outcomes_leave_room_for_about_three_items_to_differ(items):
    # The largest share of items that could differ, all one way, with none of them drawn one time in twenty.
    unseen = 1 - 0.05 ** (1 / items)
    for right in (0, 1, items // 5, items // 2, items):
        run = jackknife(share_of(np.arange(items) < right))
        found = difference(run, run)
        assert (found.p, found.ci[0]) == (1, pytest.approx(-found.ci[1]))
        assert unseen < found.ci[1] < 1.8 * unseen


def test_differences_of_eight_right_or_wrong_items_cover_at_all_rates():
    def splits(total):
        return np.array([(*three, total - sum(three)) for three in product(range(total + 1), repeat=3)]).clip(0)

    tables, rates = (found[found.sum(1) == total] for total in (8, 20) for found in [splits(total)])
    runs = [
        [jackknife(share_of(np.repeat(right, table))) for right in ([1, 1, 0, 0], [1, 0, 1, 0])] for table in tables
    ]
    low, high = np.array([difference(*pair).ci for pair in runs]).T
    chances = np.exp(gammaln(9) - gammaln(tables + 1).sum(1) + np.log(rates / 20 + 1e-300) @ tables.T)
    truth = (rates[:, [1]] - rates[:, [2]]) / 20
    assert (chances * ((low <= truth) & (truth <= high))).sum(1).min() >= 0.93


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 3), min_size=6, max_size=14), st.integers(6, 14))
def test_a_difference_stays_in_its_range_has_width_and_agrees_with_the_test(rows, most_clusters):
    *runs, rated = np.array(rows).T
    clusters = np.arange(len(rows)) % most_clusters
    shares = [jackknife(share_of(run / 3, clusters)) for run in runs]
    correlations = [jackknife(correlation_of(run, rated, clusters)) for run in runs]
    overalls = [weighted_sum([(1, share), (0.5, r)], -0.5) for share, r in zip(shares, correlations, strict=True)]
    for pair, most in ((shares, 1), (correlations, 2), (overalls, 2)):
        found = difference(*pair)
        if found.p is not None:
            low, high = found.ci
            assert -most <= low <= found.value + 1e-12
            assert found.value - 1e-12 <= high <= most
            assert high - low > 0.01
            assert (found.p < 0.05) == (not low <= 0 <= high)


def test_a_number_that_differs_alike_everywhere_has_no_interval():
    values = np.random.RandomState(0).normal(size=10)
    for shift, p in ((0, 1), (0.3, 2**-9)):
        found = difference(jackknife(mean_over(values + shift)), jackknife(mean_over(values)))
        assert (found.ci, found.p) == (None, pytest.approx(p))


@pytest.mark.parametrize("gaps", [[1, 2, 2, 1, 3], [1, 1, 1, 2, 1, 1, -1], [1, 2, 1, 1, 2, 1, 1, 2, 1, -1, 1, -2]])
def test_sparse_differences_of_any_size_are_no_surer_than_flipping_their_signs(gaps):
    exact = np.mean([abs(np.dot(signs, gaps)) >= sum(gaps) for signs in product((1, -1), repeat=len(gaps))])
    values = gaps + [0] * (30 - len(gaps))
    a, b = jackknife(mean_over(values)), jackknife(mean_over([0] * 30))
    found = difference(a, b)
    assert stats.ttest_1samp(values, 0).pvalue < exact
    assert found.p == p_values([a, b])[0, 1] == pytest.approx(exact)
    assert (found.ci[0] > 0) == (exact < 0.05)


def test_two_large_clusters_among_small_ones_are_not_taken_for_twelve():
    random = np.random.RandomState(0)
    clusters = np.repeat(np.arange(12), [2] * 10 + [40] * 2)
    found = 0
    for _ in range(600):
        a, b = (mean_over(0.5 * random.normal(size=12)[clusters] + random.normal(size=100), clusters) for _ in "ab")
        found += difference(jackknife(a), jackknife(b)).p < 0.05
    assert found / 600 < 0.09


def test_many_runs_at_once_agree_with_each_pair():
    random = np.random.RandomState(0)
    runs = [jackknife(mean_over(random.choice([0, 0.5, 1], 30, p=[0.1, 0.03, 0.87]))) for _ in range(40)]
    assert p_values(runs)[[2, 39]] == pytest.approx(
        np.array([[difference(runs[a], b).p for b in runs] for a in (2, 39)])
    )


def test_a_statistic_that_rests_on_one_cluster_is_not_tested():
    rated, clusters = np.arange(100.0), list(map(str, CONTEXT))
    a, b = (Statistic.over(clusters, statistics.correlation(x, rated, ranked=True)) for x in (rated, rated > 95))
    row = compare_statistics({"task": (a, b)})["task"]
    assert (row.verdict, row.p, row.ci) == ("not tested", None, None)
    assert row.difference > 0


def test_very_many_clusters_are_grouped_at_little_cost_to_the_interval():
    values = np.random.RandomState(0).normal(size=4500)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert np.ptp(interval(jackknife(mean_over(values)))) == pytest.approx(np.ptp(expected), rel=0.05)


def test_other_clusters_are_refused():
    with pytest.raises(ResultError, match="different items"):
        difference(jackknife(mean_over(range(8))), jackknife(mean_over(range(8), "abcdefgh")))


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6, 0.005]) == pytest.approx([0.09, 0.04, 0.09, 0.6, 0.025])
    assert holm([0.7, 0.6]) == [1, 1]
