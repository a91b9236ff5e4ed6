"""Make an adapter from a checkpoint, or from a model that is already in memory."""

import copy
import gc
import hashlib
import warnings
from typing import Any

import torch
import transformers

from ...checkpoint import Checkpoint, checkpoint_file
from ...interface import Adapter, ModelError
from ...options import Options
from ..engine.widening import CHANGES_A_WEIGHT
from ..failures import reading
from ..scorers.choice import check_options, make_adapter
from ..scorers.trained import HEAD_FILE, PairModel, TrainedPairScorer, marked_as
from .changes import FolderWatch
from .device import find_device
from .fit import check_quantization
from .kinds import kind_of_model
from .sentence_folder import check_cross_encoder, embedding_settings
from .tokenizer import refuse_if_foreign, warn_if_foreign, warn_if_rebuilt
from .weights import read_model, without_peft_wrapper


def load(checkpoint: Checkpoint, options: Options) -> Adapter:
    try:
        return _load(checkpoint, options, may_narrow=True)
    except ModelError as error:
        if CHANGES_A_WEIGHT not in str(error.__cause__):
            raise
    # RWKV rescales its weights, and a PiSSA adapter rewrites its base's.
    gc.collect()
    warnings.warn(f"'{checkpoint.id}' changes its own weights, so they take their full size in float32.", stacklevel=2)
    return _load(checkpoint, options, may_narrow=False)


def _load(checkpoint: Checkpoint, options: Options, *, may_narrow: bool) -> Adapter:
    device = find_device(options.device)
    watch = FolderWatch(checkpoint)
    with watch.loading(), reading(checkpoint.id):
        model, tokenizer, kind = read_model(checkpoint, options, may_narrow=may_narrow)
        if not options.device_map:
            model.to(device)
        watch.protect(model)
        check_tokenizer = refuse_if_foreign if checkpoint.tokenizer else warn_if_foreign
        check_tokenizer(checkpoint.id, model, tokenizer, kind)
        if marked_as(model.config) == "pair" and options.kind != "embedding":
            return _trained_pair_scorer(checkpoint, model, tokenizer, options)
        if kind == "cross_encoder":
            check_cross_encoder(checkpoint)
        settings = embedding_settings(checkpoint) if kind == "embedding" else {}
        return make_adapter(model, tokenizer, kind, options, settings)


def _trained_pair_scorer(checkpoint: Checkpoint, model: Any, tokenizer: Any, options: Options) -> Adapter:
    if options.kind:
        raise ModelError(f"'{checkpoint.id}' is a trained pair scorer, which is no {options.kind} model.")
    check_options("trained pair", options)
    head = checkpoint_file(checkpoint, HEAD_FILE)
    if not head:
        raise ModelError(f"'{checkpoint.id}' lacks {HEAD_FILE}. Copy the whole folder that training wrote.")
    return TrainedPairScorer(PairModel.restored(model, str(head)), tokenizer)


def adopt(model: Any, tokenizer: Any, options: Options) -> Adapter:
    """Score the caller's model where it is, or a copy if it has to change its dtype or device."""
    model = _unwrapped(model)
    name = model.name_or_path or type(model).__name__
    kind = options.kind or kind_of_model(model)
    dtype = getattr(torch, options.dtype)
    device = None if options.device == "auto" else find_device(options.device)
    is_elsewhere = device not in (None, model.device)
    with reading(name):
        check_quantization(name, model.config)
        if getattr(model, "is_quantized", False):
            # It cannot be cast, so the description gives the dtype that it has.
            if is_elsewhere:
                raise ModelError(f"A quantized model is scored where it is, on {model.device}. Leave out the device.")
        elif model.dtype != dtype or is_elsewhere:
            model = _converted(model, device, dtype)
        warn_if_rebuilt(tokenizer)
        warn_if_foreign(name, model, tokenizer, kind)
        return make_adapter(model, tokenizer, kind, options, {})


def _converted(model: Any, device: torch.device | None, dtype: torch.dtype) -> Any:
    """Rotary frequencies stay in float32, as they do in a model that is loaded in half precision."""
    twin = copy.deepcopy(model).to(device=device, dtype=dtype)
    for name, buffer in model.named_buffers():
        owner, _, own_name = name.rpartition(".")
        if own_name.endswith("inv_freq"):
            setattr(twin.get_submodule(owner), own_name, buffer.to(device, torch.float32, copy=True))
    return twin


def identify(model: Any, tokenizer: Any) -> Checkpoint:
    """Hash a model in memory. Its name proves nothing, since training changes the weights under it."""
    model = _unwrapped(model)
    digest = hashlib.sha256(model.config.to_json_string().encode())
    for name, tensor in model.state_dict().items():
        if not isinstance(tensor, torch.Tensor) or tensor.is_quantized:
            raise ModelError(
                f"{name} was quantized outside transformers, so the result could not say how. "
                "Load the model with a quantization_config, or wrap it in an adapter of your own (docs/models.md)."
            )
        digest.update(f"{name} {tensor.dtype} {tensor.shape}".encode())
        digest.update(tensor.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy().data)
    for module in model.modules():
        # Which PEFT adapters are on, and how strongly, is not in the weights.
        for setting in ("active_adapter", "disable_adapters", "scaling"):
            if hasattr(module, "base_layer"):
                digest.update(repr(getattr(module, setting, None)).encode())
    if hasattr(tokenizer, "backend_tokenizer"):
        digest.update(f"{tokenizer.backend_tokenizer.to_str()} {tokenizer.special_tokens_map}".encode())
        digest.update(repr(tokenizer.chat_template).encode())
    elif isinstance(tokenizer, transformers.PreTrainedTokenizer):
        digest.update(f"{tokenizer.get_vocab()} {tokenizer.special_tokens_map} {tokenizer.chat_template}".encode())
    return Checkpoint(model.name_or_path or type(model).__name__, weights_hash=digest.hexdigest())


def _unwrapped(model: Any) -> Any:
    from accelerate.utils import extract_model_from_parallel

    if isinstance(model, torch.nn.Module):
        model = extract_model_from_parallel(model, keep_torch_compile=False)
    if hasattr(model, "get_base_model"):
        model = without_peft_wrapper(model)
    if not isinstance(model, transformers.PreTrainedModel):
        raise ModelError(
            f"Expected a Hub id, a folder, a transformers model or an adapter, not {type(model).__name__}."
        )
    return model
