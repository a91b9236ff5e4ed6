"""The stimuli of a task with `words`: an item is a text, and each of its words is a stimulus."""

import math
import warnings
from collections import Counter
from dataclasses import dataclass

from ..definition.document import Mistake
from ..definition.scoring_keys import Words
from ..definition.spec import TaskSpec
from ..errors import TaskError
from ..sources import Table, name_key, parse_numbers
from .characters import odd_characters
from .design import cell_text
from .labels import chosen_items, filled_cell, joined_label, label_at, label_columns
from .passages import Passage, join_words
from .rows import rows_where
from .stimulus import Stimulus, cluster_by_texts

WORD_FACTORS = ("word_number",)


@dataclass(slots=True)
class WordStimulus(Stimulus):
    passage: Passage
    words_before: int
    table: Table

    def number_in(self, column: str) -> float:
        """NaN if the cell is empty. A list, such as each reader's time, counts as its mean."""
        numbers = parse_numbers(self.table, self.passage.rows[self.words_before][0], name_key(column))
        return math.fsum(numbers) / len(numbers) if numbers else math.nan


def word_stimuli(spec: TaskSpec, words: Words, whole: Table) -> list[Stimulus]:
    """In the order of reading, so that a word's predecessors stand just before it."""
    assert spec.item, "the kind of task has checked this"
    table = rows_where(whole, spec.where)
    items = _labels(table, spec.item)
    columns = list(map(name_key, label_columns(spec.item)))
    all_items = (joined_label([cell_text(row, column) for column in columns]) for row in whole.rows)
    _refuse_cut_texts(Counter(items), Counter(all_items))
    clusters = _labels(table, spec.cluster or spec.item)
    orders = _labels(table, words.order) if words.order else None
    chosen = chosen_items(items, spec.sample)
    cells = [filled_cell(table, index, words.word) for index in range(len(table.rows))]

    for doubt in odd_characters(cells, table.place):
        warnings.warn(f"{doubt} A task's words reach the model as they are typed.", stacklevel=2)

    stimuli: list[Stimulus] = []
    for passage in join_words(cells, items, orders, words.joiner, table.place):
        opening = passage.rows[0][0]
        item, cluster = items[opening], clusters[opening]
        if item not in chosen:
            continue
        for words_before, (index, *repeats) in enumerate(passage.rows):
            if repeats:
                raise TaskError(
                    f"{table.place(repeats[0])}: this word is also on {table.row_name(index)}. A task needs "
                    "one row for each word, so average over the readers with `prepare`, as in docs/task-files.md."
                )
            if clusters[index] != cluster:
                cause = f"item {item} has two values of '{spec.cluster}'. A cluster holds whole items."
                raise TaskError(f"{table.place(index)}: {cause}")
            start, end = passage.spans[words_before]
            stimuli.append(
                WordStimulus(
                    item=item,
                    condition=(str(words_before + 1),),
                    cluster=cluster,
                    text=passage.text[start:end],
                    context=None,
                    spans={},
                    ratings=(),
                    row=table.rows[index],
                    item_key=item,
                    cluster_key=cluster,
                    passage=passage,
                    words_before=words_before,
                    table=table,
                )
            )
    if not spec.cluster:
        cluster_by_texts(stimuli)
    return stimuli


def _labels(table: Table, columns: str | list[str]) -> list[str]:
    return [label_at(table, index, columns) for index in range(len(table.rows))]


def _refuse_cut_texts(kept: Counter[str], written: Counter[str]) -> None:
    for item, count in kept.items():
        if count < written[item]:
            raise Mistake(
                ("where",),
                f"this takes words out of item {item}, so the model would read another text than people did. "
                "To leave words out of the regression alone, put `where` under the metric.",
            )
