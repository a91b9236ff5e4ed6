"""Turn a request into token ids, and say which of them are scored."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tokenizers import Regex, Tokenizer, models, pre_tokenizers

from ...interface import Flaws, RequestError
from ...requests import Request, Score
from ...spans import Located, locate, offsets_within, plain_text
from ...words import share_out, words_of
from .python_tokenizer import PythonTokenizer
from .start_tokens import labelled_start
from .vocabulary import Vocabulary

_ENCODED_AT_ONCE = 1000
EMPTY = "the text to score is empty for this tokenizer"


class Target(NamedTuple):
    """Token ids, of which those from `start` to `stop` are scored. Equal targets are computed once.

    With `stop` one past the end, a causal model's prediction after the last token is read too.
    """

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
    straddling_tokens: int = 0

    @property
    def flaws(self) -> Flaws:
        return Flaws(self.unknown_tokens, self.truncated_tokens, self.straddling_tokens)

    def score(self, logprobs: Sequence[float]) -> Score:
        return Score(logprobs, self.offsets, self.unknown_tokens, self.truncated_tokens, None, self.straddling_tokens)


class Encoder:
    """Works on a copy of the tokenizer, so the caller's is left as it was."""

    def __init__(self, tokenizer: Any, *, causal: bool, limit: int, pll: str | None = None) -> None:
        self.backend = literal_backend(tokenizer)
        self.vocabulary = Vocabulary(self.backend, tokenizer.unk_token_id)
        self.start = labelled_start(tokenizer, self.backend)
        self.limit, self.is_causal, self._pll = limit, causal, pll
        self.users_start: str | None = None

    def choose_start(self, choice: str | None) -> None:
        """It goes before that of any request. One that the tokenizer cannot write is refused at once."""
        self.users_start = choice
        self.opening(Request(""))

    def opening(self, request: Request) -> tuple[int, ...]:
        """The tokens before the request's own."""
        if not self.is_causal:
            return self.start.sentence
        return self.start.ids(request.start(self.users_start), self.vocabulary)

    def pll_of(self, request: Request) -> str:
        """A word's later pieces would give away its first, so they are masked too where words are asked for."""
        return self._pll or ("within_word_l2r" if request.reading and request.reading.of_words else "original")

    def encode(self, requests: Sequence[Request]) -> Iterator[Encoded]:
        for request, encoded in zip(requests, self.encode_plain(requests), strict=True):
            if self.is_causal and encoded.target.start == 0:
                raise RequestError(
                    request,
                    "its first token has to be scored, and without a start token nothing predicts it; set one with "
                    "--start-token or the task's `start_token` (a relative score reads the response by itself too)",
                )
            yield encoded

    def encode_plain(self, requests: Sequence[Request]) -> Iterator[Encoded]:
        """In no dialogue format, and whether or not anything predicts the first token."""
        for first in range(0, len(requests), _ENCODED_AT_ONCE):
            chunk = requests[first : first + _ENCODED_AT_ONCE]
            encodings = self.vocabulary.encode([plain_text(request).text for request in chunk], framed=True)
            yield from map(self._encoded, chunk, encodings)

    def _encoded(self, request: Request, encoding: Any) -> Encoded:
        text, shift, low, high = plain_text(request)
        own = [position for position, added in enumerate(encoding.special_tokens_mask) if not added]
        if not own:
            raise RequestError(request, EMPTY)
        framed, first, end = encoding.ids, own[0], own[-1] + 1
        opening, ids, closing = framed[:first], framed[first:end], framed[end:]
        offsets = self.vocabulary.offsets(text, encoding, framed=True)[first:end]
        start, stop, straddling = self._scored(
            request, locate(text, low, high, offsets, self.vocabulary.is_space), len(offsets)
        )
        before, following = ids[:start], ids[stop:] + closing
        if self.is_causal:
            opening = list(self.opening(request))
            following = []

        excess = self._excess(request, len(opening) + stop + len(following), len(before))
        head = opening + before[excess:]
        own_offsets = offsets_within(request.text, offsets[start:stop], shift)
        hidden_until = tuple(len(head) + count for count in self._hidden_until(request, own_offsets))
        target = Target((*head, *ids[start:stop], *following), len(head), len(head) + stop - start, hidden_until)
        return Encoded(target, own_offsets, self.vocabulary.unknown_tokens(text, ids), excess, straddling)

    def _scored(self, request: Request, located: Located | None, length: int) -> Located:
        if located is None:
            raise RequestError(request, EMPTY)
        if not (self.is_causal and request.is_sentence) or self.opening(request):
            return located
        if length == 1:
            raise RequestError(
                request,
                "the sentence is one token long, and a sentence's first token is not scored without a start token; "
                "set one with --start-token auto",
            )
        return located._replace(start=1)

    def _excess(self, request: Request, length: int, tokens_before: int) -> int:
        """How many of the context's oldest tokens have to go."""
        needed = length - tokens_before if request.context else length
        if needed > self.limit:
            raise RequestError(
                request,
                f"the text needs {needed} tokens and the model reads {self.limit}; shorten it (only context turns "
                "are cut to fit)",
            )
        return max(0, length - self.limit)

    def _hidden_until(self, request: Request, offsets: Sequence[tuple[int, int]]) -> list[int]:
        """As in a `Target`, but counted from the first scored token."""
        if self.is_causal:
            return []
        if request.span:
            return [len(offsets)] * len(offsets)
        if self.pll_of(request) == "within_word_l2r":
            words = share_out(request.words, offsets) if request.words else words_of(request.text, offsets)
            return [word.tokens[-1] + 1 for word in words for _ in word.tokens]
        return list(range(1, len(offsets) + 1))


def literal_backend(tokenizer: Any) -> Any:
    """A tokenizer that never pads or truncates, and reads `[MASK]` or `</s>` in a text as ordinary characters."""
    if not hasattr(tokenizer, "backend_tokenizer"):
        return PythonTokenizer(tokenizer)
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
