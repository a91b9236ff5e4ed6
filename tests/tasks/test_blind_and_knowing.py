"""Each built-in task gives chance to a model that is blind to what it measures, and its top score to one that knows.

The models read only the text, a word at a time, and have tastes of their own for words, as real ones do.
"""

import math
import re
import statistics
from collections import Counter
from functools import cache

import numpy as np
import pytest
from wordfreq import zipf_frequency

from rejoinder import Score
from rejoinder.tasks import MODEL_KINDS, NAMED, builtin_tasks, draw, estimate, load_task, read_task

loaded = cache(load_task)


def load(request, name):
    if NAMED[read_task(name)[0].data.source].downloads:
        request.getfixturevalue("published_data")
    return loaded(name)


@cache
def taste(*seed):
    return -20 - 3 * draw(*seed) / 2**64


def figure(task, metric, bonus, kind="causal"):
    """The metric for a model that gives each word its taste, and adds `bonus(stimulus)` to one of them."""
    model, records = MODEL_KINDS[kind], []
    for stimulus in task.stimuli:
        answers = []
        for query in task.kind.requests(stimulus, model):
            words = re.findall(r"\w+", query.text[slice(*query.span)] if query.span else query.text) or [""]
            answers.append(Score([taste(word) for word in words], []))
        if not answers:
            records.append(task.kind.record(stimulus, [], model))
            continue
        # A gain that does not grow with the length would not be the same gain in a mean.
        growth = {"relative": 1, "fit": 0.5}.get(task.spec.score.causal.measure, 0)
        answers[0].logprobs[-1] += bonus(stimulus) * len(answers[0].logprobs) ** growth
        records.append(task.kind.record(stimulus, answers, model))
    return estimate(task.metrics_for(model)[metric].statistic(records))


def auxiliary(stimulus):
    return stimulus.text.split()[-2]


def nothing(stimulus):
    return 0


def main_clause(stimulus):
    return 5 * (auxiliary(stimulus) == stimulus.row["verb2"])


def last_verb_phrase(stimulus):
    last = "verb1" if re.search(r'who [^,]+,"', stimulus.text) else "verb2"
    return 5 * (auxiliary(stimulus) == stimulus.row[last])


def header_and_clause(stimulus):
    return 5 * (bool(main_clause(stimulus)) != ("Wait no" in stimulus.text))


def said_verb_phrases(stimulus):
    return 5 * (auxiliary(stimulus) in (stimulus.row["verb1"], stimulus.row["verb2"]))


def main_clause_beyond_recency(stimulus):
    return main_clause(stimulus) if ", who " in stimulus.text else -main_clause(stimulus)


def true_response(stimulus):
    return 5 * (stimulus.text == stimulus.row["response"])


def context_at_random(stimulus):
    return taste(stimulus.context[-1], stimulus.text) / 10


def rating(aggregate):
    return lambda stimulus: aggregate(stimulus.ratings)


def contrast_at_random(stimulus):
    return taste(stimulus.text) / 10


def rating_in(level):
    return lambda stimulus: statistics.fmean(stimulus.ratings) if stimulus.condition[-1] == level else 0


# The metric, a model that is blind to what it measures, and one that knows. Blind models know all else that they can.
MODELS = {
    "header_preference": ("contrast", main_clause, header_and_clause),
    "target_preference": ("at_issue_no", nothing, main_clause),
    "final_appositive": ("at_issue_no", nothing, main_clause),
    "conjunction_recency": ("recent_no", nothing, last_verb_phrase),
    "ellipsis": ("top2_no", nothing, said_verb_phrases),
    "target_minus_recency": ("beyond_recency_no", last_verb_phrase, main_clause_beyond_recency),
    "response_selection": ("r10_at_1", nothing, true_response),
    "turn_plausibility": ("alignment", context_at_random, rating(statistics.median)),
    "turn_plausibility_dailydialog": ("alignment", context_at_random, rating(statistics.median)),
    "turn_coherence": ("alignment", context_at_random, rating(statistics.fmean)),
    "response_quality": ("alignment", context_at_random, rating(statistics.fmean)),
    "scalar_implicature": ("alignment", contrast_at_random, rating_in("not_all")),
    **dict.fromkeys(
        (
            "turn_coherence_sample",
            "dialogue_breakdown",
            "dialogue_breakdown_sample",
            "dialogue_breakdown_ja",
            "question_expectedness_de",
            *(name for name in builtin_tasks() if name.startswith("next_turn_")),
        ),
        ("alignment", context_at_random, rating(statistics.fmean)),
    ),
    **{
        f"indirect_answers_{data}": ("alignment", contrast_at_random, rating_in("yes"))
        for data in ("iqap", "circa", "ruis")
    },
    **{
        f"implicit_causality{language}": ("alignment", contrast_at_random, rating_in("subject"))
        for language in ("", "_es", "_it", "_zh")
    },
}
READING = [name for name in builtin_tasks() if read_task(name)[0].words]
SCORED = [name for name in builtin_tasks() if read_task(name)[0].score]


@pytest.mark.parametrize("kind", ["causal", "masked"])
@pytest.mark.parametrize("name", SCORED)
def test_a_blind_model_gets_chance(request, name, kind):
    task = load(request, name)
    metric, blind, _ = MODELS[name.removeprefix("bundled_")]
    found, chance = figure(task, metric, blind, kind), task.spec.metrics[metric].chance
    assert metric == task.headline
    if blind in (context_at_random, contrast_at_random):
        assert abs(found["value"] - chance) < 3 / found["n"] ** 0.5
    else:
        assert found["value"] == pytest.approx(chance, abs=1e-9)


@pytest.mark.parametrize("kind", ["causal", "masked"])
@pytest.mark.parametrize("name", SCORED)
def test_a_model_that_knows_gets_the_top_score(request, name, kind):
    metric, _, knowing = MODELS[name.removeprefix("bundled_")]
    assert figure(load(request, name), metric, knowing, kind)["value"] == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("kind", ["causal", "masked"])
@pytest.mark.parametrize("name", ["target_preference", "bundled_target_preference", "final_appositive"])
def test_the_header_makes_no_difference_to_a_model_that_ignores_it(request, name, kind):
    task = load(request, name)
    assert figure(task, "stronger_with_no", main_clause, kind)["value"] == 0.5
    assert figure(task, "stronger_with_no", header_and_clause, kind)["value"] == 1


@pytest.mark.parametrize("name", ["indirect_answers_iqap", "scalar_implicature"])
def test_a_model_that_reads_no_context_is_no_better_than_its_blind_baseline(request, name):
    def from_the_rest_alone(stimulus):
        return taste(stimulus.condition[-1], stimulus.row.get("answer"), stimulus.row.get("after"))

    task = load(request, name)
    seeing, blind = (figure(task, metric, from_the_rest_alone) for metric in ("alignment", "alignment_blind"))
    assert seeing["value"] == pytest.approx(blind["value"], abs=1e-4)


def test_a_taste_for_common_responses_gains_nothing_for_a_language_model_and_is_warned_of_for_a_pair_scorer(request):
    task = load(request, "response_selection")
    uses = Counter(stimulus.text for stimulus in task.stimuli if stimulus.condition == ("true",))

    def accuracy(kind, answer):
        model = MODEL_KINDS[kind]
        answers = [[answer(uses[query.text]) for query in task.kind.requests(s, model)] for s in task.stimuli]
        records = [task.kind.record(s, own, model) for s, own in zip(task.stimuli, answers, strict=True)]
        return task.metrics_for(model)["r10_at_1"].statistic(records).value

    assert accuracy("causal", lambda count: Score([math.log(count / 500)], [])) == pytest.approx(0.1)
    assert accuracy("cross_encoder", lambda count: Score([], [], value=count)) == pytest.approx(0.143, abs=5e-4)


def test_recency_alone_fails_when_the_relative_clause_is_last(request):
    assert figure(load(request, "final_appositive"), "at_issue_no", last_verb_phrase)["value"] == 0


def gain(task, metric, surprisal):
    records = [{"score": -surprisal(word), "tokens": 1} for word in task.stimuli]
    return estimate(task.metrics[metric].statistic(records))


@pytest.mark.parametrize("name", READING)
def test_a_model_that_knows_only_length_and_frequency_adds_nothing_to_reading_times(request, name):
    def from_the_baseline(word):
        return 20 + len(word.text) - 2 * zipf_frequency(word.text, "en")

    task = load(request, name)
    for metric in task.metrics:
        assert gain(task, metric, from_the_baseline)["value"] == pytest.approx(0, abs=1e-8)
        at_random = gain(task, metric, lambda word: from_the_baseline(word) + taste(word.item, word.condition))
        # Coefficients that are fitted to noise lose a little on held-out words.
        assert -10 / at_random["n"] < at_random["value"] < 3 / at_random["n"]


@pytest.mark.parametrize("name", READING)
def test_a_model_that_knows_the_reading_times_gains_much(request, name):
    """The gain has no top: it grows without end as the error shrinks."""
    task = load(request, name)
    for metric, spec in task.spec.metrics.items():

        def knowing(word, column=spec.regression.outcome):
            return float(word.row[column] or 0) + taste(word.item, word.condition) / 100

        assert gain(task, metric, knowing)["ci"][0] > 3


class States:
    def __init__(self, task, knows_clauses):
        self.spans = {stimulus.text: stimulus.spans for stimulus in task.stimuli}
        self.knows_clauses = knows_clauses

    def ask(self, requests):
        found, random = {}, np.random.RandomState(0)
        for request in requests:
            text = request.text
            words = [word.span() for word in re.finditer(r"\w+", text)]
            inside = [[low <= start < high for low, high in self.spans[text].values()] for start, _ in words]
            states = 9 * self.knows_clauses * np.array(inside) + random.normal(size=(len(words), 3))
            found[request] = Score((), words, states=states)
        return found


@pytest.mark.parametrize("knows_clauses", [False, True])
def test_the_probe(request, knows_clauses):
    task = load(request, "clause_probe").limited(60)
    table = task.kind.score_table(task.stimuli, MODEL_KINDS["causal"], States(task, knows_clauses).ask)
    accuracy = task.summarize(table.records)["accuracy"]["value"]
    # With no `chance` of its own, it is held to always guessing the commonest class.
    classes = [
        sum(
            any(s.spans[name][0] <= word.start() < s.spans[name][1] for name in names)
            for s in task.stimuli
            for word in re.finditer(r"\w+", s.text)
        )
        for names in (["subj", "vp2"], ["relative"])
    ]
    words = sum(len(re.findall(r"\w+", stimulus.text)) for stimulus in task.stimuli)
    commonest = max(*classes, words - sum(classes)) / words
    assert accuracy == (1 if knows_clauses else pytest.approx(commonest, abs=0.05))
