"""Text in, token log-probabilities out. Importing this does not import torch; making an adapter does."""

from typing import Any

from .checkpoint import TRAINING_RECORD, Checkpoint, find_checkpoint, first_line, local_path
from .custom import CustomAdapter, Wrapped, register_adapter, registered_adapter
from .interface import Adapter, Description, HasStates, ModelError, Options, Plan, Request, RequestError, Score, Step

__all__ = [
    "TRAINING_RECORD",
    "Adapter",
    "Checkpoint",
    "CustomAdapter",
    "Description",
    "HasStates",
    "ModelError",
    "Options",
    "Plan",
    "Request",
    "RequestError",
    "Score",
    "Step",
    "Wrapped",
    "adopt_model",
    "find_checkpoint",
    "first_line",
    "identify_model",
    "load_adapter",
    "local_path",
    "register_adapter",
    "registered_adapter",
]


def load_adapter(checkpoint: Checkpoint, options: Options) -> Adapter:
    from .loading import load

    return load(checkpoint, options)


def adopt_model(model: Any, tokenizer: Any, options: Options) -> Adapter:
    from .loading import adopt

    return adopt(model, tokenizer, options)


def identify_model(model: Any, tokenizer: Any) -> Checkpoint:
    from .loading import identify

    return identify(model, tokenizer)
