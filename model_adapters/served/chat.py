"""Answers from a chat service: the probabilities of its likeliest first tokens, or else a sample of its replies."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from .client import OutOfTokens, Server
from .openings import listed_in, openings
from .prompt_length import LengthCheck
from .reasoning import Reasoning, answer_in
from .replies import Chat

V = TypeVar("V")

SHORT_REPLY = 16
REPLY_WITH_REASONING = 4096


@dataclass(frozen=True)
class Dialect:
    """What a service has been shown to accept, and to do."""

    limit_name: str = "max_tokens"
    settings: Mapping[str, float] = field(default_factory=dict)
    """They turn off whatever would reshape the model's distribution."""
    afresh: Mapping[str, bool] = field(default_factory=dict)
    """It keeps earlier prompts from changing the rounding, at a cost in speed."""
    reasoning: Reasoning = Reasoning.NONE
    listed: int = 0
    """How many first tokens it gives probabilities for."""
    draws_many: bool = False
    takes_temperature_0: bool = False

    @property
    def is_sampled(self) -> bool:
        """A reasoning model's first token is no answer."""
        return not self.listed or self.reasoning is not Reasoning.NONE

    def longest_reply(self, characters: int) -> int:
        """In tokens, with room for an answer of so many characters."""
        return SHORT_REPLY + characters // 2 if self.reasoning is Reasoning.NONE else REPLY_WITH_REASONING


class ChatService:
    def __init__(self, server: Server, system: str | None) -> None:
        self.dialect = Dialect()
        self._server = server
        self._opening = [] if system is None else [{"role": "system", "content": system}]
        self._lengths = LengthCheck(lambda prompt: self.ask(_counted, prompt, 1))

    def ask(self, read: Callable[[Chat], V], prompt: str, limit: int, **settings: Any) -> V:
        # At any other temperature, some services report probabilities that it has sharpened.
        settings = {"temperature": 1, self.dialect.limit_name: limit, **self.dialect.settings, **settings}
        if "seed" in settings:
            # A server with a fixed seed would draw the same reply each time.
            settings["seed"] = secrets.randbits(31)
        return self._server.chat(read, messages=[*self._opening, {"role": "user", "content": prompt}], **settings)

    def _ask_whole(self, read: Callable[[Chat], V], prompt: str, limit: int, **settings: Any) -> V:
        value, counted = self.ask(lambda reply: (read(reply), _counted(reply)), prompt, limit, **settings)
        self._lengths.require_whole(prompt, counted)
        return value

    def openings(self, prompt: str, goes_on: Callable[[str], bool], **settings: Any) -> dict[str, float]:
        settings = {"logprobs": True, "top_logprobs": self.dialect.listed, **settings}
        return openings(partial(self._ask_whole, lambda reply: listed_in(reply, goes_on), prompt, **settings), goes_on)

    def first_tokens(self, prompt: str, **settings: Any) -> dict[str, float]:
        return self.openings(prompt, lambda text: False, **settings)

    def likeliest_reply(self, prompt: str) -> str:
        settings = {"temperature": 0, **self.dialect.afresh}
        return self.ask(lambda reply: reply.choices[0].message.text, prompt, SHORT_REPLY, **settings)

    def sample(self, prompt: str, count: int, limit: int) -> list[str]:
        def answers(reply: Chat) -> list[str]:
            return [answer_in(choice, self.dialect.reasoning) for choice in reply.choices]

        drawn: list[str] = []
        while len(drawn) < count:
            wanted = count - len(drawn)
            # Some models refuse `n` even if it is 1.
            many = {"n": wanted} if self.dialect.draws_many and wanted > 1 else {}
            try:
                drawn += self._ask_whole(answers, prompt, limit, **many)[:wanted]
            except OutOfTokens:
                drawn.append("")
        return drawn


def _counted(reply: Chat) -> int:
    return reply.usage.prompt_tokens
