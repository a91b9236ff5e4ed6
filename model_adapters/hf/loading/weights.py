"""Read a checkpoint's model and tokenizer, and refuse what would load without complaint but score at random."""

from typing import Any

import torch
import transformers

from ...checkpoint import Checkpoint, checkpoint_file
from ...interface import ModelError, Options
from ..scorers.trained import marked_as
from .kinds import AUTO_CLASSES, kind_of_checkpoint

_TOKENIZER_FILES = (
    "tokenizer.json",
    "tokenizer_config.json",
    "vocab.json",
    "vocab.txt",
    "tokenizer.model",
    "spiece.model",
)


def read_model(checkpoint: Checkpoint, options: Options) -> tuple[Any, Any, str]:
    """The model, its tokenizer and its kind."""
    if checkpoint.base:
        model, tokenizer, kind = read_model(checkpoint.base, options)
        tokenizer = _tokenizer(checkpoint, options) or tokenizer
        return _with_peft(model, len(tokenizer), checkpoint), tokenizer, kind
    source: dict[str, Any] = {"revision": checkpoint.commit, "trust_remote_code": options.trust_remote_code}
    config = transformers.AutoConfig.from_pretrained(checkpoint.id, **source)
    kind = options.kind or kind_of_checkpoint(checkpoint, config) if marked_as(config) != "pair" else "embedding"
    # Left to itself, transformers keeps the stored dtype, and half precision is too coarse for close scores.
    model, report = getattr(transformers, AUTO_CLASSES[kind]).from_pretrained(
        checkpoint.id,
        config=config,
        dtype=getattr(torch, options.dtype),
        device_map=options.device_map,
        output_loading_info=True,
        **source,
    )
    if missing := sorted(key for key in report["missing_keys"] if kind != "embedding" or "pooler" not in key):
        raise ModelError(
            f"'{checkpoint.id}' lacks weights that a {kind} model needs ({', '.join(missing[:3])}), so its scores "
            "would be random. Use a checkpoint that was saved with that head, or another --kind."
        )
    if (tokenizer := _tokenizer(checkpoint, options)) is None:
        raise ModelError(f"'{checkpoint.id}' has no tokenizer. Add it with tokenizer.save_pretrained(FOLDER).")
    return model, tokenizer, kind


def _tokenizer(checkpoint: Checkpoint, options: Options) -> Any:
    """None if the checkpoint has none: transformers would make an empty one from the config."""
    if not any(checkpoint_file(checkpoint, name, if_at_hand=True) for name in _TOKENIZER_FILES):
        return None
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        checkpoint.id, revision=checkpoint.commit, trust_remote_code=options.trust_remote_code
    )
    return tokenizer if len(tokenizer) > len(tokenizer.get_added_vocab()) + 1 else None


def _with_peft(model: Any, vocabulary: int, checkpoint: Checkpoint) -> Any:
    try:
        from peft import PeftModel, load_peft_weights, set_peft_model_state_dict
    except ImportError as error:
        raise ModelError(f"'{checkpoint.id}' is a PEFT adapter. Run `pip install peft`.") from error
    embeddings = next(name for name, module in model.named_modules() if module is model.get_input_embeddings())
    saved = load_peft_weights(checkpoint.id, device="cpu", revision=checkpoint.commit)
    sizes = [len(value) for key, value in saved.items() if f"{embeddings}." in key and key.endswith(".weight")]
    size = len(model.get_input_embeddings().weight)
    if vocabulary > max([size, *sizes]):
        raise ModelError(f"'{checkpoint.id}' adds tokens without their embeddings. Save it with save_embedding_layers.")
    if sizes and max(sizes) != size:
        model.resize_token_embeddings(max(sizes), mean_resizing=False)
    wrapped = PeftModel.from_pretrained(model, checkpoint.id, revision=checkpoint.commit)
    adapted = without_peft_wrapper(wrapped)
    # peft passes over weights that fit no module, and the base model would be scored under the adapter's name.
    report: Any = set_peft_model_state_dict(wrapped, saved)
    if unused := report.unexpected_keys:
        raise ModelError(
            f"'{checkpoint.id}' has weights that a {type(adapted).__name__} has no place for ({unused[0]}). "
            "Load it as it was trained, and save the result of merge_and_unload()."
        )
    return adapted


def without_peft_wrapper(model: Any) -> Any:
    """The transformers model, with the adapter's layers still in it."""
    if model.active_peft_config.is_prompt_learning:
        raise ModelError("Prompt and prefix tuning are not supported. Adapters that change weights, such as LoRA, are.")
    return model.get_base_model()
