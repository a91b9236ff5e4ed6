"""The log-probabilities of a text's own tokens, from a server that echoes its prompt."""

from functools import cache
from typing import Any, NamedTuple

from .alignment import Span, offsets_in
from .client import Server, Unusable
from .replies import NOT_COMPUTED, Completion

# To llama-cpp-python, a limit of 0 tokens is no limit.
_ONE_TOKEN: dict[str, Any] = {"max_tokens": 1, "temperature": 0, "logprobs": 1}
_FORCING_BIAS = 100


class Start(NamedTuple):
    """What is sent in front of a text, and what the server has been shown to do with it."""

    text: str
    echoed: int = 0
    """How many of the reply's tokens come before the text's own."""
    forces_first: bool = False
    """True if the reply leaves out the first token's log-probability, and `Echo.forced` gives it."""


class Echoed(NamedTuple):
    tokens: list[str]
    logprobs: list[float | None]
    """Only the first can be None."""
    offsets: list[Span]


class NextToken(NamedTuple):
    token: str
    logprob: float
    prompt_tokens: int
    """0 if the server does not say."""


class Echo:
    def __init__(self, server: Server) -> None:
        self._server = server
        self.forced = cache(self._forced)

    def read(self, start: Start, text: str) -> Echoed:
        def own_tokens(reply: Completion) -> Echoed:
            listed = reply.choices[0].logprobs
            offsets = offsets_in(text, listed.tokens[start.echoed :], reply.usage.completion_tokens)
            own = slice(start.echoed, start.echoed + len(offsets))
            logprobs = [_computed(value, place) for place, value in enumerate(listed.token_logprobs)][own]
            if None in logprobs[1:]:
                raise Unusable("a token has no log-probability")
            return Echoed(listed.tokens[own], logprobs, offsets)

        return self._server.complete(own_tokens, prompt=start.text + text, echo=True, **_ONE_TOKEN)

    def opening(self, start: str, text: str) -> list[str]:
        """The tokens that the server echoes in front of a text, which begins with a plain word."""

        def tokens_before(reply: Completion) -> list[str]:
            tokens = reply.choices[0].logprobs.tokens
            for count in reversed(range(len(tokens))):
                try:
                    offsets_in(text, tokens[count:], reply.usage.completion_tokens)
                except Unusable:
                    continue
                return tokens[:count]
            raise Unusable("it does not hold the prompt's tokens")

        return self._server.complete(tokens_before, prompt=start + text, echo=True, **_ONE_TOKEN)

    def next_token(self, prompt: str, **settings: Any) -> NextToken:
        """The likeliest, as the server writes it. It is "" if the model ends the text."""

        def written(reply: Completion) -> NextToken:
            listed = reply.choices[0].logprobs
            if not listed.tokens or listed.token_logprobs[0] is None:
                return NextToken("", 0.0, reply.usage.prompt_tokens)
            return NextToken(listed.tokens[0], listed.token_logprobs[0], reply.usage.prompt_tokens)

        return self._server.complete(written, prompt=prompt, **_ONE_TOKEN, **settings)

    def length(self, prompt: str) -> int:
        """In tokens. The server's own count is better than its echo, which may leave out a start token."""

        def echoed(reply: Completion) -> int:
            return len(reply.choices[0].logprobs.tokens)

        counted = self.next_token(prompt).prompt_tokens
        return counted or self._server.complete(echoed, prompt=prompt, echo=True, **_ONE_TOKEN)

    def _forced(self, prompt: str, token: str) -> float | None:
        """llama-cpp-python can be made to write a token, and reports its probability without the bias."""
        written = self.next_token(prompt, logit_bias={token: _FORCING_BIAS}, logit_bias_type="tokens")
        return written.logprob if token and written.token == token else None


def _computed(value: float | None, place: int) -> float | None:
    """Some servers write 0 for a first token, which nothing predicts."""
    return None if value is None or value <= NOT_COMPUTED or (place == 0 and value == 0) else value
