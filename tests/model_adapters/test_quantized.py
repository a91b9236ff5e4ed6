"""Quantized models are scored as they are, and described as what they are."""

import pytest
import torch
from homemade import byte_tokenizer, edit_json, edit_weights, load, save
from tiny_models import causal_logprobs, scores
from transformers import AutoModelForCausalLM, BitsAndBytesConfig

from rejoinder.model_adapters import ModelError, Options, Request, adopt_model, find_model

TEXT = "The dog barked at night."
SIZES = {"hidden_size": 64, "intermediate_size": 64, "head_dim": 16}


def assert_scores_as(adapter, model, tolerance=1e-4):
    tokenizer = byte_tokenizer()
    expected = causal_logprobs(model, [tokenizer.bos_token_id, *tokenizer(TEXT).input_ids])
    assert scores(adapter, [Request(TEXT, (0, len(TEXT)))])[0].logprobs == pytest.approx(expected, abs=tolerance)


def in_four_bits(folder, compute_dtype):
    """The 4-bit model, and a plain one with the same rounded weights."""
    from bitsandbytes.functional import dequantize_4bit

    plain = save(folder, **SIZES, tie_word_embeddings=True)
    settings = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=compute_dtype)
    model = AutoModelForCausalLM.from_pretrained(folder, quantization_config=settings, dtype=compute_dtype)
    for name, weight in model.named_parameters():
        rounded = dequantize_4bit(weight.data, weight.quant_state) if weight.dtype == torch.uint8 else weight
        plain.get_parameter(name).data = rounded.detach().float()
    return model, plain


@pytest.mark.filterwarnings("ignore:transformers says")
def test_an_fp8_checkpoint(tmp_path):
    plain = save(tmp_path, **SIZES)

    def quantize(weights):
        for name in [name for name in weights if name.endswith("_proj.weight")]:
            scale = weights[name].abs().max() / 448
            weights[name] = (weights[name] / scale).to(torch.float8_e4m3fn)
            weights[f"{name}_scale_inv"] = scale.reshape(1, 1)
            plain.get_parameter(name).data = weights[name].float() * scale

    edit_weights(tmp_path, quantize)
    edit_json(tmp_path / "config.json", quantization_config={"quant_method": "fp8", "weight_block_size": [64, 64]})
    adapter = load(tmp_path, device="cpu")
    described = adapter.description
    assert (described.options["quantization"], described.dtype) == ("fp8", "float32")
    assert described.parameters == plain.num_parameters()
    assert_scores_as(adapter, plain)


def test_a_four_bit_checkpoint_computes_in_the_dtype_asked_for(tmp_path):
    model, plain = in_four_bits(tmp_path / "plain", torch.float32)
    model.config.quantization_config.bnb_4bit_compute_dtype = torch.bfloat16
    model.save_pretrained(tmp_path / "small")
    byte_tokenizer().save_pretrained(tmp_path / "small")
    adapter = load(tmp_path / "small", device="cpu")
    described = adapter.description
    assert (described.options["quantization"], described.dtype) == ("bitsandbytes 4-bit nf4", "float32")
    assert described.parameters == plain.num_parameters()
    assert_scores_as(adapter, plain)
    assert "quantization" not in load(tmp_path / "plain").description.options


@pytest.mark.parametrize("prepared", [False, True])
def test_a_qlora_model_in_memory_is_scored_as_it_is_and_trains_on(tmp_path, prepared):
    from peft import LoraConfig, get_peft_model, prepare_model_for_kbit_training

    base, plain = in_four_bits(tmp_path, torch.bfloat16)
    if prepared:
        base = prepare_model_for_kbit_training(base, use_gradient_checkpointing=False)
    model = get_peft_model(base, LoraConfig(r=2, task_type="CAUSAL_LM")).train()
    before = [parameter.detach().clone() for parameter in model.parameters()]
    adapter = find_model(model, byte_tokenizer(), Options()).load()
    described = adapter.description
    assert (described.options["quantization"], described.dtype) == ("bitsandbytes 4-bit nf4", "bfloat16")
    assert described.parameters == plain.num_parameters() + model.get_nb_trainable_parameters()[0]
    assert_scores_as(adapter, plain, tolerance=0.5)
    assert all(map(torch.equal, before, model.parameters()))
    ids = torch.tensor([[1, 2, 3]])
    model(input_ids=ids, labels=ids).loss.backward()
    assert any(parameter.grad is not None and parameter.grad.any() for parameter in model.parameters())


def test_an_eight_bit_model_is_not_called_float32(tmp_path):
    plain = save(tmp_path, **SIZES)
    settings = BitsAndBytesConfig(load_in_8bit=True)
    model = AutoModelForCausalLM.from_pretrained(tmp_path, quantization_config=settings, dtype=torch.float32)
    described = adopt_model(model, byte_tokenizer(), Options()).description
    assert (described.options["quantization"], described.dtype) == ("bitsandbytes 8-bit", "float16")
    assert described.parameters == plain.num_parameters()


@pytest.mark.filterwarnings("ignore")
def test_a_model_that_was_quantized_without_a_record_is_refused(tmp_path):
    model = torch.ao.quantization.quantize_dynamic(save(tmp_path), {torch.nn.Linear})
    with pytest.raises(ModelError, match="quantized outside transformers"):
        find_model(model, byte_tokenizer(), Options())
