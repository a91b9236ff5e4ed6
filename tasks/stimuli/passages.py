"""Join a table with a word on each row into running texts."""

import math
import warnings
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..errors import TaskError
from .template import Span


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
    after_gaps = [text[later][0] for text in texts for earlier, later in pairwise(sorted(text)) if later - earlier > 1]
    if after_gaps:
        warnings.warn(
            f"The order skips a number in {len(after_gaps):,} places, first before {place(after_gaps[0])}. "
            "If words are missing there, add their rows: the model reads only the words in the table.",
            stacklevel=2,
        )


def _joined(words: Sequence[str], rows: list[list[int]], joiner: str) -> Passage:
    own = [words[first].strip() for first, *_ in rows]
    spans = []
    start = 0
    for word in own:
        spans.append((start, start + len(word)))
        start += len(word) + len(joiner)
    return Passage(joiner.join(own), spans, rows)
