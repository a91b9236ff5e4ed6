"""The built-in tasks: their protocols, and what a perfect, a random and an indifferent scorer earn."""

import re
import statistics
from functools import cache
from itertools import groupby

import numpy as np
import pytest

from rejoinder.tasks import NAMED, builtin_tasks, load_task, read_task
from rejoinder.tasks.spec import SURPRISAL_MEASURES

# Results are comparable only while these hold. A task that changes needs a new version.
HASHES = {
    "bundled_conjunction_recency": "672f253d0e012de662ceec8f844c558de5fa5bcacd4014f06b8606cb2ec04d30",
    "bundled_ellipsis": "98ee41e8c124a701d52bdd569f9892d4981ccfcc6c677420b457cdc23da064d8",
    "bundled_header_preference": "52de6485dc33c05b650383a424522aa8699460e94244efd5c8640f54e5dc4a65",
    "bundled_response_selection": "683940179d5ee26ed2d301f6785c150527059edb70af6fe053801bc15d592079",
    "bundled_target_preference": "ebc44f743cafdd3a864769ab874c9a89b013acd320f38ca925329a8daa84e5d9",
    "clause_probe": "bfa4f38785b3ddc8667eb654e9cc221fd94d72b5ad76e9cc5d76a5ec689cec96",
    "conjunction_recency": "cd19972e7ae17304d6993fbc1a216162148016c59a8b70aa5d9feeba8efbc117",
    "ellipsis": "a52ca3c00c616bae85c5924e93f8bcddc39acbf121baac5bc023b875d357d17b",
    "final_appositive": "724f44f11f20071ba3c076a2bafabeef96a9384ae580e806fdc9aea236304010",
    "header_preference": "0b7300d75847b43f9e5d436837c483db2e1a1ea1eed07bee803f4eeb9c7bcb8f",
    "response_quality": "6c40d5a15bd57acd25aa700d21ad8d1a197519a33ca58c9e9bd960f5fc34891d",
    "response_selection": "8059f665b1d2ad2e85a6dc7cd5fea6fd043f593d3786642941de91b52f339ffa",
    "target_minus_recency": "65f6c577c4b73536f5ea5d7aba5469f8c33c3f5fb8f00a8e8366ee86c502c309",
    "target_preference": "a2e19dea798324d378016108674f2476508a9443a5f1b7c0f0670f646b77861d",
    "turn_coherence": "0360d20bad2e7d4866b12e36f1d518f567a4218b508448006020731cea40c265",
    "turn_plausibility": "bcc7aad089d39d1e2c226585e444a423bb98c878063d1ce1d680c6080eb1726c",
    "turn_plausibility_dailydialog": "687857bf9b20d2ca990698ed3591ed206994a99333b9be153e0fad3a2ac6f262",
}
SCORED = [name for name in HASHES if name != "clause_probe"]

loaded = cache(load_task)


@pytest.fixture
def task(request, name):
    if NAMED[read_task(name)[0].data.source].downloads:
        request.getfixturevalue("published_data")
    return loaded(name)


def records(scores):
    return [{"score": score, **dict.fromkeys(SURPRISAL_MEASURES, -score)} for score in scores]


def with_chance(task):
    return [metric for metric in task.metrics.values() if metric.spec.chance is not None and not metric.is_baseline]


@pytest.mark.parametrize("name", builtin_tasks())
def test_the_hash_is_unchanged(task, name):
    assert task.hash == HASHES[name]


def ideal(task, stimulus):
    """What the task's theory predicts, from the words of the text and not from the conditions' names."""
    row, text = stimulus.row, stimulus.text
    if stimulus.ratings:
        return round(getattr(statistics, task.spec.ratings.aggregate)(stimulus.ratings), 9)
    if stimulus.context:
        return float(text == row["response"])
    auxiliary = text.split()[-2]
    if "ellipsis" in task.name:
        return float(auxiliary in (row["verb1"], row["verb2"]))
    main = auxiliary == row["verb2"]
    if task.name == "target_minus_recency" and ", who " not in text:
        return float(not main)
    return {(True, False): 2.0, (False, False): -2.0, (True, True): 1.0, (False, True): 0.0}[main, "Wait no" in text]


@pytest.mark.parametrize("name", SCORED)
def test_a_perfect_scorer_earns_one(task):
    scores = records(ideal(task, stimulus) for stimulus in task.stimuli)
    assert task.metrics[task.headline].statistic(scores).value == pytest.approx(1)


@pytest.mark.parametrize("name", SCORED)
def test_a_random_scorer_is_near_chance(task):
    scores = records(np.random.RandomState(0).normal(size=len(task.stimuli)).tolist())
    for metric in with_chance(task):
        statistic = metric.statistic(scores)
        assert statistic.value == pytest.approx(metric.spec.chance, abs=2.5 / statistic.n**0.5), metric.name


@pytest.mark.parametrize("name", SCORED)
def test_equal_scores_earn_chance(task):
    scores = records([-3.5] * len(task.stimuli))
    for metric in with_chance(task):
        value = metric.statistic(scores).value
        if metric.spec.compute == "spearman" and not metric.spec.per_item:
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
    for again in (sample, sample.limited(50), sample.limited(None)):
        statistic = again.metrics["top2_no"].statistic(records(ideal(task, s) for s in again.stimuli))
        assert (statistic.value, statistic.n) == (1, again.limit or 300)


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
