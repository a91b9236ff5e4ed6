"""What a provider of models has to offer. `providers.py` lists the providers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .checkpoint import Checkpoint
from .interface import Adapter
from .options import Options


@dataclass(frozen=True)
class Signature:
    """What a model that cannot be hashed made of a few fixed texts, by which it is known again."""

    setting: str
    values: dict[str, float]
    tolerance: float = 0.0

    def distance(self, values: Mapping[str, float]) -> float:
        keys = self.values.keys() | values.keys()
        return sum(abs(self.values.get(key, 0) - values.get(key, 0)) for key in keys) / max(1, len(keys))


@dataclass(frozen=True)
class FoundModel:
    """A model that is identified but not loaded, so that a run which is all cached never has to load it."""

    checkpoint: Checkpoint
    load: Callable[[], Adapter]
    libraries: tuple[str, ...]
    """The packages whose version can change a score."""
    is_cacheable: bool
    """True if the checkpoint's fingerprint or the signature changes whenever the scores do."""
    is_slow_to_load: bool
    signature: Signature | None = None
    """Makes up for a fingerprint that is only a name."""


Provider = Callable[[Any, Any, Options], FoundModel | None]
"""From what the user gave as model and tokenizer to that model, or to None if it is another provider's."""
