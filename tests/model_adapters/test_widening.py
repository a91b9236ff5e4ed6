"""Weights that stay in 16 bits give the scores of float32 weights."""

import pytest
import torch
import transformers
from homemade import byte_tokenizer, edit_json, edit_weights, load, wordpiece_tokenizer
from tiny_models import scores, tiny

from rejoinder.model_adapters import ModelError, Request
from rejoinder.model_adapters.hf.engine import kernels
from rejoinder.model_adapters.hf.engine.widening import Widened, is_widened

RESPONSES = [Request("he said no.", context=("Did the dog call?",)), Request("yes", context=("Did the dog call?",))]
LM = transformers.AutoModelForCausalLM


def save(folder, model_type="llama", dtype=torch.bfloat16, auto_class=LM, shard="1GB", **settings):
    tokenizer = wordpiece_tokenizer() if "bert" in model_type else byte_tokenizer()
    tiny(model_type, tokenizer, auto_class, **settings).to(dtype).save_pretrained(folder, max_shard_size=shard)
    tokenizer.save_pretrained(folder)
    return folder


def values(adapter):
    return [value for score in scores(adapter, RESPONSES) for value in score.logprobs or [score.value]]


@pytest.fixture
def as_large(monkeypatch):
    """Load as a model of billions of parameters is, with several blocks to a matrix."""

    def loaded(folder, **options):
        with monkeypatch.context() as patch:
            patch.setattr(kernels, "SMALL_MODEL", 0)
            patch.setattr(kernels, "_WIDENED_AT_ONCE", 1)
            return load(folder, **options)

    return loaded


def bytes_held(model):
    return sum((p.stored if isinstance(p, Widened) else p).nbytes for p in model.parameters())


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize(
    ("model_type", "settings"),
    [
        ("llama", {"tie_word_embeddings": True, "shard": "20KB"}),
        ("gpt2", {}),
        ("gpt_neox", {}),
        ("gemma2", {"hidden_size": 40}),  # Its scale, the root of 40, is not a 16-bit number.
        ("mixtral", {"num_local_experts": 3}),
        ("mamba", {}),
        ("t5", {"auto_class": transformers.AutoModelForSeq2SeqLM, "d_ff": 32, "decoder_start_token_id": 0}),
        ("bert", {"auto_class": transformers.AutoModelForMaskedLM}),
        ("bert", {"auto_class": transformers.AutoModelForSequenceClassification, "num_labels": 1}),
    ],
)
def test_the_scores_are_those_of_float32_in_about_half_the_memory(tmp_path, as_large, model_type, settings, dtype):
    save(tmp_path, model_type, dtype, **settings)
    wide, narrow = load(tmp_path), as_large(tmp_path)
    assert not is_widened(wide.model)
    assert narrow.description == wide.description and narrow.description.dtype == "float32"
    assert bytes_held(narrow.model) < 0.55 * bytes_held(wide.model)
    assert values(narrow) == pytest.approx(values(wide), abs=2e-5)


@pytest.mark.skipif(not kernels._onednn_works(), reason="this build of PyTorch has no oneDNN")
@pytest.mark.parametrize("model_type", ["gpt2", "llama"])
def test_every_processors_matrix_products_give_the_same_scores(tmp_path, as_large, monkeypatch, model_type):
    save(tmp_path, model_type)
    found = []
    for loaded, capability, few_rows, uses_onednn in [
        (load, "AVX2", 0, False),
        (load, "AVX2", 1000, True),
        (load, "AVX512", 0, True),
        (as_large, "AVX2", 1000, False),
        (as_large, "AVX512", 0, True),
    ]:
        monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda capability=capability: capability)
        monkeypatch.setattr(kernels, "_FEW_ROWS_WITH_AVX2", few_rows)
        adapter = loaded(tmp_path)
        with torch.profiler.profile() as profile:
            found.append(values(adapter))
        assert any("mkldnn" in event.key for event in profile.key_averages()) == uses_onednn
    assert all(own == pytest.approx(found[0], abs=2e-5) for own in found)


@pytest.mark.skipif(not kernels._onednn_works(), reason="this build of PyTorch has no oneDNN")
@pytest.mark.parametrize("capability", ["AVX2", "AVX512"])
def test_weights_are_copied_only_for_a_series_of_short_calls(tmp_path, monkeypatch, capability):
    save(tmp_path)
    copied, copy = [], kernels._onednn_linear
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
    monkeypatch.setattr(kernels, "_onednn_linear", lambda weight, bias: copied.append(weight) or copy(weight, bias))
    adapter = load(tmp_path)
    scores(adapter, [Request(f"{number} dogs did not call.") for number in range(400)])
    assert not copied
    repeated = [scores(adapter, [Request("He said no.")])[0].logprobs for _ in range(20)]
    assert len(copied) == sum(type(module) is torch.nn.Linear for module in adapter.model.modules())
    assert repeated[-1] == pytest.approx(repeated[0], abs=1e-5)


def test_half_precision_would_fail_that_test(tmp_path):
    save(tmp_path)
    assert values(load(tmp_path, dtype="bfloat16")) != pytest.approx(values(load(tmp_path)), abs=1e-3)


def test_the_files_decide_and_not_the_config(tmp_path, as_large):
    edit_json(save(tmp_path, dtype=torch.float32) / "config.json", dtype="bfloat16")
    assert not is_widened(as_large(tmp_path).model)


def test_what_is_stored_in_float32_is_not_rounded(tmp_path, as_large):
    def finer(weights):
        for name in ("model.norm.weight", "model.layers.0.self_attn.k_proj.weight"):
            weights[name] = weights[name].float() * 1.001

    edit_weights(save(tmp_path), finer)
    narrow = as_large(tmp_path)
    assert is_widened(narrow.model)
    assert values(narrow) == pytest.approx(values(load(tmp_path)), abs=2e-5)


@pytest.mark.parametrize(
    ("tied", "on_disk"),
    [(False, ["model.layers.1", "lm_head"]), (True, ["model.layers.1"]), (True, ["model.embed_tokens", "lm_head"])],
)
def test_offloading(tmp_path, as_large, tied, on_disk):
    save(tmp_path, tie_word_embeddings=tied)
    parts = ("model.embed_tokens", "model.layers.0", "model.layers.1", "model.norm", "model.rotary_emb", "lm_head")
    narrow = as_large(tmp_path, device_map={part: "disk" if part in on_disk else "cpu" for part in parts})
    assert is_widened(narrow.model) and any(weight.is_meta for weight in narrow.model.parameters())
    assert values(narrow) == pytest.approx(values(load(tmp_path)), abs=2e-5)


@pytest.mark.parametrize("saves_embeddings", [False, True])
def test_a_lora_adapter_keeps_its_own_bits(tmp_path, as_large, saves_embeddings):
    from peft import LoraConfig, get_peft_model

    base = LM.from_pretrained(save(tmp_path / "base"), dtype=torch.float32)
    if saves_embeddings:
        base.resize_token_embeddings(len(base.lm_head.weight) + 2, mean_resizing=False)
        base.lm_head.weight.data *= 1.001
    adapted = get_peft_model(base, LoraConfig(target_modules=["q_proj", "v_proj"], init_lora_weights=False))
    adapted.save_pretrained(tmp_path / "lora", save_embedding_layers=saves_embeddings)
    narrow = as_large(tmp_path / "lora")
    assert is_widened(narrow.model)
    assert values(narrow) == pytest.approx(values(load(tmp_path / "lora")), abs=2e-5)


@pytest.mark.parametrize("how", ["pissa", "rwkv"])
def test_a_model_that_changes_its_weights_gets_them_in_float32(tmp_path, as_large, how):
    from peft import LoraConfig, get_peft_model

    if how == "rwkv":
        save(tmp_path / how, "rwkv", attention_hidden_size=32, rescale_every=1)
    else:
        base = LM.from_pretrained(save(tmp_path / "base"), dtype=torch.float32)
        get_peft_model(base, LoraConfig(target_modules=["q_proj"], init_lora_weights=how)).save_pretrained(
            tmp_path / how
        )
    with pytest.warns(UserWarning, match="changes its own weights"):
        narrow = as_large(tmp_path / how)
    assert values(narrow) == pytest.approx(values(load(tmp_path / how)), abs=2e-5)


def test_moving_the_model_moves_what_is_stored(tmp_path, as_large):
    model = as_large(save(tmp_path)).model.to("meta")
    stored = [weight.stored for weight in model.parameters() if isinstance(weight, Widened)]
    assert stored and {(weight.device.type, weight.dtype) for weight in stored} == {("meta", torch.bfloat16)}


def test_a_folder_that_changes_is_refused(tmp_path, as_large):
    narrow = as_large(save(tmp_path))
    save(tmp_path, seed=1)
    with pytest.raises(ModelError, match="changed while they were in use"):
        values(narrow)
