"""The fast paths give the plain scores on every architecture, or are not taken."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny_models import GPT2, ROBERTA, causal_logprobs, masked_logprob, scores, small_tokenizer, tiny
from transformers import AutoModelForMaskedLM

from rejoinder.model_adapters import Request
from rejoinder.model_adapters.hf.engine import architectures
from rejoinder.model_adapters.hf.engine.rows import packed_rows
from rejoinder.model_adapters.hf.scorers.causal import CausalLM
from rejoinder.model_adapters.hf.scorers.masked import MaskedLM
from rejoinder.model_adapters.hf.text.encoding import Target

pytestmark = pytest.mark.downloads

OPENING = 'Ann said, "The nurse, who has a dog, did not call," and Ben replied, '
TEXTS = [
    *(f'{OPENING}"{header}, he {aux} not."' for header in ("No", "Wait no") for aux in ("did", "does", "would")),
    OPENING + "yes no " * 12,
    OPENING.strip(),
    "Ann said no.",
    "The dog is not a nurse.",
]
WINDOW = 24
SETTINGS = {
    "codegen": {"rotary_dim": 4},
    "gptj": {"rotary_dim": 4},
    "gemma2": {"final_logit_softcapping": 2.0},
    "granite": {"logits_scaling": 4.0},
    "opt": {"ffn_dim": 48, "word_embed_proj_dim": 16, "init_std": 0.3},
}
LONG_ROPE = {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [4.0] * 4, "factor": 4.0}
PACKED_UP_TO_A_LENGTH = [
    ("mistral", {"sliding_window": WINDOW}),
    ("gemma2", {"sliding_window": WINDOW}),
    ("gemma3_text", {"sliding_window": WINDOW}),
    ("qwen2", {"sliding_window": WINDOW, "use_sliding_window": True, "max_window_layers": 0}),
    ("starcoder2", {"sliding_window": WINDOW}),
    ("phi3", {"original_max_position_embeddings": WINDOW, "rope_parameters": LONG_ROPE | {"rope_theta": 1e4}}),
    ("llama", {"rope_parameters": {"rope_type": "dynamic", "factor": 4.0, "rope_theta": 1e4}}),
    ("gpt2", {"attn_implementation": "eager"}),
    ("llama", {"attn_implementation": "eager"}),
]
NEVER_PACKED = [
    ("bloom", {}),
    ("falcon", {"alibi": True}),
    ("mpt", {}),
    ("gpt_neo", {"attention_types": [[["global", "local"], 1]], "window_size": WINDOW}),
    ("mamba", {}),
    ("rwkv", {"attention_hidden_size": 32}),
    ("lfm2", {"layer_types": ["conv", "full_attention"]}),
    ("xglm", {"ffn_dim": 48}),
]


def assert_plain_scores(adapter):
    for text, score in zip(TEXTS, scores(adapter, list(map(Request, TEXTS))), strict=True):
        expected = causal_logprobs(adapter.model, adapter.tokenizer(text).input_ids)
        assert score.logprobs == pytest.approx(expected, abs=2e-4)


def causal(model_type, settings):
    tokenizer = small_tokenizer(GPT2)
    return CausalLM(tiny(model_type, tokenizer, **settings), tokenizer)


@pytest.mark.parametrize("model_type", sorted(architectures.PACKABLE))
def test_every_listed_architecture_packs_to_the_plain_scores(model_type):
    adapter = causal(model_type, SETTINGS.get(model_type, {}))
    assert (adapter.description.engine, adapter.network.shortcuts) == ("packed", True)
    assert_plain_scores(adapter)


@pytest.mark.parametrize(("model_type", "settings"), PACKED_UP_TO_A_LENGTH)
def test_windows_rotary_scaling_and_eager_attention(model_type, settings):
    adapter = causal(model_type, settings)
    lengths = [len(adapter.tokenizer(text).input_ids) for text in TEXTS]
    assert adapter.packed and min(lengths) < WINDOW < max(lengths)
    assert_plain_scores(adapter)


@pytest.mark.parametrize(("model_type", "settings"), NEVER_PACKED)
def test_other_architectures_are_padded(model_type, settings):
    adapter = causal(model_type, settings)
    assert adapter.description.engine == "padded"
    assert_plain_scores(adapter)


def test_the_window_test_would_notice_a_bypassed_window(monkeypatch):
    monkeypatch.setattr("rejoinder.model_adapters.hf.scorers.causal.attention_window", lambda config: 1000)
    with pytest.raises(AssertionError):
        assert_plain_scores(causal("mistral", {"sliding_window": WINDOW}))


@pytest.mark.parametrize(
    ("model_type", "settings"), [("bloom", {}), ("lfm2", {"layer_types": ["conv", "full_attention"]})]
)
def test_the_check_at_load_catches_a_wrong_entry_in_the_list(monkeypatch, model_type, settings):
    monkeypatch.setattr(architectures, "PACKABLE", {model_type})
    assert not causal(model_type, settings).packed


@pytest.mark.parametrize(
    "model_type",
    [*architectures.AFTER_LAST_ATTENTION, "albert", "convbert", "deberta-v2", "fnet", "modernbert", "mpnet"],
)
def test_masked_shortcuts_give_the_plain_scores(model_type):
    tokenizer = small_tokenizer(ROBERTA)
    adapter = MaskedLM(tiny(model_type, tokenizer, AutoModelForMaskedLM), tokenizer)
    assert adapter.description.engine == "masked positions"
    for text, score in zip(TEXTS[-2:], scores(adapter, list(map(Request, TEXTS[-2:]))), strict=True):
        ids = tokenizer(text).input_ids
        expected = [masked_logprob(adapter.model, ids, [i], tokenizer.mask_token_id) for i in range(1, len(ids) - 1)]
        assert score.logprobs == pytest.approx(expected, abs=2e-4)


@given(st.sets(st.lists(st.integers(0, 1), min_size=2, max_size=40).map(tuple), max_size=30), st.integers(8, 120))
def test_each_packed_token_stands_on_its_own_prefix(sequences, widest):
    targets = [Target(ids, 1, len(ids)) for ids in sequences]
    rows = packed_rows(targets, widest)
    assert sorted(reading.target for row in rows for reading in row.readings) == sorted(targets)
    for row in rows:
        prefixes, path = [], []
        for token, depth in zip(row.ids, row.depths, strict=True):
            path[depth:] = [token]
            prefixes.append(tuple(path))
        assert len(set(prefixes)) == len(prefixes)
        for target, _, columns in row.readings:
            assert [prefixes[column] for column in columns] == [target.ids[:end] for end in range(1, len(target.ids))]


def test_a_full_row_is_cut_between_items_and_not_between_their_options():
    instructions = (0,) * 10
    targets = [
        Target((*instructions, *(item,) * 30, *(option,) * 10, 0), 50, 51) for item in (1, 2, 3) for option in (4, 5, 6)
    ]
    assert [len(row.ids) for row in packed_rows(targets, 115)] == [10 + 30 + 3 * 10] * 3
