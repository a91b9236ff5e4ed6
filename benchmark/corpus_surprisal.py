"""Surprisal for a table with a word on each row."""

import math
import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from rejoinder.model_adapters import ModelError, ReadingOptions, RequestError, Score
from rejoinder.tasks import Passage, TaskError, join_words

from .engine.cached_model import model_for_surprisal
from .engine.progress import with_progress
from .engine.word_scores import request_of, word_scores
from .engine.word_table import WordTable, read_word_table, table_of


def table_surprisal(
    model: Any,
    table: str | PathLike[str] | Iterable[Mapping[str, Any]],
    *,
    word: str,
    group: str | Sequence[str] = (),
    order: str | None = None,
    joiner: str = " ",
    window: int | None = None,
    stride: int | None = None,
    word_boundary: bool = False,
    bits: bool = False,
    entropy: bool = False,
    progress: bool = False,
    tokenizer: Any = None,
    **options: Any,
) -> list[dict[str, Any]]:
    """Give the surprisal of each word of a corpus, in its text.

    Args:
        model: As for `evaluate`.
        table: The path of a CSV or TSV file, or its rows as dicts.
        word: The column of the words. They may be any unit, such as morphemes or regions.
        group: The column, or the columns, that say which text a word belongs to. By default all is one text.
        order: The column that numbers a text's words. Rows with the same number are one word, as when each reader has
            a row. By default the words are in the order of the rows.
        joiner: What stands between two words. Give "" for a language without spaces.
        window: The most tokens that the model reads at once. By default, as many as it can.
        stride: How many tokens each window moves on. By default, half a window.
        word_boundary: Whether to count the space after a word as part of it, in place of the space before it.
        bits: Whether to give bits in place of nats.
        entropy: Whether to add the `entropy` of the prediction of each word's first token.
        progress: Whether to show progress on standard error.
        tokenizer: The tokenizer of a loaded model.
        **options: As for `evaluate`.

    Returns:
        Copies of the rows, in their order, with `surprisal` added. That is NaN for a word with no token of its own. If
        any token reaches across words, `straddling_tokens` is added too.
    """
    if word_boundary and joiner != " ":
        raise TaskError("The word-boundary correction is for words with a space between them. Leave out the joiner.")
    given = read_word_table(Path(table), word) if isinstance(table, str | PathLike) else table_of(table)
    for column in ("surprisal", "straddling_tokens", *(["entropy"] if entropy else [])):
        if any(column in row for row in given.rows):
            raise TaskError(f"{given.name} has a column '{column}' already. Rename it, so that it is not replaced.")
    groups = _groups(given, [group] if isinstance(group, str) else group)
    passages = join_words(_words(given, word), groups, given.cells(order) if order else None, joiner, given.place)

    cached = model_for_surprisal(model, tokenizer, options)
    if cached.options.chat:
        raise ModelError("A table is read as running text, and not as a chat. Leave out --chat.")
    reading = ReadingOptions(window=window, stride=stride, word_boundary=word_boundary, entropy=entropy)
    requests = [request_of(passage) for passage in passages]
    try:
        scores = cached.score(requests, with_progress if progress else None, reading)
    except RequestError as error:
        first_row = passages[requests.index(error.request)].rows[0][0]
        raise ModelError(f"{given.place(first_row)}: cannot score the text that begins here: {error}.") from None

    unit = math.log(2) if bits else 1.0
    straddling: dict[int, int] = {}
    for index, score in _by_row(passages, [scores[request] for request in requests]):
        row = given.rows[index]
        row["surprisal"] = -math.fsum(score.logprobs) / unit if score.logprobs else math.nan
        if entropy:
            row["entropy"] = score.entropies[0] / unit if score.entropies else math.nan
        if score.straddling_tokens:
            straddling[index] = score.straddling_tokens
    if straddling:
        for index, row in enumerate(given.rows):
            row["straddling_tokens"] = straddling.get(index, 0)
    for message in _flags(given, list(straddling), sum(score.unknown_tokens for score in scores.values())):
        warnings.warn(message, stacklevel=2)
    return given.rows


def _words(table: WordTable, column: str) -> list[str]:
    words = table.cells(column)
    for index, word in enumerate(words):
        if not isinstance(word, str):
            raise TaskError(
                f"{table.place(index)}: the word {word!r} is not text. pandas takes words such as NA and None for "
                "missing values, unless it reads with `dtype=str, keep_default_na=False`."
            )
    return words


def _groups(table: WordTable, columns: Sequence[str]) -> list[Hashable]:
    cells = [table.cells(column) for column in columns]
    groups: list[Hashable] = []
    for index in range(len(table.rows)):
        labels = [column[index] for column in cells]
        for column, label in zip(columns, labels, strict=True):
            if label is None or not str(label).strip() or (isinstance(label, float) and math.isnan(label)):
                raise TaskError(f"{table.place(index)}: '{column}' is empty. Fill it in on every row.")
        groups.append(tuple(str(label).strip() for label in labels))
    return groups


def _by_row(passages: Sequence[Passage], scores: Sequence[Score]) -> Iterator[tuple[int, Score]]:
    for passage, score in zip(passages, scores, strict=True):
        for rows, own in zip(passage.rows, word_scores(passage, score), strict=True):
            for index in rows:
                yield index, own


def _flags(table: WordTable, straddled: Sequence[int], unknown_tokens: int) -> Iterator[str]:
    if unknown_tokens:
        yield f"{unknown_tokens} tokens are unknown to the tokenizer, or are characters that it drops."
    if straddled:
        yield (
            f"{len(straddled):,} rows share a token with another word, and `straddling_tokens` marks them. Such a "
            f"token counts for the first of its words. The first is {table.place(min(straddled))}."
        )
    unscored = [index for index, row in enumerate(table.rows) if math.isnan(row["surprisal"])]
    if unscored:
        yield (
            f"{len(unscored):,} rows have no surprisal, because the word has no token of its own or opens a text that "
            f"has no start token. The first is {table.place(min(unscored))}."
        )
