"""Cut transcripts into contexts and responses, and sample wrong responses for them."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, groupby
from typing import NamedTuple

from .. import limits
from ..definition.document import Mistake
from ..errors import TaskError
from ..seeded import draw
from ..sources import Row, Table, name_key, plain_label
from .design import cell_text, spreadsheet_error

_DRAWS_PER_NEGATIVE = 50


def spoken(text: str) -> str:
    """Lower case, with a space for all punctuation but apostrophes."""
    characters = text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    kept = []
    for character in characters:
        is_punctuation = unicodedata.category(character).startswith("P")
        if is_punctuation and character != "'":
            kept.append(" ")
        else:
            kept.append(character)
    return " ".join("".join(kept).split())


class Turn(NamedTuple):
    text: str
    row: int


class _Utterance(NamedTuple):
    speaker: str
    text: str
    row: int


def conversation_turns(lines: Table, columns: tuple[str, str, str], as_spoken: bool) -> dict[str, list[Turn]]:
    """A speaker's consecutive lines are one turn. `columns` names the conversation, the speaker and the text."""
    conversation, speaker, text = columns
    conversations: dict[str, list[_Utterance]] = {}
    for index, row in enumerate(lines.rows):
        for column in (conversation, speaker):
            if not row[column]:
                raise TaskError(f"{lines.place(index)}: '{column}' is empty. Fill it in on every row.")
        cause = spreadsheet_error(row, text)
        if cause:
            raise TaskError(f"{lines.place(index)}: {cause}")
        written = cell_text(row, text)
        words = spoken(written) if as_spoken else " ".join(written.split())
        if words:
            name = plain_label(cell_text(row, conversation))
            person = name_key(plain_label(cell_text(row, speaker)))
            conversations.setdefault(name, []).append(_Utterance(person, words, index))
    return {name: _as_turns(utterances) for name, utterances in conversations.items()}


def _as_turns(utterances: Sequence[_Utterance]) -> list[Turn]:
    turns = []
    for _, group in groupby(utterances, lambda utterance: utterance.speaker):
        run = list(group)
        turns.append(Turn(" ".join(utterance.text for utterance in run), run[0].row))
    return turns


def exchanges(
    lines: Table, columns: tuple[str, str, str], context_turns: int, response_words: tuple[int, int], as_spoken: bool
) -> Table:
    """A row for each turn that has a full context."""
    conversations = conversation_turns(lines, columns, as_spoken)
    contexts = sum(max(0, len(said) - context_turns) for said in conversations.values())
    if context_turns * contexts > limits.DATA_CELLS:
        raise Mistake(("dialogues", "context_turns"), f"the contexts come to over {limits.DATA_CELLS:,} turns.")
    rows: list[Row] = []
    numbers = []
    for name, said in conversations.items():
        turns = [turn.text for turn in said]
        for turn in range(context_turns, len(turns)):
            if response_words[0] <= len(turns[turn].split()) <= response_words[1]:
                index = said[turn].row
                context = tuple(turns[turn - context_turns : turn])
                rows.append(lines.rows[index] | {"id": f"{name}_{turn}", "context": context, "response": turns[turn]})
                numbers.append(lines.row_numbers[index])
    if not rows:
        raise Mistake(
            ("dialogues",),
            f"no turn of {lines.name} has {context_turns} turns before it and {response_words[0]} to "
            f"{response_words[1]} words. Change `context_turns` or `response_words`.",
        )
    return replace(lines, columns=tuple(rows[0]), rows=rows, row_numbers=numbers)


def sample_negatives(
    items: Sequence[str], clusters: Sequence[str], responses: Sequence[str], count: int, seed: int
) -> Iterator[list[str]]:
    """For each item, `count` responses from other clusters that differ from each other and from its own."""
    pool = [(cluster, response) for _, cluster, response in sorted(zip(items, clusters, responses, strict=True))]
    firsts = list(_first_uses(pool))

    @cache
    def reserve(cluster: str) -> list[str]:
        """Enough distinct responses to finish with, should the draws keep hitting the same few."""
        found: dict[str, None] = {}
        for other, response in firsts:
            if other != cluster:
                found[response] = None
            if len(found) > count:
                break
        return list(found)

    def draws(item: str, cluster: str) -> Iterator[str]:
        for attempt in range(count * _DRAWS_PER_NEGATIVE):
            other, drawn = pool[draw("negative", seed, item, attempt) % len(pool)]
            if other != cluster:
                yield drawn

    for item, cluster, response in zip(items, clusters, responses, strict=True):
        offered = len(set(reserve(cluster)) - {response})
        if offered < count:
            raise Mistake(
                ("negatives", "sample"),
                f"item {item} needs {count} distinct negatives, and the other conversations or clusters offer "
                f"{offered}. Add data, or lower `sample`.",
            )
        chosen = {response: None}
        for negative in chain(draws(item, cluster), reserve(cluster)):
            chosen[negative] = None
            if len(chosen) > count:
                break
        yield list(chosen)[1:]


def _first_uses(pool: Sequence[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Each response with the first two clusters that have it: one of those is another cluster's, whoever asks."""
    users: dict[str, set[str]] = {}
    for cluster, response in pool:
        seen = users.setdefault(response, set())
        if len(seen) < 2 and cluster not in seen:
            seen.add(cluster)
            yield cluster, response
