"""Whether stored weights and the model that is built for them fit: each is there, and each is used."""

import re
import warnings
from typing import Any

from transformers.quantizers.auto import AutoHfQuantizer

from ...interface import ModelError
from ..engine.quantization import quantization_name, quantization_settings

# Older versions of transformers stored these constants among the weights.
_CONSTANT = re.compile(
    r"(^|\.)((attn|attention|crossattention)\.bias|masked_bias|causal_mask|inv_freq|position_ids|token_type_ids"
    r"|embed_positions\._float_tensor|(encoder|decoder)\.version)$"
)
# Parts that no text passes through on its way to the chosen head.
_SIDE_BRANCH = re.compile(r"(pooler|mtp|visual|(embed_)?(vision|audio)\w*|multi_modal_projector)\.")
_OTHER_HEAD = re.compile(
    r"(cls|lm_head|embed_out|head|decoder|predictions|lm_predictions|mask_predictions|vocab_\w+|generator_\w+"
    r"|discriminator_predictions|sop_classifier|multiple_choice_head)\."
)


def check_quantization(name: str, config: Any) -> None:
    """transformers skips a method that it does not know, and takes the stored codes for weights."""
    settings = quantization_settings(config)
    if settings and not AutoHfQuantizer.supports_quant_method(settings):
        raise ModelError(
            f"'{name}' is quantized by '{quantization_name(config)}', which transformers cannot read, so its "
            "weights would be used without their scales. Use the unquantized checkpoint, or upgrade transformers."
        )


def check_weights(name: str, model: Any, kind: str, report: dict[str, Any]) -> None:
    """`report` is the loading information from `from_pretrained`."""
    if report["mismatched_keys"]:
        key, stored, wanted = min(report["mismatched_keys"])
        raise ModelError(
            f"'{name}' stores {key} with the shape {list(stored)}, and its config asks for {list(wanted)}. "
            "Restore the config.json that was saved with these weights."
        )
    missing = [key for key in report["missing_keys"] if kind != "embedding" or "pooler" not in key]
    if missing:
        raise ModelError(
            f"'{name}' lacks weights that a {kind} model needs ({_some(missing)}), so its scores "
            "would be random. Use a checkpoint that was saved with that head, or another --kind."
        )
    prefix = f"{model.base_model_prefix}."
    unused = [
        key
        for key in report["unexpected_keys"]
        if not _CONSTANT.search(key) and not _SIDE_BRANCH.match(key.removeprefix(prefix))
    ]
    inside = [key for key in unused if _belongs_inside(model, key)]
    if inside:
        raise ModelError(
            f"'{name}' stores weights that the {type(model).__name__} of its config would not use ({_some(inside)}), "
            "so the scores would be another model's. Restore the config.json that was saved with these weights; "
            "if they are quantized, use the unquantized checkpoint."
        )
    strange = [key for key in unused if not _OTHER_HEAD.match(key)]
    if strange:
        warnings.warn(
            f"'{name}' stores weights that a {kind} model does not use ({_some(strange)}). "
            "If they are the head that it was trained with, choose another --kind.",
            stacklevel=2,
        )


def _belongs_inside(model: Any, key: str) -> bool:
    """True for a weight of the model's body, or of a layer of its head. Anything else is a head that it lacks."""
    first = key.partition(".")[0]
    if first == model.base_model_prefix or first in dict(model.base_model.named_children()):
        return True
    owner = key.rpartition(".")[0]
    return bool(owner) and owner in dict(model.named_modules())


def _some(keys: list[str]) -> str:
    shown = ", ".join(sorted(keys)[:3])
    return f"{shown} and {len(keys) - 3} more" if len(keys) > 3 else shown
