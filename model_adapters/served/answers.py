"""Read which option a chat service's answer gives: from its listed first tokens, or from a whole reply."""

import re
from collections.abc import Mapping, Sequence

from ..interface import RequestError
from ..requests import Request

# A stray "N" is listed now and then, and says nothing of how "No" is split.
_MOST_FOR_A_PART = 0.01


def listed_shares(listed: Mapping[str, float], answers: Sequence[Request]) -> dict[Request, float]:
    """An answer that is not listed gets no share, and is counted."""
    for answer in answers:
        in_part = sum(probability for token, probability in listed.items() if answer.text.startswith(token))
        if answer.text not in listed and in_part > _MOST_FOR_A_PART:
            raise RequestError(
                answer,
                f"the server lists only an answer's first token, and '{answer.text}' seems to have several; "
                "use `option_labels: numbers`",
            )
    return {answer: listed[answer.text] for answer in answers if answer.text in listed}


def sampled_shares(replies: Sequence[str], answers: Sequence[Request]) -> dict[Request, float]:
    labels = [answer.text for answer in answers]
    chosen = [label_in(reply, labels) for reply in replies]
    return {answer: chosen.count(answer.text) / len(chosen) for answer in answers}


def label_in(reply: str, labels: Sequence[str]) -> str | None:
    """The label that a reply opens with and stops after. "2" and "**2)** A horse" fit; "1 or 2" and "A cat" do not."""
    opening = re.sub(r"\A\W*answer\s*:", "", reply.replace("\u2212", "-"), flags=re.IGNORECASE)
    first, *later = opening.strip().split("\n")
    label = _label_opening(first, labels)
    # A reply that lists the options again has not chosen the first.
    if any(_label_opening(line, labels) not in (None, label) for line in later):
        return None
    return label


def _label_opening(line: str, labels: Sequence[str]) -> str | None:
    line = _without_markup(line)
    for label in sorted(labels, key=len, reverse=True):
        found = re.match(rf"{_spelling(label)}[*\"']*(\s*\Z|\)|[.:!](?! ?\d)|,(?!\d)(?P<rest>.*))", line)
        if found:
            others = [_spelling(other) for other in labels if other != label]
            names_another = any(re.search(rf"(?<!\w){other}(?!\w)", found["rest"] or "") for other in others)
            return None if names_another else label
    return None


def _without_markup(text: str) -> str:
    """A minus sign before a digit is no bullet."""
    return re.sub(r"\A(?:(?!-\d)\W)+", "", text)


def _spelling(label: str) -> str:
    """As a pattern. Case counts only in a single letter, since "a" is a word."""
    bare = re.sub(r"\W+\Z", "", _without_markup(label.replace("\u2212", "-"))) or label
    return f"(?i:{re.escape(bare)})" if len(bare) > 1 else re.escape(bare)
