"""Read which option a chat service's answer gives: from the openings that it lists, or from a whole reply."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from ..answer_forms import PUNCTUATION
from ..interface import RequestError
from ..requests import Request
from .openings import without_spaces

# A stray "N" is listed now and then, and says nothing of how "No" is split.
_MOST_FOR_A_PART = 0.01


class Answers:
    """The options of one prompt, and the plain ways of giving each."""

    def __init__(self, requests: Sequence[Request]) -> None:
        self._requests = requests
        self._label_of = {form: own.text for own in requests for form in (own.text, *(own.other_forms or ()))}
        marks = ("",) if all(own.other_forms is None for own in requests) else ("", *PUNCTUATION)
        self._label_of_opening = {
            without_spaces(form) + mark: label for mark in reversed(marks) for form, label in self._label_of.items()
        }
        self.longest = max(map(len, self._label_of))

    def goes_on(self, opening: str) -> bool:
        """Whether it is blank, or only the beginning of an answer."""
        opening = without_spaces(opening)
        return opening not in self._label_of_opening and any(key.startswith(opening) for key in self._label_of_opening)

    def listed(self, openings: Mapping[str, float]) -> dict[Request, float]:
        """An option that is not listed gets no share, and is counted."""
        shares: dict[str, float] = {}
        for opening, probability in openings.items():
            if label := self._label_of_opening.get(without_spaces(opening)):
                shares[label] = shares.get(label, 0) + probability
        parts = [(without_spaces(opening), share) for opening, share in openings.items() if opening.strip()]
        for own in self._requests:
            in_part = sum(share for part, share in parts if without_spaces(own.text).startswith(part))
            if own.text not in shares and in_part > _MOST_FOR_A_PART:
                raise RequestError(
                    own,
                    f"the server lists only an answer's first token, and '{own.text}' seems to have several; "
                    "use `option_labels: numbers`",
                )
        return {own: shares[own.text] for own in self._requests if own.text in shares}

    def sampled(self, replies: Sequence[str]) -> dict[Request, float]:
        chosen = Counter(label_in(reply, self._label_of) for reply in replies)
        return {own: chosen[own.text] / len(replies) for own in self._requests}


def label_in(reply: str, label_of: Mapping[str, str]) -> str | None:
    """The label of the form that a reply opens with and stops after. "**2)** A horse" fits; "1 or 2" does not."""
    opening = re.sub(r"\A\W*answer\s*:", "", reply.replace("\u2212", "-"), flags=re.IGNORECASE)
    first, *later = opening.strip().split("\n")
    label = _label_opening(first, label_of)
    # A reply that lists the options again has not chosen the first.
    if any(_label_opening(line, label_of) not in (None, label) for line in later):
        return None
    return label


def _label_opening(line: str, label_of: Mapping[str, str]) -> str | None:
    line = _without_markup(line)
    for form in sorted(label_of, key=len, reverse=True):
        found = re.match(rf"{_spelling(form)}[*\"']*(\s*\Z|\)|[.:!](?! ?\d)|,(?!\d)(?P<rest>.*))", line)
        if found:
            others = [_spelling(other) for other, label in label_of.items() if label != label_of[form]]
            names_another = any(re.search(rf"(?<!\w){other}(?!\w)", found["rest"] or "") for other in others)
            return None if names_another else label_of[form]
    return None


def _without_markup(text: str) -> str:
    """A minus sign before a digit is no bullet."""
    return re.sub(r"\A(?:(?!-\d)\W)+", "", text)


def _spelling(label: str) -> str:
    """As a pattern. Case counts only in a single letter, since "a" is a word."""
    bare = re.sub(r"\W+\Z", "", _without_markup(label.replace("\u2212", "-"))) or label
    return f"(?i:{re.escape(bare)})" if len(bare) > 1 else re.escape(bare)
