"""The Trainer callback."""

from contextlib import contextmanager

import pytest
import torch
from tiny_models import GPT2, small_tokenizer, tiny
from transformers import Trainer, TrainingArguments

import rejoinder

pytestmark = pytest.mark.downloads

SETTINGS = {"tasks": "bundled_target_preference", "limit": 20}


def trained(folder, bf16, with_callback):
    tokenizer = small_tokenizer(GPT2)
    rows = [{"input_ids": [5 + i, 6, 7, 8], "labels": [5 + i, 6, 7, 8]} for i in range(40)]
    arguments = TrainingArguments(
        folder, max_steps=5, logging_steps=2, save_strategy="no", use_cpu=True, bf16=bf16, learning_rate=0.01
    )
    trainer = Trainer(
        tiny("gpt2", tokenizer, resid_pdrop=0.3, max_position_embeddings=256), arguments, train_dataset=rows
    )
    if with_callback:
        trainer.add_callback(rejoinder.HeadlineCallback(trainer, every=2, tokenizer=tokenizer, **SETTINGS))
    trainer.train()
    return trainer, torch.get_rng_state()


@pytest.mark.parametrize("bf16", [False, True])
def test_headlines_are_logged_and_training_is_unchanged(tmp_path, bf16):
    (plain, plain_random), (watched, watched_random) = (trained(tmp_path, bf16, flag) for flag in (False, True))
    assert all(map(torch.equal, plain.model.parameters(), watched.model.parameters()))
    assert torch.equal(plain_random, watched_random) and watched.model.training
    losses = [[(log["step"], log["loss"]) for log in t.state.log_history if "loss" in log] for t in (plain, watched)]
    assert losses[0] == losses[1] and len(losses[0]) == 2

    key = "rejoinder/bundled_target_preference"
    logged = {log["step"]: log[key] for log in watched.state.log_history if key in log}
    assert list(logged) == [2, 4, 5]
    # A fresh model has none of the Trainer's mixed-precision wrapping, which must not reach the scores.
    tokenizer = small_tokenizer(GPT2)
    fresh = tiny("gpt2", tokenizer, max_position_embeddings=256)
    fresh.load_state_dict(watched.model.state_dict())
    results = [rejoinder.evaluate(model, tokenizer, cache=False, **SETTINGS) for model in (fresh, watched.model)]
    assert results[0]["items_sha256"] == results[1]["items_sha256"]
    assert logged[5] == results[0]["tasks"]["bundled_target_preference"]["metrics"]["at_issue_no"]["value"]


def test_training_goes_on_if_the_model_cannot_be_scored(tmp_path, monkeypatch):
    monkeypatch.setattr("rejoinder.model_adapters.hf.scorers.causal.length_limit", lambda *_: 4)
    with pytest.warns(UserWarning, match="No headlines at step"):
        assert trained(tmp_path, False, True)[0].state.global_step == 5


@contextmanager
def tf32_as_the_trainer_sets_it():
    torch.backends.fp32_precision = "tf32"
    try:
        yield
    finally:
        torch.backends.fp32_precision = "none"


@contextmanager
def tf32_by_the_older_switch():
    torch.set_float32_matmul_precision("high")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision("highest")
        torch.backends.cuda.matmul.fp32_precision = torch.backends.mkldnn.matmul.fp32_precision = "none"


@pytest.mark.parametrize("tf32", [tf32_as_the_trainer_sets_it, tf32_by_the_older_switch])
def test_tf32_is_off_while_scoring_and_on_while_training(tmp_path, tf32):
    backends, seen = torch.backends, {True: set(), False: set()}

    def note(module, inputs):
        if type(module).__name__ == "GPT2Block":
            seen[module.training].add((backends.cuda.matmul.fp32_precision, backends.mkldnn.matmul.fp32_precision))
            assert module.training or not backends.cuda.matmul.allow_tf32

    with tf32(), torch.nn.modules.module.register_module_forward_pre_hook(note):
        trained(tmp_path, False, True)
    assert seen == {True: {("tf32", "tf32")}, False: {("ieee", "ieee")}}
    assert backends.cuda.matmul.fp32_precision == "none"
