"""A trainer may save over a folder at any moment. Scores stay those of the weights that were hashed."""

import shutil

import pytest
from homemade import load, save
from tiny_models import scores, states

from rejoinder.engine.cached_model import CachedModel
from rejoinder.model_adapters import ModelError, Options, Request, find_checkpoint, load_adapter
from rejoinder.model_adapters.hf.loading import adapters, weights

REQUEST = Request("The dog barked at night.")


@pytest.fixture
def latest(tmp_path):
    for seed, name in enumerate(("first", "second")):
        save(tmp_path / name, "gpt2", seed=seed)
    return shutil.copytree(tmp_path / "first", tmp_path / "latest")


def overwrite(latest, name="second"):
    """In place and with the old time of modification, as `cp -p` does."""
    shutil.copy2(latest.parent / name / "model.safetensors", latest / "model.safetensors")


def test_weights_replaced_after_hashing_are_refused_and_not_cached(latest, fresh_cache):
    model = CachedModel(latest, None, Options(), cache=True)
    overwrite(latest)
    with pytest.raises(ModelError, match="changed while they were in use"):
        model.score([REQUEST])
    overwrite(latest, "first")
    found = CachedModel(latest, None, Options(), cache=True).score([REQUEST])[REQUEST]
    assert found.logprobs == pytest.approx(scores(load(latest.parent / "first"), [REQUEST])[0].logprobs)


def test_the_same_weights_saved_again_are_no_change(latest):
    checkpoint = find_checkpoint(str(latest))
    overwrite(latest, "first")
    assert scores(load_adapter(checkpoint, Options()), [REQUEST]) == scores(load(latest), [REQUEST])


@pytest.mark.filterwarnings("ignore:The files in")
def test_weights_replaced_during_loading_are_refused(latest, monkeypatch):
    monkeypatch.setattr(weights, "check_weights", lambda *_: overwrite(latest))
    with pytest.raises(ModelError, match="changed while they were in use"):
        load(latest)


def test_the_base_of_a_peft_adapter_is_watched_too(latest, tmp_path):
    from peft import LoraConfig, get_peft_model
    from transformers import AutoModelForCausalLM

    config = LoraConfig(r=2, fan_in_fan_out=True, task_type="CAUSAL_LM")
    get_peft_model(AutoModelForCausalLM.from_pretrained(latest), config).save_pretrained(tmp_path / "lora")
    checkpoint = find_checkpoint(str(tmp_path / "lora"))
    overwrite(latest)
    with pytest.raises(ModelError, match="latest' changed"):
        load_adapter(checkpoint, Options())


def test_a_copy_over_loaded_weights_changes_no_score_or_state(latest):
    adapter, untouched = load(latest), load(latest.parent / "first")
    overwrite(latest)
    with pytest.warns(UserWarning, match="changed during scoring"):
        assert scores(adapter, [REQUEST]) == scores(untouched, [REQUEST])
    assert (states(adapter, REQUEST.text) == states(untouched, REQUEST.text)).all()


def test_weights_that_stay_on_disk_give_no_score_or_state_once_they_change(latest, tmp_path, monkeypatch):
    from accelerate import disk_offload

    def offloaded(checkpoint, options, **how):
        model, tokenizer, kind = weights.read_model(checkpoint, options, **how)
        return disk_offload(model, tmp_path / "offload", execution_device="cpu"), tokenizer, kind

    monkeypatch.setattr(adapters, "read_model", offloaded)
    adapter = load(latest, device_map="cpu")
    overwrite(latest)
    with pytest.raises(ModelError, match="changed while they were in use"):
        scores(adapter, [REQUEST])
    with pytest.raises(ModelError, match="changed while they were in use"):
        states(adapter, REQUEST.text)
