"""Tell a model's kind from its checkpoint or its class."""

import json
from typing import Any

from transformers.models.auto import modeling_auto

from ...checkpoint import Checkpoint, checkpoint_file
from ...interface import KINDS, ModelError

AUTO_CLASSES = {
    "masked": "AutoModelForMaskedLM",
    "causal": "AutoModelForCausalLM",
    "seq2seq": "AutoModelForSeq2SeqLM",
    "cross_encoder": "AutoModelForSequenceClassification",
    "next_sentence": "AutoModelForNextSentencePrediction",
    "embedding": "AutoModel",
}

# BART is also listed as masked, and BERT as causal, so the order matters.
_CLASS_NAMES = {
    "seq2seq": modeling_auto.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES,
    "masked": modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES,
    "causal": modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES,
    "cross_encoder": modeling_auto.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES,
    "next_sentence": modeling_auto.MODEL_FOR_NEXT_SENTENCE_PREDICTION_MAPPING_NAMES,
}
_POOLINGS = {"mean": "mean", "mean_tokens": "mean", "cls": "cls", "cls_token": "cls"}
_NAME_A_KIND = f"If it is one of {', '.join(KINDS)}, say so with --kind."


def kind_of_checkpoint(checkpoint: Checkpoint, config: Any) -> str:
    architecture = " ".join(config.architectures or ())
    if "ForSequenceClassification" in architecture:
        return _classifier_kind(config)
    if "ForNextSentencePrediction" in architecture:
        return "next_sentence"
    # Some sentence-transformers checkpoints keep the architecture's name of the masked model that they began as.
    encodes = architecture.endswith(("Model", "ForMaskedLM")) and "LMHead" not in architecture
    if encodes and checkpoint_file(checkpoint, "modules.json", if_at_hand=True):
        return "embedding"
    decodes = getattr(config, "is_decoder", False) or getattr(config, "causal", False)
    for kind in ("seq2seq",) if config.is_encoder_decoder else ("causal",) if decodes else ("masked", "causal"):
        if config.model_type in _CLASS_NAMES[kind] or AUTO_CLASSES[kind] in getattr(config, "auto_map", {}):
            return kind
    raise ModelError(f"A '{config.model_type}' model is of no kind that Rejoinder can score. {_NAME_A_KIND}")


def kind_of_model(model: Any) -> str:
    ancestry = {ancestor.__name__ for ancestor in type(model).__mro__}
    for kind, names in _CLASS_NAMES.items():
        if ancestry & set(names.values()) or type(model).__name__.endswith(
            AUTO_CLASSES[kind].removeprefix("AutoModel")
        ):
            return _classifier_kind(model.config) if kind == "cross_encoder" else kind
    raise ModelError(
        f"{type(model).__name__} has no head to score with. Load it with AutoModelForCausalLM or the like, "
        "or pass kind='embedding' to score by the distance between mean token states."
    )


def _classifier_kind(config: Any) -> str:
    if config.num_labels != 1:
        raise ModelError(
            f"This classifier has {config.num_labels} labels, which may mean anything. "
            "If the second of two means that a response fits, pass --kind cross_encoder."
        )
    return "cross_encoder"


def embedding_settings(checkpoint: Checkpoint) -> dict[str, Any]:
    """How sentence-transformers would pool this checkpoint's token states."""

    def read(name: str) -> Any:
        return json.loads(path.read_bytes()) if (path := checkpoint_file(checkpoint, name)) else {}

    modules = {module["type"].rpartition(".")[2]: module["path"] for module in read("modules.json")}
    pooling = read(f"{modules['Pooling']}/config.json") if "Pooling" in modules else {"pooling_mode": "mean"}
    modes = [key.removeprefix("pooling_mode_") for key, on in pooling.items() if key.startswith("pooling_mode_") and on]
    mode = pooling.get("pooling_mode") or " and ".join(modes)
    if (others := modules.keys() - {"Transformer", "Pooling", "Normalize"}) or mode not in _POOLINGS:
        raise ModelError(
            f"'{checkpoint.id}' makes its embeddings with {', '.join(others) or mode or 'unknown'} pooling or layers. "
            "Only mean and [CLS] pooling are built in; wrap it in an adapter of your own (docs/models.md)."
        )
    limit = read("sentence_bert_config.json").get("max_seq_length")
    return {"pooling": _POOLINGS[mode], "normalize": "Normalize" in modules, "limit": limit}
