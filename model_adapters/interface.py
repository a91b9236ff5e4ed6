"""What an adapter is: a description of how it scores, and one method that turns requests into a plan."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from .requests import AUTO_START, NO_START, START_IF_NEEDED, Request, Score


class ModelError(ValueError):
    """A model cannot be used as asked. The message names the cause and the way out."""


class RequestError(ModelError):
    """One request cannot be scored. The caller knows which item it came from."""

    def __init__(self, request: Request, cause: str) -> None:
        super().__init__(cause)
        self.request = request


class Flaws(NamedTuple):
    """The counts that a request's `Score` would hold."""

    unknown_tokens: int
    truncated_tokens: int
    straddling_tokens: int


class ShownToken(NamedTuple):
    """A token of the model's input, in readable form."""

    text: str
    is_scored: bool


class Preview(NamedTuple):
    """What scoring a request would do."""

    tokens: list[ShownToken]
    flaws: Flaws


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
    preview: Callable[[Request], Preview] | None = None
    """None if the adapter cannot tell without running the model."""


@dataclass(frozen=True)
class Description:
    """How a loaded model scores. With the checkpoint's fingerprint and a request, this decides every number."""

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
    """Of a causal model: what `auto` comes to, and what a `sentence` gets from `if_needed`. "" is none."""
    warnings: list[str] = field(default_factory=list)
    """What loading warned of. It is kept, since a cached run loads nothing."""
    why_lacking: str = ""
    """A clause that explains `lacks`, if there is more to say."""
    asks_as_chat: bool = False
    """True if prompts go through a chat template, though dialogues do not."""

    def formats(self, request: Request) -> bool:
        """Whether a chat template or a trained dialogue format writes the request's text."""
        dialogue_format = self.options.get("format")
        if request.is_answer:
            # A start token of one's own is a choice of plain text.
            has_own_start = request.start(self.options.get("start_token")) != AUTO_START
            return dialogue_format == "chat" or (self.asks_as_chat and not has_own_start)
        is_running_text = request.reading is not None and not request.reading.as_reply
        return dialogue_format is not None and request.context is not None and not is_running_text

    def start_before(self, request: Request) -> str | None:
        """What is put in front, with "" for nothing. None if the model has no start token, or a format decides."""
        if not self.start_tokens or self.formats(request):
            return None
        named = {AUTO_START: self.start_tokens["auto"], START_IF_NEEDED: self.start_tokens["sentence"], NO_START: ""}
        choice = request.start(self.options.get("start_token"))
        return named.get(choice, choice)


class Adapter(Protocol):
    @property
    def description(self) -> Description: ...

    def plan(self, requests: Sequence[Request]) -> Plan: ...


def require_finite(request: Request, values: Iterable[float]) -> None:
    if not all(map(math.isfinite, values)):
        raise RequestError(request, "the model's score is not finite; check its weights, or use float32")


def require_whole_texts(requests: Iterable[Request]) -> None:
    """For an adapter that reads a text in one piece, and sees no distribution behind its tokens."""
    readings = {request.reading for request in requests if request.reading}
    if any(how.word_boundary or how.entropy or how.top or (how.window, how.stride) != (None, None) for how in readings):
        raise ModelError(
            "This model reads a text whole, and gives only the probability of each token. Leave out the window, the "
            "stride, the word-boundary correction, entropy and --top, or use a causal checkpoint."
        )


def require_own_start(requests: Iterable[Request], users_choice: str | None) -> None:
    """For a causal model whose adapter or server decides what comes before a text."""
    for request in requests:
        if request.start(users_choice) not in (AUTO_START, START_IF_NEEDED):
            raise RequestError(
                request,
                f"the task sets `start_token: {request.start_token}`, and this model's adapter or server decides how "
                "its texts start; set it to auto, or remove it",
            )
