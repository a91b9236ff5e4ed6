"""Text in, token log-probabilities out. Importing this does not import torch; making an adapter does."""

from .checkpoint import TRAINING_RECORD, Checkpoint, find_checkpoint, first_line, local_path
from .custom import CustomAdapter, register_adapter
from .hf.provider import adopt_model, load_adapter
from .interface import Adapter, Description, Flaws, ModelError, Plan, RequestError, ShownToken, Step
from .options import Options
from .provider import Signature
from .providers import find_model
from .requests import Reading, Request, Score
from .words import Word, lacks_word_spaces, words_of

__all__ = [
    "TRAINING_RECORD",
    "Adapter",
    "Checkpoint",
    "CustomAdapter",
    "Description",
    "Flaws",
    "ModelError",
    "Options",
    "Plan",
    "Reading",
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
    "lacks_word_spaces",
    "load_adapter",
    "local_path",
    "register_adapter",
    "words_of",
]
