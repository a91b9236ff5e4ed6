"""`score: slor`, against a plain pass and wordfreq's own figures."""

import math

import pytest
import wordfreq
from synthetic_runs import edit_items
from tiny_models import GPT2, causal_logprobs, real

import rejoinder
from rejoinder import ModelError, TaskError
from rejoinder.leaderboard import read_run
from rejoinder.tasks import load_task

TASK = """
data: sentences.csv
text: '{{sentence}}'
ratings: rating
score: slor
language: en
metrics:
  alignment: {compute: spearman, chance: 0}
"""
WORDS = {
    "The dog barked.": ["the", "dog", "barked"],
    "Dog the, barked!": ["dog", "the", "barked"],
    "She didn't see the blorfwug.": ["she", "didn't", "see", "the", "blorfwug"],
}


def write(folder, task=TASK):
    rows = "".join(f'"{sentence}",{rating}\n' for rating, sentence in enumerate(WORDS))
    (folder / "sentences.csv").write_text(f"sentence,rating\n{rows}")
    (folder / "slor.yaml").write_text(task)
    return folder / "slor.yaml"


@pytest.mark.downloads
def test_it_is_the_gain_over_word_frequencies_for_each_word(cli, tmp_path):
    adapter, expected = real(GPT2), []
    for sentence, words in WORDS.items():
        logprob = sum(causal_logprobs(adapter.model, adapter.tokenizer(f"<|endoftext|>{sentence}").input_ids))
        by_frequency = sum(math.log(wordfreq.word_frequency(word, "en") or 1.02e-8) for word in words)
        expected.append((logprob - by_frequency) / len(words))
    rejoinder.evaluate(GPT2, tasks=write(tmp_path), out=tmp_path / "run")
    assert [line["score"] for line in read_run(tmp_path / "run").lines["slor"]] == pytest.approx(expected, abs=2e-3)
    assert "(SLOR)" in cli("methods", tmp_path / "run").out
    assert cli("export", tmp_path / "run", "--per", "token").code == 0

    (tmp_path / "suite.yaml").write_text("tasks: [slor.yaml]\noverall: [slor]")
    cli("leaderboard", "new", tmp_path / "board", "--suite", tmp_path / "suite.yaml")
    assert cli("submit", tmp_path / "run", "--board", tmp_path / "board").code == 0
    edit_items(tmp_path / "run", lambda lines: lines[0].update(score=9.0))
    assert "'score' does not follow" in cli("submit", tmp_path / "run", "--board", tmp_path / "board", "--add").err


def test_an_unscored_first_token_is_refused(tiny_causal, tmp_path):
    with pytest.raises(ModelError, match="item 1: its first token is not scored"):
        rejoinder.evaluate(tiny_causal, tasks=write(tmp_path), start_token="none")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("language: en", "", "as in `language: en`"),
        ("language: en", "language: eu", "no frequencies for the language 'eu'"),
        ("score: slor", "score: sentence_total", "`language` goes with"),
    ],
)
def test_mistakes(tmp_path, old, new, cause):
    with pytest.raises(TaskError, match=cause):
        load_task(write(tmp_path, TASK.replace(old, new)))
