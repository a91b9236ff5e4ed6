"""Model input for a context and a response that are read as two texts."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ...interface import RequestError
from ...requests import Request
from .encoding import literal_backend
from .vocabulary import Vocabulary


class Input(NamedTuple):
    ids: tuple[int, ...]
    segments: tuple[int, ...]
    truncated_tokens: int = 0


class PairEncoder:
    """Turns are joined by a space or, with a `turn_token`, each closed by it. The oldest context is cut to fit."""

    def __init__(
        self,
        tokenizer: Any,
        limit: int,
        turn_token: str | None = None,
        *,
        context_turns: int = 0,
        context_tokens: int | None = None,
    ) -> None:
        self._context_turns, self._context_tokens = context_turns, context_tokens or limit
        self.backend, self._limit = literal_backend(tokenizer), limit
        self._turn_id = tokenizer.convert_tokens_to_ids(turn_token) if turn_token else None
        self.vocabulary = Vocabulary(self.backend, tokenizer.unk_token_id)
        self.ids = lru_cache(maxsize=200_000)(self._ids)
        self._frames = {1: self._frame("a"), 2: self._frame("a", "a")}

    def _ids(self, text: str) -> tuple[int, ...]:
        return tuple(self.vocabulary.encode([text], framed=False)[0].ids)

    def _frame(self, *texts: str) -> list[tuple[int | None, int, int]]:
        """The tokenizer's layout: for each special token None, its id and segment; for each text, its index."""
        encoding = self.backend.encode(*texts)
        frame: list[tuple[int | None, int, int]] = []
        for part in zip(encoding.sequence_ids, encoding.ids, encoding.type_ids, strict=True):
            if part[0] is None or not frame or frame[-1][0] != part[0]:
                frame.append(part)
        return frame

    def context(self, turns: Sequence[str]) -> tuple[int, ...]:
        turns = turns[-self._context_turns :]
        if self._turn_id is None:
            return self.ids(" ".join(turns))
        return tuple(token for turn in turns for token in (*self.ids(turn), self._turn_id))

    def unknown_tokens(self, request: Request) -> int:
        turns = request.context or ()
        text = " ".join([*turns[-self._context_turns :], request.text])
        return self.vocabulary.unknown_tokens(text, self.context(turns) + self.ids(request.text))

    def joint(self, request: Request, *, separator: bool = True) -> Input:
        context, response = self.context(request.context or ()), self.response(request, 1 + separator)
        excess = max(0, len(context) - min(self._context_tokens, self._room(1 + separator) - len(response)))
        parts = [context[excess:], response] if separator else [context[excess:] + response]
        return self._framed(parts, excess)

    def context_alone(self, request: Request) -> Input:
        context = self.context(request.context or ())
        excess = max(0, len(context) - min(self._context_tokens, self._room(1)))
        return self._framed([context[excess:]], excess)

    def response_alone(self, request: Request) -> Input:
        return self._framed([self.response(request, 1)], 0)

    def response_cut_to_fit(self, request: Request) -> Input:
        """Its beginning, which is what sentence-transformers makes an embedding of."""
        ids = self._own_ids(request)
        return self._framed([ids[: self._room(1)]], max(0, len(ids) - self._room(1)))

    def _room(self, texts: int) -> int:
        return self._limit - (len(self._frames[texts]) - texts)

    def response(self, request: Request, texts: int) -> tuple[int, ...]:
        """The response's own ids, which have to fit into an input of so many `texts`."""
        ids = self._own_ids(request)
        if len(ids) > self._room(texts):
            raise RequestError(request, f"the response has {len(ids)} tokens and the model reads {self._room(texts)}")
        return ids

    def _own_ids(self, request: Request) -> tuple[int, ...]:
        ids = self.ids(request.text)
        if not ids or not request.text.strip():
            raise RequestError(request, "the text to score is empty for this tokenizer")
        return ids

    def _framed(self, parts: Sequence[tuple[int, ...]], truncated: int) -> Input:
        pieces = [
            ((token,) if text is None else parts[text], segment) for text, token, segment in self._frames[len(parts)]
        ]
        ids = tuple(token for piece, _ in pieces for token in piece)
        return Input(ids, tuple(segment for piece, segment in pieces for _ in piece), truncated)
