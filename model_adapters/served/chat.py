"""Answers from a chat service: the probabilities of its likeliest first tokens, or else a sample of its replies."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from .alignment import as_text
from .client import Declined, Server, Unusable
from .replies import NOT_COMPUTED, Chat

_LIST_LENGTHS = (20, 5)
_SHORT_REPLY = 16
_REPLY_WITH_REASONING = 4096
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_PROBE = "Which is an animal? Answer with the number of one option.\n1) A chair\n2) A horse\nAnswer:"
_REASONING = re.compile(r"\A\s*<think>.*?(</think>|\Z)", re.DOTALL)
_OPENS_A_BLOCK = re.compile(r"<[^<>\s]+>|\[THINK\]")


class Dialect(NamedTuple):
    """What a service has been shown to accept."""

    limit: dict[str, int]
    """The setting that ends a reply."""
    listed: int
    """How many first tokens it gives probabilities for. 0 if its answers have to be sampled."""
    draws_many: bool = False


class ChatService:
    def __init__(self, server: Server, system: str | None) -> None:
        """Raises `Declined` if the server holds no chat."""
        self._server = server
        self._opening = [] if system is None else [{"role": "system", "content": system}]
        self.dialect = self._found_dialect()

    def first_tokens(self, prompt: str) -> dict[str, float]:
        """The probability of each listed token. Those that differ only in their spaces count as one."""
        return self._first_tokens(prompt, self.dialect)

    def sample(self, prompt: str, count: int) -> list[str]:
        replies: list[str] = []
        while len(replies) < count:
            wanted = count - len(replies)
            # Some models refuse `n` even if it is 1.
            many = {"n": wanted} if self.dialect.draws_many and wanted > 1 else {}
            replies += self._replies(prompt, self.dialect.limit | many)[:wanted]
        return replies

    def _messages(self, prompt: str) -> list[dict[str, str]]:
        return [*self._opening, {"role": "user", "content": prompt}]

    def _replies(self, prompt: str, settings: dict[str, Any]) -> list[str]:
        def texts(reply: Chat) -> list[str]:
            return [_REASONING.sub("", choice.message.content or "") for choice in reply.choices]

        return self._server.chat(texts, messages=self._messages(prompt), temperature=1, **settings)

    def _first_tokens(self, prompt: str, dialect: Dialect) -> dict[str, float]:
        # At any other temperature, some services report probabilities that it has sharpened.
        settings = {"logprobs": True, "top_logprobs": dialect.listed, "temperature": 1} | dict.fromkeys(
            dialect.limit, 1
        )
        return self._server.chat(_listed_tokens, messages=self._messages(prompt), **settings)

    def _found_dialect(self) -> Dialect:
        name, reply = self._limit_name()
        if not reply.strip():
            # It thinks before it answers, so its first token is no answer.
            return self._sampling({name: _REPLY_WITH_REASONING})
        for length in _LIST_LENGTHS:
            dialect = Dialect({name: _SHORT_REPLY}, length)
            try:
                listed = self._first_tokens(_PROBE, dialect)
            except Declined:
                continue
            likeliest = max(listed, key=listed.__getitem__)
            # A server that lists only the token that it drew gives it all the probability.
            if len(listed) > 1 and not _OPENS_A_BLOCK.fullmatch(likeliest):
                return dialect
        return self._sampling({name: _SHORT_REPLY})

    def _limit_name(self) -> tuple[str, str]:
        """Newer services refuse the older name, and older servers ignore the newer one."""
        older, newer = _LIMIT_NAMES
        try:
            return older, self._replies(_PROBE, {older: _SHORT_REPLY})[0]
        except Declined as error:
            if error.may_pass:
                raise
        return newer, self._replies(_PROBE, {newer: _SHORT_REPLY})[0]

    def _sampling(self, limit: dict[str, int]) -> Dialect:
        try:
            return Dialect(limit, 0, draws_many=len(self._replies(_PROBE, limit | {"n": 2})) == 2)
        except Declined:
            return Dialect(limit, 0)


def _listed_tokens(reply: Chat) -> dict[str, float]:
    positions = reply.choices[0].logprobs
    if not positions or not positions.content:
        raise Unusable("it has no log-probabilities")
    probabilities: dict[str, float] = {}
    for listed in positions.content[0].top_logprobs:
        if listed.logprob > NOT_COMPUTED:
            token = as_text(listed.token).strip()
            probabilities[token] = probabilities.get(token, 0) + math.exp(listed.logprob)
    if not 0 < sum(probabilities.values()) <= 1.02:
        raise Unusable("its first token's probabilities are no distribution")
    return probabilities


def label_in(reply: str, labels: Sequence[str]) -> str | None:
    """The label that a reply opens with and stops after. "2" and "**2)** A horse" fit; "1 or 2" and "A cat" do not."""
    opening = re.sub(r"\A\W*(answer\s*:\W*)?", "", reply, flags=re.IGNORECASE)
    first, *later = opening.split("\n")
    label = _label_opening(first, labels)
    # A reply that lists the options again has not chosen the first.
    if any(_label_opening(line, labels) not in (None, label) for line in later):
        return None
    return label


def _label_opening(line: str, labels: Sequence[str]) -> str | None:
    for label in sorted(labels, key=len, reverse=True):
        bare = re.escape(re.sub(r"\A\W+|\W+\Z", "", label) or label)
        if re.match(rf"\W*{bare}[*\"']*(\s*\Z|\)|[.,:!](?! ?\d))", line, re.IGNORECASE):
            return label
    return None
