"""Real models against scores computed the slow way, and against minicons."""

import csv
import json

import pytest
from tiny_models import GPT2, ROBERTA, real, scores

import rejoinder
from rejoinder.checks.crosscheck import minicons_means, minicons_scorer
from rejoinder.engine.cached_model import CachedModel
from rejoinder.engine.score_table import score_stimuli
from rejoinder.leaderboard import read_run
from rejoinder.model_adapters import Options, Request, find_checkpoint, load_adapter
from rejoinder.tasks import load_task

pytestmark = pytest.mark.downloads

MEASURES = ("tokens", "total", "mean", "relative", "max", "var", "relative_total")
HEADERS = {"no": "No", "wait_no": "Wait no"}


def close(value):
    return pytest.approx(float(value), rel=1e-3, abs=1e-3)


def rows(reference, model, name):
    with (reference / model.split("/")[1] / f"{name}.csv").open() as file:
        return list(csv.DictReader(file))


def kim_key(stimulus):
    return stimulus.item, HEADERS[stimulus.condition[0]], stimulus.text.split()[-2]


@pytest.mark.parametrize("model", [GPT2, ROBERTA])
def test_auxiliary_scores(reference, model, tmp_path):
    rejoinder.evaluate(model, tasks="target_preference,conjunction_recency,ellipsis", limit=12, out=tmp_path)
    expected = {(r["frame"], r["item"], r["header"], r["aux"]): r["score"] for r in rows(reference, model, "auxiliary")}
    run = read_run(tmp_path)
    assert sum(map(len, run.lines.values())) == 12 * (4 + 4 + 12)
    for task in map(run.task, run.result.tasks):
        frame = "conjunction" if task.name == "conjunction_recency" else "appositive"
        for stimulus, record in zip(task.stimuli, run.records(task), strict=True):
            assert record["score"] == pytest.approx(float(expected[frame, *kim_key(stimulus)]), abs=1e-4)


def test_pseudo_log_likelihood(reference):
    expected = {(row["item"], row["header"], row["aux"]): row["score"] for row in rows(reference, ROBERTA, "header")}
    task = load_task("header_preference")
    stimuli = [stimulus for stimulus in task.stimuli if stimulus.item == "150"]
    records = score_stimuli(task, stimuli, CachedModel(ROBERTA, None, Options(), cache=False))
    assert [record["score"] for record in records] == [close(expected[kim_key(stimulus)]) for stimulus in stimuli]
    assert len(records) == 4


@pytest.mark.parametrize(
    ("name", "file"), [("turn_plausibility", "switchboard"), ("turn_plausibility_dailydialog", "dailydialog")]
)
def test_surprisal_measures(reference, name, file):
    task = load_task(name)
    for model, stimuli in ((ROBERTA, task.stimuli[::17]), (GPT2, task.stimuli)):
        expected = {row["q_id"]: row for row in rows(reference, model, file)}
        records = score_stimuli(task, stimuli, CachedModel(model, None, Options(), cache=False))
        for stimulus, record in zip(stimuli, records, strict=True):
            assert [record[m] for m in MEASURES] == [close(expected[stimulus.row["id"]][m]) for m in MEASURES]
    metrics = task.summarize(records)
    for metric, value in json.loads((reference / "metrics.json").read_text())[GPT2][name].items():
        assert metrics[metric]["value"] == pytest.approx(value, abs=1e-4)
    assert metrics["alignment"]["value"] == pytest.approx(-metrics["spearman_relative"]["value"])


@pytest.mark.parametrize(("model", "pll"), [(GPT2, "original"), (ROBERTA, "original"), (ROBERTA, "within_word_l2r")])
def test_live_minicons(model, pll):
    sentences = ["The harpsichordist didn't rehearse.", "The harpsichordist left.", '"Wait no, she does not."']
    if pll == "within_word_l2r":
        # minicons ends a word at punctuation, and ours runs to the next space.
        sentences = ["The harpsichordist rehearsed unenthusiastically", "The harpsichordist left , alas ."]
    adapter = load_adapter(find_checkpoint(model), Options(pll=pll))
    ours = [sum(score.logprobs) / len(score.logprobs) for score in scores(adapter, list(map(Request, sentences)))]
    peer = minicons_scorer(adapter.model, adapter.tokenizer, adapter.description.kind)
    assert ours == pytest.approx(minicons_means(peer, sentences, batch_size=3, pll=pll), abs=1e-4)


def test_word_surprisals_are_sums_of_token_surprisals():
    model, tokenizer, text = real(GPT2).model, real(GPT2).tokenizer, "No,  the harpsichord 🙂 broke."
    tokens, words = (
        rejoinder.surprisal(
            model, ["Is it fine?", text], dialogue=True, per=per, tokenizer=tokenizer, word_boundary=False
        )
        for per in ("token", "word")
    )
    (score,) = scores(real(GPT2), [Request(text, context=("Is it fine?",))])
    assert [row["surprisal"] for row in tokens if row["text"] == 2] == pytest.approx(
        [-v for v in score.logprobs], abs=1e-3
    )
    assert [row["word"] for row in words] == ["Is", "it", "fine?", *text.split()]
    pieces = [row["surprisal"] for row in tokens if row["text"] == 2 and 8 <= row["start"] < 20]
    assert len(pieces) > 1 and words[5]["surprisal"] == pytest.approx(sum(pieces))
    assert sum(row["surprisal"] for row in words) == pytest.approx(sum(row["surprisal"] for row in tokens))
