"""The tokens of a prompt and an answer, as they would stand if the model had written the answer itself."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from ...interface import RequestError
from ...requests import Request
from ...spans import answer_text
from .encoding import EMPTY, Encoded, Encoder, Target
from .formats import ChatEncoder


def too_long(request: Request, needed: int, limit: int) -> RequestError:
    """A prompt is never cut, since it would lose its instructions."""
    return RequestError(request, f"the prompt needs {needed} tokens and the model reads {limit}; shorten it")


def encode_answers(encoder: Encoder, requests: Sequence[Request]) -> Iterator[Encoded]:
    if isinstance(encoder, ChatEncoder):
        for request, encoded in zip(requests, encoder.encode(requests), strict=True):
            if encoded.truncated_tokens:
                raise too_long(request, len(encoded.target.ids) + encoded.truncated_tokens, encoder.limit)
            yield encoded
        return

    @lru_cache(maxsize=64)
    def ids_of(text: str) -> tuple[int, ...]:
        return tuple(encoder.vocabulary.encode([text], framed=False)[0].ids)

    def ids_after(before: str, text: str) -> tuple[int, ...]:
        """Empty if a token spans the join."""
        known, whole = ids_of(before), ids_of(before + text)
        return whole[len(known) :] if whole[: len(known)] == known else ()

    for request in requests:
        (prompt,) = request.context or ("",)
        answer = answer_text(prompt, request.text)
        # The prompt's own tokens stay even where the answer would merge with its last, such as a final space.
        own = ids_after(prompt, answer) or ids_after("\n", answer)
        if not own or not ids_of(prompt):
            raise RequestError(request, EMPTY)
        ids = encoder.opening(request) + ids_of(prompt) + own
        if len(ids) > encoder.limit:
            raise too_long(request, len(ids), encoder.limit)
        unknown = encoder.vocabulary.unknown_tokens(prompt + answer, ids_of(prompt) + own)
        yield Encoded(Target(ids, len(ids) - len(own), len(ids)), [(0, len(request.text))] * len(own), unknown, 0)
