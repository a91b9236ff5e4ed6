"""What all recipes share: precision, resuming, the folder and its model card."""

import json
import re
import shlex
from contextlib import contextmanager
from itertools import count
from types import SimpleNamespace

import pytest
import torch
from brief_training import REQUESTS, loaded
from huggingface_hub import ModelCard
from safetensors.torch import load_file
from tiny_models import GPT2, MINILM, scores, small_tokenizer, tiny

from rejoinder.engine import progress
from rejoinder.model_adapters import find_checkpoint
from rejoinder.training import fitting

pytestmark = pytest.mark.downloads


@contextmanager
def interrupted_at(words):
    """Training stops as with Ctrl-C, when it reports a validation that starts with `words`."""

    def interrupt(message):
        if message.startswith(words):
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fitting, "say", interrupt)
        yield


def test_the_model_card_repeats_the_training_and_names_the_hash(
    train, cli, tmp_path, tiny_bert, dialogues, monkeypatch
):
    assert train("bert-fp", tmp_path / "first", base=MINILM, frozen=True, dropout=False, head_epochs=1).code == 0
    card = ModelCard.load(tmp_path / "first" / "README.md")
    weights_hash = find_checkpoint(str(tmp_path / "first")).weights_hash
    assert card.data.base_model == MINILM and weights_hash in card.text and str(dialogues.parent) not in card.text
    command = shlex.split(re.search(r"rejoinder (train .*?)```", card.text, re.DOTALL)[1].replace("\\\n", ""))
    monkeypatch.chdir(dialogues.parent)
    assert cli(*(tmp_path / "again" if word == "FOLDER" else word for word in command), "--device", "cpu").code == 0
    first, again = (load_file(tmp_path / name / "head.safetensors") for name in ("first", "again"))
    assert all(torch.equal(first[name], again[name]) for name in first)


def test_a_folder_from_an_earlier_release_is_finished_and_gets_a_card(train, tmp_path, tiny_bert):
    assert train("bert-fp", tmp_path, base=tiny_bert).code == 0
    (tmp_path / "README.md").unlink()
    record = json.loads((tmp_path / "training.json").read_text())
    del record["recipe"]["head_epochs"], record["recipe"]["dropout"]
    record["libraries"]["rejoinder"] = "0.1.0"
    (tmp_path / "training.json").write_text(json.dumps(record))
    said = train("bert-fp", tmp_path, base=tiny_bert).err
    assert "already trained" in said and "was trained by Rejoinder 0.1.0" in said
    assert "rejoinder: 0.1.0" in (tmp_path / "README.md").read_text()


@pytest.mark.parametrize("recipe", ["bert-fp", "turngpt"])
def test_a_model_trained_in_bfloat16_is_saved_in_float32_and_scores(train, tmp_path, tiny_bert, recipe):
    base = tiny_bert
    if recipe == "turngpt":
        base, tokenizer = tmp_path / "base", small_tokenizer(GPT2)
        tiny("gpt2", tokenizer, n_positions=256).save_pretrained(base)
        tokenizer.save_pretrained(base)
    assert train(recipe, tmp_path / "model", base=base, precision="bfloat16").code == 0
    assert {weight.dtype for weight in load_file(tmp_path / "model" / "model.safetensors").values()} == {torch.float32}
    assert "eager" not in (tmp_path / "model" / "config.json").read_text()
    first, second = scores(loaded(tmp_path / "model"), REQUESTS[:2])
    assert first != second


@pytest.mark.parametrize(("precision", "is_warned"), [("bfloat16", True), ("float32", False)])
def test_bfloat16_on_a_processor_without_it_is_warned_of(train, tmp_path, tiny_bert, monkeypatch, precision, is_warned):
    monkeypatch.setattr("torch.backends.mkldnn.is_available", lambda: False)
    finished = train("bert-fp", tmp_path / "model", base=tiny_bert, precision=precision)
    assert finished.code == 0 and ("--set precision=float32" in finished.err) == is_warned


def test_interrupted_training_resumes_to_the_same_weights(train, tmp_path, tiny_bert):
    settings = {"base": tiny_bert, "steps": 6, "validate_every": 2, "learning_rate": 1e-3}
    whole = train("bert-fp", tmp_path / "whole", **settings)
    with interrupted_at("Step 4"):
        assert train("bert-fp", tmp_path / "parts", **settings).code != 0
    assert "another recipe" in train("bert-fp", tmp_path / "parts", **settings | {"seed": 1}).err
    resumed = train("bert-fp", tmp_path / "parts", **settings)
    assert re.findall("Step .*", resumed.err) == re.findall("Step .*", whole.err)[1:]
    assert (
        find_checkpoint(str(tmp_path / "parts")).weights_hash == find_checkpoint(str(tmp_path / "whole")).weights_hash
    )
    again = train("bert-fp", tmp_path / "parts", **settings).err
    assert "already trained" in again and "Warning" not in again


@pytest.mark.parametrize("stopped_at", ["Step 2 of 4", "Step 4 of 4"], ids=["before a checkpoint", "after one"])
def test_training_that_resumes_after_post_training_gives_the_same_model(train, tmp_path, tiny_bert, stopped_at):
    settings = {"base": tiny_bert, "post_training_steps": 2, "steps": 4, "validate_every": 2, "learning_rate": 1e-3}
    train("bert-fp", tmp_path / "whole", **settings)
    with interrupted_at(stopped_at):
        assert train("bert-fp", tmp_path / "parts", **settings).code != 0
    assert " of 2: validation" not in train("bert-fp", tmp_path / "parts", **settings).err
    whole, parts = (find_checkpoint(str(tmp_path / name)) for name in ("whole", "parts"))
    assert (parts.weights_hash, parts.training) == (whole.weights_hash, whole.training)


def test_a_limit_that_has_no_effect_is_warned_of(train, tmp_path, tiny_bert):
    assert "--limit is only for an ablation" in train("bert-fp", tmp_path, "--limit", 2, base=tiny_bert).err


def test_the_time_left_of_resumed_training_counts_only_its_own_steps(train, tmp_path, tiny_bert, monkeypatch):
    settings = {"base": tiny_bert, "steps": 8, "validate_every": 2}
    with interrupted_at("Step 6"):
        train("bert-fp", tmp_path, **settings)
    minutes = count(step=60)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: next(minutes)))
    assert re.findall("Training: (.*) left", train("bert-fp", tmp_path, **settings).err) == [
        "62% done, 0:03:00",
        "75% done, 0:02:00",
        "88% done, 0:01:00",
        "100% done, 0:00:00",
    ]


def test_training_stops_early_and_keeps_the_best_step(train, tmp_path, tiny_bert):
    finished = train("bert-fp", tmp_path, base=tiny_bert, steps=200, validate_every=1, patience=2, learning_rate=0.5)
    outcome = json.loads((tmp_path / "training.json").read_text())["outcome"]
    losses = [float(loss) for loss in re.findall(r"loss (\d+\.\d+)", finished.err)]
    assert outcome["steps"] == outcome["best_step"] + 2 < 200
    assert outcome["validation_loss"] == pytest.approx(min(losses), abs=1e-4)


@pytest.mark.parametrize(
    ("recipe", "settings", "words"),
    [
        ("bertfp", {}, "Did you mean 'bert-fp'"),
        ("bert-fp", {"learningrate": 1}, "Did you mean 'learning_rate'"),
        ("bert-fp", {"steps": "many"}, "whole number"),
        ("turngpt", {"data": "absent.csv"}, "absent.csv"),
    ],
)
def test_a_bad_recipe_gets_a_message(train, tmp_path, recipe, settings, words):
    finished = train(recipe, tmp_path, **settings)
    assert finished.code == 1 and words in finished.err


def test_training_never_overwrites_a_folder(train, tiny_bert):
    assert "is not empty" in train("bert-fp", tiny_bert, base=tiny_bert).err


def test_a_failed_start_does_not_block_its_folder(train, tiny_bert, tmp_path):
    assert "starts from a GPT-2" in train("turngpt", tmp_path, base=tiny_bert).err
    assert train("bert-fp", tmp_path, base=tiny_bert).code == 0
