"""A checkpoint is scored with all of its own weights and its own tokenizer, or the user hears why not."""

import errno
import json
import warnings

import pytest
import torch
import transformers
from homemade import END, byte_tokenizer, edit_json, edit_weights, load, save, wordpiece_tokenizer
from tiny_models import causal_logprobs, scores, tiny
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from rejoinder.model_adapters import ModelError, Options, Request, adopt_model
from rejoinder.model_adapters.hf.engine import arithmetic
from rejoinder.model_adapters.hf.engine.lookahead import lookahead_share, refuse_lookahead
from rejoinder.model_adapters.hf.engine.network import scoring_mode

TEXT = "The Dog barked at 1999 cups."


def assert_scores_as(adapter, model, folder):
    """A slot has the same start token whatever a sentence gets."""
    saved = Tokenizer.from_file(str(folder / "tokenizer.json"))
    expected = causal_logprobs(model, [saved.token_to_id(END), *saved.encode(TEXT).ids])
    assert scores(adapter, [Request(TEXT, (0, len(TEXT)))])[0].logprobs == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("stage", ["normalizer", "pre_tokenizer"])
def test_the_saved_pipeline_is_used_whatever_the_tokenizers_class(tmp_path, stage):
    tokenizer = byte_tokenizer(normalizers.Lowercase() if stage == "normalizer" else None)
    if stage == "pre_tokenizer":
        steps = [pre_tokenizers.Digits(individual_digits=True), tokenizer.backend_tokenizer.pre_tokenizer]
        tokenizer.backend_tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps)
    model = save(tmp_path, "gpt2", tokenizer)
    edit_json(tmp_path / "tokenizer_config.json", tokenizer_class="GPT2Tokenizer")
    rebuilt = transformers.AutoTokenizer.from_pretrained(tmp_path)
    assert rebuilt(TEXT).input_ids != tokenizer(TEXT).input_ids
    assert_scores_as(load(tmp_path), model, tmp_path)
    with pytest.warns(UserWarning, match="differently from the tokenizer.json"):
        adopt_model(model, rebuilt, Options())
    with warnings.catch_warnings(action="error"):
        adopt_model(model, transformers.PreTrainedTokenizerFast.from_pretrained(tmp_path), Options())


@pytest.mark.parametrize("template", ["$A", f"{END} $A"])
def test_the_saved_special_tokens_are_kept_and_offsets_stay_as_they_were(tmp_path, template):
    tokenizer = byte_tokenizer()
    framing = processors.TemplateProcessing(template, None, [(END, tokenizer.bos_token_id)])
    tokenizer.backend_tokenizer.post_processor = processors.Sequence([processors.ByteLevel(trim_offsets=True), framing])
    save(tmp_path, "gpt_neox", tokenizer)
    edit_json(tmp_path / "tokenizer_config.json", tokenizer_class="GPTNeoXTokenizer")
    found = load(tmp_path).tokenizer(TEXT, return_offsets_mapping=True)
    assert found.input_ids == Tokenizer.from_file(str(tmp_path / "tokenizer.json")).encode(TEXT).ids
    usual = transformers.AutoTokenizer.from_pretrained(tmp_path)(TEXT, return_offsets_mapping=True)
    assert found.input_ids != usual.input_ids or found.offset_mapping == usual.offset_mapping


@pytest.mark.downloads
def test_smollm2_gets_the_tokens_of_its_own_file():
    from huggingface_hub import hf_hub_download

    from rejoinder.model_adapters import find_checkpoint
    from rejoinder.model_adapters.hf.loading.tokenizer import read_tokenizer

    name, text = "HuggingFaceTB/SmolLM2-135M-Instruct", "Add ½ cup of milk."
    expected = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json")).encode(text).ids
    assert read_tokenizer(find_checkpoint(name), Options(), as_saved=True)(text).input_ids == expected


@pytest.mark.parametrize(
    ("settings", "sign"),
    [
        ({"vocab_size": 1000}, "the model has 1000"),
        ({"bos_token_id": 150, "eos_token_id": 150}, "which is the ordinary"),
        ({"bos_token_id": None, "eos_token_id": None}, "made for a masked model"),
    ],
)
def test_another_models_tokenizer_is_warned_of(tmp_path, settings, sign):
    save(tmp_path, "gpt2", wordpiece_tokenizer(), **settings)
    with pytest.warns(UserWarning, match=f"may be another model's.*{sign}"):
        load(tmp_path)


def test_a_sound_checkpoint_loads_without_a_warning(tmp_path):
    save(tmp_path / "padded", vocab_size=384)
    save(tmp_path / "two_heads", "bert", wordpiece_tokenizer(), auto_class=transformers.AutoModelForPreTraining)
    save(tmp_path / "old", "gpt2")
    edit_weights(tmp_path / "old", lambda w: w.update({"transformer.h.0.attn.masked_bias": torch.tensor(-1e4)}))
    with warnings.catch_warnings(action="error"):
        kinds = [load(tmp_path / name).description.kind for name in ("padded", "two_heads", "old")]
        kinds += [load(tmp_path / "two_heads", kind=kind).description.kind for kind in ("next_sentence", "embedding")]
    assert kinds == ["causal", "masked", "causal", "next_sentence", "embedding"]


@pytest.mark.parametrize(
    ("saved", "changed", "message"),
    [
        ({}, {"num_hidden_layers": 1}, r"would not use \(model.layers.1"),
        ({"attention_bias": True}, {"attention_bias": False}, "would not use .*proj.bias"),
        ({}, {"intermediate_size": 40}, r"with the shape \[32, 48\], and its config asks for \[32, 40\]"),
        ({}, {"quantization_config": {"quant_method": "homemade"}}, "quantized by 'homemade'"),
    ],
)
def test_a_config_that_does_not_fit_the_weights_is_refused(tmp_path, saved, changed, message):
    save(tmp_path, **saved)
    edit_json(tmp_path / "config.json", **changed)
    with pytest.raises(ModelError, match=message):
        load(tmp_path)


@pytest.mark.parametrize("key", ["model.layers.0.mlp.up_proj.weight_scale", "lm_head.bias", "model.last_norm.weight"])
def test_a_weight_that_would_be_dropped_is_refused(tmp_path, key):
    save(tmp_path)
    edit_weights(tmp_path, lambda weights: weights.update({key: torch.ones(1)}))
    with pytest.raises(ModelError, match=f"would not use .{key}"):
        load(tmp_path)


def test_a_head_of_unknown_use_is_warned_of(tmp_path):
    model = save(tmp_path)
    edit_weights(tmp_path, lambda weights: weights.update({"v_head.summary.weight": torch.ones(1, 32)}))
    with pytest.warns(UserWarning, match="does not use .v_head"):
        assert_scores_as(load(tmp_path), model, tmp_path)


@pytest.mark.slow
def test_the_mistral_warning_is_passed_on_and_its_way_out_works(tmp_path):
    tokenizer = byte_tokenizer()
    # transformers looks for the faulty pattern only in large vocabularies.
    vocabulary = tokenizer.get_vocab() | {f"unused{i}": len(tokenizer) + i for i in range(100_000)}
    tokenizer.backend_tokenizer.model = models.BPE(vocabulary, [])
    save(tmp_path, "mistral", tokenizer, hidden_size=4, tie_word_embeddings=True)
    edit_json(tmp_path / "config.json", transformers_version="4.50.0")
    with pytest.warns(UserWarning, match="incorrect regex.*tokenizer_config.json"):
        load(tmp_path)
    edit_json(tmp_path / "tokenizer_config.json", fix_mistral_regex=True)
    with warnings.catch_warnings(action="error"):
        pipeline = json.loads(load(tmp_path).tokenizer.backend_tokenizer.to_str())
    assert pipeline["pre_tokenizer"]["pretokenizers"][0]["type"] == "Split"


@pytest.mark.parametrize(("wrapper", "tower"), [("mistral3", "pixtral"), ("llava", "clip_vision_model")])
def test_a_text_model_in_an_image_text_wrapper_is_causal(tmp_path, wrapper, tower):
    tokenizer = byte_tokenizer()
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        wrapper,
        text_config=tiny("mistral", tokenizer).config.to_dict(),
        vision_config={"model_type": tower, "image_size": 8, "patch_size": 4, **sizes},
    )
    model = transformers.AutoModelForImageTextToText.from_config(config).eval()
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    for adapter in (load(tmp_path), adopt_model(model, tokenizer, Options())):
        assert (adapter.description.kind, adapter.network.shortcuts) == ("causal", True)
        assert_scores_as(adapter, model, tmp_path)


@pytest.mark.parametrize(
    "error",
    [
        MemoryError(),
        torch.OutOfMemoryError("CUDA"),
        RuntimeError("Invalid buffer size: 14.00 GB"),
        RuntimeError("DefaultCPUAllocator: can't allocate memory: you tried to allocate 8 bytes"),
        OSError(errno.ENOMEM, "Cannot allocate memory"),
    ],
)
def test_a_lack_of_memory_at_load_is_named(tmp_path, monkeypatch, error):
    def fail(*arguments, **settings):
        raise error

    save(tmp_path)
    monkeypatch.setattr(transformers.AutoModelForCausalLM, "from_pretrained", fail)
    with pytest.raises(ModelError, match=r"Out of memory while loading.*--dtype bfloat16"):
        load(tmp_path)


def test_a_batch_shrinks_at_the_memory_error_of_mps():
    tokenizer = byte_tokenizer()
    adapter = adopt_model(tiny("bloom", tokenizer), tokenizer, Options())
    requests = [Request(f"he said {letter}") for letter in "abcd"]
    expected = [score.logprobs for score in scores(adapter, requests)]

    def one_row_only(module, args, kwargs):
        if len(kwargs["input_ids"]) > 1:
            raise RuntimeError("Invalid buffer size: 14.00 GB")

    adapter.model.register_forward_pre_hook(one_row_only, with_kwargs=True)
    assert [score.logprobs for score in scores(adapter, requests)] == [pytest.approx(e, abs=1e-4) for e in expected]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_lookahead_bound_is_far_from_both_rounding_and_a_leak(dtype):
    tokenizer = wordpiece_tokenizer()
    assert lookahead_share(tiny("gpt2", tokenizer).to(dtype)) < 1e-4
    assert lookahead_share(tiny("bert", tokenizer).to(dtype)) > 0.3


@pytest.mark.parametrize("errors", [[1.0, 0.0], [0.0008, 0.0008]])
def test_neither_a_bad_first_call_nor_rounding_is_taken_for_lookahead(errors):
    model, remaining = tiny("gpt2", byte_tokenizer()), list(errors)

    def inexact(module, inputs, logits):
        logits[0, :, ::2] += remaining.pop(0)

    model.lm_head.register_forward_hook(inexact)
    refuse_lookahead(model)
    remaining[:] = [1.0, 1.0]
    with pytest.raises(ModelError, match="looks at later tokens"):
        refuse_lookahead(model)


def test_a_vector_function_is_first_called_on_one_element(monkeypatch):
    model, sizes, tanh = tiny("gpt2", byte_tokenizer()), [], torch.tanh

    def noted(values):
        sizes.append(values.numel())
        return tanh(values)

    arithmetic.warm_up.cache_clear()
    monkeypatch.setattr(torch, "tanh", noted)
    with scoring_mode(model):
        model(torch.tensor([[1, 2, 3]]))
    assert sizes[0] == 1 < sizes[-1]
