"""Token and word surprisals of the user's own text."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from math import fsum, isnan, log, nan
from typing import Any

from rejoinder.model_adapters import (
    ModelError,
    ReadingOptions,
    Request,
    RequestError,
    Score,
    Word,
    is_unspaced,
    words_of,
)

from .engine.cached_model import model_for_surprisal


def surprisal(
    model: Any,
    text: str | Iterable[str],
    *,
    context: str | Iterable[str] = (),
    per: str = "word",
    dialogue: bool = False,
    tokenizer: Any = None,
    window: int | None = None,
    stride: int | None = None,
    word_boundary: bool = False,
    bits: bool = False,
    entropy: bool = False,
    **options: Any,
) -> list[dict[str, Any]]:
    """Give the surprisal of each word or token of your own text, which may be of any length.

    Args:
        model: As for `evaluate`.
        text: A text, or several. Each is scored as a response, so its first word has a surprisal too.
        context: The turn, or the turns, that come before each text.
        per: `word` or `token`. A word is what stands between spaces, and its surprisal is the sum of its tokens'.
            Words that share a token share a row, and in a script without spaces each token has a row.
        dialogue: Whether each text is also a reply to the texts before it.
        tokenizer: The tokenizer of a loaded model.
        window, stride, word_boundary, bits, entropy: As for `table_surprisal`.
        **options: As for `evaluate`.

    Returns:
        A row for each word or token, with the number of its `text`, its `position`, the `word` or `token` itself,
        its `start` and `end` in the text, and its `surprisal` in nats. That is NaN for a word that the tokenizer drops.
    """
    if per not in ("word", "token"):
        raise ModelError(f"Surprisal is given per word or per token, not per '{per}'.")
    texts = _stripped(text)
    turns = _stripped(context)
    requests = [Request(own, context=turns + texts[:index] if dialogue else turns) for index, own in enumerate(texts)]
    cached = model_for_surprisal(model, tokenizer, options)
    reading = ReadingOptions(window=window, stride=stride, word_boundary=word_boundary, entropy=entropy, as_reply=True)
    try:
        scores = cached.score(requests, start=reading)
    except RequestError as error:
        raise ModelError(f"Cannot score text {requests.index(error.request) + 1}: {error}.") from None
    for message in _flags(scores, per):
        warnings.warn(message, stacklevel=2)
    split = words_of if per == "word" else _tokens
    unit = log(2) if bits else 1.0
    rows = []
    for number, request in enumerate(requests, 1):
        score = scores[request]
        for position, (start, end, tokens) in enumerate(split(request.text, score.offsets), 1):
            row = {"text": number, "position": position, per: request.text[start:end], "start": start, "end": end}
            row["surprisal"] = -fsum(score.logprobs[index] for index in tokens) / unit if tokens else nan
            if entropy:
                row["entropy"] = score.entropies[tokens[0]] / unit if tokens else nan
            rows.append(row)
    return rows


def _stripped(given: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(text.strip() for text in ([given] if isinstance(given, str) else given))


def _tokens(text: str, offsets: Sequence[tuple[int, int]]) -> list[Word]:
    return [Word(start, end, [index]) for index, (start, end) in enumerate(offsets)]


def _flags(scores: dict[Request, Score], per: str) -> Iterator[str]:
    unknown = sum(score.unknown_tokens for score in scores.values())
    if unknown:
        yield f"{unknown} tokens are unknown to the tokenizer, or are characters that it drops."
    if any(isnan(score.logprobs[0]) for score in scores.values()):
        yield "Without a start token nothing predicts a text's first token, so its row has no surprisal."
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
            "For words of your own, put one on each row of a table, and use `score --table` with `--joiner ''`."
        )
