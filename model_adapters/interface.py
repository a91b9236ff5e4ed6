"""What passes between a run and a model: text in, token log-probabilities out."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Protocol, runtime_checkable

DTYPES = ("float32", "bfloat16", "float16")
TOKEN_KINDS = ("causal", "masked", "seq2seq")
KINDS = (*TOKEN_KINDS, "cross_encoder", "next_sentence", "embedding")
PLL_VARIANTS = ("original", "within_word_l2r")
AUTO_START, NO_START = "auto", "none"
SERVER_OPTIONS = ("base_url", "concurrency", "timeout", "retries", "samples")
_NOT_MEANT_AS_TEXT = ("auto", "none", "true", "false", "yes", "no", "on", "off", "null", "bos", "eos")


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
    """Tokens that stand for text which the tokenizer does not know, and characters that it drops."""
    truncated_tokens: int = 0
    value: float | None = None
    """What a pair scorer gives in place of tokens: higher for a response that fits better."""
    straddling_tokens: int = 0
    """Scored tokens that reach beyond the span or the response, by more than the spaces before it."""
    entropies: Sequence[float] = ()
    """If a `ReadingOptions` asks for them: the entropy, in nats, of the distribution that predicted each token."""


class ReadingOptions(NamedTuple):
    """How running text is read: every token is scored, in overlapping windows if the text is long."""

    start_token: str | None = None
    """In place of `Options.start_token`. A first token that nothing predicts has the log-probability NaN."""
    window: int | None = None
    stride: int | None = None
    word_boundary: bool = False
    entropy: bool = False
    as_reply: bool = False
    """True if a chat template or another dialogue format applies."""


class AskingOptions(NamedTuple):
    """How a model is asked. A request's one turn of context is then the prompt, and its text a possible answer."""

    start_token: str | None = None
    """In place of `Options.start_token`."""


def answer_text(prompt: str, answer: str) -> str:
    """What has to follow a prompt in plain text."""
    return answer if prompt[-1:].isspace() else f" {answer}"


class Flaws(NamedTuple):
    """The counts that a request's `Score` would hold."""

    unknown_tokens: int
    truncated_tokens: int
    straddling_tokens: int


class ShownToken(NamedTuple):
    """A token of the model's input, in readable form."""

    text: str
    is_scored: bool


class Step(NamedTuple):
    """One batch: the tokens that went through the model, and the requests that it completed."""

    tokens: int
    scores: dict[Request, Score]


class Plan(NamedTuple):
    """Requests that are checked and ready. The model runs as `steps` is consumed."""

    tokens: int
    steps: Iterable[Step]
    calls: int | None = None
    """For a served model, how many requests the server will get. Its `tokens` are an estimate."""


def check_start_token(choice: object) -> None:
    if choice in (None, AUTO_START, NO_START):
        return
    # "None" would otherwise be put in front of every text as a word.
    if not isinstance(choice, str) or not choice or choice.strip().lower() in _NOT_MEANT_AS_TEXT:
        raise ModelError(f"The start token is auto, none or the text to put in front, not {choice!r}.")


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
    start_token: str | None = None
    """What a causal model reads before each text: `auto`, `none` or a text. None leaves it unset."""
    system: str | None = None
    """The system prompt of a chat."""
    base_url: str | None = None
    """Where a model named `openai:NAME` is served. The other four options are for such a model alone."""
    concurrency: int = 8
    timeout: float = 120.0
    retries: int = 6
    samples: int = 10
    """How many answers to draw for each prompt, if the server gives no probabilities."""

    def __post_init__(self) -> None:
        if self.device_map and self.device != "auto":
            raise ModelError("Give a device or a device map, not both.")
        for name, allowed in (("dtype", DTYPES), ("kind", KINDS), ("pll", PLL_VARIANTS)):
            value = getattr(self, name)
            if value not in allowed and (name, value) != ("kind", None):
                raise ModelError(f"Unknown {name} '{value}'. Choose from: {', '.join(allowed)}.")
        check_start_token(self.start_token)
        if self.system is not None and not self.chat:
            raise ModelError("A system prompt is part of a chat. Add --chat, or leave out --system.")
        self._check_serving()

    def _check_serving(self) -> None:
        for name in ("concurrency", "timeout", "samples"):
            if not getattr(self, name) > 0:
                raise ModelError(f"--{name} must be above 0.")
        if self.retries < 0:
            raise ModelError("--retries cannot be negative.")
        for name in self.changed():
            if name in SERVER_OPTIONS and self.base_url is None:
                raise ModelError(f"--{name} is for a served model. Add --base-url, or leave it out.")

    def changed(self) -> list[str]:
        """The names of the options that are not at their defaults."""
        return [option.name for option in fields(self) if getattr(self, option.name) != option.default]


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
    start_tokens: dict[str, str] = field(default_factory=dict)
    """Of a causal model: what `auto` comes to, and what a `sentence` gets when the choice is unset. "" is none."""
    warnings: list[str] = field(default_factory=list)
    """What loading warned of. It is kept, since a cached run loads nothing."""
    why_lacking: str = ""
    """A clause that explains `lacks`, if there is more to say."""


class Adapter(Protocol):
    @property
    def description(self) -> Description: ...

    def plan(self, requests: Sequence[Request]) -> Plan: ...


@runtime_checkable
class HasStates(Protocol):
    def states(self, texts: Sequence[str]) -> list[tuple[Sequence[tuple[int, int]], Any]]:
        """For each text, its tokens' offsets and a NumPy array of their last-layer states."""


@runtime_checkable
class HasStartToken(Protocol):
    def starting_with(self, choice: str | None) -> Adapter:
        """A twin that shares the network, and takes `choice` in place of `Options.start_token`."""


@runtime_checkable
class HasWindows(Protocol):
    def reading(self, how: ReadingOptions) -> Adapter:
        """A twin that shares the network, and scores responses of any length."""


@runtime_checkable
class HasAnswers(Protocol):
    def asking(self) -> Adapter:
        """A twin that shares the network, and scores each text as the answer to a prompt. See `AskingOptions`."""


@runtime_checkable
class HasTokens(Protocol):
    """Shows what scoring would do, without running the network."""

    def tokens(self, requests: Sequence[Request]) -> list[list[ShownToken]]:
        """For each request, the model's input."""

    def flaws(self, requests: Sequence[Request]) -> list[Flaws]: ...
