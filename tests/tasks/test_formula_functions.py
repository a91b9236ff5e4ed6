"""`exp` and `log` in formulas, the values that a formula can take, and the p of a condition effect."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from rejoinder.tasks import MODEL_KINDS, TaskError, load_task
from rejoinder.tasks.metrics.bounds import ANY, UP_TO_ZERO, ZERO_TO_ONE, Bounds
from rejoinder.tasks.metrics.formula import Formula

SENTENCES = "text: '{{w}} {{v}}'\nconditions: {v: [a, b]}\nscore: sentence_total\n"
REPLIES = "context: Well?\nresponse: '{{w}} {{v}}'\nconditions: {v: [a, b]}\nscore: total\n"
QUESTIONS = "prompt: '{{w}}? {{options}}'\noptions: {a: Sure, b: Never}\n"
A, B = np.random.RandomState(0).normal([[-5], [-5.6]], 1, (2, 12))


@pytest.fixture
def figures(tmp_path):
    def of(metric, a=A, b=B, design=SENTENCES, model="causal"):
        rows = "".join(f"{n},w{n},{n // 2},{n % 2},{n},{'ab'[n % 2]}\n" for n in range(len(a)))
        (tmp_path / "s.csv").write_text("id,w,frame,side,x,choice\n" + rows)
        (tmp_path / "t.yaml").write_text(f"data: s.csv\nitem: id\n{design}metrics:\n  m: {metric}\n")
        task = load_task(tmp_path / "t.yaml")
        records = [{"score": {"a": a, "b": b}[s.condition[0]][int(s.item)]} for s in task.stimuli]
        return task.summarize(records, MODEL_KINDS[model])["m"]

    return of


@pytest.mark.parametrize(
    ("formula", "values"),
    [
        ("exp(a)", np.exp(A)),
        ("exp(a) / (exp(a) + exp(b))", 1 / (1 + np.exp(B - A))),
        ("log(exp(a) + exp(b))", np.logaddexp(A, B)),
        ("(a - b) / log(2)", np.log2(np.exp(A) / np.exp(B))),
    ],
)
def test_exp_and_log_are_natural(figures, formula, values):
    assert figures(f"{{mean: {formula}}}")["value"] == pytest.approx(values.mean())


def test_tiny_probabilities_are_neither_tied_nor_rounded_away(figures):
    found = figures("{holds: exp(a) > exp(b)}", A - 60, B - 60)
    assert (found["value"], found.get("ties")) == (pytest.approx(np.mean(A > B)), None)
    assert figures("{holds: exp(a) > exp(b)}", A - 60, A - 60)["value"] == 0.5
    gaps = np.exp(A - 60) - np.exp(B - 60)
    found = figures("{mean: exp(a) - exp(b)}", A - 60, B - 60)
    expected = stats.ttest_1samp(gaps, 0)
    assert (found["value"], *found["ci"]) == pytest.approx((gaps.mean(), *expected.confidence_interval()), 1e-5, 0)
    assert found["p"] == pytest.approx(expected.pvalue)
    found = figures("{contrast: exp(a) - exp(b)}", A - 60, B - 60, SENTENCES + "ratings: x\n")
    assert found["value"] == pytest.approx(stats.spearmanr(gaps, range(12))[0])


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("log(a)", r"t.yaml.*would never get one. Scores are logarithms already"),
        ("log(a - b)", r"'m', item \d+: log\(\) needs a number above 0, and gets -"),
        ("log(abs(a - a))", r"item 0: log\(\) needs a number above 0, and gets 0\."),
        ("exp(-200 * a)", r"item \d+: exp\(\d.*too large"),
        ("log(exp(1000 * a))", r"item 0: exp\(-.*too small"),
        ("exp(a, b)", "wrong number of arguments"),
    ],
)
def test_what_exp_and_log_cannot_take_is_refused(figures, formula, message):
    with pytest.raises(TaskError, match=message):
        figures(f"{{mean: '{formula}'}}")


@pytest.mark.parametrize(
    ("formula", "of_scores", "expected"),
    [
        ("a > b", ANY, (0, 1)),
        ("(a > b) - (c > d or not a > c)", ANY, (-1, 1)),
        ("100 * mean(a > b, c > d)", ANY, (0, 100)),
        ("a - b", UP_TO_ZERO, (-math.inf, math.inf)),
        ("a - b", ZERO_TO_ONE, (-1, 1)),
        ("abs(a - b)", ANY, (0, math.inf)),
        ("exp(a)", UP_TO_ZERO, (0, 1)),
        ("exp(a)", ANY, (0, math.inf)),
        ("-log(a) / log(2)", ZERO_TO_ONE, (0, math.inf)),
        ("exp(a) / (exp(b) + exp(a))", ANY, (0, 1)),
        ("(a - b) / (a + b)", ZERO_TO_ONE, (-1, 1)),
        ("(a + a) / (a + b)", ZERO_TO_ONE, (0, math.inf)),
        ("1 / (1 + exp(b - a))", ANY, (0, 1)),
        ("a / b", UP_TO_ZERO, (0, math.inf)),
        ("a / (b + " * 45 + "c" + ")" * 45, ZERO_TO_ONE, (0, math.inf)),
    ],
)
def test_a_formula_knows_its_bounds(formula, of_scores, expected):
    assert Formula(formula, (), is_claim=False).bounds(of_scores) == Bounds(*expected)


FORMULAS = st.recursive(
    st.sampled_from(["a", "b", "a", "2", "(a > b)"]),
    lambda parts: st.one_of(
        st.builds("({} {} {})".format, parts, st.sampled_from("+-*/"), parts),
        st.builds("{}({})".format, st.sampled_from(["-", "abs", "exp", "log"]), parts),
        st.builds("{}({}, {})".format, st.sampled_from(["min", "max", "mean"]), parts, parts),
    ),
    max_leaves=6,
)


@given(FORMULAS, st.sampled_from([ANY, UP_TO_ZERO, ZERO_TO_ONE]))
def test_no_value_lies_outside_the_bounds(source, of_scores):
    formula = Formula(f"{source} + 0 * (a > b)", (), is_claim=False)
    scores = np.random.RandomState(0).uniform(max(of_scores.low, -3), min(of_scores.high, 3), (50, 2))
    values, bounds = formula.evaluate(scores)[0], formula.bounds(of_scores)
    values = values[np.isfinite(values)]
    assert ((bounds.low - 1e-9 <= values) & (values <= bounds.high + 1e-9)).all()


@pytest.mark.parametrize("wins", [0, 1, 2, 5, 10])
def test_the_mean_of_a_comparison_has_the_interval_of_a_share(figures, wins):
    a, b = np.where(np.arange(10) < wins, -1, -3), np.full(10, -2)
    test = stats.binomtest(wins, 10)
    ends = [*test.proportion_ci(method="wilson"), *test.proportion_ci(0.93)]
    assert figures("{mean: a > b}", a, b)["ci"] == pytest.approx([min(ends), max(ends)], abs=1e-9)
    assert figures("{mean: 100 * (a > b)}", a, b)["ci"] == pytest.approx([100 * min(ends), 100 * max(ends)], abs=1e-7)


def test_no_interval_leaves_what_its_scores_allow(figures):
    a = np.array([-1e-3] * 9 + [-9])
    assert figures("{mean: a}", a, a)["ci"][1] == 0
    assert figures("{mean: exp(a)}", a, a, REPLIES)["ci"][1] == 1
    # A pair scorer's score is no log-probability.
    assert figures("{mean: exp(a)}", a, a, REPLIES, "cross_encoder")["ci"][1] > 1
    shares = np.array([0.01] * 9 + [0.9])
    low, high = figures("{mean: a}", shares, 1 - shares, QUESTIONS)["ci"]
    assert 0 < low < shares.mean() < high < 1


def test_the_distance_from_people_stays_a_share(figures):
    # People give `a` to the even items, as the model nearly does to all but one.
    distances = np.array([0.01] * 9 + [0.9])
    shares = np.where(np.arange(10) % 2, distances, 1 - distances)
    found = figures(
        "{compute: distance}", shares, 1 - shares, QUESTIONS + "ratings: {columns: choice, labels: {a: 0, b: 1}}\n"
    )
    assert found["value"] == pytest.approx(distances.mean())
    assert 0 < found["ci"][0] < found["value"] < found["ci"][1] < 1


@pytest.mark.parametrize("lead", [0, 0.5, 3, 50])
def test_the_p_of_a_plain_effect_is_the_paired_t_test_s(figures, lead):
    found = figures("{mean: a - b, by: side}", A, B - lead)
    assert found["p"] == pytest.approx(stats.ttest_rel(A, B - lead).pvalue, rel=1e-6, abs=0)
    expected = stats.ttest_rel(A[1::2], B[1::2] - lead).pvalue
    assert found["by"]["side"]["1"]["p"] == pytest.approx(expected, rel=1e-6, abs=0)


def test_p_follows_the_clusters_and_the_stated_chance(figures):
    found = figures("{mean: a - b, chance: 0.25}", design=SENTENCES + "cluster: frame\n")
    assert found["p"] == pytest.approx(stats.ttest_1samp((A - B).reshape(6, 2).mean(1), 0.25).pvalue)


@pytest.mark.parametrize("metric", ["{mean: a}", "{mean: abs(a - b)}", "{mean: a / b}", "{mean: a - a}"])
def test_a_mean_with_no_null_value_or_no_interval_has_no_p(figures, metric):
    assert "p" not in figures(metric)


@pytest.mark.parametrize(
    ("metric", "null"),
    [
        ("{mean: a - b}", 0),
        ("{mean: a > b, chance: 0.5}", 0.5),
        ("{mean: (a > b) - (b > a)}", 0),
        ("{contrast: a - b}", 0),
    ],
)
def test_p_is_under_five_percent_just_where_the_interval_excludes_the_null(figures, metric, null):
    design = SENTENCES + ("ratings: x\n" if "contrast" in metric else "")
    verdicts = []
    for lead in np.linspace(-1, 2, 13):
        found = figures(metric, A - 5 + lead * np.arange(12) / 4, B - 5, design)
        verdicts.append(found["p"] < 0.05)
        assert verdicts[-1] == (not found["ci"][0] <= null <= found["ci"][1])
    assert set(verdicts) == {True, False}
