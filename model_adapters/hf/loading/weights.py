"""Read a checkpoint's model and tokenizer, and refuse what would load without complaint but score at random."""

import weakref
from contextlib import nullcontext
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Any

import torch
import transformers

from ...checkpoint import Checkpoint
from ...interface import ModelError
from ...options import Options
from ..engine.quantization import quantization_settings
from ..engine.widening import widen_for_good, widen_on_use
from ..scorers.trained import marked_as
from .fit import check_quantization, check_weights
from .kinds import auto_class, kind_of_checkpoint
from .own_code import buffers_left_alone, has_own_code, restore_unsaved_tensors
from .sentence_folder import lists_modules, makes_embeddings
from .stored_size import narrow_matrices, narrowing_of
from .tokenizer import read_tokenizer


def read_model(checkpoint: Checkpoint, options: Options, *, may_narrow: bool) -> tuple[Any, Any, str]:
    """The model, its tokenizer and its kind."""
    if checkpoint.base:
        if not options.kind and makes_embeddings(checkpoint):
            options = replace(options, kind="embedding")
        base = replace(checkpoint.base, tokenizer=checkpoint.tokenizer)
        model, tokenizer, kind = read_model(base, options, may_narrow=may_narrow)
        tokenizer = _tokenizer(checkpoint, options, kind) or tokenizer
        return _with_peft(model, len(tokenizer), checkpoint), tokenizer, kind
    config = transformers.AutoConfig.from_pretrained(
        checkpoint.id, revision=checkpoint.commit, trust_remote_code=options.trust_remote_code
    )
    if marked_as(config) == "pair":
        kind = "embedding"
    else:
        kind = options.kind or kind_of_checkpoint(checkpoint, config)
    model = _network(checkpoint, config, kind, options, may_narrow=may_narrow)
    tokenizer = _tokenizer(checkpoint, options, kind)
    if tokenizer is None:
        raise ModelError(
            f"'{checkpoint.id}' has no tokenizer. Name the one that it was trained with: --tokenizer FOLDER_OR_HUB_ID."
        )
    return model, tokenizer, kind


def _network(checkpoint: Checkpoint, config: Any, kind: str, options: Options, *, may_narrow: bool) -> Any:
    check_quantization(checkpoint.id, config)
    quantization = quantization_settings(config)
    if quantization.get("load_in_4bit"):
        config.quantization_config = quantization | {"bnb_4bit_compute_dtype": options.dtype}
    elif quantization.get("quant_method") in ("fp8", "mxfp4"):
        # On a GPU, these formats would run on kernels from the Hub.
        config.quantization_config = quantization | {"dequantize": True}
    narrowing = narrowing_of(checkpoint) if may_narrow and options.dtype == "float32" and not quantization else None
    own_code = has_own_code(config, is_trusted=options.trust_remote_code)
    # Weights for the disk are written anew if their files cannot be read in place, such as a .bin or fused experts.
    spill = TemporaryDirectory(prefix="rejoinder-weights-") if options.device_map else None
    with narrow_matrices(narrowing), buffers_left_alone() if own_code else nullcontext():
        # Left to itself, transformers computes in the stored dtype, and half precision is too coarse for close scores.
        model, report = auto_class(kind, config).from_pretrained(
            checkpoint.id,
            config=config,
            dtype=getattr(torch, options.dtype),
            device_map=options.device_map,
            offload_folder=spill.name if spill else None,
            revision=checkpoint.commit,
            trust_remote_code=options.trust_remote_code,
            output_loading_info=True,
            ignore_mismatched_sizes=True,  # They are refused by name below.
        )
    if spill:
        weakref.finalize(model.base_model, spill.cleanup)
    if own_code:
        restore_unsaved_tensors(checkpoint.id, model)
    if narrowing:
        widen_on_use(model)
    check_weights(checkpoint.id, model, kind, report)
    if quantization and not quantization_settings(model.config):
        # Once transformers has widened the weights, it forgets that they were rounded.
        model.config.quantization_config = quantization
    return model


def _tokenizer(checkpoint: Checkpoint, options: Options, kind: str) -> Any:
    return read_tokenizer(checkpoint, options, as_saved=not (kind == "embedding" and lists_modules(checkpoint)))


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
    replaced = {key.removeprefix("base_model.model.").replace(".base_layer", "") for key in saved}
    widen_for_good(
        model, [weight for name, weight in model.named_parameters(remove_duplicate=False) if name in replaced]
    )
    if sizes and max(sizes) != size:
        tables = filter(None, (model.get_input_embeddings(), model.get_output_embeddings()))
        widen_for_good(model, [table.weight for table in tables])
        model.resize_token_embeddings(max(sizes), mean_resizing=False)
    wrapped = PeftModel.from_pretrained(model, checkpoint.id, revision=checkpoint.commit)
    adapted = without_peft_wrapper(wrapped)
    # peft passes over weights that fit no module, and the base model would be scored under the adapter's name.
    report: Any = set_peft_model_state_dict(wrapped, saved)
    unused = report.unexpected_keys
    if unused:
        raise ModelError(
            f"'{checkpoint.id}' has weights that a {type(adapted).__name__} has no place for ({unused[0]}). "
            "Load it as it was trained, and save the result of merge_and_unload()."
        )
    # The base model's own weights count as missing too. Only an adapter's are named after it.
    lacking = [
        key for key in report.missing_keys if f".{wrapped.active_adapter}" in key and ".original_module." not in key
    ]
    if lacking:
        raise ModelError(f"'{checkpoint.id}' lacks weights that its config asks for ({lacking[0]}). Save it again.")
    return adapted


def without_peft_wrapper(model: Any) -> Any:
    """The transformers model, with the adapter's layers still in it."""
    if model.active_peft_config.is_prompt_learning:
        raise ModelError("Prompt and prefix tuning are not supported. Adapters that change weights, such as LoRA, are.")
    return model.get_base_model()
