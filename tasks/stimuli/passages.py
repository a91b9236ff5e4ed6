"""Join a table with a word on each row into running texts."""

import math
import warnings
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..errors import TaskError
from .template import Span

_FEWEST_WORDS_TO_JUDGE = 4
_LONGEST_RUN = 10
"""Prose seldom repeats so many words in a row. A short text is judged by shorter runs."""
_MOST_REPEATED = 0.4
"""A second reader's rows are half of a text."""


@dataclass(frozen=True, eq=False)
class Passage:
    text: str
    spans: list[Span]
    """Where each word stands in the text."""
    rows: list[list[int]]
    """For each word, the indices of its rows. There are several if the table has a row for each reader."""


def join_words(
    words: Sequence[str],
    groups: Sequence[Hashable],
    orders: Sequence[object] | None,
    joiner: str,
    place: Callable[[int], str],
) -> list[Passage]:
    """A passage for each group. The sequences have an entry for each row, and `place` names a row in a message."""
    numbered: dict[Hashable, dict[float, list[int]]] = {}
    for index, (word, group) in enumerate(zip(words, groups, strict=True)):
        if not word.strip():
            raise TaskError(f"{place(index)}: the word is empty. Fill it in, or remove the row.")
        number = index if orders is None else _number(orders[index], place(index))
        rows = numbered.setdefault(group, {}).setdefault(number, [])
        if rows and words[rows[0]].strip() != word.strip():
            raise TaskError(
                f"{place(index)}: {word!r} has the same place in its text as {words[rows[0]]!r} ({place(rows[0])}). "
                "Name the column that tells the texts apart, or correct the order."
            )
        rows.append(index)
    if orders is not None:
        _warn_of_gaps(list(numbered.values()), place)
    else:
        for text in numbered.values():
            _refuse_repeats(words, [rows[0] for rows in text.values()], place)
    return [_joined(words, [text[number] for number in sorted(text)], joiner) for text in numbered.values()]


def _number(cell: object, place: str) -> float:
    try:
        number = float(str(cell))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise TaskError(
            f"{place}: the order {cell!r} is not a number. Number the words of each text 1, 2, 3 and so on."
        )
    return number


def _warn_of_gaps(texts: Sequence[dict[float, list[int]]], place: Callable[[int], str]) -> None:
    """Tables of reading times often leave words out, and the model would then read another text than people did."""
    spans = sorted((min(text), max(text)) for text in texts)
    # Each text counts from 0 or 1, unless one count runs through them all.
    lowest = min(1, spans[0][0])
    number_before = {}
    if all(end < start for (_, end), (start, _) in pairwise(spans)):
        number_before = {start: end for (_, end), (start, _) in pairwise(spans)}
    after_gaps = []
    for text in texts:
        numbers = [number_before.get(min(text), lowest - 1), *sorted(text)]
        after_gaps += [text[later][0] for earlier, later in pairwise(numbers) if later - earlier > 1]
    if after_gaps:
        warnings.warn(
            f"The order skips a number in {len(after_gaps):,} places, first before {place(after_gaps[0])}. "
            "If words are missing there, add their rows: the model reads only the words in the table.",
            stacklevel=2,
        )


def _refuse_repeats(words: Sequence[str], rows: Sequence[int], place: Callable[[int], str]) -> None:
    """With a row for each reader and no order, a model would read the text again, and then expect every word."""
    text = [words[index].strip() for index in rows]
    if len(text) < _FEWEST_WORDS_TO_JUDGE:
        return
    run = min(max(int(math.log2(len(text))) - 1, 2), _LONGEST_RUN)
    repeated = {position for position in range(1, len(text)) if text[position] == text[position - 1]}
    first_starts: dict[int, int] = {}
    for start in range(len(text) - run + 1):
        if first_starts.setdefault(hash(tuple(text[start : start + run])), start) != start:
            repeated.update(range(start, start + run))
    if len(repeated) > _MOST_REPEATED * len(text):
        raise TaskError(
            f"{place(rows[min(repeated)])}: from here on, the text repeats itself, as if the table had rows for each "
            "reader. Name the column that numbers a text's words with --order, and the one that tells texts apart with "
            "--group (in a task, `order` and `item`). If people read the repeats, number the words straight through."
        )


def _joined(words: Sequence[str], rows: list[list[int]], joiner: str) -> Passage:
    own = [words[first].strip() for first, *_ in rows]
    spans = []
    start = 0
    for word in own:
        spans.append((start, start + len(word)))
        start += len(word) + len(joiner)
    return Passage(joiner.join(own), spans, rows)
