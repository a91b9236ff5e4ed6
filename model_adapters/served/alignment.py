"""Find a server's tokens in the text that it was sent. Its own offsets go wrong at a split character."""

import re
from collections.abc import Sequence

from .client import Unusable

# How servers write a token that holds only some of a character's bytes.
_FRAGMENT = re.compile(r"|.*\ufffd.*|bytes:.*|<0x[0-9A-F]{2}>", re.DOTALL)
# A lone space that is lost in decoding looks like a fragment too.
_SPLITTABLE = re.compile(r"[ \x80-\U0010ffff]*")
_RAW_SPELLING = str.maketrans({"Ġ": " ", "▁": " ", "Ċ": "\n"})
_MISMATCH = "its tokens do not spell the text"

Span = tuple[int, int]


def offsets_in(text: str, tokens: Sequence[str], generated: int) -> list[Span]:
    """The characters of each of the text's own tokens. After those may come so many `generated` ones."""
    offsets: list[Span] = []
    place = 0
    while place < len(text):
        index = len(offsets)
        if index >= len(tokens):
            raise Unusable(_MISMATCH)
        end = _end_of(tokens[index], text, place)
        if end is not None:
            offsets.append((place, end))
            place = end
            continue
        count = _fragments_from(tokens[index : len(tokens) - generated])
        if not count:
            raise Unusable(_MISMATCH)
        following = tokens[index + count] if index + count < len(tokens) - generated else None
        end, shown_end = _end_of_fragments(text, place, following)
        offsets += [(place, shown_end)] * count
        place = end
    return offsets


def as_text(token: str) -> str:
    """Some servers give a token as the vocabulary spells it."""
    return token.translate(_RAW_SPELLING)


def _end_of(token: str, text: str, place: int) -> int | None:
    """Where the token ends, if it stands at `place`."""
    if not token:
        return None
    for spelling in (token, as_text(token)):
        forms = [spelling, f" {spelling}"]  # A token that is decoded alone may lose its space.
        if place == 0:
            forms.append(spelling.removeprefix(" "))  # Some tokenizers put a space in front of a text.
        for form in forms:
            if text.startswith(form, place):
                return place + len(form)
    return None


def _fragments_from(tokens: Sequence[str]) -> int:
    return next((index for index, token in enumerate(tokens) if not _FRAGMENT.fullmatch(token)), len(tokens))


def _end_of_fragments(text: str, place: int, following: str | None) -> tuple[int, int]:
    """Where the next token begins, and where the characters end that the fragments are part of."""
    stretch = _SPLITTABLE.match(text, place)
    assert stretch
    if following is None:
        if stretch.end() < len(text):
            raise Unusable(_MISMATCH)
        return len(text), len(text)
    first_character = following.lstrip()[:1]
    if not first_character.isascii() and _end_of(following, text, place) is not None:
        # Some servers give a whole character to the token with its last byte.
        return place, text.find(first_character, place) + 1
    for begin in range(place + 1, stretch.end() + 1):
        if _end_of(following, text, begin) is not None:
            return begin, begin
    if place == 0:
        return 0, 0  # The space that a tokenizer put in front.
    raise Unusable(_MISMATCH)
