"""What is known about particular architectures. Anything not listed takes the plain path."""

import re
from itertools import chain
from typing import Any

# Plain full attention, placed by position ids alone. A forward signature cannot tell this, so each is tested.
PACKABLE = frozenset(
    {
        "codegen",
        "cohere",
        "falcon",
        "gemma",
        "gemma2",
        "gemma3_text",
        "gpt2",
        "gpt_bigcode",
        "gpt_neox",
        "gptj",
        "granite",
        "llama",
        "mistral",
        "mixtral",
        "olmo",
        "olmo2",
        "opt",
        "phi",
        "phi3",
        "qwen2",
        "qwen3",
        "smollm3",
        "stablelm",
        "starcoder2",
    }
)

# Encoder-decoders whose mask hides padding from every token, so that contexts can share a batch. Each is tested.
PADDABLE = frozenset({"bart", "blenderbot", "m2m_100", "marian", "mbart", "mt5", "pegasus", "t5"})

# In the last layer, the module from which on positions no longer exchange information.
AFTER_LAST_ATTENTION = {
    **dict.fromkeys(
        ("bert", "camembert", "electra", "roberta", "xlm-roberta"), "encoder.layer.{last}.attention.output"
    ),
    "distilbert": "transformer.layer.{last}.sa_layer_norm",
}

_UNLIMITED = 1_000_000
_LENGTH_IN_OWN_CODE = (
    *("n_positions", "n_ctx", "context_length", "model_max_length", "max_positions", "max_target_positions"),
    *("max_sequence_length", "max_seq_length", "sequence_length", "seq_length", "seq_len"),
)
_POSITION_TABLE = re.compile(r"(^|\.)(wpe|pe|embed_positions|pos(ition(al|s)?)?_?(emb|enc)\w*)(\.weight)?$")


def packs(config: Any) -> bool:
    return (
        config.model_type in PACKABLE
        and config._attn_implementation in ("eager", "sdpa")
        and not getattr(config, "alibi", False)
    )


def attention_window(config: Any) -> int:
    """A packed row's mask bypasses sliding windows, so only texts within the window may be packed."""
    return getattr(config.get_text_config(), "sliding_window", None) or _UNLIMITED


def stable_rotary_length(config: Any) -> int:
    """Some rotary scalings change once a batch's longest text passes this length, for every text in the batch."""
    config = config.get_text_config()
    parameters = getattr(config, "rope_parameters", None) or {}
    for rope in (parameters, *(value for value in parameters.values() if isinstance(value, dict))):
        if rope.get("rope_type") in ("dynamic", "longrope"):
            return int(rope.get("original_max_position_embeddings") or config.max_position_embeddings)
    return _UNLIMITED


def length_limit(model: Any, tokenizer: Any) -> int:
    """The most tokens that the model can read."""
    config = model.config.get_text_config()
    stated = [getattr(config, name, None) for name in ("max_position_embeddings", "max_seq_len")]
    positions = next((length for length in stated if length and length > 0), None)
    if positions is None:
        return int(min(tokenizer.model_max_length, _length_by_another_name(model, config)))
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    # RoBERTa and its relatives count positions from after the padding index.
    padding = getattr(table, "padding_idx", None)
    return int(positions if padding is None else positions - padding - 1)


def _length_by_another_name(model: Any, config: Any) -> int:
    # In a config of transformers' own, such a key is a leftover that the model does not read.
    if not type(config).__module__.startswith("transformers."):
        for name in _LENGTH_IN_OWN_CODE:
            length = getattr(config, name, None)
            if isinstance(length, int) and length > 0:
                return length
    tensors = chain(model.named_parameters(), model.named_buffers())
    tables = [table for name, table in tensors if table.ndim > 1 and _POSITION_TABLE.search(name)]
    return max((int(table.shape[:-1].numel()) for table in tables), default=_UNLIMITED)
