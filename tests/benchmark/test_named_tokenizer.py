"""`--tokenizer`, for a checkpoint that was saved without one."""

import json

import pytest
from homemade import byte_tokenizer, save, wordpiece_tokenizer
from tiny_models import GPT2, tiny, tokenizer_of
from tokenizers import normalizers

import rejoinder
from rejoinder.checks.rescoring import rescorer
from rejoinder.leaderboard import ResultError, read_run
from rejoinder.model_adapters import ModelError, find_checkpoint

TASK = ("--tasks", "bundled_target_preference", "--limit", 2)


@pytest.fixture
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "whole", "gpt2", max_position_embeddings=512).save_pretrained("trainer/checkpoint-1")
    byte_tokenizer().save_pretrained("tokenizer")


def scores_in(folder):
    run = read_run(folder)
    return [record["score"] for record in run.records(run.task(TASK[1]))]


def test_it_is_asked_for_used_recorded_and_cached_by_its_contents(cli, folders, tmp_path):
    assert "--tokenizer" in cli("run", "trainer/checkpoint-1", *TASK).err
    assert cli("run", "whole", *TASK, "--out", "expected").code == 0
    assert cli("run", "trainer/checkpoint-1", "--tokenizer", "tokenizer", *TASK, "--out", "first").code == 0
    assert scores_in(tmp_path / "first") == scores_in(tmp_path / "expected")

    byte_tokenizer(normalizers.Lowercase()).save_pretrained("tokenizer")
    assert cli("sweep", "trainer", "--tokenizer", "tokenizer", *TASK, "--out", "sweep").code == 0
    (second,) = tmp_path.glob("sweep/checkpoint-1-*")
    assert scores_in(second) != scores_in(tmp_path / "first")
    first, again = (read_run(folder).result.model for folder in (tmp_path / "first", second))
    assert first.weights_hash == again.weights_hash and first.options["tokenizer"] != again.options["tokenizer"]
    with pytest.raises(ResultError, match="tokenizer is a local folder"):
        rescorer(first, tmp_path / "trainer/checkpoint-1")


def test_python_takes_its_name(folders):
    expected = rejoinder.surprisal("whole", "The dog barked.")
    assert rejoinder.surprisal("trainer/checkpoint-1", "The dog barked.", tokenizer="tokenizer") == expected
    assert rejoinder.surprisal("whole", "The dog barked.", tokenizer="tokenizer") == expected


@pytest.mark.parametrize(
    ("model", "name", "cause"),
    [
        ("trainer/checkpoint-1", "other", "does not fit"),
        ("small", "tokenizer", "does not fit .* tokens and the model has 100"),
        ("whole", "other", "has a tokenizer of its own"),
        ("trainer/checkpoint-1", "trainer", "holds no tokenizer"),
        ("trainer/checkpoint-1", "./absent", "is not a folder"),
    ],
)
def test_one_that_cannot_be_the_models_is_refused(folders, model, name, cause):
    wordpiece_tokenizer().save_pretrained("other")
    tiny("gpt2", byte_tokenizer(), vocab_size=100).save_pretrained("small")
    with pytest.raises(ModelError, match=cause):
        rejoinder.load(model, name)


@pytest.mark.downloads
def test_one_from_the_hub_is_pinned_and_can_be_rescored(cli, tmp_path):
    tiny("gpt2", tokenizer_of(GPT2)).save_pretrained(tmp_path / "model")
    finished = cli("run", tmp_path / "model", "--tokenizer", GPT2, *TASK, "--out", tmp_path / "run", "--json")
    assert json.loads(finished.out)["model"]["options"]["tokenizer"] == f"{GPT2}@{find_checkpoint(GPT2).commit}"
    assert rescorer(read_run(tmp_path / "run").result.model, tmp_path / "model")
