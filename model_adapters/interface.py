"""What passes between a run and a model: text in, token log-probabilities out."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, runtime_checkable

DTYPES = ("float32", "bfloat16", "float16")
TOKEN_KINDS = ("causal", "masked", "seq2seq")
KINDS = (*TOKEN_KINDS, "cross_encoder", "next_sentence", "embedding")
PLL_VARIANTS = ("original", "within_word_l2r")


class ModelError(ValueError):
    """A model cannot be used as asked. The message names the cause and the way out."""


class Request(NamedTuple):
    """A text to score: a sentence, a `span` of its characters, or a response to the turns in `context`."""

    text: str
    span: tuple[int, int] | None = None
    context: tuple[str, ...] | None = None


class RequestError(ModelError):
    """One request cannot be scored. The caller knows which item it came from."""

    def __init__(self, request: Request, cause: str) -> None:
        super().__init__(cause)
        self.request = request


def require_finite(request: Request, values: Iterable[float]) -> None:
    if not all(map(math.isfinite, values)):
        raise RequestError(request, "the model's score is not finite; check its weights, or use float32")


class Score(NamedTuple):
    """Each scored token's natural log-probability, and its characters in the request's text."""

    logprobs: Sequence[float]
    offsets: Sequence[tuple[int, int]]
    unknown_tokens: int = 0
    truncated_tokens: int = 0
    value: float | None = None
    """What a pair scorer gives in place of tokens: higher for a response that fits better."""


class Step(NamedTuple):
    """One batch: the tokens that went through the model, and the requests that it completed."""

    tokens: int
    scores: dict[Request, Score]


class Plan(NamedTuple):
    """Requests that are checked and ready. The model runs as `steps` is consumed."""

    tokens: int
    steps: Iterable[Step]


@dataclass(frozen=True)
class Options:
    """The user's choices that can change a score. A `kind` of None is read from the checkpoint."""

    device: str = "auto"
    dtype: str = "float32"
    kind: str | None = None
    pll: str = "original"
    chat: bool = False
    device_map: str | None = None
    trust_remote_code: bool = False

    def __post_init__(self) -> None:
        if self.device_map and self.device != "auto":
            raise ModelError("Give a device or a device map, not both.")
        for name, allowed in (("dtype", DTYPES), ("kind", KINDS), ("pll", PLL_VARIANTS)):
            if (value := getattr(self, name)) not in allowed and (name, value) != ("kind", None):
                raise ModelError(f"Unknown {name} '{value}'. Choose from: {', '.join(allowed)}.")


@dataclass(frozen=True)
class Description:
    """How a loaded model scores. With the checkpoint's fingerprint, this decides every number."""

    kind: str
    architecture: str
    parameters: int
    dtype: str
    device: str
    engine: str
    options: dict[str, str]
    lacks: list[str] = field(default_factory=list)
    """What a model of this kind usually gives, and this one does not. The names are those of `tasks.Ability`."""


class Adapter(Protocol):
    @property
    def description(self) -> Description: ...

    def plan(self, requests: Sequence[Request]) -> Plan: ...


@runtime_checkable
class HasStates(Protocol):
    def states(self, texts: Sequence[str]) -> list[tuple[Sequence[tuple[int, int]], Any]]:
        """For each text, its tokens' offsets and a NumPy array of their last-layer states."""
