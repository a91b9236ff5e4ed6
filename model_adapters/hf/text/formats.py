"""Dialogue formats with special tokens of their own: a chat template, or TurnGPT's turn token."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from tokenizers import AddedToken
from torch import Tensor

from ...interface import RequestError
from ...requests import AUTO_START, Request
from ...spans import locate, offsets_within
from .chat_template import ChatTemplate, Unwritable, Written
from .encoding import EMPTY, Encoded, Encoder, Target

TURN_SHIFT = "<ts>"
SPEAKERS = ("<speaker1>", "<speaker2>")

# Noncharacters, which Unicode keeps for a program's internal use.
_BREAK, _ALIAS = "\ufdd0", "\ufdd1"
_NONCHARACTER = re.compile("[\ufdd0-\ufdef]")
_ANY_ALIAS = re.compile(f"{_ALIAS}[0-9]+{_ALIAS}")


class FormattedEncoder(Encoder, ABC):
    """Encodes responses within a text in which the format's special tokens count and the turns' own do not."""

    def __init__(self, tokenizer: Any, *, limit: int) -> None:
        super().__init__(tokenizer, causal=True, limit=limit)
        self._tokenizer = tokenizer
        specials = {i: token for i, token in self.backend.get_added_tokens_decoder().items() if token.special}
        self._aliases = {token.content: f"{_ALIAS}{index}{_ALIAS}" for index, token in specials.items()}
        self._special = re.compile("|".join(map(re.escape, sorted(self._aliases, key=len, reverse=True))) or "(?!)")
        self.backend.add_tokens(
            [
                AddedToken(self._aliases[t.content], lstrip=t.lstrip, rstrip=t.rstrip, normalized=t.normalized)
                for t in specials.values()
            ]
        )
        self._real_id = {self.backend.token_to_id(self._aliases[t.content]): i for i, t in specials.items()}

    @abstractmethod
    def _write(self, turns: Sequence[str], response: str) -> Written: ...

    def encode(self, requests: Sequence[Request]) -> Iterator[Encoded]:
        plain = super().encode([request for request in requests if request.context is None])
        return (next(plain) if request.context is None else self._fitted(request) for request in requests)

    def _as_text(self, said: str) -> str:
        """Break up whatever looks like a special token, until the format's own have been found."""
        return self._special.sub(lambda found: _BREAK.join(found[0]), said)

    def _aliased(self, written: str) -> str:
        return self._special.sub(lambda found: self._aliases[found[0]], written).replace(_BREAK, "")

    def _real_ids(self, ids: Sequence[int]) -> list[int]:
        return [self._real_id.get(token, token) for token in ids]

    def _fitted(self, request: Request) -> Encoded:
        """The format's own opening has to stay, so the oldest words are cut before the text is written."""
        turns = list(request.context or ())
        if request.start(self.users_start) != AUTO_START:
            raise RequestError(
                request, "this dialogue format has an opening of its own; leave the start token unset, or give auto"
            )
        if any(map(_NONCHARACTER.search, [*turns, request.text])):
            raise RequestError(request, "it holds a Unicode noncharacter (U+FDD0 to U+FDEF); remove that")
        encoded = self._in_place(request, turns)
        whole = length = len(encoded.target.ids)
        while length > self.limit:
            if not turns:
                raise RequestError(request, f"the response needs {length} tokens and the model reads {self.limit}")
            words = turns.pop(0).split(" ")[max(1, (length - self.limit) // 2) :]
            if words:
                turns.insert(0, " ".join(words))
            encoded = self._in_place(request, turns)
            length = len(encoded.target.ids)
        return encoded._replace(truncated_tokens=whole - length)

    def _in_place(self, request: Request, turns: Sequence[str]) -> Encoded:
        try:
            written = self._write([self._as_text(turn) for turn in turns], self._as_text(request.text))
        except Unwritable as error:
            raise RequestError(request, f"{error}; change the item, or give --no-chat") from error
        before, reply = self._aliased(written.before), written.reply.replace(_BREAK, "")
        text, low, high = before + reply + self._aliased(written.after), len(before), len(before + reply)
        (encoding,) = self.vocabulary.encode([text], framed=False)
        offsets = self.vocabulary.offsets(text, encoding, framed=False)
        located = locate(text, low, high, offsets, self.vocabulary.is_space)
        if located is None:
            raise RequestError(request, EMPTY)
        start, stop, straddling = located
        ids = encoding.ids[:stop]
        return Encoded(
            Target(tuple(self._real_ids(ids)), start, stop),
            offsets_within(request.text, offsets[start:stop], low - request.text.index(reply)),
            self.vocabulary.unknown_tokens(_ANY_ALIAS.sub("", text[:high]), ids),
            0,
            straddling,
        )


class ChatEncoder(FormattedEncoder):
    """The response stands where the template puts a finished reply. The template alone decides on a BOS."""

    def __init__(self, tokenizer: Any, *, limit: int, system: str | None = None) -> None:
        super().__init__(tokenizer, limit=limit)
        self._template = ChatTemplate(tokenizer, None if system is None else self._as_text(system))

    def _write(self, turns: Sequence[str], response: str) -> Written:
        return self._template.write(turns, response)


class TurnEncoder(FormattedEncoder):
    """BOS, then each turn after a space and closed by the turn token."""

    def dialogue_ids(self, turns: Sequence[str]) -> list[int]:
        text = self._aliased(self._dialogue([self._as_text(turn) for turn in turns]))
        return self._real_ids(self.backend.encode(text, add_special_tokens=False).ids)

    def _write(self, turns: Sequence[str], response: str) -> Written:
        return Written(self._dialogue(turns) + " ", response, "")

    def _dialogue(self, turns: Sequence[str]) -> str:
        return str(self._tokenizer.bos_token) + "".join(f" {turn}{TURN_SHIFT}" for turn in turns)


def speaker_ids(ids: Tensor, tokenizer: Any, ancestors: Tensor | None = None) -> Tensor:
    """Each token's speaker, as a token whose embedding GPT-2 adds to its own. It changes after a turn token."""
    shifts = (ids == tokenizer.convert_tokens_to_ids(TURN_SHIFT)).long()
    so_far = shifts.cumsum(1) if ancestors is None else (ancestors * shifts[:, None, :]).sum(-1)
    return torch.tensor(tokenizer.convert_tokens_to_ids(list(SPEAKERS)))[(so_far - shifts) % 2]
