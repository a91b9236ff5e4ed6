"""Load a task as a run would, and show what the model is going to see."""

from collections.abc import Collection, Iterator, Sequence
from itertools import compress, islice
from pathlib import Path
from statistics import fmean

from tabulate import tabulate

from rejoinder.tasks import Stimulus, Task, by_item, by_question, find_task, is_suite, lint, load_suite

from ..engine.cached_model import CachedModel
from .token_check import check_tokens

_STARTS = {
    "auto": "auto, so a causal model gets its own",
    "if_needed": "if_needed, so a sentence gets one only if the tokenizer adds it or the model needs it",
    "none": "none",
}
_MOST_STIMULI_OF_AN_ITEM = 16
_PREPARED_ROWS = 5
_CELL_WIDTH = 30


def files_to_check(references: Sequence[str]) -> list[Path]:
    paths = (load_suite(name).tasks if is_suite(name) else [find_task(name)] for name in references)
    return list(dict.fromkeys(path for group in paths for path in group))


def report(task: Task, shown_items: int, model: CachedModel | None = None) -> str:
    items = by_item(task.whole_texts)
    lines = [f"{task.name}: {_counts(task, items)}", *(f"  {line}" for line in _scoring(task, model))]
    if task.preparation:
        lines += ["", *(f"  {line}".rstrip() for line in _prepared_rows(task))]
    correct = _correct_texts(task)
    for item, members in islice(items.items(), shown_items):
        shown = _question(task, members, correct) if task.spec.prompt else _item(task, members, correct)
        lines += ["", f"  Item {item}", *(f"    {line}" for line in shown)]
    doubts = lint(task)
    if model:
        token_lines, token_doubts = check_tokens(task, model, shown_items)
        lines += ["", *(f"  {line}" for line in token_lines)]
        doubts += token_doubts
    return "\n".join([*lines, "", *([f"Warning: {doubt}" for doubt in doubts] or ["No problems found."])])


def _counts(task: Task, items: dict[str, list[int]]) -> str:
    fewest, most = min(map(len, items.values())), max(map(len, items.values()))
    each = fewest if fewest == most else f"{fewest} to {most}"
    counts = f"{len(items):,} items, {len(task.stimuli):,} stimuli ({each} an item)"
    if task.spec.scored_regions:
        counts = (
            f"{len(items):,} items, {len(task.whole_texts):,} texts ({each} an item), {len(task.stimuli):,} regions"
        )
    clusters = len({stimulus.cluster for stimulus in task.stimuli})
    if clusters != len(items):
        counts += f", {clusters:,} clusters"
    rated = task.whole_texts
    if task.spec.rates_whole_items:
        rated = [task.whole_texts[members[0]] for members in items.values()]
    if task.spec.prompt:
        rated = [task.stimuli[options[0]] for options in by_question(task.stimuli)]
        prompts = sum(len(stimulus.question.showings) for stimulus in rated if stimulus.question)
        counts += f", {prompts:,} prompts"
    ratings = sum(len(stimulus.ratings) for stimulus in rated)
    if ratings:
        counts += f", {ratings:,} ratings"
    return counts


def _prepared_rows(task: Task) -> Iterator[str]:
    assert task.preparation
    table = task.preparation.table
    read = " and ".join(f"{count:,} rows of {name}" for name, count in task.preparation.rows_read.items())
    yield f"Prepared {len(table.rows):,} rows from {read}. The first are:"
    rows = [[_short(row[column]) for column in table.columns] for row in table.rows[:_PREPARED_ROWS]]
    yield from (f"  {line}" for line in tabulate(rows, table.columns, disable_numparse=True).split("\n"))


def _short(cell: str | tuple[str, ...]) -> str:
    text = (cell if isinstance(cell, str) else f"[{', '.join(cell)}]").replace("\n", "\\n")
    return text if len(text) <= _CELL_WIDTH else f"{text[: _CELL_WIDTH - 3]}..."


def _scoring(task: Task, model: CachedModel | None) -> Iterator[str]:
    if task.factors:
        yield f"Conditions are written {'.'.join(task.factors)}"
    yield "Metrics: " + ", ".join(f"{name} (headline)" if name == task.headline else name for name in task.metrics)
    yield from task.kind.explanation()
    choice = (model and model.options.start_token) or task.kind.start_token
    yield f"Start token: {_STARTS.get(choice, repr(choice))}"


def _item(task: Task, members: Sequence[int], correct: Collection[object]) -> Iterator[str]:
    shown = members[:_MOST_STIMULI_OF_AN_ITEM]
    width = max(len(".".join(task.whole_texts[index].condition)) for index in shown)
    contexts = {task.whole_texts[index].context for index in shown}
    shared = len(contexts) == 1
    if shared:
        yield from (f"> {turn}" for turn in contexts.pop() or ())
    for index in shown:
        stimulus = task.whole_texts[index]
        turns = [_marked(task, stimulus)]
        if not shared:
            turns = [*(stimulus.context or ()), *turns]
        notes = []
        if (stimulus.item, stimulus.condition) in correct:
            notes.append("correct")
        if stimulus.ratings:
            notes.append(f"mean rating {fmean(stimulus.ratings):.2f} from {len(stimulus.ratings)}")
        line = f"{'.'.join(stimulus.condition):<{width}}  {' / '.join(turns)}".strip()
        yield f"{line}  ({', '.join(notes)})" if notes else line
    if len(members) > len(shown):
        yield f"and {len(members) - len(shown):,} more"


def _question(task: Task, members: Sequence[int], correct: Collection[object]) -> Iterator[str]:
    """An item's first question, in its first order."""
    first, *others = by_question(task.stimuli, members)
    options = [task.stimuli[index] for index in first]
    assert options[0].question
    showing = options[0].question.showings[0]
    yield from (f"> {line}".rstrip() for line in showing.prompt.split("\n"))
    for option, label in zip(options, showing.labels, strict=True):
        note = "  (correct)" if (option.item, option.condition) in correct else ""
        yield f"{'.'.join(option.condition)}  [{label}]{note}"
    if others:
        yield f"and {len(others):,} more of the item's questions"


def _correct_texts(task: Task) -> set[tuple[str, tuple[str, ...]]]:
    """The item and condition of each."""
    levels = len(task.whole_texts[0].condition)
    correct = set()
    for metric in task.metrics.values():
        correct |= {(stimulus.item, stimulus.condition[:levels]) for stimulus in compress(task.stimuli, metric.correct)}
    return correct


def _marked(task: Task, stimulus: Stimulus) -> str:
    spans = set(stimulus.spans.values())
    if not task.kind.marked_names():
        spans = {(0, len(stimulus.text))}
    marks = [mark for start, end in spans for mark in ((start, 1, "["), (end, 0, "]"))]
    text = stimulus.text
    for position, _, bracket in sorted(marks, reverse=True):
        text = text[:position] + bracket + text[position:]
    return text.replace("\n", "\\n")
