"""What a provider of models has to offer. `providers.py` lists the providers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .checkpoint import Checkpoint
from .interface import Adapter, Options


@dataclass(frozen=True)
class FoundModel:
    """A model that is identified but not loaded, so that a run which is all cached never has to load it."""

    checkpoint: Checkpoint
    load: Callable[[], Adapter]
    libraries: tuple[str, ...]
    """The packages whose version can change a score."""
    is_cacheable: bool
    """True if the checkpoint's fingerprint changes whenever the scores do."""
    is_slow_to_load: bool


Provider = Callable[[Any, Any, Options], FoundModel | None]
"""From what the user gave as model and tokenizer to that model, or to None if it is another provider's."""
