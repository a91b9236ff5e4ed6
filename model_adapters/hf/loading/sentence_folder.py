"""Read how sentence-transformers would embed a text with a checkpoint. A setting that is not built in is refused."""

import json
from typing import Any

import torch
from safetensors.torch import load_file
from torch import nn

from ...checkpoint import MODULE_LIST, Checkpoint, checkpoint_file
from ...interface import ModelError
from ..scorers.pooling import POOLINGS, Dense, EmbeddingSettings, LayerNorm, Normalize

_MODEL_CONFIG = "config_sentence_transformers.json"
_ENCODER_CONFIGS = [
    f"sentence_{name}_config.json"
    for name in ("bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet")
]
# The older format has a switch for each pooling, and joins them in this order.
_POOLING_SWITCHES = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_TOKENIZER_ARGUMENTS = ("tokenizer_args", "processor_kwargs")
# These act only on texts that are encoded as a query or a document, or only on speed.
_WITHOUT_EFFECT = ("query_length", "document_length", "query_expansion", "unpad_inputs")
_PLAIN_ENCODER = {
    "transformer_task": "feature-extraction",
    "modality_config": {"text": {"method": "forward", "method_output_name": "last_hidden_state"}},
    "module_output_name": "token_embeddings",
}
_PLAIN_LAYER = dict.fromkeys(("module_input_name", "module_output_name"), "sentence_embedding")


def lists_modules(checkpoint: Checkpoint) -> bool:
    return checkpoint_file(checkpoint, MODULE_LIST, if_at_hand=True) is not None


def makes_embeddings(checkpoint: Checkpoint) -> bool:
    """Whatever the architecture is called: many keep the name of the language model that they began as."""
    return lists_modules(checkpoint) and _read(checkpoint, _MODEL_CONFIG).get("model_type") != "CrossEncoder"


def check_cross_encoder(checkpoint: Checkpoint) -> None:
    """One that sentence-transformers saved may be more than a classifier."""
    if not lists_modules(checkpoint):
        return
    if [name for name, _ in _modules(checkpoint)] != ["Transformer"]:
        raise _refusal(checkpoint, "is a cross-encoder with modules after its transformer")
    if _default_prompt(_read(checkpoint, _MODEL_CONFIG)):
        raise _refusal(checkpoint, "is a cross-encoder with a default prompt")
    if "message" in _read(checkpoint, _ENCODER_CONFIGS[0]).get("modality_config", {}):
        raise _refusal(checkpoint, "puts its texts through a chat template")


def embedding_settings(checkpoint: Checkpoint) -> dict[str, Any]:
    """The arguments for `Embeddings`. A PEFT adapter without settings of its own has its base model's."""
    if not checkpoint_file(checkpoint, MODULE_LIST):
        return embedding_settings(checkpoint.base) if checkpoint.base else {}
    modules = _modules(checkpoint)
    if modules[:1] != [("Transformer", "")] or [name for name, _ in modules[1:2]] != ["Pooling"]:
        raise _refusal(checkpoint, f"is made of {', '.join(name for name, _ in modules)}")
    whole, encoder = _read(checkpoint, _MODEL_CONFIG), _encoder_config(checkpoint)
    pooling = _read(checkpoint, f"{modules[1][1]}/config.json")
    settings = EmbeddingSettings(
        poolings=_poolings(checkpoint, pooling),
        layers=tuple(_layer(checkpoint, name, path) for name, path in modules[2:] if name != "Dropout"),
        prompt=_default_prompt(whole),
        include_prompt=pooling.get("include_prompt", True),
        lowercase=bool(encoder.get("do_lower_case")),
        limit=encoder.get("max_seq_length"),
        dimensions=whole.get("truncate_dim"),
    )
    return {"settings": settings}


def _read(checkpoint: Checkpoint, name: str, *, if_at_hand: bool = False) -> Any:
    path = checkpoint_file(checkpoint, name, if_at_hand=if_at_hand)
    return json.loads(path.read_bytes()) if path else {}


def _refusal(checkpoint: Checkpoint, reason: str) -> ModelError:
    return ModelError(
        f"'{checkpoint.id}' {reason}, so its scores here would not be those of sentence-transformers. "
        "Wrap it in an adapter of your own (docs/models.md)."
    )


def _modules(checkpoint: Checkpoint) -> list[tuple[str, str]]:
    """Each module's class and folder. A class from another package keeps its full name, and so is unknown."""
    modules = []
    for module in _read(checkpoint, MODULE_LIST):
        name = module["type"]
        if name.startswith("sentence_transformers."):
            name = name.rpartition(".")[2]
        modules.append((name, module["path"]))
    return modules


def _default_prompt(config: dict[str, Any]) -> str:
    return str((config.get("prompts") or {}).get(config.get("default_prompt_name")) or "")


def _encoder_config(checkpoint: Checkpoint) -> dict[str, Any]:
    config: dict[str, Any] = next(filter(None, (_read(checkpoint, name) for name in _ENCODER_CONFIGS)), {})
    if "message" in config.get("modality_config", {}):
        raise _refusal(checkpoint, "puts its texts through a chat template")
    for key in _TOKENIZER_ARGUMENTS:
        if "model_max_length" in (config.get(key) or {}):
            config["max_seq_length"] = config[key].pop("model_max_length")
    _refuse_others(checkpoint, config, ("max_seq_length", "do_lower_case", *_WITHOUT_EFFECT), _PLAIN_ENCODER)
    return config


def _refuse_others(
    checkpoint: Checkpoint, config: dict[str, Any], understood: tuple[str, ...], usual: dict[str, Any]
) -> None:
    for key, value in config.items():
        if value and key not in understood and value != usual.get(key):
            raise _refusal(checkpoint, f"sets {key} to {json.dumps(value)}")


def _poolings(checkpoint: Checkpoint, config: dict[str, Any]) -> tuple[str, ...]:
    if not config:
        raise ModelError(f"'{checkpoint.id}' lacks its pooling's config.json. Copy the whole folder.")
    sizes = ("embedding_dimension", "word_embedding_dimension")
    _refuse_others(checkpoint, config, ("pooling_mode", "include_prompt", *sizes, *_POOLING_SWITCHES), {})
    switched_on = [mode for switch, mode in _POOLING_SWITCHES.items() if config.get(switch)]
    chosen = config.get("pooling_mode") or switched_on or "mean"
    modes = (chosen,) if isinstance(chosen, str) else tuple(chosen)
    if not set(modes) <= set(POOLINGS):
        raise _refusal(checkpoint, f"pools by {' and '.join(modes)}")
    return modes


def _layer(checkpoint: Checkpoint, name: str, path: str) -> nn.Module:
    # Few Normalize modules have a config, so its absence from an offline cache stops nothing.
    config = _read(checkpoint, f"{path}/config.json", if_at_hand=name == "Normalize") if path else {}
    layer: nn.Module
    if name == "Normalize":
        _refuse_others(checkpoint, config, (), _PLAIN_LAYER)
        return Normalize()
    if name == "Dense":
        understood = ("in_features", "out_features", "bias", "activation_function", "use_residual")
        _refuse_others(checkpoint, config, understood, _PLAIN_LAYER)
        weights = _weights(checkpoint, path)
        linear = nn.Linear(config["in_features"], config["out_features"], config.get("bias", True))
        layer = Dense(linear, _activation(checkpoint, config), use_residual=config.get("use_residual", False))
    elif name == "LayerNorm":
        _refuse_others(checkpoint, config, ("dimension",), {})
        weights = _weights(checkpoint, path)
        layer = LayerNorm(config["dimension"])
    else:
        raise _refusal(checkpoint, f"has a {name} module")
    layer.load_state_dict(weights)
    return layer.eval()


def _activation(checkpoint: Checkpoint, config: dict[str, Any]) -> nn.Module:
    name = config.get("activation_function", "torch.nn.Tanh")
    activation = getattr(nn, name.rpartition(".")[2], None)
    if not (name.startswith("torch.nn.") and isinstance(activation, type) and issubclass(activation, nn.Module)):
        raise _refusal(checkpoint, f"has the activation {name}")
    return activation()


def _weights(checkpoint: Checkpoint, path: str) -> Any:
    current = checkpoint_file(checkpoint, f"{path}/model.safetensors")
    if current:
        return load_file(current)
    older = checkpoint_file(checkpoint, f"{path}/pytorch_model.bin")
    if not older:
        raise ModelError(f"'{checkpoint.id}' lacks the weights of {path}. Copy the whole folder.")
    return torch.load(older, map_location="cpu", weights_only=True)
