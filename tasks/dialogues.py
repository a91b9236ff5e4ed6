"""Cut transcripts into contexts and responses, and sample wrong responses for them."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby

from .errors import TaskError
from .seeded import draw
from .sources import Row, Table, name_key

_DRAWS_PER_NEGATIVE = 50


def spoken(text: str) -> str:
    """Lower case, with a space for all punctuation but apostrophes."""
    characters = text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return " ".join("".join(c if c == "'" or unicodedata.category(c)[0] != "P" else " " for c in characters).split())


def exchanges(
    lines: Table, columns: tuple[str, str, str], context_turns: int, response_words: tuple[int, int], as_spoken: bool
) -> Table:
    """A row for each turn that has a full context. `columns` names the conversation, the speaker and the text."""
    conversation, speaker, text = columns
    conversations: dict[str, list[tuple[str, str, int]]] = {}
    for index, row in enumerate(lines.rows):
        if blank := next((column for column in (conversation, speaker) if not row[column]), None):
            raise TaskError(f"{lines.place(index)}: '{blank}' is empty. Fill it in on every row.")
        if words := spoken(str(row[text])) if as_spoken else " ".join(str(row[text]).split()):
            conversations.setdefault(str(row[conversation]), []).append((name_key(str(row[speaker])), words, index))
    rows: list[Row] = []
    numbers = []
    for name, spoken_lines in conversations.items():
        runs = [list(run) for _, run in groupby(spoken_lines, lambda line: line[0])]
        turns = [" ".join(words for _, words, _ in run) for run in runs]
        for turn in range(context_turns, len(turns)):
            if response_words[0] <= len(turns[turn].split()) <= response_words[1]:
                index = runs[turn][0][2]
                context = tuple(turns[turn - context_turns : turn])
                rows.append(lines.rows[index] | {"id": f"{name}_{turn}", "context": context, "response": turns[turn]})
                numbers.append(lines.row_numbers[index])
    if not rows:
        raise TaskError(
            f"{lines.name}: no turn has {context_turns} turns before it and {response_words[0]} to "
            f"{response_words[1]} words. Change `context_turns` or `response_words`."
        )
    return replace(lines, columns=tuple(rows[0]), rows=rows, row_numbers=numbers)


def sample_negatives(
    items: Sequence[str], clusters: Sequence[str], responses: Sequence[str], count: int, seed: int
) -> Iterator[list[str]]:
    """For each item, `count` responses from other clusters that differ from each other and from its own."""
    pool = sorted(zip(items, clusters, responses, strict=True))
    for item, cluster, response in zip(items, clusters, responses, strict=True):
        draws = (draw("negative", seed, item, attempt) % len(pool) for attempt in range(count * _DRAWS_PER_NEGATIVE))
        chosen = {response: None}
        for index in chain(draws, range(len(pool))):
            _, other_cluster, other_response = pool[index]
            if other_cluster != cluster:
                chosen[other_response] = None
            if len(chosen) > count:
                break
        else:
            raise TaskError(
                f"Item {item} needs {count} distinct negatives, and the other conversations offer {len(chosen) - 1}. "
                "Add data, or lower `sample` under `negatives`."
            )
        yield list(chosen)[1:]
