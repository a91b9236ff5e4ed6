"""Find a server's tokens in the text that it was sent. Its own offsets go wrong at a split character."""

from collections.abc import Iterator, Sequence

from .client import Unusable
from .spelling import LOST, spellings

# A token that is cut from the middle of a text can hold three bytes of a character at each end.
_MOST_HIDDEN_BYTES = 6

Span = tuple[int, int]


def offsets_in(text: str, tokens: Sequence[str], generated: int) -> list[Span]:
    """The characters of each of the text's own tokens. After those may come so many `generated` ones.

    Of the ways in which the tokens can spell the text's bytes, those count that assume the least about what the
    server left out. A token gets every character that it touches in any of them.
    """
    data = text.encode()
    # For each number of tokens and each byte that they can reach: how much that assumes, and where the last one began.
    reached: list[dict[int, tuple[int, set[int]]]] = [{0: (0, set())}]
    while len(reached) <= len(tokens) - generated or len(data) not in reached[-1]:
        if len(reached) > len(tokens) or not reached[-1]:
            raise Unusable("its tokens do not spell the text")
        reached.append(_advanced(reached[-1], tokens[len(reached) - 1], data))

    owners = [place for place, character in enumerate(text) for _ in character.encode()] + [len(text)]
    offsets, ends = [], {len(data)}
    for step in reversed(reached[1:]):
        begins = set().union(*(step[end][1] for end in ends))
        begin, end = min(begins), max(ends)
        if end > begin:
            offsets.append((owners[begin], owners[end - 1] + 1))
        else:
            offsets.append((owners[begin], owners[begin] + _split_character_at(data, begin)))
        ends = begins
    return offsets[::-1]


def _advanced(places: dict[int, tuple[int, set[int]]], token: str, data: bytes) -> dict[int, tuple[int, set[int]]]:
    found: dict[int, tuple[int, set[int]]] = {}
    for place, (assumed, _) in places.items():
        for end, more in _ends(token, data, place):
            if end not in found or assumed + more < found[end][0]:
                found[end] = (assumed + more, set())
            if assumed + more == found[end][0]:
                found[end][1].add(place)
    return found


def _ends(token: str, data: bytes, place: int) -> Iterator[tuple[int, int]]:
    """Where the token can end if it begins at `place`, each with the number of assumptions that this takes."""
    for spelling in spellings(token):
        if spelling and data.startswith(spelling, place):
            yield place + len(spelling), 0
        # A token that is decoded alone may lose its space, and a tokenizer may put one in front of a text.
        if data.startswith(b" " + spelling, place):
            yield place + 1 + len(spelling), 1
        if place == 0 and data.startswith(spelling.removeprefix(b" ")):
            yield len(spelling.removeprefix(b" ")), 1
    # Some servers give a whole character to the token with its last byte, and nothing to those before.
    if not token and _split_character_at(data, place):
        yield place, 1
    # Others drop the bytes of a split character, or write a placeholder for them.
    shown = token.replace(LOST, "")
    for end in range(place + 1, min(len(data), place + 1 + len(token.encode()) + _MOST_HIDDEN_BYTES) + 1):
        piece = data[place:end]
        whole = piece.decode(errors="ignore")
        if len(whole.encode()) < len(piece) and whole.replace(LOST, "") in (shown, f" {shown}"):
            assumed = (
                whole.replace(LOST, "") != shown,
                piece.decode(errors="replace") != token if LOST in token else bool(token.strip()),
                # A token seldom holds the end of one word and the space after it.
                len(piece.split()) > 1 or piece[-1:].isspace(),
            )
            yield end, sum(assumed)


def _split_character_at(data: bytes, place: int) -> int:
    """How many characters it takes to pass one of several bytes, which may follow a space. 0 if none is there."""
    spaces = int(data.startswith(b" ", place))
    return 0 if data[place + spaces : place + spaces + 1].isascii() else spaces + 1
