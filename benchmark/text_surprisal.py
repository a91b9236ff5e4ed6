"""Token and word surprisals of the user's own text."""

import warnings
from collections.abc import Iterable, Iterator
from math import fsum, nan
from typing import Any

from rejoinder.model_adapters import ModelError, Options, Request, RequestError, Score, is_unspaced, words_of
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
            Words that share a token share a row, and in a script without spaces each token has a row.
        dialogue: Whether each text is also a reply to the texts before it.
        tokenizer: The tokenizer of a loaded model.
        **options: As for `evaluate`.

    Returns:
        A row for each word or token, with the number of its `text`, its `position`, the `word` or `token` itself,
        its `start` and `end` in the text, and its `surprisal`. That is NaN for a word that the tokenizer drops.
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
    for message in _flags(scores, per):
        warnings.warn(message, stacklevel=2)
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
    for word in words_of(text, score.offsets):
        value = -fsum(score.logprobs[index] for index in word.tokens) if word.tokens else nan
        yield word.start, word.end, value


def _flags(scores: dict[Request, Score], per: str) -> Iterator[str]:
    unknown = sum(score.unknown_tokens for score in scores.values())
    if unknown:
        yield f"{unknown} tokens are unknown to the tokenizer, or are characters that it drops."
    cut = sum(bool(score.truncated_tokens) for score in scores.values())
    if cut:
        yield f"The oldest context of {cut} texts was cut to fit the model."
    straddled = [request.text for request, score in scores.items() if score.straddling_tokens]
    if straddled:
        yield (
            f"In {len(straddled)} texts, such as {straddled[0]!r}, a scored token also holds characters from outside "
            "the text, such as the line break after the context. Its surprisal includes theirs."
        )
    if per == "word":
        yield from _word_flags(scores)


def _word_flags(scores: dict[Request, Score]) -> Iterator[str]:
    rows = [
        request.text[word.start : word.end]
        for request, score in scores.items()
        for word in words_of(request.text, score.offsets)
    ]
    joined = [row for row in rows if len(row.split()) > 1]
    if joined:
        yield f"{len(joined)} rows, such as {joined[0]!r}, hold several words, because one token reaches across them."
    if any(is_unspaced(character) for row in rows for character in row):
        yield (
            "Some of the text is in a script that puts no spaces between words, so its rows are tokens, not words. "
            "Add them up by `start` and `end` for words of your own."
        )
