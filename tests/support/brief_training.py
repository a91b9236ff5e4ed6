"""Fixtures and helpers for training a model for a few steps."""

import csv
import json

import pytest
from tiny_models import BERT, small_tokenizer, tiny
from transformers import AutoModelForMaskedLM

from rejoinder.model_adapters import Options, Request, find_checkpoint, load_adapter
from rejoinder.tasks.sources import load_named

TURNS = ("an old turn", "do you garden", "just a few pots", "what do you grow")
REQUESTS = [Request("mostly tomatoes", context=TURNS), Request("mostly not", context=TURNS), Request("yes", context=())]


@pytest.fixture(scope="session")
def dialogues(tmp_path_factory):
    path = tmp_path_factory.mktemp("dialogues") / "talk.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = [(row["conversation"], row["speaker"], row["text"]) for row in load_named("bundled/dialogues").rows]
        csv.writer(file, delimiter=";").writerows([("Conversation", "Speaker", "Text"), *rows])
    return path


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    folder, tokenizer = tmp_path_factory.mktemp("bert"), small_tokenizer(BERT)
    tiny("bert", tokenizer, AutoModelForMaskedLM, max_position_embeddings=256).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture
def train(cli, dialogues):
    def run(recipe, out, *more, **settings):
        settings = {"data": dialogues, "steps": 2, "batch_size": 4, "validation_size": 4} | settings
        return cli(
            "train", recipe, "--out", out, "--device", "cpu", *more, *(f"--set={k}={v}" for k, v in settings.items())
        )

    return run


def loaded(folder):
    return load_adapter(find_checkpoint(str(folder)), Options())


def final_loss(folder):
    return json.loads((folder / "training.json").read_text())["outcome"]["validation_loss"]
