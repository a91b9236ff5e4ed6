"""Scores that are consistent but invented are caught only by asking the model."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from synthetic_runs import edit_json, make_run

import rejoinder
from rejoinder.leaderboard import ResultError
from rejoinder.leaderboard.board import check_path, spot_check
from rejoinder.model_adapters import Checkpoint
from rejoinder.model_adapters.hf import provider

HEADER, RESPONSE = "bundled_header_preference", "bundled_response_selection"


@pytest.fixture(scope="module")
def entry(tmp_path_factory):
    (verified,) = check_path(make_run(tmp_path_factory.mktemp("run"), tasks=[HEADER, RESPONSE]))
    return verified


def model_that_differs(entry, name, field, by, asked=None):
    def rescore(task, stimuli):
        index = {id(stimulus): position for position, stimulus in enumerate(task.stimuli)}
        rows = [entry.records[task.name][index[id(stimulus)]] for stimulus in stimuli]
        if asked is not None:
            asked.append(tuple(index[id(stimulus)] for stimulus in stimuli))
        return [row | {field: row[field] + by} if task.name == name else row for row in rows]

    return rescore


@pytest.mark.parametrize(
    ("task", "field", "noise", "forgery"),
    [
        (HEADER, "score", 2e-4, 3e-3),
        (HEADER, "tokens", 0, 1),
        (RESPONSE, "score", 2e-3, 0.5),
        (RESPONSE, "max", 2e-3, 0.05),
    ],
)
def test_noise_passes_and_a_larger_difference_does_not(entry, task, field, noise, forgery):
    assert spot_check(entry, 7, model_that_differs(entry, task, field, noise)).stimuli == 14
    with pytest.raises(ResultError, match=f"{task}, item .*'{field}' is .* but the model gives"):
        spot_check(entry, 7, model_that_differs(entry, task, field, forgery))


def test_no_seed_fixes_the_sample(entry):
    first, second = [], []
    for asked in (first, second):
        random.seed(0)
        np.random.seed(0)
        spot_check(entry, 7, model_that_differs(entry, HEADER, "score", 0, asked))
    assert set(first[0]) != set(second[0])


@pytest.mark.parametrize(("dtype", "nudge"), [("float32", 2e-4), ("bfloat16", 1e-2)])
def test_close_calls_may_fall_either_way_but_not_all_for_the_submitter(tmp_path, dtype, nudge):
    def scores(wins):
        def records(task, rows):
            signs = [1 if stimulus.condition == ("wait_no", "embedded") else 0 for stimulus in task.stimuli]
            return [
                {"score": -4 + sign * (nudge if wins(int(stimulus.item)) else -nudge), "tokens": 25}
                for sign, stimulus in zip(signs, task.stimuli, strict=True)
            ]

        (run,) = check_path(make_run(tmp_path / str(id(wins)), tasks=[HEADER], records=records, dtype=dtype))
        return run

    ways = [lambda item: item % 2, lambda item: not item % 2, lambda item: True]
    truth, rounded, nudged = map(scores, ways)
    model = model_that_differs(truth, HEADER, "score", 0)
    assert spot_check(rounded, 300, model).close_calls > 250
    with pytest.raises(ResultError, match="close calls otherwise"):
        spot_check(nudged, 100, model)


def test_a_folder_that_a_submission_names_is_never_loaded(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lab/model").mkdir(parents=True)
    monkeypatch.setattr(provider, "load_adapter", lambda *_: pytest.fail("a model was loaded"))
    local = make_run("local", "lab/model", [HEADER], commit=None, weights_hash="a" * 64)
    done = cli("verify", local, "--rescore", 2)
    assert (done.code, "NOT rescored" in done.out) == (0, True)
    shadowed = make_run("shadowed", "lab/model", [HEADER])
    assert "would be taken for the Hub model" in cli("verify", shadowed, "--rescore", 2).out

    adapter = Checkpoint("lab/adapter", "c" * 40, base=Checkpoint("lab/model", weights_hash="a" * 64))
    monkeypatch.setattr(provider, "find_checkpoint", lambda name: adapter)
    on_a_path = make_run("adapter", adapter.id, [HEADER], commit=adapter.commit, base="a" * 64)
    assert "base model is a local path" in cli("verify", on_a_path, "--rescore", 2).out


@pytest.mark.downloads
def test_a_hub_model_exposes_invented_scores(cli, tmp_path):
    real = rejoinder.evaluate("distilbert/distilgpt2", tasks=HEADER, limit=1, progress=False, cache=False)["model"]
    forged = make_run(tmp_path, real.pop("id"), [HEADER], **real)
    assert cli("verify", forged).code == 0
    done = cli("verify", forged, "--rescore", 2)
    assert (done.code, "but the model gives" in done.out) == (1, True)


def test_local_weights_run_submit_and_rescore(cli, tmp_path):
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

    words = ["?", "<s>", "No", "Wait", "no", "did", "does", "has", "is", "was", "would", "not", "who", ","]
    backend = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, unk_token="?"))
    backend.pre_tokenizer = pre_tokenizers.Whitespace()
    config = GPT2Config(vocab_size=len(words), n_embd=8, n_layer=1, n_head=1, bos_token_id=1, eos_token_id=1)
    for seed, name in enumerate(("mine", "other")):
        torch.manual_seed(seed)
        GPT2LMHeadModel(config).save_pretrained(tmp_path / name)
        PreTrainedTokenizerFast(tokenizer_object=backend, unk_token="?", bos_token="<s>").save_pretrained(
            tmp_path / name
        )
    board = tmp_path / "board"
    assert cli("run", tmp_path / "mine", "--tasks", HEADER, "--out", tmp_path / "run").code == 0
    assert cli("submit", tmp_path / "run", "--board", board, "--trained-on", "no").code == 0
    done = cli("verify", board, "--rescore", 5, "--model", tmp_path / "mine")
    assert (done.code, "5 stimuli rescored" in done.out) == (0, True)
    assert "No result has the weights" in cli("verify", board, "--rescore", 5, "--model", tmp_path / "other").err

    (result,) = board.glob("*/result.json")
    assert json.loads(result.read_bytes())["model"]["id"] == "mine"
    edit_json(result, lambda content: content["model"].update(parameters=1))
    assert "gives parameters as 1," in cli("verify", board, "--rescore", 5, "--model", tmp_path / "mine").out
