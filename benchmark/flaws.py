"""Say what could not be scored exactly, where, and what to do about it."""

import json
import warnings

from rejoinder.leaderboard import Result

WHAT_IT_MEANS = {
    "unknown_tokens": "{count} tokens or characters are unknown to the tokenizer, so different texts may tie.",
    "truncated_tokens": (
        "{count} stimuli were cut to fit. They lost their oldest context or, in a sentence embedding, the end of a "
        "response."
    ),
    "straddling_tokens": (
        "{count} scored tokens reach beyond the slot or response, so their scores include other text. A slot takes in "
        "the same text in all of its item's conditions."
    ),
}


def warn_of_flaws(result: Result, items: bytes) -> None:
    """`items` is the content of `items.jsonl`."""
    for name, task in result.tasks.items():
        counts = {
            "unknown_tokens": task.unknown_tokens,
            "truncated_tokens": task.truncated_stimuli,
            "straddling_tokens": task.straddling_tokens,
        }
        for flaw, count in counts.items():
            if count:
                meaning = WHAT_IT_MEANS[flaw].format(count=count)
                first = _first_with(flaw, name, items)
                warnings.warn(f"{name}: {meaning} The first is {first}; items.jsonl marks them all.", stacklevel=4)
        doubts = task.answer_doubts
        if doubts:
            warnings.warn(f"{name}: {'; '.join(doubts)}. items.jsonl has each question's figures.", stacklevel=4)


def _first_with(flaw: str, task: str, items: bytes) -> str:
    lines = (json.loads(line) for line in items.splitlines() if flaw.encode() in line)
    line = next(line for line in lines if line["task"] == task and flaw in line)
    return f"item {line['item']} {'.'.join(line['conditions'].values())}".rstrip()
