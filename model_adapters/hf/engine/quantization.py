"""What a quantized model is, since its tensors' sizes and types do not say."""

import copy
from typing import Any

import torch


def quantization_settings(config: Any) -> dict[str, Any]:
    """Empty for a model that is not quantized."""
    for holder in (config, config.get_text_config(decoder=True)):
        settings = getattr(holder, "quantization_config", None)
        if settings:
            return dict(settings if isinstance(settings, dict) else settings.to_dict())
    return {}


def quantization_name(config: Any) -> str | None:
    """Such as `fp8`, `gptq 4-bit` or `bitsandbytes 4-bit nf4`."""
    settings = quantization_settings(config)
    if not settings:
        return None
    if settings.get("load_in_4bit"):
        return f"bitsandbytes 4-bit {settings.get('bnb_4bit_quant_type', 'fp4')}"
    if settings.get("load_in_8bit"):
        return "bitsandbytes 8-bit"
    method = settings.get("quant_method")
    name = str(getattr(method, "value", method))
    return f"{name} {settings['bits']}-bit" if settings.get("bits") else name


def parameter_count(model: Any) -> int:
    """Quantizers pack several weights into an element, and add scales. So a weightless, plain twin is counted."""
    if not getattr(model, "is_quantized", False):
        return sum(parameter.numel() for parameter in model.parameters())
    with torch.device("meta"):
        twin = type(model)(copy.deepcopy(model.config))
    adapted = sum(parameter.numel() for name, parameter in model.named_parameters() if "lora_" in name)
    return parameter_count(twin) + int(adapted)


def working_dtype(model: Any) -> torch.dtype:
    """The coarsest type that the model computes in. Quantized layers may have one of their own."""
    dtypes: list[torch.dtype] = [model.dtype]
    if getattr(model, "is_quantized", False):
        dtypes += [module.compute_dtype for module in model.modules() if getattr(module, "compute_dtype", None)]
        if getattr(model, "is_loaded_in_8bit", False):
            dtypes.append(torch.float16)  # bitsandbytes casts an 8-bit layer's input to it.
    return max(dtypes, key=lambda dtype: torch.finfo(dtype).eps)
