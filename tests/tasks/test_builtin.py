"""The built-in tasks: their protocols, and what a random and an indifferent scorer earn."""

import re
from functools import cache
from itertools import groupby, product

import numpy as np
import pytest

from rejoinder.leaderboard.runs.migration import _with_earlier_defaults
from rejoinder.tasks import CAUSAL, NAMED, builtin_tasks, load_suite, load_task, read_task
from rejoinder.tasks.kinds.response import SURPRISALS

# What is scored, and what is derived. A change to the first refuses every entry; one to either needs a new version,
# unless it only adds a metric.
HASHES = {
    "bundled_conjunction_recency": ("9bc42cad49356022", "3a28750dda9f02cb"),
    "bundled_ellipsis": ("da606f4f5674ea5b", "26a8a2176ff4dbbd"),
    "bundled_header_preference": ("b85db9430fb3a262", "1cf2ff155e895f81"),
    "bundled_response_selection": ("f754da1d874c95c5", "875702546613dec4"),
    "bundled_target_preference": ("521823207ba4d99a", "fcf5a0b859e0f1e6"),
    "clause_probe": ("2ac9405c8cf4d69d", "8c5bf9ea214f1654"),
    "conjunction_recency": ("ba0a46a013dc574f", "780d8367324578ef"),
    "dialogue_breakdown": ("65c9937920f27489", "030ee253735792a6"),
    "dialogue_breakdown_asked": ("7605a04b1926c8ee", "f4acc10100b58e7e"),
    "dialogue_breakdown_ja": ("093f6df882386811", "eebc9c9127ff1321"),
    "dialogue_breakdown_sample": ("b00915af84af2cd0", "7f6bdedefef8d190"),
    "ellipsis": ("9ca3fd11bf2f665f", "b2802990653f15d0"),
    "final_appositive": ("c5d98bdc667eca33", "9d2b01ac77b89418"),
    "header_preference": ("e1037bfdd1813541", "ec651a49bd040c12"),
    "implicit_causality": ("c41a666bbd9b5b7d", "9f1b4f4411a2978e"),
    "implicit_causality_es": ("a41b5c0b0739b475", "2bdd3cc78132dc3f"),
    "implicit_causality_it": ("b8a0ca83becf786f", "acbe45d619f562bc"),
    "implicit_causality_zh": ("593580a645aa27c2", "b319ed470f317c9e"),
    "indirect_answers_asked": ("0df8b030aa09d690", "897b82c8c2b60a2a"),
    "indirect_answers_circa": ("040b870a4d9de55d", "860c0c353a6f902e"),
    "indirect_answers_iqap": ("5afd5abbde584396", "c71423d20a134b91"),
    "indirect_answers_ruis": ("d5bc70fbdb1b3906", "6971b2e5a28821e9"),
    "next_turn_coherence": ("4b5dd9dd4d0b0397", "e01fe69e1db25100"),
    "next_turn_dailydialog": ("b975b3488eb437d2", "2c3b7912feab37f2"),
    "next_turn_grade": ("c0dc424f98a1b572", "88a633d0de8ec639"),
    "next_turn_switchboard": ("50729106fbd12421", "bc77723dd9167d3a"),
    "next_turn_usr": ("4d617dd41d148dbf", "1b282f5424c2b598"),
    "next_turn_zhao": ("f4906eb5a3ca66a0", "3b7dd9643f8743fb"),
    "pragmatics": ("c24602bb3e4d3432", "83541fab45940385"),
    "pragmatics_as_published": ("b5a292ff4f273c90", "c1377ca70668af03"),
    "question_expectedness_de": ("d4bfe93e47dad8c2", "43c75159a8f3977c"),
    "reading_devarda": ("ca314d46ceba89ce", "1f40aaac226d7e09"),
    "reading_natural_stories": ("b2c858d77908f6c9", "57a861e2672f05f7"),
    "response_quality": ("3228d4f4d21168cb", "998de23e863c8e76"),
    "response_selection": ("e6d8d3a83451d59a", "d782fa03cbb5c489"),
    "scalar_implicature": ("02983ceeea9b7b75", "140342ff69b674a0"),
    "target_minus_recency": ("0d6786d58945dfea", "4ea58a78ebf3b334"),
    "target_preference": ("b7743ee82d20ec09", "18ddf580eb08841e"),
    "turn_coherence": ("2493d361b75b9476", "43ead12ebd9ac7f9"),
    "turn_coherence_sample": ("af83c6691b968bf7", "6ccbd17c23a1f63d"),
    "turn_plausibility": ("39682c5cb9469e39", "e30a216118916051"),
    "turn_plausibility_asked": ("92ed465a15a01125", "8b3050bc75ea3d0e"),
    "turn_plausibility_dailydialog": ("34ca02d4d5ca6a17", "d1a7951cc4568bd4"),
    "turn_plausibility_dailydialog_asked": ("680c4ae05c9a9308", "9d850426bc06128e"),
}
SCORED = [name for name in HASHES if read_task(name)[0].score]

loaded = cache(load_task)


@pytest.fixture
def task(request, name):
    if NAMED[read_task(name)[0].data.source].downloads:
        request.getfixturevalue("published_data")
    return loaded(name)


def records(scores):
    return [
        {"score": score, "tokens": 1, "wrong_score": score, **dict.fromkeys(SURPRISALS, -score)} for score in scores
    ]


def with_chance(task):
    return [
        metric
        for metric in task.metrics_for(CAUSAL).values()
        if metric.spec.chance is not None and not metric.is_baseline
    ]


@pytest.mark.parametrize("name", builtin_tasks())
def test_the_hash_is_unchanged(task, name):
    assert (task.scoring_hash[:16], task.hash[:16]) == HASHES[name]


@pytest.mark.parametrize("name", [name for name in builtin_tasks() if "[" in read_task(name)[0].example])
def test_an_example_is_none_of_the_task_s_items(task):
    """The site says so, and published items may not be copied into the repository."""
    pieces = re.split(r"\[(.*?)\]", re.sub(r"^[AB]: ", "", task.spec.example, flags=re.MULTILINE))
    choices = [piece.split(" / ") if number % 2 else [piece] for number, piece in enumerate(pieces)]
    examples = {"".join(chosen).casefold() for chosen in product(*choices)}
    items = {"\n".join([*(stimulus.context or ()), stimulus.text]).casefold() for stimulus in task.stimuli}
    assert not examples & items


def is_grammatical(stimulus):
    return float(stimulus.text.split()[-2] in (stimulus.row["verb1"], stimulus.row["verb2"]))


@pytest.mark.parametrize("name", SCORED)
def test_a_random_scorer_is_near_chance(task):
    random = np.random.RandomState(0)
    scores = records(random.normal(size=len(task.stimuli)).tolist())
    for record in scores:
        record["mean"] += random.normal()  # Its difference from `relative` is the score with no context.
    for metric in with_chance(task):
        statistic = metric.statistic(scores)
        assert statistic.value == pytest.approx(metric.spec.chance, abs=2.5 / statistic.n**0.5), metric.name


@pytest.mark.parametrize("name", SCORED)
def test_equal_scores_earn_chance(task):
    scores = records([-3.5] * len(task.stimuli))
    for metric in with_chance(task):
        value = metric.statistic(scores).value
        if metric.spec.kind in ("spearman", "contrast") and not metric.spec.per_item:
            assert np.isnan(value)
        else:  # One context of turn_coherence has six candidates.
            assert value == pytest.approx(metric.spec.chance, abs=3e-5), metric.name


@pytest.mark.parametrize("name", ["clause_probe"])
def test_the_probe_s_accuracy_counts_tested_tokens(task):
    counts = [(0, 0, 0)] * 200 + [(10, 10, 5), (30, 30, 5)] * 50
    keys = ("tested_tokens", "probe_correct", "position_correct")
    found = task.summarize([dict(zip(keys, row, strict=True)) for row in counts])
    assert [(metric["value"], metric["n"]) for metric in found.values()] == [(1, 2000), (0.25, 2000)]


@pytest.mark.parametrize("name", ["ellipsis", "bundled_ellipsis"])
def test_a_limit_takes_whole_items_from_many_verb_pairs(task):
    sample = task.limited(20)
    assert [len(list(members)) for _, members in groupby(sample.stimuli, lambda s: s.item)] == [12] * 20
    assert len({(s.row["verb1"], s.row["verb2"]) for s in sample.stimuli}) >= 12
    assert sample.is_partial and not task.limited(300).is_partial and sample.hash == task.hash
    assert {s.item for s in task.limited(5).stimuli} < {s.item for s in sample.stimuli}
    for again, items in ((sample, 20), (sample.limited(50), 50), (sample.limited(None), 300)):
        statistic = again.metrics["top2_no"].statistic(records(map(is_grammatical, again.stimuli)))
        assert (statistic.value, statistic.n) == (1, items)


@pytest.mark.parametrize("name", ["response_selection"])
def test_response_selection_s_protocol(task):
    items = [list(members) for _, members in groupby(task.stimuli, lambda s: s.item)]
    said_in = {}
    for true, *_ in items:
        said_in.setdefault(true.text, set()).add(true.row["conversation"])
    assert len(items) == 500
    for true, *negatives in items:
        assert true.condition == ("true",) and len(true.context) == 3 and 1 <= len(true.text.split()) <= 30
        assert len({true.text, *(negative.text for negative in negatives)}) == 1 + len(negatives) == 10
        assert all(said_in[n.text] - {true.row["conversation"]} and n.context == true.context for n in negatives)
        assert not re.search(r'[A-Z.,?!;:"-]', " ".join([*true.context, true.text]))


@pytest.mark.parametrize(
    ("name", "metric", "value", "tolerance"),
    [
        ("turn_plausibility", "raters_r10_at_1", 0.7, 1e-9),
        ("turn_plausibility", "raters_f1", 0.783, 5e-4),
        ("turn_coherence", "raters_r7_at_1", 0.61, 5e-3),
    ],
)
def test_the_raters_own_rows(task, metric, value, tolerance):
    assert task.metrics[metric].statistic([]).value == pytest.approx(value, abs=tolerance)


def test_the_suite_all_has_every_task_and_the_three_overall_scores():
    suite = load_suite("all")
    assert sorted(path.stem for path in suite.tasks) == sorted(builtin_tasks())
    assert {"standard", "human", "prompted"} <= suite.overall_scores().keys()


@pytest.mark.parametrize(
    ("name", "hash_in_0_2"),
    [
        ("pragmatics_as_published", "8bfea4d4f53c2c22"),
        ("reading_devarda", "26514b6823e6d83b"),
        ("reading_natural_stories", "7d5469b001feb636"),
    ],
)
def test_a_run_from_before_a_change_of_defaults_still_finds_its_task(task, hash_in_0_2):
    assert _with_earlier_defaults(task).scoring_hash[:16] == hash_in_0_2 != task.scoring_hash[:16]
