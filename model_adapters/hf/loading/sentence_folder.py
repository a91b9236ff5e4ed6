"""Read how sentence-transformers would embed a text with a checkpoint.

The library loads and runs the modules after the transformer. The transformer and its input stay ours, since the library
would fill in missing weights at random, cut a context's newest turns without a count, and obey `[SEP]` in a stimulus.
"""

import json
from typing import Any

from torch import nn

from ...checkpoint import MODULE_LIST, Checkpoint, checkpoint_file
from ...interface import ModelError
from ..scorers.pairs import EmbeddingSettings

_MODEL_CONFIG = "config_sentence_transformers.json"
_ENCODER_CONFIGS = [
    f"sentence_{name}_config.json"
    for name in ("bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet")
]
_AFTER_THE_TRANSFORMER = ("Pooling", "Dense", "LayerNorm", "Normalize")
_TOKENIZER_ARGUMENTS = ("tokenizer_args", "processor_kwargs")
# These act only on texts that are encoded as a query or a document, or only on speed.
_WITHOUT_EFFECT = ("query_length", "document_length", "query_expansion", "unpad_inputs")
_PLAIN_ENCODER = {
    "transformer_task": "feature-extraction",
    "modality_config": {"text": {"method": "forward", "method_output_name": "last_hidden_state"}},
    "module_output_name": "token_embeddings",
}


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
    settings = EmbeddingSettings(
        stages=nn.Sequential(*(_stage(checkpoint, name, path) for name, path in modules[1:] if name != "Dropout")),
        prompt=_default_prompt(whole),
        lowercase=bool(encoder.get("do_lower_case")),
        limit=encoder.get("max_seq_length"),
        dimensions=whole.get("truncate_dim"),
    )
    return {"settings": settings}


def _read(checkpoint: Checkpoint, name: str) -> Any:
    path = checkpoint_file(checkpoint, name)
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
    for key, value in config.items():
        is_built_in = key in ("max_seq_length", "do_lower_case", *_WITHOUT_EFFECT) or value == _PLAIN_ENCODER.get(key)
        if value and not is_built_in:
            raise _refusal(checkpoint, f"sets {key} to {json.dumps(value)}")
    return config


def _stage(checkpoint: Checkpoint, name: str, path: str) -> Any:
    """The class is picked here, so nothing that the folder names is imported."""
    from sentence_transformers.sentence_transformer import modules

    if name not in _AFTER_THE_TRANSFORMER:
        raise _refusal(checkpoint, f"has the module {name}")
    if name != "Normalize":
        config = _read(checkpoint, f"{path}/config.json")
        if not config:
            raise ModelError(f"'{checkpoint.id}' lacks {path}/config.json. Copy the whole folder.")
        # The library would put Tanh in the place of one that it does not trust.
        if not config.get("activation_function", "torch.nn.").startswith("torch.nn."):
            raise _refusal(checkpoint, f"has the activation {config['activation_function']}")
    return getattr(modules, name).load(checkpoint.id, subfolder=path, revision=checkpoint.commit).eval()
