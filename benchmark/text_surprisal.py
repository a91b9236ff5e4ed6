"""Token and word surprisals of the user's own text."""

import re
import warnings
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from math import fsum
from typing import Any

from rejoinder.model_adapters import ModelError, Options, Request, RequestError, Score

from .scorer import Scorer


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
    """A row for each word or token (`per`) of each text, with its surprisal in nats.

    Each text is scored as a response to the turns in `context` and, if `dialogue`, to the texts before it. A word is
    what stands between spaces, and its surprisal is the sum of its tokens'.
    `model` and `options` are as for `evaluate`.
    """
    if per not in ("word", "token"):
        raise ModelError(f"Surprisal is given per word or per token, not per '{per}'.")
    texts, turns = (
        tuple(part.strip() for part in ([given] if isinstance(given, str) else given)) for given in (text, context)
    )
    requests = [Request(own, None, turns + texts[: index * dialogue]) for index, own in enumerate(texts)]
    scorer = Scorer(model, tokenizer, Options(**options), cache=False)
    if not scorer.description.scores_tokens:
        raise ModelError(f"A {scorer.description.kind} model gives one score for a pair, and no surprisals.")
    try:
        scores = scorer.score(requests)
    except RequestError as error:
        raise ModelError(f"Cannot score text {requests.index(error.request) + 1}: {error}.") from None
    if unknown := sum(score.unknown_tokens for score in scores.values()):
        warnings.warn(f"{unknown} tokens are unknown to the tokenizer.", stacklevel=2)
    if cut := sum(bool(score.truncated_tokens) for score in scores.values()):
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
