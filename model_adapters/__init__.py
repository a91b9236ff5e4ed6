"""Text in, token log-probabilities out. Importing this does not import torch; making an adapter does."""

from .checkpoint import TRAINING_RECORD, Checkpoint, find_checkpoint, first_line, local_path
from .custom import CustomAdapter, register_adapter
from .hf.provider import adopt_model, load_adapter
from .interface import Adapter, Description, HasStates, ModelError, Options, Plan, Request, RequestError, Score, Step
from .providers import find_model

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
    "adopt_model",
    "find_checkpoint",
    "find_model",
    "first_line",
    "load_adapter",
    "local_path",
    "register_adapter",
]
