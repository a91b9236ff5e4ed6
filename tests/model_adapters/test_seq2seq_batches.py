"""An encoder-decoder reads many contexts in one batch, and each response still gets its own score."""

import pytest
import torch
from tiny_models import scores, tiny
from trained_tokenizers import trained_tokenizer
from transformers import AutoModelForSeq2SeqLM

from rejoinder.model_adapters import Options, Request, adopt_model
from rejoinder.model_adapters.hf.engine.architectures import PADDABLE

WORDS = ["she", "walked", "home", "no", "he", "did"]
REQUESTS = [
    Request(" ".join(WORDS[: 1 + (number + extra) % 3]), context=(f"{number} {' '.join(WORDS[number % 3 :])}",))
    for number in range(50)
    for extra in (0, 1)
]
LIKE_T5 = {"d_ff": 32, "d_kv": 8, "num_decoder_layers": 1}
LIKE_BART = {"init_std": 0.3, "decoder_layers": 1, "decoder_attention_heads": 4, "encoder_ffn_dim": 32}


def loaded(architecture):
    tokenizer = trained_tokenizer(frame="both")
    sizes = LIKE_T5 if "t5" in architecture else LIKE_BART | {"decoder_ffn_dim": 32}
    model = tiny(architecture, tokenizer, AutoModelForSeq2SeqLM, decoder_start_token_id=0, **sizes)
    return model, tokenizer, adopt_model(model, tokenizer, Options())


def batch_sizes(module):
    sizes = []
    module.register_forward_pre_hook(lambda _, __, inputs: sizes.append(len(inputs["input_ids"])), with_kwargs=True)
    return sizes


@pytest.mark.parametrize("architecture", [*sorted(PADDABLE), "longt5"])
@torch.no_grad()
def test_a_score_is_that_of_a_plain_pass(architecture):
    model, tokenizer, adapter = loaded(architecture)
    for request, score in list(zip(REQUESTS, scores(adapter, REQUESTS), strict=True))[::11]:
        inputs = tokenizer(request.context[0], text_target=request.text, return_tensors="pt")
        logprobs = model(inputs.input_ids, labels=inputs.labels).logits.log_softmax(-1)
        expected = logprobs.gather(-1, inputs.labels[..., None])[0, 1:-1, 0]
        assert score.logprobs == pytest.approx(expected.tolist(), abs=1e-4)


def test_fifty_short_contexts_take_a_few_passes():
    model, _, adapter = loaded("t5")
    encoded, decoded = batch_sizes(model.get_encoder()), batch_sizes(model.get_decoder())
    scores(adapter, REQUESTS)
    assert sum(encoded) == 50 and len(encoded) + len(decoded) <= 5


def test_an_encoder_that_runs_out_of_memory_gets_smaller_batches():
    model, _, adapter = loaded("t5")
    expected = scores(adapter, REQUESTS)

    def has_little_memory(_, __, inputs):
        if len(inputs["input_ids"]) > 4:
            raise torch.OutOfMemoryError

    model.get_encoder().register_forward_pre_hook(has_little_memory, with_kwargs=True)
    for found, own in zip(scores(adapter, REQUESTS), expected, strict=True):
        assert found.logprobs == pytest.approx(own.logprobs, abs=1e-4)
