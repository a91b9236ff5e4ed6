"""`speakers`, `score: fit` and the wrong-context baseline, against plain computations."""

import csv
import math
import random

import pytest
import torch
from scipy import stats
from tiny_models import GPT2, causal_logprobs, masked_logprob, scores, tiny, tokenizer_of
from trained_tokenizers import trained_tokenizer
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoModelForSeq2SeqLM

import rejoinder
from rejoinder import Request, Score, TaskError
from rejoinder.leaderboard import read_run
from rejoinder.model_adapters import Options, adopt_model
from rejoinder.tasks import draw, load_task

TASK = """
data: replies.csv
item: dialogue
conditions: {reply: '{{number}}'}
context: ['{{first}}', '{{second}}']
response: '{{response}}'
ratings: rating
speakers: [A, B]
score: fit
metrics:
  alignment: {compute: spearman, blind: alignment_blind}
  alignment_blind: {compute: spearman, measure: wrong_context}
"""
DIALOGUES = {
    ("Long time no see.", "I just got back from Lisbon."): ["How was the trip?", "It closes at six.", "Oh."],
    ("Can I help you?", "Is this seat taken?"): ["No, go ahead.", "I never cared much for tennis, to be honest."],
    ("We got a dog.", "What is its name?"): ["Biscuit.", "The train was late on Tuesday."],
}
ROWS = [
    [second, number, first, second, reply, 5 - number]
    for (first, second), replies in DIALOGUES.items()
    for number, reply in enumerate(replies)
]
IN_DIALOGUE = Request("she walked", context=("no", "he did"), speakers=("A", "B"))


def write(folder, rows=ROWS, task=TASK):
    with (folder / "replies.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["dialogue", "number", "first", "second", "response", "rating"], *rows])
    (folder / "replies.yaml").write_text(task)
    return folder / "replies.yaml"


@pytest.mark.downloads
def test_fit_is_that_of_plain_passes(tmp_path):
    model, tokenizer = AutoModelForCausalLM.from_pretrained(GPT2), tokenizer_of(GPT2)

    def logprobs(before, reply):
        own = tokenizer(f" {reply}\n").input_ids
        return causal_logprobs(model, tokenizer(f"<|endoftext|>{before}B:").input_ids + own)[-len(own) :]

    def fit(context, reply):
        in_context = logprobs("B: {}\nA: {}\n".format(*context), reply)
        return (sum(in_context) - sum(logprobs("", reply))) / math.sqrt(len(in_context))

    task = load_task(write(tmp_path))
    result = rejoinder.evaluate(model, tokenizer, tasks=task.path, out=tmp_path / "run")["tasks"]["replies"]
    lines = read_run(tmp_path / "run").lines["replies"]
    expected = [fit(stimulus.context, stimulus.text) for stimulus in task.stimuli]
    wrong = [fit(stimulus.wrong_context, stimulus.text) for stimulus in task.stimuli]
    assert [line["score"] for line in lines] == pytest.approx(expected, abs=1e-3)
    assert [line["wrong_score"] for line in lines] == pytest.approx(wrong, abs=1e-3)
    ratings, alignment = [row[-1] for row in ROWS], result["metrics"]["alignment"]
    assert alignment["value"] == pytest.approx(stats.spearmanr(ratings, expected).statistic)
    assert alignment["blind"] == pytest.approx(stats.spearmanr(ratings, wrong).statistic)


@torch.no_grad()
def test_a_masked_model_scores_the_reply_and_its_line_break():
    tokenizer = trained_tokenizer(frame="both")
    model = tiny("bert", tokenizer, AutoModelForMaskedLM)
    ids = tokenizer("B: no\nA: he did\nB: she walked\n").input_ids
    own = range(len(ids) - 1 - len(tokenizer.tokenize(" she walked\n")), len(ids) - 1)
    expected = [masked_logprob(model, ids, [position], tokenizer.mask_token_id) for position in own]
    (score,) = scores(adopt_model(model, tokenizer, Options()), [IN_DIALOGUE])
    assert score.logprobs == pytest.approx(expected, abs=1e-4) and not score.straddling_tokens


@torch.no_grad()
@pytest.mark.parametrize(("context", "read"), [(IN_DIALOGUE.context, "B: no\nA: he did\nB:"), ((), "B:")])
def test_an_encoder_reads_the_labels_and_the_decoder_has_to_stop(context, read):
    tokenizer = trained_tokenizer(frame="both")
    model = tiny("t5", tokenizer, AutoModelForSeq2SeqLM, d_ff=32, d_kv=8, decoder_start_token_id=0)
    inputs = tokenizer(read, text_target="she walked", return_tensors="pt")
    logprobs = model(inputs.input_ids, labels=inputs.labels).logits.log_softmax(-1)
    (score,) = scores(adopt_model(model, tokenizer, Options()), [IN_DIALOGUE._replace(context=context)])
    assert score.logprobs == pytest.approx(logprobs.gather(-1, inputs.labels[..., None])[0, 1:, 0].tolist(), abs=1e-4)
    assert len(score.offsets) == len(score.logprobs)


def test_a_chat_template_takes_the_turns_in_its_own_way():
    tokenizer = trained_tokenizer()
    tokenizer.chat_template = "{% for m in messages %}<s>{{ m.content }}</s>{% endfor %}"
    adapter = adopt_model(tiny("gpt2", tokenizer), tokenizer, Options(chat=True))
    labelled, bare = scores(adapter, [IN_DIALOGUE, IN_DIALOGUE._replace(speakers=())])
    assert labelled == bare


class Deaf:
    """After any context at all, it likes short replies more. People in these rows do too."""

    name = "deaf"

    def __init__(self, kind):
        self.kind = kind

    def score(self, requests):
        for request in requests:
            gain = bool(request.context) * (3 / len(request.text) + draw(request.text) / 2**70)
            yield gain if self.kind == "pair" else Score([gain - 5], [(0, len(request.text))])


@pytest.mark.parametrize("kind", ["causal", "masked", "seq2seq", "pair"])
def test_a_model_that_only_notices_having_a_context_gets_no_more_than_its_baseline(tmp_path, kind):
    rows = [
        [item, size, "Hello.", f"Turn {item}.", f"{item:02} " + "o" * size, -size]
        for item in range(12)
        for size in (1, 5, 9)
    ]
    result = rejoinder.evaluate(Deaf(kind), tasks=write(tmp_path, rows))
    alignment = result["tasks"]["replies"]["metrics"]["alignment"]
    assert alignment["value"] == alignment["blind"] > 0.8


def test_a_wrong_context_is_another_cluster_s_whatever_the_order_or_the_limit(tmp_path):
    def wrong_contexts(task):
        return {(stimulus.context, stimulus.text): stimulus.wrong_context for stimulus in task.stimuli}

    task = load_task(write(tmp_path))
    found = wrong_contexts(task)
    assert set(found.values()) == set(DIALOGUES) and all(own != wrong for (own, _), wrong in found.items())
    assert wrong_contexts(task.limited(1)).items() <= found.items()
    assert wrong_contexts(load_task(write(tmp_path, random.Random(0).sample(ROWS, len(ROWS))))) == found


def test_replies_to_one_context_are_one_cluster_unless_the_task_says_otherwise(tmp_path):
    rows = [[item, size, "Hello.", f"Turn {item}.", "o" * (size + item), size] for item in range(9) for size in (1, 5)]
    by_row = TASK.replace("item: dialogue\nconditions: {reply: '{{number}}'}\n", "")

    def interval(task):
        result = rejoinder.evaluate(Deaf("causal"), tasks=write(tmp_path, rows, task))
        return result["tasks"]["replies"]["metrics"]["alignment"]["ci"]

    assert interval(by_row) == pytest.approx(interval(by_row + "cluster: dialogue")) == interval(TASK)
    assert interval(by_row) != pytest.approx(interval(by_row + "cluster: [dialogue, number]"))
    in_one_frame = load_task(
        write(tmp_path, rows, by_row.replace(", '{{second}}'", "").replace("}}'\nrat", "}} {{dialogue}}'\nrat"))
    )
    assert len({stimulus.cluster for stimulus in in_one_frame.stimuli}) == len(rows)


def test_a_run_loses_its_baseline_while_its_wrong_contexts_are_not_today_s(tmp_path):
    rows = [
        [item, size, f"Topic {item % 3}.", f"Turn {item}.", "o" * size, size] for item in range(9) for size in (1, 5)
    ]
    rejoinder.evaluate(Deaf("causal"), tasks=write(tmp_path, rows), out=tmp_path / "run")

    def stored_metrics(task):
        write(tmp_path, rows, task)
        run = read_run(tmp_path / "run")
        return run.figures(run.task("replies")).metrics

    as_run = stored_metrics(TASK)
    with pytest.warns(UserWarning, match="clusters of replies have changed"):
        by_topic = stored_metrics(TASK + "cluster: first")
    assert list(as_run) == ["alignment", "alignment_blind"] and list(by_topic) == ["alignment"]
    assert by_topic["alignment"].value == as_run["alignment"].value and by_topic["alignment"].blind is None
    assert stored_metrics(TASK + "cluster: dialogue") == as_run


def test_one_dialogue_has_no_wrong_context_and_so_no_baseline(tmp_path):
    metrics = rejoinder.evaluate(Deaf("causal"), tasks=write(tmp_path, ROWS[:3]))["tasks"]["replies"]["metrics"]
    assert list(metrics) == ["alignment"] and metrics["alignment"].get("blind") is None


def test_long_turns_are_cut_next_to_the_change_of_speaker(tmp_path):
    first = load_task(write(tmp_path, task=TASK + "turn_words: 2")).stimuli[0]
    assert (first.context, first.text) == (("no see.", "from Lisbon."), "How was")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[A, B]", "[A]", "two different labels"),
        ("[A, B]", "[A, A]", "two different labels"),
        ("[A, B]", "['A:', 'B:']", "leave out the colon"),
        ("score: fit", "score: wrong_context", "cannot be 'wrong_context'"),
        ("wrong_context}", "wrong_context, headline: true}", "a baseline, and not a headline"),
    ],
)
def test_mistakes(tmp_path, old, new, cause):
    with pytest.raises(TaskError, match=cause):
        load_task(write(tmp_path, task=TASK.replace(old, new)))
