"""What a word is, both for masking the rest of one and for reporting its surprisal."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

# How the Unicode names of these scripts' characters begin.
_UNSPACED_SCRIPTS = (
    *("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "BOPOMOFO", "YI "),
    *("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "TAI ", "NEW TAI LUE", "JAVANESE", "BALINESE"),
)


class Word(NamedTuple):
    start: int
    end: int
    tokens: list[int]
    """Indices of the word's tokens."""


def words_of(text: str, offsets: Sequence[tuple[int, int]]) -> list[Word]:
    """Share out tokens among the stretches between spaces. Each token goes to exactly one word.

    Stretches that one token reaches across are one word. In text that `lacks_word_spaces` every character is a
    stretch, so the words there are as small as the tokens allow.
    """
    stretches = list(stretches_of(text))
    starts, ends = [start for start, _ in stretches], [end for _, end in stretches]
    tokens: list[list[int]] = [[] for _ in stretches]
    joined_to_previous: set[int] = set()
    for index, (start, end) in enumerate(offsets):
        # A token of spaces alone goes with the word after it.
        first = min(bisect_right(ends, start), len(stretches) - 1)
        tokens[first].append(index)
        joined_to_previous.update(range(first + 1, bisect_left(starts, end)))
    words: list[Word] = []
    for index, (start, end) in enumerate(stretches):
        if index in joined_to_previous:
            words[-1] = Word(words[-1].start, end, words[-1].tokens + tokens[index])
        else:
            words.append(Word(start, end, tokens[index]))
    return words


class Share(NamedTuple):
    tokens: list[int]
    straddling_tokens: int
    """Tokens that hold characters both of this unit and of another."""


def share_out(units: Sequence[tuple[int, int]], offsets: Sequence[tuple[int, int]]) -> list[Share]:
    """Give each token to the first of the user's own units that it reaches into, or else to the one after it."""
    starts, ends = [start for start, _ in units], [end for _, end in units]
    tokens: list[list[int]] = [[] for _ in units]
    straddling = [0] * len(units)
    for index, (start, end) in enumerate(offsets):
        first = min(bisect_right(ends, start), len(units) - 1)
        tokens[first].append(index)
        reached = range(first, bisect_left(starts, end))
        if len(reached) > 1:
            for unit in reached:
                straddling[unit] += 1
    return list(map(Share, tokens, straddling))


def lacks_word_spaces(text: str) -> bool:
    """Whether it has a script that puts no spaces between words, and the writer has put none in either."""
    if not any(map(_is_unspaced, set(text))):
        return False
    # A space after a full stop, at a line break or beside a foreign word is usual in such text, and parts no words.
    return not any(
        _is_unspaced(before[-1]) and _is_unspaced(after[0]) and unicodedata.category(before[-1])[0] in "LM"
        for line in text.splitlines()
        for before, after in pairwise(line.split())
    )


def stretches_of(text: str) -> Iterator[tuple[int, int]]:
    """The smallest parts of a text that are sure not to hold two words."""
    by_character = lacks_word_spaces(text)
    for run in re.finditer(r"\S+", text):
        start = run.start()
        for position in range(start + 1, run.end()) if by_character else ():
            if (_is_unspaced(text[start]) or _is_unspaced(text[position])) and not _is_mark(text[position]):
                yield start, position
                start = position
        yield start, run.end()


@cache
def _is_unspaced(character: str) -> bool:
    return unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS)


def _is_mark(character: str) -> bool:
    """Normalized first, since half-width kana have voicing marks that count as letters."""
    return unicodedata.category(unicodedata.normalize("NFKC", character)[0]).startswith("M")
