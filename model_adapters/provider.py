"""What a provider of models has to offer. `providers.py` lists the providers."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from statistics import fmean
from typing import Any

from .checkpoint import Checkpoint
from .interface import Adapter
from .options import Options

Readings = list[dict[str, float]]
"""For each of a few fixed texts, the log-probabilities of its tokens or of the likeliest next ones."""


@dataclass(frozen=True)
class Signature:
    """What a model that cannot be hashed made of a few fixed texts, by which it is known again."""

    setting: str
    readings: Readings
    tolerance: float = 0.0

    def distance(self, readings: Readings) -> float:
        """In nats a token. A token that only one of two lists has was at most as likely as the other's last."""
        if len(readings) != len(self.readings):
            return inf
        gaps = [
            abs(own.get(token, min(own.values(), default=-inf)) - other.get(token, min(other.values(), default=-inf)))
            for own, other in zip(self.readings, readings, strict=True)
            for token in own.keys() | other.keys()
        ]
        return fmean(gaps or [0])

    def fits(self, readings: Readings) -> bool:
        return self.distance(readings) <= self.tolerance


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
    """Makes up for a fingerprint that is only a name. Even without `is_cacheable`, a stopped run then resumes."""


Provider = Callable[[Any, Any, Options], FoundModel | None]
"""From what the user gave as model and tokenizer to that model, or to None if it is another provider's."""
