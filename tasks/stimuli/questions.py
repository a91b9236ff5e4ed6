"""A prompt and its options, in each of the orders in which they are shown."""

import re
from collections.abc import Callable, Mapping
from itertools import permutations
from string import ascii_uppercase
from typing import NamedTuple

from ..definition.spec import TaskSpec
from ..sources import parse_list
from .template import Unrenderable

LISTING = "options"
"""The field of a prompt that lists the options."""

# A tenth number would begin with the first, and so take some of its probability.
_LABELS = {"numbers": "123456789", "letters": ascii_uppercase}
_MOST_TEXTS = 26


class Showing(NamedTuple):
    """The question with its options in one order."""

    prompt: str
    labels: tuple[str, ...]
    """What the model answers to choose each option, in the order of the question's `options`."""
    other_forms: tuple[tuple[str, ...], ...]
    """What else it may answer to choose each."""
    longer_answers: tuple[tuple[str, ...], ...]
    """For each, the answers that begin with its label or text. A tokenizer may count those into its probability."""


class Question(NamedTuple):
    options: dict[str, str]
    """The text of each, by name."""
    showings: tuple[Showing, ...]


def question_of(spec: TaskSpec, options: Mapping[str, str], prompt_with: Callable[[str], str]) -> Question:
    """`prompt_with` writes the prompt around a listing of the options."""
    texts = list(options.values())
    _check_options(texts, spec.option_labels)
    _check_names(options)
    showings: dict[str, Showing] = {}
    for order in _orders(len(texts), spec.option_orders):
        if spec.option_labels == "texts":
            labels = texts
            lines = [texts[option] for option in order]
        else:
            labels = [_LABELS[spec.option_labels][order.index(option)] for option in range(len(texts))]
            _check_labels(texts, labels)
            lines = [f"{labels[option]}) {texts[option]}" for option in order]
        prompt = prompt_with("\n".join(lines))
        # A prompt that does not list the options is the same in every order.
        if prompt not in showings:
            other_forms = ((),) * len(texts) if spec.bare_labels else _other_forms(texts, labels)
            showings[prompt] = Showing(prompt, tuple(labels), other_forms, _longer_answers(labels, other_forms))
    return Question(dict(options), tuple(showings.values()))


def _other_forms(texts: list[str], labels: list[str]) -> tuple[tuple[str, ...], ...]:
    """Each option's text, unless an answer could then count twice. No text counts then, so that none is favoured."""
    forms = [text.rstrip(".!?") or text for text in texts]
    if any(_begins_with(one, other) for one, other in permutations([*forms, *labels], 2)):
        return ((),) * len(texts)
    return tuple((form,) for form in forms)


def _longer_answers(labels: list[str], other_forms: tuple[tuple[str, ...], ...]) -> tuple[tuple[str, ...], ...]:
    by_option = [(label, *others) for label, others in zip(labels, other_forms, strict=True)]
    answers = [answer for own in by_option for answer in own]
    return tuple(
        tuple(answer for answer in answers if any(answer != form and answer.startswith(form) for form in own))
        for own in by_option
    )


def _begins_with(text: str, start: str) -> bool:
    """As words, so "Not" does not begin with "No". A script without capitals may not show where a word ends."""
    following = text[len(start) : len(start) + 1]
    return text.lower().startswith(start.lower()) and following.lower() == following.upper()


def _orders(count: int, how: str) -> list[list[int]]:
    written = list(range(count))
    if how == "rotated":
        return [written[first:] + written[:first] for first in written]
    if how == "reversed":
        return [written, written[::-1]]
    return [written]


def _check_options(texts: list[str], labels: str) -> None:
    most = _MOST_TEXTS if labels == "texts" else len(_LABELS[labels])
    if len(texts) < 2:
        raise Unrenderable("a question needs two options or more. A cell lists them a line each, or with `| list`.")
    if len(texts) > most:
        hint = " With `option_labels: letters`, it is 26." if labels == "numbers" else ""
        raise Unrenderable(f"there are {len(texts)} options, and the limit is {most}.{hint}")
    for one, other in permutations(texts, 2):
        if one == other:
            raise Unrenderable(f"two options are both '{one}'.")
        if labels == "texts" and _begins_with(other, one):
            raise Unrenderable(
                f"the option '{other}' begins with the option '{one}', so an answer could be either. "
                "Reword one, or use `option_labels: numbers`."
            )


def _check_names(options: Mapping[str, str]) -> None:
    for name, text in options.items():
        if text.isdigit() and text != name and text in options:
            raise Unrenderable(
                f"'{text}' is the text of one option and the number of another, so a right answer or a rating could "
                "mean either. Give the options names of your own, as in {a: ..., b: ...}."
            )


def _check_labels(texts: list[str], labels: list[str]) -> None:
    """A model that is shown "1) 2" and answers "2" could mean either."""
    for text, own in zip(texts, labels, strict=True):
        like_a_label = re.match(r"(\d)(?!\w)|([A-Z])(?=\Z|[.):])", text)
        if like_a_label and like_a_label[0] in labels and like_a_label[0] != own:
            raise Unrenderable(
                f"the option '{text}' would be listed under the label {own}, so an answer could mean either. "
                "Use `option_labels: texts`, or labels of the other sort."
            )


def as_turns(cell: str, most: int | None) -> str:
    """The last turns of a dialogue, a line each, with speakers that alternate so that B is to speak next."""
    lines = parse_list(cell) or cell.split("\n")
    turns = [turn.strip() for turn in lines if turn.strip()]
    if most:
        turns = turns[-most:]
    return "\n".join(f"{'BA'[(len(turns) - index) % 2]}: {turn}" for index, turn in enumerate(turns))
