"""Checkpoints that bring code of their own, which was written for older versions of transformers."""

import importlib.util
import sys

import pytest
import torch
from homemade import byte_tokenizer, load
from tiny_models import causal_logprobs, scores

from rejoinder.model_adapters import ModelError, Request, RequestError

TEXT = "The dog barked."
SOURCE = """
import torch
from torch import nn
from transformers import PretrainedConfig, PreTrainedModel
from transformers.modeling_outputs import CausalLMOutput


class Config(PretrainedConfig):
    model_type = "own"


class Head(nn.Linear):
    def __init__(self, *sizes):
        super().__init__(*sizes)
        self.register_buffer("gain", torch.linspace(1, 3, sizes[0]), persistent=False)

    def forward(self, states):
        return super().forward(states * self.gain)


class Model(PreTrainedModel):
    config_class = Config

    def __init__(self, config):
        super().__init__(config)
        self.words, self.head = nn.Embedding(config.vocab_size, 8), Head(8, config.vocab_size)
        self.TABLE = nn.Embedding(24, 8)
        self.register_buffer("shift", SHIFT, persistent=False)
        self.scale = torch.arange(8) / 4
        self.post_init()

    def _init_weights(self, module):
        if isinstance(module, nn.Linear):
            module.weight.data.normal_()

    def get_input_embeddings(self):
        return self.words

    def forward(self, input_ids, **unused):
        states = self.words(input_ids).cumsum(1) + self.TABLE(torch.arange(input_ids.shape[1]))
        return CausalLMOutput(logits=self.head((states * self.scale + self.shift).tanh()))
"""


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Returns the model as its constructor made it, which no loading has touched."""
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "modules"))
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name in [name for name in sys.modules if name.startswith("transformers_modules")]:
        monkeypatch.delitem(sys.modules, name)

    def save(shift="torch.arange(8.0).cos()", table="places", **settings):
        (tmp_path / "own.py").write_text(SOURCE.replace("SHIFT", shift).replace("TABLE", table))
        spec = importlib.util.spec_from_file_location("own", tmp_path / "own.py")
        code = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "own", code)
        spec.loader.exec_module(code)
        tokenizer, classes = byte_tokenizer(), {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
        torch.manual_seed(0)
        model = code.Model(code.Config(vocab_size=len(tokenizer), auto_map=classes, **settings))
        model.save_pretrained(tmp_path)
        tokenizer.save_pretrained(tmp_path)
        return model

    return save


def test_tensors_that_are_not_stored_have_the_constructors_values(saved, tmp_path):
    model, tokenizer = saved(n_ctx=24), byte_tokenizer()
    expected = causal_logprobs(model, [tokenizer.bos_token_id, *tokenizer(TEXT).input_ids])
    (score,) = scores(load(tmp_path, trust_remote_code=True), [Request(TEXT, (0, len(TEXT)))])
    assert score.logprobs == pytest.approx(expected, abs=1e-5)


def test_a_random_tensor_that_is_not_stored_is_refused(saved, tmp_path):
    saved(shift="torch.randn(8)")
    with pytest.raises(ModelError, match="does not store shift"):
        load(tmp_path, trust_remote_code=True)


@pytest.mark.parametrize("settings", [{"n_ctx": 24}, {"max_sequence_length": 24}, {"block_size": 24, "table": "wpe"}])
def test_a_length_under_another_name(saved, tmp_path, settings):
    model, tokenizer = saved(**settings), byte_tokenizer()
    adapter = load(tmp_path, trust_remote_code=True)
    with pytest.raises(RequestError, match="the model reads 24"):
        scores(adapter, [Request(TEXT * 10)])
    (score,) = scores(adapter, [Request("no", context=(TEXT * 10,))])
    ids = tokenizer(TEXT * 10 + "\nno").input_ids
    expected = causal_logprobs(model, [tokenizer.bos_token_id, *ids[-23:]])[-len(score.logprobs) :]
    assert (score.logprobs, score.truncated_tokens) == (pytest.approx(expected, abs=1e-5), len(ids) - 23)


def test_a_length_that_is_stated_nowhere_is_asked_for(saved, tmp_path):
    saved()
    with pytest.raises(ModelError, match="max_position_embeddings"):
        scores(load(tmp_path, trust_remote_code=True), [Request(TEXT * 10)])
