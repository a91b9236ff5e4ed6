"""Characters that a reader cannot see, and that change a word's tokens."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence

INVISIBLE = "[\x00-\x08\x1b\u00ad\u200b\u200e\u200f\u2060\ufeff]"
"""The zero-width joiner and non-joiner are not among them, since they change the shapes of letters."""


def as_people_saw(word: str) -> str:
    """Without invisible characters, with plain spaces, and with each accent part of its letter."""
    if word.isascii() and word.isprintable():
        return word
    visible = re.sub(INVISIBLE, "", word).replace("\N{NO-BREAK SPACE}", " ")
    composed = unicodedata.normalize("NFC", visible)
    # The normal form also splits some letters of Indic scripts, which are usual as they are.
    return composed if len(composed) < len(visible) else visible


def odd_characters(words: Sequence[str], place: Callable[[int], str]) -> Iterator[str]:
    """A sentence for each character that `as_people_saw` changes, with the first row that has it."""
    rows: dict[str, list[int]] = {}
    for index, word in enumerate(words):
        seen = as_people_saw(word)
        if seen != word:
            # The last, since an accent follows its letter.
            changed = [character for character in word if word.count(character) > seen.count(character)]
            rows.setdefault(changed[-1], []).append(index)
    for character, (first, *others) in rows.items():
        named = f"U+{ord(character):04X} {unicodedata.name(character, 'CONTROL CHARACTER')}"
        more = f", as do {len(others):,} more rows" if others else ""
        yield f"{place(first)}: the word {words[first]!a} has the character {named}{more}."
