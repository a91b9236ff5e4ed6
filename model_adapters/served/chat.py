"""Answers from a chat service: the probabilities of its likeliest first tokens, or else a sample of its replies."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from .alignment import as_text
from .client import Declined, Server, Unusable
from .replies import NOT_COMPUTED, Chat, Message

_LIST_LENGTHS = (20, 5)
_SHORT_REPLY = 16
_REPLY_THAT_SHOWS_REASONING = 1024
_REPLY_WITH_REASONING = 4096
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_PROBE = "Which is an animal? Answer with the number of one option.\n1) A chair\n2) A horse\nAnswer:"
# A template may open the block itself, so that a reply holds only its end.
_REASONING = re.compile(r"\A.*</think>|\A\s*<think>.*", re.DOTALL)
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
        name = self._limit_name()
        if self._reasons_first(name):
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

    def _limit_name(self) -> str:
        """Newer services refuse the older name, and older servers ignore the newer one."""
        older, newer = _LIMIT_NAMES
        try:
            self._replies(_PROBE, {older: _SHORT_REPLY})
        except Declined as error:
            if error.may_pass:
                raise
            return newer
        return older

    def _reasons_first(self, limit_name: str) -> bool:
        """If so, its first token is no answer."""

        def probed(limit: int) -> Message:
            settings = {"messages": self._messages(_PROBE), "temperature": 1, limit_name: limit}
            return self._server.chat(lambda reply: reply.choices[0].message, **settings)

        message = probed(_SHORT_REPLY)
        text = message.content or ""
        if message.reasoning or message.reasoning_content or not text.strip() or _REASONING.match(text):
            return True
        if label_in(text, ("1", "2")):
            return False
        try:
            return "</think>" in (probed(_REPLY_THAT_SHOWS_REASONING).content or "")
        except Declined:
            return False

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
    opening = re.sub(r"\A\W*answer\s*:", "", reply.replace("\u2212", "-"), flags=re.IGNORECASE)
    first, *later = opening.strip().split("\n")
    label = _label_opening(first, labels)
    # A reply that lists the options again has not chosen the first.
    if any(_label_opening(line, labels) not in (None, label) for line in later):
        return None
    return label


def _label_opening(line: str, labels: Sequence[str]) -> str | None:
    line = _without_markup(line)
    for label in sorted(labels, key=len, reverse=True):
        found = re.match(rf"{_spelling(label)}[*\"']*(\s*\Z|\)|[.:!](?! ?\d)|,(?!\d)(?P<rest>.*))", line)
        if found:
            others = [_spelling(other) for other in labels if other != label]
            names_another = any(re.search(rf"(?<!\w){other}(?!\w)", found["rest"] or "") for other in others)
            return None if names_another else label
    return None


def _without_markup(text: str) -> str:
    """A minus sign before a digit is no bullet."""
    return re.sub(r"\A(?:(?!-\d)\W)+", "", text)


def _spelling(label: str) -> str:
    """As a pattern. Case counts only in a single letter, since "a" is a word."""
    bare = re.sub(r"\W+\Z", "", _without_markup(label.replace("\u2212", "-"))) or label
    return f"(?i:{re.escape(bare)})" if len(bare) > 1 else re.escape(bare)
