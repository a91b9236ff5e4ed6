"""The adapter that goes with a loaded model's kind."""

from typing import Any

from ...interface import Adapter, ModelError
from ...options import Options
from ...requests import AUTO_START
from .causal import CausalLM
from .masked import MaskedLM
from .pairs import Classifier, Embeddings
from .seq2seq import Seq2SeqLM
from .trained import marked_as


def check_options(kind: str, options: Options) -> None:
    """Refuse an option that this kind of model would ignore."""
    if options.chat and kind != "causal":
        raise ModelError(f"--chat is for causal models, and this is a {kind} model.")
    if options.start_token not in (None, AUTO_START) and kind != "causal":
        raise ModelError(
            f"A start token is for causal models, and this is a {kind} model, which gets its tokenizer's own special "
            "tokens. Leave out --start-token, or give auto."
        )


def make_adapter(model: Any, tokenizer: Any, kind: str, options: Options, embedding: dict[str, Any]) -> Adapter:
    """`embedding` holds the settings of a sentence-transformers folder, and is empty for any other model."""
    check_options(kind, options)
    match kind:
        case "causal":
            dialogue_format = "chat" if options.chat else marked_as(model.config)
            return CausalLM(
                model,
                tokenizer,
                dialogue_format=dialogue_format,
                system=options.system,
                start_token=options.start_token,
                plain_prompts=options.chat is False,
            )
        case "masked":
            if getattr(model.config, "is_decoder", False):
                raise ModelError("This model is a decoder, which cannot see past a mask. Score it as a causal model.")
            return MaskedLM(model, tokenizer, pll=options.pll)
        case "seq2seq":
            return Seq2SeqLM(model, tokenizer)
        case "embedding":
            return Embeddings(model.base_model, tokenizer, **embedding)
    return Classifier(model, tokenizer, kind)
