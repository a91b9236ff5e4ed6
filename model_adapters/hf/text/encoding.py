"""Turn a request into token ids, and find the tokens to score by their character offsets."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tokenizers import Regex, Tokenizer, models, pre_tokenizers

from ...interface import ModelError, Request, RequestError

_ENCODED_AT_ONCE = 1000


class Target(NamedTuple):
    """Token ids, of which those from `start` to `stop` are scored. Equal targets are computed once."""

    ids: tuple[int, ...]
    start: int
    stop: int
    hidden_until: tuple[int, ...] = ()
    """For a masked model, where the run of masks that begins at each scored token ends."""


class Encoded(NamedTuple):
    target: Target
    offsets: list[tuple[int, int]]
    unknown_tokens: int
    truncated_tokens: int


class Encoder:
    """Works on a copy of the tokenizer, so the caller's is left as it was."""

    def __init__(self, tokenizer: Any, *, causal: bool, limit: int, within_word: bool = False) -> None:
        self.backend = literal_backend(tokenizer)
        self._causal, self._limit, self._within_word = causal, limit, within_word
        self._bos: int | None = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        if self._bos is None:
            self._bos = tokenizer.cls_token_id
        self._unknown: int | None = tokenizer.unk_token_id

    def encode(self, requests: Sequence[Request]) -> Iterator[Encoded]:
        for first in range(0, len(requests), _ENCODED_AT_ONCE):
            chunk = requests[first : first + _ENCODED_AT_ONCE]
            encodings = self.backend.encode_batch([history(request) + request.text for request in chunk])
            yield from map(self._locate, chunk, encodings)

    def _locate(self, request: Request, encoding: Any) -> Encoded:
        ids, offsets = encoding.ids, encoding.offsets
        body = [position for position, added in enumerate(encoding.special_tokens_mask) if not added]
        shift = len(history(request))
        low, high = request.span or (0, len(request.text))
        # Spaces before a slot go with it, as they do in the vocabularies that fold them into the word.
        after = shift + len(request.text[:low].rstrip(" "))
        scored = [i for i in body if offsets[i][1] > after and (not request.span or offsets[i][0] < shift + high)]
        if not scored or not request.text[low:high].strip():
            raise RequestError(request, "the text to score is empty for this tokenizer")
        start, stop = scored[0], scored[-1] + 1
        unknown = sum(ids[position] == self._unknown for position in body)

        opening, closing = ids[: body[0]], ids[body[-1] + 1 :]
        before, following = ids[body[0] : start], ids[stop : body[-1] + 1]
        if request.span is None and request.context is None:
            before, following = [], []
            start, stop = (1, len(ids)) if self._causal else (body[0], body[-1] + 1)
            if self._causal:
                opening, closing = ids[:1], []
            if start == stop:
                raise RequestError(
                    request, "the sentence is one token long, and a sentence's first token is not scored"
                )
        elif self._causal:
            if self._bos is None:
                raise ModelError("The tokenizer has neither a BOS nor an EOS token to put in front. Give it one.")
            opening, following, closing = [self._bos], [], []

        length = len(opening) + len(before) + stop - start + len(following) + len(closing)
        excess = max(0, length - self._limit)
        if excess > (len(before) if request.context else 0):
            raise RequestError(
                request,
                f"the text needs {length - (len(before) if request.context else 0)} tokens and the model reads "
                f"{self._limit}; shorten it (only context turns are cut to fit)",
            )
        head = opening + before[excess:]
        moved = len(head) - start
        hidden = (
            () if self._causal else tuple(end + moved for end in self._hidden_until(request, encoding, start, stop))
        )
        return Encoded(
            Target((*head, *ids[start:stop], *following, *closing), start + moved, stop + moved, hidden),
            [(max(0, begin - shift), max(0, end - shift)) for begin, end in offsets[start:stop]],
            unknown,
            excess,
        )

    def _hidden_until(self, request: Request, encoding: Any, start: int, stop: int) -> list[int]:
        if request.span:
            return [stop] * (stop - start)
        ends = list(range(start + 1, stop + 1))
        if self._within_word:
            words = encoding.word_ids[start:stop]
            for index in reversed(range(len(ends) - 1)):
                if words[index] == words[index + 1]:
                    ends[index] = ends[index + 1]
        return ends


def history(request: Request) -> str:
    return "".join(f"{turn}\n" for turn in request.context or ())


def literal_backend(tokenizer: Any) -> Any:
    """A tokenizer that never pads or truncates, and reads `[MASK]` or `</s>` in a text as ordinary characters."""
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise ModelError(
            f"{type(tokenizer).__name__} gives no character offsets, which are needed to find the scored tokens. "
            "Save the model with a fast tokenizer (a tokenizer.json)."
        )
    copy = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    copy.no_padding()
    copy.no_truncation()
    copy.encode_special_tokens = True
    if isinstance(copy.model, models.BPE):
        copy.model.dropout = None
    specials = [token.content for token in copy.get_added_tokens_decoder().values() if token.special]
    if isinstance(copy.model, models.Unigram) and specials:
        # A unigram vocabulary holds the special tokens as pieces too, so they have to be broken up beforehand.
        first_characters = "|".join(f"{re.escape(text[0])}(?={re.escape(text[1:])})" for text in specials if text[1:])
        breaker = pre_tokenizers.Split(Regex(first_characters), "merged_with_previous")
        copy.pre_tokenizer = pre_tokenizers.Sequence([copy.pre_tokenizer, breaker] if copy.pre_tokenizer else [breaker])
    return copy
