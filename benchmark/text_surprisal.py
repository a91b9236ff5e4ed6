"""Token and word surprisals of the user's own text."""

import re
import warnings
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from math import fsum
from typing import Any

from rejoinder.model_adapters import ModelError, Options, Request, RequestError, Score
from rejoinder.tasks import Ability

from .engine.cached_model import CachedModel


def surprisal(
    model: Any,
    text: str | Iterable[str],
    *,
    context: str | Iterable[str] = (),
    per: str = "word",
    dialogue: bool = False,
    tokenizer: Any = None,
    **options: Any,
) -> list[dict[str, Any]]:
    """Give the surprisal, in nats, of each word or token of your own text.

    Args:
        model: As for `evaluate`.
        text: A text, or several. Each is scored as a response, so its first word has a surprisal too.
        context: The turn, or the turns, that come before each text.
        per: `word` or `token`. A word is what stands between spaces, and its surprisal is the sum of its tokens'.
        dialogue: Whether each text is also a reply to the texts before it.
        tokenizer: The tokenizer of a loaded model.
        **options: As for `evaluate`.

    Returns:
        A row for each word or token, with the number of its `text`, its `position`, the `word` or `token` itself,
        its `start` and `end` in the text, and its `surprisal`.
    """
    if per not in ("word", "token"):
        raise ModelError(f"Surprisal is given per word or per token, not per '{per}'.")
    texts = _stripped(text)
    turns = _stripped(context)
    requests = [Request(own, context=turns + texts[:index] if dialogue else turns) for index, own in enumerate(texts)]
    cached = CachedModel(model, tokenizer, Options(**options), cache=False)
    if Ability.RESPONSE_TOKENS not in cached.abilities.gives:
        raise ModelError(f"A {cached.description.kind} model gives one score for a pair, and no surprisals.")
    try:
        scores = cached.score(requests)
    except RequestError as error:
        raise ModelError(f"Cannot score text {requests.index(error.request) + 1}: {error}.") from None
    unknown = sum(score.unknown_tokens for score in scores.values())
    if unknown:
        warnings.warn(f"{unknown} tokens are unknown to the tokenizer.", stacklevel=2)
    cut = sum(bool(score.truncated_tokens) for score in scores.values())
    if cut:
        warnings.warn(f"The oldest context of {cut} texts was cut to fit the model.", stacklevel=2)
    split = _words if per == "word" else _tokens
    return [
        {
            "text": number,
            "position": position,
            per: request.text[start:end],
            "start": start,
            "end": end,
            "surprisal": value,
        }
        for number, request in enumerate(requests, 1)
        for position, (start, end, value) in enumerate(split(request.text, scores[request]), 1)
    ]


def _stripped(given: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(text.strip() for text in ([given] if isinstance(given, str) else given))


def _tokens(text: str, score: Score) -> Iterator[tuple[int, int, float]]:
    return ((start, end, -logprob) for (start, end), logprob in zip(score.offsets, score.logprobs, strict=True))


def _words(text: str, score: Score) -> Iterator[tuple[int, int, float]]:
    words = [word.span() for word in re.finditer(r"\S+", text)]
    ends: Sequence[int] = [end for _, end in words]
    parts: list[list[float]] = [[] for _ in words]
    for _, end, value in _tokens(text, score):
        # A token of spaces alone goes with the word after it.
        parts[bisect_left(ends, end)].append(value)
    return ((start, end, fsum(values)) for (start, end), values in zip(words, parts, strict=True))
