"""Text in, token log-probabilities out. Importing this does not import torch; making an adapter does."""

from .checkpoint import TRAINING_RECORD, Checkpoint, find_checkpoint, first_line, local_path
from .custom import CustomAdapter, register_adapter
from .hf.provider import adopt_model, load_adapter
from .interface import (
    AUTO_START,
    NO_START,
    Adapter,
    AskingOptions,
    Description,
    Flaws,
    HasAnswers,
    HasStartToken,
    HasStates,
    HasTokens,
    HasWindows,
    ModelError,
    Options,
    Plan,
    ReadingOptions,
    Request,
    RequestError,
    Score,
    ShownToken,
    Step,
)
from .provider import Signature
from .providers import find_model
from .words import Word, is_unspaced, share_out, words_of

__all__ = [
    "AUTO_START",
    "NO_START",
    "TRAINING_RECORD",
    "Adapter",
    "AskingOptions",
    "Checkpoint",
    "CustomAdapter",
    "Description",
    "Flaws",
    "HasAnswers",
    "HasStartToken",
    "HasStates",
    "HasTokens",
    "HasWindows",
    "ModelError",
    "Options",
    "Plan",
    "ReadingOptions",
    "Request",
    "RequestError",
    "Score",
    "ShownToken",
    "Signature",
    "Step",
    "Word",
    "adopt_model",
    "find_checkpoint",
    "find_model",
    "first_line",
    "is_unspaced",
    "load_adapter",
    "local_path",
    "register_adapter",
    "share_out",
    "words_of",
]
