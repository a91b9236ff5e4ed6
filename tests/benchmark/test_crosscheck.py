"""`crosscheck` agrees with a sound engine, and notices a fault in loading, in tokens or in scoring."""

import pytest
from homemade import byte_tokenizer, edit_json, save, wordpiece_tokenizer
from tiny_models import GPT2
from tokenizers import normalizers
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM

from rejoinder.checks.crosscheck import TOLERANCE, crosscheck
from rejoinder.model_adapters import Options

HF = "rejoinder.model_adapters.hf"
EVERYTHING = {"sentences", "slots", "responses"}


@pytest.fixture(scope="module")
def causal(tmp_path_factory):
    folder, tokenizer = tmp_path_factory.mktemp("causal"), byte_tokenizer(normalizers.Lowercase())
    tokenizer.chat_template = (
        "{{ bos_token }}{% for m in messages %}{{ m.role }}:\n{{ m.content }}{{ eos_token }}{% endfor %}"
        "{% if add_generation_prompt %}assistant:\n{% endif %}"
    )
    save(folder, "gpt2", tokenizer, max_position_embeddings=512)
    edit_json(folder / "tokenizer_config.json", tokenizer_class="GPT2Tokenizer")
    return str(folder)


def disagreeing(model, **options):
    comparisons = crosscheck(model, 1, Options(**options)).comparisons
    assert {row.texts for row in comparisons} == EVERYTHING and comparisons[0].peer == "minicons"
    return {row.texts for row in comparisons if row.largest_difference > TOLERANCE}


@pytest.mark.downloads
@pytest.mark.slow
def test_a_real_model_agrees(cli):
    agreed = cli("crosscheck", GPT2, "--items", 1)
    assert agreed.code == 0 and "Engine: packed" in agreed.out and "responses, from a plain pass" in agreed.out


@pytest.mark.slow
@pytest.mark.parametrize("pll", ["original", "within_word_l2r"])
def test_a_masked_model_agrees(tmp_path, pll):
    tokenizer = wordpiece_tokenizer()
    save(tmp_path, "bert", tokenizer, auto_class=AutoModelForMaskedLM, max_position_embeddings=512, num_hidden_layers=1)
    assert disagreeing(str(tmp_path), pll=pll) == set()


def test_a_chat_agrees(causal):
    assert disagreeing(causal, chat=True) == set()


def test_a_slot_that_is_cut_short_is_noticed(causal, monkeypatch):
    from rejoinder.model_adapters.hf.text.encoding import Encoder

    encode = Encoder.encode

    def cut_short(self, requests):
        return encode(self, [r._replace(span=(r.span[0], r.span[0] + 1)) if r.span else r for r in requests])

    monkeypatch.setattr(Encoder, "encode", cut_short)
    assert disagreeing(causal) == {"slots"}


def test_a_peft_adapter_with_a_larger_vocabulary_agrees(causal, tmp_path):
    from peft import LoraConfig, get_peft_model

    base, tokenizer = AutoModelForCausalLM.from_pretrained(causal), byte_tokenizer()
    tokenizer.add_tokens(["replied"])
    base.resize_token_embeddings(len(tokenizer), pad_to_multiple_of=64, mean_resizing=False)
    config = LoraConfig(r=2, init_lora_weights=False, fan_in_fan_out=True, task_type="CAUSAL_LM")
    get_peft_model(base, config).save_pretrained(tmp_path, save_embedding_layers=True)
    tokenizer.save_pretrained(tmp_path)
    assert disagreeing(str(tmp_path)) == set()


def test_a_fault_in_loading_the_weights_is_noticed(causal, monkeypatch):
    monkeypatch.setattr(f"{HF}.loading.weights.check_weights", lambda name, model, *_: model.transformer.h.pop(1))
    assert disagreeing(causal) == EVERYTHING


def test_a_fault_in_loading_the_tokenizer_is_noticed(causal, monkeypatch):
    monkeypatch.setattr(f"{HF}.loading.tokenizer._restore", lambda *_: None)
    assert disagreeing(causal) == EVERYTHING


def test_a_chat_in_another_template_is_noticed(causal, monkeypatch):
    from rejoinder.model_adapters.hf.scorers.causal import CausalLM

    def without_template(model, tokenizer, *_):
        tokenizer.chat_template = "{% for m in messages %}{{ m.content }}\n{% endfor %}"
        return CausalLM(model, tokenizer, dialogue_format="chat")

    monkeypatch.setattr(f"{HF}.loading.adapters.make_adapter", without_template)
    assert disagreeing(causal, chat=True) == {"responses"}


def test_a_wrong_engine_fails_the_command(cli, causal, monkeypatch):
    monkeypatch.setattr(f"{HF}.scorers.causal.CausalLM._reproduces", lambda self, plain: True)
    monkeypatch.setattr(f"{HF}.scorers.causal._ancestors", lambda depths: depths[:, :, None] >= depths[:, None, :])
    broken = cli("crosscheck", causal, "--items", 1)
    assert broken.code == 1 and "do not trust" in broken.out
