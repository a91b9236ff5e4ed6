"""Tell a model's kind from its checkpoint or its class."""

from typing import Any

import transformers
from transformers.models.auto import modeling_auto

from ...checkpoint import Checkpoint
from ...interface import ModelError
from ...options import KINDS
from .sentence_folder import lists_modules, makes_embeddings

_AUTO_CLASSES = {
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
# Given text alone, the decoders among these are causal language models.
_IMAGE_TEXT_NAMES = modeling_auto.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES
_ENCODER_ALONE = ("t5", "mt5", "umt5")
_NAME_A_KIND = f"If it is one of {', '.join(KINDS)}, say so with --kind."


def auto_class(kind: str, config: Any) -> Any:
    """The class of transformers that loads this checkpoint as this kind."""
    if kind == "causal" and _wraps_a_decoder(config) and not _is_listed(config, kind):
        return transformers.AutoModelForImageTextToText
    if kind == "embedding" and config.model_type in _ENCODER_ALONE:
        return transformers.AutoModelForTextEncoding
    if kind == "embedding" and config.is_encoder_decoder:
        raise ModelError(
            f"Of encoder-decoders, only T5 can give embeddings here, and this is a '{config.model_type}' model. "
            "Wrap it in an adapter of your own (docs/models.md)."
        )
    return getattr(transformers, _AUTO_CLASSES[kind])


def _is_listed(config: Any, kind: str) -> bool:
    return config.model_type in _CLASS_NAMES[kind] or _AUTO_CLASSES[kind] in getattr(config, "auto_map", {})


def _wraps_a_decoder(config: Any) -> bool:
    return config.model_type in _IMAGE_TEXT_NAMES and not config.is_encoder_decoder


def kind_of_checkpoint(checkpoint: Checkpoint, config: Any) -> str:
    if makes_embeddings(checkpoint):
        return "embedding"
    architecture = " ".join(config.architectures or ())
    if "ForSequenceClassification" in architecture:
        return _classifier_kind(config)
    if lists_modules(checkpoint):
        raise ModelError(
            f"'{checkpoint.id}' is a sentence-transformers cross-encoder that is no classifier. "
            "Wrap it in an adapter of your own (docs/models.md)."
        )
    if "ForNextSentencePrediction" in architecture:
        return "next_sentence"
    if _wraps_a_decoder(config):
        return "causal"
    if config.is_encoder_decoder:
        candidates = ["seq2seq"]
    elif getattr(config, "is_decoder", False) or getattr(config, "causal", False):
        candidates = ["causal"]
    else:
        candidates = ["masked", "causal"]
    for kind in candidates:
        if _is_listed(config, kind):
            return kind
    raise ModelError(f"A '{config.model_type}' model is of no kind that Rejoinder can score. {_NAME_A_KIND}")


def kind_of_model(model: Any) -> str:
    ancestry = {ancestor.__name__ for ancestor in type(model).__mro__}
    for kind, names in _CLASS_NAMES.items():
        if ancestry & set(names.values()) or type(model).__name__.endswith(
            _AUTO_CLASSES[kind].removeprefix("AutoModel")
        ):
            return _classifier_kind(model.config) if kind == "cross_encoder" else kind
    if _wraps_a_decoder(model.config) and _IMAGE_TEXT_NAMES[model.config.model_type] in ancestry:
        return "causal"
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
