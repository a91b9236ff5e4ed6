"""Formulas and statistics against brute force, scipy and scikit-learn."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import precision_recall_curve

from rejoinder.tasks import Statistic, estimate, load_task
from rejoinder.tasks.definition.document import Mistake
from rejoinder.tasks.metrics import statistics
from rejoinder.tasks.metrics.formula import Formula

LEVELS = st.integers(0, 3)  # Few, so that ties are common.
CANDIDATES = st.lists(st.tuples(LEVELS, st.booleans()), min_size=2, max_size=6)


def interval(statistic):
    return estimate(statistic)["ci"]


def evaluate(source, **scores):
    formula = Formula(source, (), is_claim=False)
    values, ties = formula.evaluate(np.array([[scores.get(cell, -7.25) for cell in formula.conditions]], dtype=float))
    return values[0], ties


@pytest.mark.parametrize(
    "source",
    [
        "a < b < c",
        "a > b < c",
        "a > b or not b > c and a > c",
        "-a + b * c / 2",
        "abs(a - b) > max(c, 1.5) - min(a, b)",
    ],
)
def test_a_formula_means_what_it_does_in_python(source):
    for values in permutations([1.0, 2.25, -4.0]):
        scores = dict(zip("abc", values, strict=True))
        assert evaluate(source, **scores) == (eval(source, scores.copy()), 0)


@pytest.mark.parametrize(
    ("source", "credit"),
    [
        ("a > b", 1 / 2),
        ("a > b and a > c", 1 / 3),
        ("a > b > c", 1 / 6),
        ("a > b or a > c", 2 / 3),
        ("a > b or b > a", 1),
        ("a - b > c - d", 1 / 2),
        ("(a > b) - (c > d)", 0),
        ("a > max(b, c, d, e, f, g, h)", 1 / 8),
        ("is.2nd > 'at-issue'", 1 / 2),
    ],
)
def test_equal_scores_earn_the_expected_credit(source, credit):
    assert evaluate(source) == (pytest.approx(credit), 1)


def test_rounding_error_does_not_decide_a_tie():
    assert evaluate("a - b > c - d", a=0.3, b=0.1, c=0.4, d=0.2) == (0.5, 1)
    assert evaluate("a > b", a=-100.00000001, b=-100.00000002) == (1, 0)
    assert evaluate("a > b > c", a=2, b=1, c=1) == (0.5, 1)
    assert np.isnan(evaluate("a / (b - c) > 1")[0])


@pytest.mark.parametrize(
    "source",
    [
        "open('x')",
        "a.b(c)",
        "a[0]",
        "(a).__class__",
        "lambda: a",
        "[a for a in b]",
        "a ** 9",
        "f'{a}'",
        "a if b else c",
    ],
)
def test_a_formula_runs_no_code(source):
    with pytest.raises(Mistake):
        Formula(source, (), is_claim=False)


def rankings(candidates):
    """Whether each place is correct, for every way of breaking the ties."""
    return [[right for _, right in sorted(order, key=lambda c: -c[0])] for order in permutations(candidates)]


@given(CANDIDATES, st.integers(1, 5))
def test_top_k_and_mrr_equal_brute_force(candidates, k):
    scores, correct = zip(*candidates, strict=True)
    assume(any(correct))
    k, orders = min(k, len(scores) - 1), rankings(candidates)
    top = np.mean([sum(order[:k]) == min(k, sum(correct)) for order in orders])
    assert statistics.top_credit(scores, correct, k) == pytest.approx(top)
    assert statistics.reciprocal_rank(scores, correct) == pytest.approx(
        np.mean([1 / (o.index(True) + 1) for o in orders])
    )


def test_a_huge_tie_earns_what_the_closed_forms_give():
    size = 200_000
    tied, one_right, half_right = [0.0] * size, [True] + [False] * (size - 1), [True, False] * (size // 2)
    assert statistics.reciprocal_rank(tied, one_right) == pytest.approx(np.mean(1 / np.arange(1, size + 1)))
    assert statistics.reciprocal_rank(tied, half_right) == pytest.approx(np.log(2), rel=1e-4)
    assert statistics.top_credit(tied, one_right, size // 4) == pytest.approx(1 / 4)
    assert statistics.top_credit(tied, half_right, 20) == pytest.approx(stats.hypergeom.pmf(20, size, size // 2, 20))


def f1(scores, correct):
    precision, recall, _ = precision_recall_curve(correct > 1, scores)
    return np.max(2 * precision * recall / np.maximum(precision + recall, 1e-12))


PEERS = {
    "mean": (lambda x, y: statistics.mean(x), lambda x, y: x.mean()),
    "ratio": (statistics.Ratio, lambda x, y: x.sum() / y.sum()),
    "f1": (lambda x, y: statistics.best_f1(x, y > 1), f1),
    "spearman": (lambda x, y: statistics.correlation(x, y, ranked=True), lambda x, y: stats.spearmanr(x, y)[0]),
    "pearson": (lambda x, y: statistics.correlation(x, y, ranked=False), lambda x, y: stats.pearsonr(x, y)[0]),
}


@pytest.mark.parametrize("name", PEERS)
@given(
    rows=st.lists(st.tuples(LEVELS, LEVELS, st.sampled_from("abcd")), min_size=5, max_size=15),
    counts=st.fixed_dictionaries(dict.fromkeys("abcd", LEVELS)),
)
def test_weights_equal_literally_repeating_clusters(name, rows, counts):
    ours, peer = PEERS[name]
    repeated = np.array([row[:2] for row in rows for _ in range(counts[row[2]])], dtype=float).reshape(-1, 2).T
    assume(all(len(set(column)) > 1 for column in repeated) and repeated[1].max() > 1)
    x, y = np.array([row[:2] for row in rows], dtype=float).T
    statistic = Statistic.over([row[2] for row in rows], ours(x, y))
    assert statistic.value == pytest.approx(peer(x, y), abs=1e-9)
    weights = np.array([[counts[cluster] for cluster in statistic.clusters]], dtype=float)
    assert statistic.at(weights)[0] == pytest.approx(peer(*repeated), abs=1e-9)


@given(CANDIDATES)
def test_the_accepted_candidates_are_those_of_the_best_f1(candidates):
    scores, correct = map(np.array, zip(*candidates, strict=True))
    assume(correct.any())
    accepted = statistics.accepted_at_best_f1(scores, correct)
    assert 2 * (accepted & correct).sum() / (accepted.sum() + correct.sum()) == pytest.approx(f1(scores, 2 * correct))


def test_an_interval_counts_whole_clusters():
    values = np.random.RandomState(0).normal(size=200)
    names = [f"{number:03}" for number in range(200)]
    low, high = interval(Statistic.over(names, statistics.mean(values)))
    assert high - low == pytest.approx(2 * 1.96 * stats.sem(values), rel=0.08)
    tenfold = Statistic.over(names[::-1] * 10, statistics.mean(np.tile(values[::-1], 10)))
    assert interval(tenfold) == pytest.approx([low, high])
    assert interval(Statistic.over(["one"] * 200, statistics.mean(values))) is None


def test_split_halves_recover_a_known_reliability():
    random = np.random.RandomState(0)
    ratings = random.normal(size=(2000, 1)) + random.normal(scale=2, size=(2000, 6))
    names = list(map(str, range(2000)))
    ceiling = Statistic.over(names, statistics.split_half(ratings.tolist(), names, median=False))
    assert ceiling.value == pytest.approx(1 / (1 + 2**2 / 6), abs=0.04)


def ceiling_of(folder, panels, aggregate="mean"):
    rows = "".join(f'Q{n},R{n},"{panel}"\n' for n, panel in enumerate(panels))
    (folder / "a.csv").write_text("q,r,rating\n" + rows)
    (folder / "a.yaml").write_text(
        f"data: a.csv\ncontext: '{{{{q}}}}'\nresponse: '{{{{r}}}}'\n"
        f"ratings: {{columns: rating, aggregate: {aggregate}}}\n"
        "score: total\nmetrics:\n  rho: {compute: spearman, human: top}\n  top: {compute: ceiling}\n"
    )
    found = load_task(folder / "a.yaml").summarize([{"score": n} for n in range(len(panels))])
    assert (found["rho"]["human"], found["rho"]["human_is_ceiling"]) == (found["top"]["value"], True)
    return found["top"]


@pytest.mark.parametrize(("raters", "noise", "is_likert"), [(6, 2, False), (3, 1.5, False), (5, 1, True)])
def test_a_model_that_knows_the_true_ratings_reaches_the_ceiling(tmp_path, raters, noise, is_likert):
    random = np.random.RandomState(0)
    true = random.normal(size=500)
    ratings = true[:, None] + random.normal(scale=noise, size=(500, raters))
    ratings = np.clip(ratings + 3, 1, 5).round() if is_likert else ratings.round(4)
    found = ceiling_of(tmp_path, ratings.tolist())
    reached = stats.spearmanr(true, ratings.mean(1))[0]
    assert found["value"] == pytest.approx(reached, abs=0.035)
    assert found["value"] ** 2 < reached - 0.05


def test_a_weak_ceiling_s_interval_stops_at_zero(tmp_path):
    found = ceiling_of(tmp_path, [[1, 2], [2, 4], [3, 1], [4, 5], [5, 3], [1, 3], [2, 1], [5, 2]])
    assert 0 == found["ci"][0] < found["value"] < found["ci"][1] <= 1


@pytest.mark.parametrize(
    ("panels", "aggregate"),
    [
        ([[1, 2, 7]] * 20, "mean"),
        ([[1, 2, 7]] * 20, "median"),
        ([[4, 4]] * 20, "mean"),
        ([[1, 7], [2, 6], [3, 4, 5], [1, 4, 7]] * 5, "mean"),
        ([[1, 2, 7]] * 19 + [[1, 3, 7]], "mean"),
        ([[1, 1, 4, 4, 4], [4, 4, 4, 7, 7]] * 10, "median"),
    ],
)
def test_texts_that_are_rated_alike_have_no_ceiling(tmp_path, panels, aggregate):
    found = ceiling_of(tmp_path, panels, aggregate)
    assert (found["value"], found["ci"]) == (None, None)


def test_raters_who_agree_have_a_ceiling_of_one(tmp_path):
    found = ceiling_of(tmp_path, [[n] * 4 for n in range(20)])
    assert found["ci"][0] < found["value"] == found["ci"][1] == 1


def test_a_task_s_correlations_filters_and_signs(tmp_path):
    random = np.random.RandomState(1)
    surprisal, ratings = random.normal(size=(2, 4, 5))
    rows = (f"{i},{j},Q{i},R{j},{ratings[i, j]}\n" for i in range(4) for j in range(5))
    (tmp_path / "a.csv").write_text("id,n,q,r,rating\n" + "".join(rows))
    (tmp_path / "a.yaml").write_text(
        "data: a.csv\nitem: id\nconditions: {n: '{{n}}'}\ncontext: '{{q}}'\nresponse: '{{r}}'\nratings: rating\n"
        "score: total\nmetrics:\n  all: {compute: spearman, human: raw}\n"
        "  raw: {compute: pearson, measure: total, raw: true}\n"
        "  some: {compute: spearman, where: {n: [0, 1]}}\n  within: {compute: spearman, per_item: true}\n"
    )
    found = load_task(tmp_path / "a.yaml").summarize([{"score": -value, "total": value} for value in surprisal.flat])
    assert {name: metric["value"] for name, metric in found.items()} == pytest.approx(
        {
            "all": -stats.spearmanr(surprisal.flat, ratings.flat)[0],
            "raw": stats.pearsonr(surprisal.ravel(), ratings.ravel())[0],
            "some": -stats.spearmanr(surprisal[:, :2].ravel(), ratings[:, :2].ravel())[0],
            "within": -np.mean([stats.spearmanr(*pair)[0] for pair in zip(surprisal, ratings, strict=True)]),
        }
    )
    assert found["all"]["human"] == found["raw"]["value"]


def test_a_mean_of_equal_values_has_no_interval():
    assert interval(Statistic.over(list("abcdefghijkl"), statistics.mean(np.full(12, 100.0)))) is None
