"""The surprisal of each word of the user's own text, or of a table with a word on each row."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import fsum, isnan, log, nan
from typing import Any

from rejoinder.model_adapters import (
    ModelError,
    Reading,
    Request,
    RequestError,
    Score,
    Word,
    lacks_word_spaces,
    words_of,
)
from rejoinder.tasks import Ability, TaskError, word_scores

from .engine.cached_model import CachedModel, model_for
from .engine.progress import with_progress
from .engine.word_table import Source, WordTable, word_table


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
    word_boundary: bool | None = None,
    bits: bool = False,
    entropy: bool = False,
    top: int = 0,
    **options: Any,
) -> list[dict[str, Any]]:
    """Give the surprisal of each word or token of your own text, which may be of any length.

    Args:
        model: As for `evaluate`.
        text: A text, or several. Each is scored as a response, so its first word has a surprisal too.
        context: The turn, or the turns, that come before each text.
        per: `word` or `token`. A word is what stands between spaces.
            Words that share a token share a row, and in a script without spaces each token has a row.
        dialogue: Whether each text is also a reply to the texts before it.
        tokenizer: As for `evaluate`.
        window: As for `table_surprisal`.
        stride: As for `table_surprisal`.
        word_boundary: As for `table_surprisal`.
        bits: As for `table_surprisal`.
        entropy: As for `table_surprisal`.
        top: As for `table_surprisal`.
        **options: As for `evaluate`.

    Returns:
        A row for each word or token, with the number of its `text`, its `position`, the `word` or `token` itself,
        its `start` and `end` in the text, its `surprisal` in nats, and the `surprisal_method`. The surprisal is NaN for
        a word that the tokenizer drops.
    """
    if per not in ("word", "token"):
        raise ModelError(f"Surprisal is given per word or per token, not per '{per}'.")
    texts = _stripped(text)
    turns = _stripped(context)
    requests = []
    for index, own in enumerate(texts):
        has_words = per == "word" and not lacks_word_spaces(own)
        corrected = word_boundary if has_words else bool(word_boundary)
        reading = Reading(window, stride, corrected, entropy, as_reply=True, of_words=per == "word", top=top)
        requests.append(Request(own, context=turns + texts[:index] if dialogue else turns, reading=reading))
    scores = _scores(model_for(model, tokenizer, options, cache=False), requests, lambda index: f"text {index + 1}")
    split = words_of if per == "word" else _tokens
    rows: list[dict[str, Any]] = []
    for number, (request, score) in enumerate(zip(requests, scores, strict=True), 1):
        for position, (start, end, tokens) in enumerate(split(request.text, score.offsets), 1):
            row = {"text": number, "position": position, per: request.text[start:end], "start": start, "end": end}
            rows.append(row | _measures(score, tokens, bits=bits, entropy=entropy, top=top))
    _warn(_text_flags(requests, scores))
    if per == "word":
        _warn(_word_flags(texts, [row["word"] for row in rows]))
    return rows


def table_surprisal(
    model: Any,
    table: Source,
    *,
    word: str,
    group: str | Sequence[str] = (),
    order: str | None = None,
    joiner: str = " ",
    window: int | None = None,
    stride: int | None = None,
    word_boundary: bool | None = None,
    bits: bool = False,
    entropy: bool = False,
    top: int = 0,
    progress: bool = False,
    tokenizer: Any = None,
    **options: Any,
) -> list[dict[str, Any]]:
    """Give the surprisal of each word of a corpus, in its text.

    Args:
        model: As for `evaluate`.
        table: Its rows as dicts, or whatever a task's `data` may be: a path, or a dict such as
            `{"source": "words.xlsx", "sheet": "Stories"}`.
        word: The column of the words. They may be any unit, such as morphemes or regions.
        group: The column, or the columns, that say which text a word belongs to. By default all is one text.
        order: The column that numbers a text's words. Rows with the same number are one word, as when each reader has
            a row. By default the words are in the order of the rows.
        joiner: What stands between two words. Give "" for a language without spaces.
        window: The most tokens that the model reads at once. By default, as many as it can.
        stride: How many tokens each window moves on. By default, half a window.
        word_boundary: Whether to count the space after a word as part of it, in place of the space before it. By
            default this correction is made wherever it is defined. False gives the plain sum of a word's tokens.
        bits: Whether to give bits in place of nats.
        entropy: Whether to add the `entropy` of the prediction of each word's first token.
        top: If above 0, add the `rank` of each word's first token, and so many of the likeliest tokens in its place,
            as `top_1`, `top_1_probability` and so on.
        progress: Whether to show progress on standard error.
        tokenizer: As for `evaluate`.
        **options: As for `evaluate`.

    Returns:
        Copies of the rows, in their order, with `surprisal` and `surprisal_method` added. The first is NaN for a word
        with no token of its own. If any token reaches across words, `straddling_tokens` is added too.
    """
    if word_boundary and joiner != " ":
        raise TaskError("The word-boundary correction is for words with a space between them. Leave out the joiner.")
    groups = [group] if isinstance(group, str) else group
    given = word_table(table, [word, *groups, order])
    for column in (*_measures(Score((), ()), (), bits=bits, entropy=entropy, top=top), "straddling_tokens"):
        if any(column in row for row in given.rows):
            raise TaskError(f"{given.name} has a column '{column}' already. Rename it, so that it is not replaced.")
    passages = given.passages(word, groups, order, joiner)

    cached = model_for(model, tokenizer, options, cache=False)
    if cached.options.chat:
        raise ModelError("A table is read as running text, and not as a chat. Leave out --chat.")
    reading = Reading(window, stride, word_boundary if joiner == " " else False, entropy, of_words=True, top=top)
    requests = [Request(passage.text, context=(), reading=reading, words=tuple(passage.spans)) for passage in passages]
    scores = _scores(
        cached, requests, lambda index: f"the text that begins at {given.place(passages[index].rows[0][0])}", progress
    )
    straddling: dict[int, int] = {}
    for passage, score in zip(passages, scores, strict=True):
        for indices, own in zip(passage.rows, word_scores(passage.spans, score), strict=True):
            for index in indices:
                given.rows[index] |= _measures(own, range(len(own.logprobs)), bits=bits, entropy=entropy, top=top)
                if own.straddling_tokens:
                    straddling[index] = own.straddling_tokens
    if straddling:
        for index, row in enumerate(given.rows):
            row["straddling_tokens"] = straddling.get(index, 0)
    _warn(_table_flags(given, list(straddling)))
    return given.rows


def _scores(
    model: CachedModel, requests: Sequence[Request], place: Callable[[int], str], progress: bool = False
) -> list[Score]:
    """`place` names a request in a message, by its index."""
    if Ability.RESPONSE_TOKENS not in model.abilities.gives:
        if model.description.why_lacking:
            raise ModelError(f"There are no surprisals: {model.description.why_lacking}.")
        raise ModelError(f"A {model.description.kind} model gives one score for a pair, and no surprisals.")
    try:
        scores = model.score(requests, with_progress if progress else None)
    except RequestError as error:
        raise ModelError(f"Cannot score {place(requests.index(error.request))}: {error}.") from None
    unknown = sum(score.unknown_tokens for score in scores.values())
    if unknown:
        warnings.warn(f"{unknown} tokens are unknown to the tokenizer, or are characters that it drops.", stacklevel=3)
    return [scores[request] for request in requests]


def _measures(score: Score, tokens: Sequence[int], *, bits: bool, entropy: bool, top: int) -> dict[str, Any]:
    """Of the word that is made of these tokens."""
    unit = log(2) if bits else 1.0
    measures: dict[str, Any] = {"surprisal": -fsum(score.logprobs[token] for token in tokens) / unit if tokens else nan}
    if entropy:
        measures["entropy"] = score.entropies[tokens[0]] / unit if tokens else nan
    if top:
        prediction = score.predictions[tokens[0]] if tokens else None
        measures["rank"] = prediction.rank if prediction else nan
        likeliest: Sequence[tuple[str | None, float]] = prediction.likeliest if prediction else [(None, nan)] * top
        for place, (token, probability) in enumerate(likeliest, 1):
            measures |= {f"top_{place}": token, f"top_{place}_probability": probability}
    return measures | {"surprisal_method": score.method}


def _warn(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=3)


def _stripped(given: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(text.strip() for text in ([given] if isinstance(given, str) else given))


def _tokens(text: str, offsets: Sequence[tuple[int, int]]) -> list[Word]:
    return [Word(start, end, [index]) for index, (start, end) in enumerate(offsets)]


def _text_flags(requests: Sequence[Request], scores: Sequence[Score]) -> Iterator[str]:
    if any(isnan(score.logprobs[0]) for score in scores):
        yield "Without a start token nothing predicts a text's first token, so its row has no surprisal."
    cut = sum(bool(score.truncated_tokens) for score in scores)
    if cut:
        yield f"The oldest context of {cut} texts was cut to fit the model."
    straddled = [request.text for request, score in zip(requests, scores, strict=True) if score.straddling_tokens]
    if straddled:
        yield (
            f"In {len(straddled)} texts, such as {straddled[0]!r}, a scored token also holds characters from outside "
            "the text, such as the line break after the context. Its surprisal includes theirs."
        )


def _word_flags(texts: Sequence[str], rows: Sequence[str]) -> Iterator[str]:
    joined = [row for row in rows if len(row.split()) > 1]
    if joined:
        yield f"{len(joined)} rows, such as {joined[0]!r}, hold several words, because one token reaches across them."
    if any(map(lacks_word_spaces, texts)):
        yield (
            "Some of the text is in a script that puts no spaces between words, so its rows are tokens, not words. "
            "For words of your own, put one on each row of a table, and use `score --table` with `--joiner ''`."
        )


def _table_flags(table: WordTable, straddled: Sequence[int]) -> Iterator[str]:
    if straddled:
        yield (
            f"{len(straddled):,} rows share a token with another word, and `straddling_tokens` marks them. Such a "
            f"token counts for the first of its words. The first is {table.place(min(straddled))}."
        )
    unscored = [index for index, row in enumerate(table.rows) if isnan(row["surprisal"])]
    if unscored:
        yield (
            f"{len(unscored):,} rows have no surprisal, because the word has no token of its own or opens a text that "
            f"has no start token. The first is {table.place(min(unscored))}."
        )
