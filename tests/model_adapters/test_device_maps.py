"""What loading needs besides the checkpoint: room on the disk, and never code from the Hub."""

import gc
import os

import pytest
import torch
from homemade import byte_tokenizer, edit_json, load, save
from safetensors.torch import load_file
from tiny_models import causal_logprobs, scores

from rejoinder.model_adapters import ModelError, Request
from rejoinder.model_adapters.hf.engine import kernels

TEXT = "The dog barked at night."


@pytest.mark.parametrize("stored", ["bin", "experts", "experts in 16 bits"])
def test_weights_that_have_to_be_written_anew_for_the_disk(tmp_path, monkeypatch, stored):
    folder, scratch = tmp_path / "model", tmp_path / "scratch"
    model = save(folder, "llama") if stored == "bin" else save(folder, "mixtral", num_local_experts=3)
    if stored == "bin":
        torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
        (folder / "model.safetensors").unlink()
    if stored == "experts in 16 bits":
        for weight in model.parameters():
            weight.data = weight.data.bfloat16()
        model.save_pretrained(folder)
        model.float()
        monkeypatch.setattr(kernels, "SMALL_MODEL", 0)
    scratch.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    monkeypatch.setattr("transformers.integrations.accelerate.get_max_memory", lambda *_, **__: {"cpu": 60_000})
    adapter, tokenizer = load(folder, device_map="auto"), byte_tokenizer()
    assert "disk" in adapter.model.hf_device_map.values() and any(scratch.glob("rejoinder*/*"))
    expected = causal_logprobs(model, [tokenizer.bos_token_id, *tokenizer(TEXT).input_ids])
    assert scores(adapter, [Request(TEXT, (0, len(TEXT)))])[0].logprobs == pytest.approx(expected, abs=1e-4)
    del adapter
    gc.collect()
    assert not any(scratch.glob("rejoinder*"))


def test_no_layer_is_swapped_for_a_kernel_from_the_hub(tmp_path, monkeypatch):
    model, swapped = save(tmp_path), []
    monkeypatch.delenv("USE_HUB_KERNELS", raising=False)
    monkeypatch.setattr("transformers.modeling_utils.kernelize", lambda model, **_: swapped.append(model))
    assert not load(tmp_path, device_map="auto").model.use_kernels
    assert not swapped and "USE_HUB_KERNELS" not in os.environ
    type(model).from_pretrained(tmp_path)
    assert swapped


def test_a_config_cannot_ask_for_a_kernel_from_the_hub(tmp_path):
    save(tmp_path)
    edit_json(tmp_path / "config.json", attn_implementation="kernels-community/flash-attn2")
    with pytest.raises(ModelError, match="fetches no kernels"):
        load(tmp_path)
