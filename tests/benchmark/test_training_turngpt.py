"""TurnGPT starts from its base model, and is scored as it was trained."""

import pytest
import torch
from brief_training import REQUESTS, TURNS, loaded
from tiny_models import GPT2, causal_logprobs, scores
from transformers import AutoModelForCausalLM, AutoTokenizer

import rejoinder
from rejoinder.model_adapters import Request
from rejoinder.model_adapters.hf.text.formats import speaker_ids
from rejoinder.training.turngpt import add_dialogue_tokens

pytestmark = pytest.mark.downloads


@pytest.mark.parametrize("tied", [True, False])
def test_turngpt_starts_out_with_its_base_models_predictions(tied):
    tokenizer, model = AutoTokenizer.from_pretrained(GPT2), AutoModelForCausalLM.from_pretrained(GPT2)
    if not tied:
        model.config.tie_word_embeddings = False
        model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.detach().clone())
    text = "<|endoftext|> do you have any pets. yes we have a dog. oh what kind"
    with torch.no_grad():
        before = model(**tokenizer(text, return_tensors="pt")).logits[0]
        add_dialogue_tokens(model, tokenizer)
        ids = tokenizer(text.replace(".", "<ts>"), return_tensors="pt").input_ids
        after = model(ids, token_type_ids=speaker_ids(ids, tokenizer)).logits[0]
    full_stop, turn_shift, *speakers = tokenizer.convert_tokens_to_ids([".", "<ts>", "<speaker1>", "<speaker2>"])
    assert torch.allclose(after[:, : before.shape[1]], before, atol=1e-2)
    assert torch.allclose(after[:, turn_shift], before[:, full_stop], atol=1e-2)
    assert after.softmax(-1)[:, speakers].max() < 1e-4


def test_turngpt_is_scored_in_the_format_that_it_was_trained_in(train, tmp_path):
    assert train("turngpt", tmp_path, base=GPT2, window_tokens=24, batch_size=2, learning_rate=1e-3).code == 0
    adapter, tokenizer = loaded(tmp_path), AutoTokenizer.from_pretrained(tmp_path)
    assert (adapter.description.engine, adapter.description.options) == ("packed", {"format": "turngpt"})
    speakers = tokenizer.convert_tokens_to_ids(["<speaker1>", "<speaker2>"])
    assert not torch.equal(*adapter.model.get_input_embeddings().weight[speakers])
    requests = [*REQUESTS, Request("yes", context=TURNS[:3])]
    for request, score in zip(requests, scores(adapter, requests), strict=True):
        ids, types = [tokenizer.bos_token_id], speakers[:1]
        for index, text in enumerate([*(f" {turn}<ts>" for turn in request.context), f" {request.text}"]):
            own = tokenizer(text).input_ids
            ids, types = ids + own, types + [speakers[index % 2]] * len(own)
        expected = causal_logprobs(adapter.model, ids, token_type_ids=torch.tensor([types]))[-len(own) :]
        assert score.logprobs == pytest.approx(expected, abs=1e-3)
    result = rejoinder.evaluate(tmp_path, suite="bundled", limit=1)
    assert len(result["tasks"]) == 5 and result["model"]["training"]["recipe"]["recipe"] == "turngpt"
