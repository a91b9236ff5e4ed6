"""Find the tokens of a stretch of text, and notice those that hold more than it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from .requests import Request


class Located(NamedTuple):
    """The tokens from `start` to `stop`, of which `straddling` reach beyond the characters asked for."""

    start: int
    stop: int
    straddling: int


def locate(
    text: str, low: int, high: int, offsets: Sequence[tuple[int, int]], is_space: Callable[[str], bool]
) -> Located | None:
    """The tokens of `text[low:high]`, or None if it has none."""
    # Spaces before a span go with it, as they do in the vocabularies that fold them into the word.
    lead = low
    while lead > 0 and is_space(text[lead - 1]):
        lead -= 1

    def belongs(begin: int, end: int) -> bool:
        if end > low:
            return begin < high or (high == len(text) and is_space(text[-1]))
        # Spaces alone, whose offsets may be trimmed to nothing. At the very start, the tokenizer may have added them.
        return begin >= lead and (end > lead or lead == 0)

    found = [position for position, (begin, end) in enumerate(offsets) if belongs(begin, end)]
    if not found or not text[low:high].strip():
        return None
    start, stop = found[0], found[-1] + 1
    straddling = {position for position in found if offsets[position][0] < lead or offsets[position][1] > high}
    # Where a normalizer joins a letter and its accent, the offsets name the letter alone.
    next_begin = offsets[stop][0] if stop < len(offsets) else len(text)
    if text[high:next_begin][:1].strip():
        straddling.add(stop - 1)
    return Located(start, stop, len(straddling))


def offsets_within(text: str, offsets: Sequence[tuple[int, int]], shift: int) -> list[tuple[int, int]]:
    """Offsets in a longer text, as offsets in the `text` that begins at `shift` in it."""
    return [(min(max(0, begin - shift), len(text)), min(max(0, end - shift), len(text))) for begin, end in offsets]


class PlainText(NamedTuple):
    """A request as one text. Its own text begins at `shift`, and the characters from `low` to `high` are scored."""

    text: str
    shift: int
    low: int
    high: int


def plain_text(request: Request) -> PlainText:
    """Each turn has a line. With speakers, the response's closing line break is scored too, so that stopping counts."""
    turns = request.context or ()
    if request.is_answer:
        text = turns[0] + answer_text(turns[0], request.text)
        shift = len(text) - len(request.text)
        return PlainText(text, shift, shift, len(text))
    if request.speakers:
        labels = [request.speakers[(index - len(turns) - 1) % 2] for index in range(len(turns))]
        before = "".join(f"{label}: {turn}\n" for label, turn in zip(labels, turns, strict=True))
        before += f"{request.speakers[1]}: "
        text = f"{before}{request.text}\n"
        return PlainText(text, len(before), len(before), len(text))
    before = "".join(f"{turn}\n" for turn in turns)
    low, high = request.span or (0, len(request.text))
    return PlainText(before + request.text, len(before), len(before) + low, len(before) + high)


def answer_text(prompt: str, answer: str) -> str:
    """What has to follow a prompt in plain text."""
    return answer if prompt[-1:].isspace() else f" {answer}"
