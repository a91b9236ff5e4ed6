"""Make an adapter from a checkpoint, or from a model that is already in memory."""

import copy
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from transformers.models.auto import modeling_auto

from .causal import CausalLM
from .checkpoint import Checkpoint, first_line
from .interface import ModelError, Options
from .masked import MaskedLM

_CLASS_NAMES = {
    "masked": modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES,
    "causal": modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES,
}


def load(checkpoint: Checkpoint, options: Options) -> CausalLM | MaskedLM:
    device = _device(options.device)
    try:
        with _quietly():
            model, tokenizer, kind = _read(checkpoint, options)
    except ModelError:
        raise
    except Exception as error:  # Damaged or foreign files fail in many libraries, each in its own way.
        raise ModelError(
            f"Cannot load '{checkpoint.id}': {first_line(error)}. "
            "It needs a config, weights and a tokenizer that transformers can load without running remote code."
        ) from error
    return _adapter(model.to(device), tokenizer, kind, options)


def adopt(model: Any, tokenizer: Any, options: Options) -> CausalLM | MaskedLM:
    """Score the caller's model where it is, or a copy if it has to change its dtype or device."""
    model = _unwrapped(model)
    ancestry = {ancestor.__name__ for ancestor in type(model).__mro__}
    kind = next((kind for kind, names in _CLASS_NAMES.items() if ancestry & set(names.values())), None)
    if kind is None or model.config.is_encoder_decoder:
        raise ModelError(
            f"{type(model).__name__} is not a causal or masked language model. "
            "Load it with AutoModelForCausalLM or AutoModelForMaskedLM."
        )
    dtype = getattr(torch, options.dtype)
    device = model.device if options.device == "auto" else _device(options.device)
    if (model.dtype, model.device) != (dtype, device):
        model = copy.deepcopy(model).to(device, dtype)
    return _adapter(model, tokenizer, options.kind or kind, options)


def identify(model: Any, tokenizer: Any) -> Checkpoint:
    """Hash a model in memory. Its name proves nothing, since training changes the weights under it."""
    model = _unwrapped(model)
    digest = hashlib.sha256(model.config.to_json_string().encode())
    for name, tensor in model.state_dict().items():
        digest.update(f"{name} {tensor.dtype} {tensor.shape}".encode())
        digest.update(tensor.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy().data)
    for module in model.modules():
        # Which PEFT adapters are on, and how strongly, is not in the weights.
        for setting in ("active_adapter", "disable_adapters", "scaling"):
            if hasattr(module, "base_layer"):
                digest.update(repr(getattr(module, setting, None)).encode())
    if hasattr(tokenizer, "backend_tokenizer"):
        digest.update(f"{tokenizer.backend_tokenizer.to_str()} {tokenizer.special_tokens_map}".encode())
    return Checkpoint(model.name_or_path or type(model).__name__, weights_hash=digest.hexdigest())


def _unwrapped(model: Any) -> Any:
    from accelerate.utils import extract_model_from_parallel

    if not isinstance(model, torch.nn.Module):
        raise ModelError(f"Expected a Hub id, a folder or a transformers model, not {type(model).__name__}.")
    model = extract_model_from_parallel(model, keep_torch_compile=False)
    if hasattr(model, "get_base_model"):
        _refuse_prompt_tuning(model.active_peft_config)
        model = model.get_base_model()
    if not isinstance(model, transformers.PreTrainedModel):
        raise ModelError(f"{type(model).__name__} is not a transformers model.")
    return model


def _refuse_prompt_tuning(peft_config: Any) -> None:
    if peft_config.is_prompt_learning:
        raise ModelError(
            "Prompt- and prefix-tuning adapters are not supported. Adapters that change weights (LoRA) are."
        )


def _adapter(model: Any, tokenizer: Any, kind: str, options: Options) -> CausalLM | MaskedLM:
    with _quietly():
        return CausalLM(model, tokenizer) if kind == "causal" else MaskedLM(model, tokenizer, pll=options.pll)


def _read(checkpoint: Checkpoint, options: Options) -> tuple[Any, Any, str]:
    if checkpoint.base:
        return _read_peft(checkpoint, checkpoint.base, options)
    source: dict[str, Any] = {"revision": checkpoint.commit, "trust_remote_code": False}
    config = transformers.AutoConfig.from_pretrained(checkpoint.id, **source)
    kind = options.kind or _kind(config)
    loader = transformers.AutoModelForCausalLM if kind == "causal" else transformers.AutoModelForMaskedLM
    # Left to itself, transformers keeps the stored dtype, and half precision is too coarse for close scores.
    model, report = loader.from_pretrained(
        checkpoint.id, config=config, dtype=getattr(torch, options.dtype), output_loading_info=True, **source
    )
    if missing := sorted(report["missing_keys"]):
        raise ModelError(
            f"'{checkpoint.id}' lacks weights that a {kind} language model needs ({', '.join(missing[:3])}), so its "
            "scores would be random. Use a checkpoint that was saved with its language-model head."
        )
    tokenizer = _tokenizer(checkpoint)
    if tokenizer is None:
        raise ModelError(f"'{checkpoint.id}' has no tokenizer. Add it with tokenizer.save_pretrained(FOLDER).")
    return model, tokenizer, kind


def _read_peft(checkpoint: Checkpoint, base: Checkpoint, options: Options) -> tuple[Any, Any, str]:
    try:
        from peft import PeftModel
    except ImportError as error:
        raise ModelError(f"'{checkpoint.id}' is a PEFT adapter. Run `pip install peft`.") from error
    model, tokenizer, kind = _read(base, options)
    tokenizer = _tokenizer(checkpoint) or tokenizer
    from peft import load_peft_weights

    embeddings = next(name for name, module in model.named_modules() if module is model.get_input_embeddings())
    saved = load_peft_weights(checkpoint.id, device="cpu", revision=checkpoint.commit)
    sizes = [len(value) for key, value in saved.items() if f"{embeddings}." in key and key.endswith(".weight")]
    size = len(model.get_input_embeddings().weight)
    if len(tokenizer) > max([size, *sizes]):
        raise ModelError(f"'{checkpoint.id}' adds tokens without their embeddings. Save it with save_embedding_layers.")
    if sizes and max(sizes) != size:
        model.resize_token_embeddings(max(sizes), mean_resizing=False)
    adapted = PeftModel.from_pretrained(model, checkpoint.id, revision=checkpoint.commit)
    _refuse_prompt_tuning(adapted.active_peft_config)
    return adapted.get_base_model(), tokenizer, kind


def _tokenizer(checkpoint: Checkpoint) -> Any:
    """None if the checkpoint has none: transformers would make an empty one from the config, without complaint."""
    files = ("tokenizer.json", "tokenizer_config.json", "vocab.json", "vocab.txt", "tokenizer.model", "spiece.model")
    source: dict[str, Any] = {"revision": checkpoint.commit}
    if not any(
        transformers.utils.cached_file(checkpoint.id, file, _raise_exceptions_for_missing_entries=False, **source)
        for file in files
    ):
        return None
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint.id, trust_remote_code=False, **source)
    return tokenizer if len(tokenizer) > len(tokenizer.get_added_vocab()) + 1 else None


def _kind(config: Any) -> str:
    """BERT and its relatives also load as causal models, so being maskable comes first."""
    decodes = getattr(config, "is_decoder", False) or getattr(config, "causal", False)
    if not config.is_encoder_decoder:
        if config.model_type in _CLASS_NAMES["masked"] and not decodes:
            return "masked"
        if config.model_type in _CLASS_NAMES["causal"]:
            return "causal"
    raise ModelError(f"A '{config.model_type}' model is not a causal or masked language model, the kinds supported.")


def _device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        return torch.ones(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ModelError(f"Cannot use the device '{name}': {first_line(error)}. Try --device cpu.") from error


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide transformers' loading reports: what matters in them is checked here."""
    logging = transformers.utils.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
