"""Hu et al.'s multiple-choice items, taken apart from the prompts in which they were published."""

import json
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import PurePosixPath

from ..table import Row
from .parsers import Contents, records_in

FILES = ("CoherenceInference", "Deceits", "Humour", "IndirectSpeech", "Irony", "Maxims", "Metaphor")
_COHERENCE_OPTIONS = {"Coherent": "1", "Incoherent": "2"}
_CHOICE_COLUMNS = ("choice1", "choice2", "choice3", "choice4", "choice5")
_PHENOMENA = {"CoherenceInference": "coherence", "IndirectSpeech": "indirect_speech"}


def hu2023(contents: Contents) -> Iterator[Row]:
    """From the prompts of one order, a row for each item. Its options stand as people's answers number them."""
    answers: dict[str, list[str]] = {}
    for path, content in contents.items():
        if "/human/" in path:
            phenomenon = _phenomenon(PurePosixPath(path).stem.removeprefix("Human_"))
            for record in records_in(content):
                chosen = _COHERENCE_OPTIONS.get(record["OptionChosen"], record["OptionChosen"].removeprefix("Answer"))
                answers.setdefault(f"{phenomenon}_{record['itemNum']}", []).append(chosen)
    for row, order in _as_shown(contents):
        item = str(row["id"])
        yield {
            "id": item,
            "phenomenon": row["phenomenon"],
            "question": "\n".join(line.rstrip() for line in str(row["question"]).split("\n")),
            "choices": tuple(text.strip() for _, text in sorted(zip(order, row["choices"], strict=True))),
            "answer": str(order[int(str(row["answer"])) - 1]),
            "chosen": tuple(answers[item]),
        }


def hu2023_orders(contents: Contents) -> Iterator[Row]:
    """A row for each item in each of the five published orders, with its options as they stand there."""
    for row, _ in _as_shown(contents):
        # Columns keep the spaces that end some options, which a cell's list would lose.
        yield row | dict(zip_longest(_CHOICE_COLUMNS, row["choices"], fillvalue=""))


def _as_shown(contents: Contents) -> Iterator[tuple[Row, list[int]]]:
    """Each prompt, with the original number of the option in each place."""
    for path, content in contents.items():
        if "/prompts/" not in path:
            continue
        phenomenon = _phenomenon(PurePosixPath(path).stem.partition("_")[0])
        for record in records_in(content):
            order = json.loads(record["randomized_option_order"])
            *lines, _answer = record["prompt"].split("\n")
            row: Row = {
                "id": f"{phenomenon}_{record['item_id']}",
                "order": record["seed"],
                "phenomenon": phenomenon,
                "question": "\n".join(lines[: -len(order)]),
                "choices": tuple(line.partition(") ")[2] for line in lines[-len(order) :]),
                "answer": record["randomized_true_answer"],
            }
            yield row, order


def _phenomenon(name: str) -> str:
    return _PHENOMENA.get(name, name.lower())
