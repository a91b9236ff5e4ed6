"""Dialogue formats with special tokens of their own: a chat template, or TurnGPT's turn token."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

import torch
from tokenizers import AddedToken
from torch import Tensor

from ...checkpoint import first_line
from ...interface import ModelError, Request, RequestError
from .encoding import Encoded, Encoder, Target

TURN_SHIFT = "<ts>"
SPEAKERS = ("<speaker1>", "<speaker2>")

# Noncharacters, which Unicode keeps for a program's internal use.
_BREAK, _ALIAS = "\ufdd0", "\ufdd1"
# Some templates write in today's date, which would change the scores overnight.
_TEMPLATE_DATE = date(2025, 1, 1)


class FormattedEncoder(Encoder, ABC):
    """Encodes responses after a prompt in which the format's special tokens count and the turns' own do not."""

    _before_response = ""

    def __init__(self, tokenizer: Any, *, limit: int) -> None:
        super().__init__(tokenizer, causal=True, limit=limit)
        self._tokenizer = tokenizer
        specials = {i: token for i, token in self.backend.get_added_tokens_decoder().items() if token.special}
        self._aliases = {token.content: f"{_ALIAS}{index}{_ALIAS}" for index, token in specials.items()}
        self._special = re.compile("|".join(map(re.escape, sorted(self._aliases, key=len, reverse=True))) or "$^")
        self.backend.add_tokens(
            [
                AddedToken(self._aliases[t.content], lstrip=t.lstrip, rstrip=t.rstrip, normalized=t.normalized)
                for t in specials.values()
            ]
        )
        self._real_id = {self.backend.token_to_id(self._aliases[t.content]): i for i, t in specials.items()}

    @abstractmethod
    def _prompt(self, turns: Sequence[str]) -> str: ...

    def encode(self, requests: Sequence[Request]) -> Iterator[Encoded]:
        plain = super().encode([request for request in requests if request.context is None])
        return (next(plain) if request.context is None else self._fitted(request) for request in requests)

    def dialogue_ids(self, turns: Sequence[str]) -> list[int]:
        return self._tokenized(turns, "")[0]

    def _tokenized(self, turns: Sequence[str], response: str) -> tuple[list[int], list[tuple[int, int]]]:
        """The ids of the whole, and the offsets of the response's tokens."""
        broken = [self._special.sub(lambda found: _BREAK.join(found[0]), turn) for turn in turns]
        prompt = self._special.sub(lambda found: self._aliases[found[0]], self._prompt(broken)).replace(_BREAK, "")
        prompt += self._before_response if response else ""
        encoding = self.backend.encode(prompt + response, add_special_tokens=False)
        shift, after = len(prompt), len(prompt) - len(self._before_response)
        offsets = [(max(0, start - shift), max(0, end - shift)) for start, end in encoding.offsets if end > after]
        return [self._real_id.get(token, token) for token in encoding.ids], offsets

    def _fitted(self, request: Request) -> Encoded:
        """The format's own opening has to stay, so the oldest words are cut before the prompt is made."""
        turns = list(request.context or ())
        ids, offsets = self._tokenized(turns, request.text)
        whole = len(ids)
        while (excess := len(ids) - self._limit) > 0:
            if not turns:
                raise RequestError(request, f"the response needs {len(ids)} tokens and the model reads {self._limit}")
            words = turns.pop(0).split(" ")[max(1, excess // 2) :]
            turns[:0] = [" ".join(words)] if words else []
            ids, offsets = self._tokenized(turns, request.text)
        if not request.text.strip() or not 0 < len(offsets) < len(ids):
            raise RequestError(request, "the text to score is empty for this tokenizer")
        unknown = self.backend.encode(" ".join([*turns, request.text]), add_special_tokens=False).ids.count(
            self._unknown
        )
        return Encoded(Target(tuple(ids), len(ids) - len(offsets), len(ids)), offsets, unknown, whole - len(ids))


class ChatEncoder(FormattedEncoder):
    """The response is the assistant's, and the turns before it alternate. The template alone decides on a BOS."""

    def __init__(self, tokenizer: Any, *, limit: int) -> None:
        if not tokenizer.chat_template:
            raise ModelError("This model's tokenizer has no chat template. Leave out --chat.")
        super().__init__(tokenizer, limit=limit)

    def _prompt(self, turns: Sequence[str]) -> str:
        # Templates expect the user to speak first.
        said = turns if len(turns) % 2 else ["", *turns]
        messages = [{"role": ("user", "assistant")[index % 2], "content": turn} for index, turn in enumerate(said)]
        try:
            return str(
                self._tokenizer.apply_chat_template(
                    messages, tokenize=False, add_generation_prompt=True, strftime_now=_TEMPLATE_DATE.strftime
                )
            )
        except Exception as error:  # A template may raise anything.
            raise ModelError(f"The chat template failed: {first_line(error)}. Leave out --chat.") from error


class TurnEncoder(FormattedEncoder):
    """BOS, then each turn after a space and closed by the turn token."""

    _before_response = " "

    def _prompt(self, turns: Sequence[str]) -> str:
        return str(self._tokenizer.bos_token) + "".join(f" {turn}{TURN_SHIFT}" for turn in turns)


def speaker_ids(ids: Tensor, tokenizer: Any, ancestors: Tensor | None = None) -> Tensor:
    """Each token's speaker, as a token whose embedding GPT-2 adds to its own. It changes after a turn token."""
    shifts = (ids == tokenizer.convert_tokens_to_ids(TURN_SHIFT)).long()
    so_far = shifts.cumsum(1) if ancestors is None else (ancestors * shifts[:, None, :]).sum(-1)
    return torch.tensor(tokenizer.convert_tokens_to_ids(list(SPEAKERS)))[(so_far - shifts) % 2]
